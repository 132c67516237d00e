/* Which pages of the process are resident, from its list of mappings and mincore. Call it inside deep_run().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool is_measured; /* the list of mappings could be read */
    bool is_whole;    /* the runs are all there */
    uint8_t *end;     /* of the runs that were written */
    uint64_t own_anonymous_bytes;
    uint64_t own_file_bytes; /* of our library; the log's pages are not counted here */
} Residency;

enum { RESIDENCY_SCRATCH_BYTES = 2 << 20 };

/* Writes runs of pages, as ReadingPayload describes them, into [output, output + capacity). */
Residency residency_read(uint8_t *output, size_t capacity, void *scratch);
