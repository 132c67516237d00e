/*
 * Charges the pages that were copied after a fork to the lines that own them in the parent.
 *
 * The companion sees only that parent and child have different pages at one address. Those may also be new on
 * both sides, as when each goes on to allocate. So a page counts only as far as it is known to be older than
 * the fork: it was resident then, or lies under a block, a mapping or a variable that existed then.
 */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/rss/address_space.h"

/* Starts as all zeroes. */
typedef struct {
    GArray *ages; /* of the resident pages */
    ForkCopies most;
} CopyCounter;

/* Takes the pieces of each reading with pages. */
void copy_counter_note_pages(CopyCounter *counter, const GArray *pieces);

/* Updates `most`. It visits every block, but only if the comparison could give a new high. */
void copy_counter_compare(CopyCounter *counter, const Heap *heap, const ForkComparison *forks,
                          uint64_t time_ns);

void copy_counter_clear(CopyCounter *counter);
