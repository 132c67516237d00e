/* The recorder's share of RSS, which a reading leaves out. Call these inside deep_run(). */
#pragma once

#include "preload/sys/page_query.h"
#include "preload/sys/time_budget.h"

typedef struct {
    uint64_t private_bytes; /* of the recorder's own mappings */
    uint64_t library_anonymous_bytes;
    uint64_t library_file_bytes;
    uint64_t log_bytes;
} OwnMemory;

/* Sets the log's figure, from the space that has been claimed in the file. */
void own_memory_count_log(OwnMemory *own);

/* Sets the library's two figures, or leaves them if the kernel will not tell. */
void own_memory_measure_library(OwnMemory *own, PageQuery *query);

/*
 * The slow way, for where pages cannot be asked about: sets every figure from /proc/thread-self/smaps, and
 * sums the RSS of all anonymous mappings. Returns false, and changes nothing, if that fails or takes too
 * long.
 */
bool own_memory_read_smaps(OwnMemory *own, uint64_t *all_anonymous_bytes, TimeBudget *budget);

static inline uint64_t own_memory_anonymous_bytes(const OwnMemory *own)
{
    return own->private_bytes + own->library_anonymous_bytes;
}

static inline uint64_t own_memory_total_bytes(const OwnMemory *own)
{
    return own_memory_anonymous_bytes(own) + own->library_file_bytes + own->log_bytes;
}
