/* Finds which of many address ranges holds an address. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    const void *value;
} Range;

/* An array of Range. Add to it, sort it, then search it. */
GArray *range_index_new(void);
void range_index_add(GArray *index, uint64_t start, uint64_t end, const void *value);

/* Ranges with the same start keep the order in which they were added. */
void range_index_sort(GArray *index);

/* The range with the highest start that holds `address`, the last added of equal ones; or NULL. */
const Range *ranges_find(const Range *ranges, size_t count, uint64_t address);

static inline const Range *range_index_find(const GArray *index, uint64_t address)
{
    return ranges_find((const Range *)(const void *)index->data, index->len, address);
}
