/* All that a scan needs of a process's events: the live blocks, and no figures. */
#pragma once

#include "analyzer/heap/live_blocks.h"
#include "analyzer/log/log_reader.h"

/* For reading. */
typedef struct {
    LiveBlocks blocks; /* each has its address, size and tick, and its StackId for a site */
    uint64_t block_count;
    uint64_t live_bytes; /* a reported block inside another counts twice */
    uint64_t calls;
    uint64_t tick;
    bool has_reported_blocks;
} FollowedHeap;

void followed_heap_init(FollowedHeap *heap);
void followed_heap_clear(FollowedHeap *heap);

/* Gives back the memory of the blocks, which are then unknown. */
void followed_heap_forget(FollowedHeap *heap);

/* Takes a batch of any kind. */
void followed_heap_apply(FollowedHeap *heap, const Batch *batch);
