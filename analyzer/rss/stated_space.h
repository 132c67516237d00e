/*
 * Splits what no event explains by the allocator's last statement: the older heap, and in a sampled log the
 * remainder too. Statements are rare, so each is carried on for as long as the heap bears it out.
 */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/rss/rss_point.h"

/* Starts as all zeroes. */
typedef struct {
    HeapSpace space;
    bool is_sampled;
    uint64_t block_count; /* that the log had live when it was made */
    bool has_started;     /* a point has been split by it. The rest is as of the first */
    uint64_t start_ns;
    FreeBytes added;
    uint64_t heap_bytes;
    uint64_t live_bytes;
    uint64_t live_blocks;
    uint64_t padding_bytes; /* by the samples */
} StatedSpace;

/* Returns whether it took the statement. */
bool stated_space_note(StatedSpace *stated, const HeapSpace *space, const Heap *heap);

/*
 * Moves free space into the pinned and releasable parts of a point that has just been split, and in a sampled
 * log padding into its part. A census of the point is told that this has no line.
 */
void stated_space_apply(StatedSpace *stated, RssPoint *point, const Heap *heap);
