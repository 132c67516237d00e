/*
 * Reads a few long processes at once, each on a thread. They take turns with their context, so the result
 * does not depend on timing. Nor does it on the machine, since the logs alone decide which are read together.
 */
#pragma once

#include "analyzer/base/turns.h"
#include "analyzer/load/open_log.h"

enum { MOST_PARALLEL_PASSES = 4 };

/* All zeroes is empty. */
typedef struct {
    void *processes[MOST_PARALLEL_PASSES]; /* OpenProcess */
    unsigned count;
    uint64_t first_event_count;
    uint64_t rss_bytes; /* the peaks of all but the first */
} ParallelPasses;

/* Adds a process of a log that will not be refreshed, if it is fit. Returns whether it did. */
bool parallel_passes_offer(ParallelPasses *passes, OpenProcess *process);

/* Reads them to their ends. NULL unless there are several. */
Turns *parallel_passes_start(const ParallelPasses *passes);
