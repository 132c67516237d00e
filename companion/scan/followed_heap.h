/* All that a scan needs of a process's events: the live blocks, and no figures. */
#pragma once

#include "analyzer/holders/block_shelf.h"
#include "analyzer/log/log_reader.h"

/* For reading. */
typedef struct {
    LiveBlocks blocks; /* each has its address, size and tick, and its StackId for a site */
    BlockShelf *shelf; /* has most of the blocks while a large heap is scanned; else NULL */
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

/* Put these two around the use of a new index of all the blocks. By the end, its sites index `stacks`. */
void followed_heap_shelve(FollowedHeap *heap, BlockIndex *index);
void followed_heap_restore(FollowedHeap *heap, const StackId *stacks);

/* Of the block that is live now at the address of one in that index. */
KnownAmount followed_heap_birth_tick(const FollowedHeap *heap, const BlockIndex *index, uint32_t block);

/* Takes a batch of any kind. */
void followed_heap_apply(FollowedHeap *heap, const Batch *batch);
