/*
 * The heap of one process as its batches go by: the live blocks, and running figures for each stack and line
 * that allocates. Every other analysis is an observer, which the heap tells after each batch.
 */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/heap/account.h"
#include "analyzer/heap/sampled_loans.h"
#include "analyzer/log/log_reader.h"

/* What a stack's blocks are charged to, and which allocator makes them. A process may have several. */
typedef struct {
    RowId line;
    const Allocator *allocator;
    bool grows_buffer; /* by the names of its functions */
} StackOrigin;

/* Asked once for each stack that allocates, and never from the loop over events. */
typedef struct {
    StackOrigin (*find)(void *context, StackId stack);
    void *context;
} OriginFinder;

/* A stack that allocates. */
typedef struct {
    Tally tally;
    Account *line;
    StackId stack;
    bool grows_buffer;
} Site;

/* For reading, between two updates. */
typedef struct {
    OriginFinder origins;
    uint64_t sample_interval_bytes;
    bool is_counting; /* false before the range begins: blocks are followed, but calls are not counted */
    uint64_t tick;
    LiveBlocks blocks;
    Lenders *lenders;            /* NULL unless it has reported blocks */
    SampledLoans *sampled_loans; /* likewise, and only if it is sampled */
    GArray *sites;               /* Site, indexed by Block.site */
    Accounts lines;
    IdMap line_of_site; /* its RowId, for passes over all blocks, which would miss the cache on each Site */
    uint64_t live_bytes;
    uint64_t block_count; /* of those in the table */
    uint64_t peak_bytes;
    uint64_t peak_ns;
    uint64_t peak_number;
} Heap;

/* What an observer is told. A long batch of events comes as several updates. */
typedef struct {
    const Heap *heap;    /* as it is after the changes */
    const Batch *batch;  /* NULL if only time has passed */
    uint64_t time_ns;    /* from the start of the run; it never falls */
    uint64_t high_bytes; /* the most that was live since the last update */
    const BlockChange *changes;
    size_t change_count;
} HeapUpdate;

/* Whether its changes only put blocks in the place of a checkpoint's sums, so that nothing begins or ends. */
static inline bool heap_update_is_handover(const HeapUpdate *update, const BlockChange *change)
{
    return change->kind == BLOCKS_TURNED ? change->turnover->is_handover
                                         : update->batch && update->batch->kind == BATCH_OLD_BLOCKS;
}

/* The first member of an analysis's own state. */
typedef struct HeapObserver {
    void (*observe)(struct HeapObserver *self, const HeapUpdate *update);
    /* This about doubles the cost of an event. Without it, only the notable changes are sure to be told. */
    bool wants_every_change;
    /*
     * A free that takes heap_spread_bytes() below this ends the update at once. It may be set in observe().
     */
    uint64_t alarm_bytes;
} HeapObserver;

/* Reset it before use. */
Heap *heap_new(void);
void heap_free(Heap *heap);

/* Starts on a process, with no blocks and no observers. The cost follows what the last process used. */
void heap_reset(Heap *heap, OriginFinder origins, uint64_t sample_interval_bytes);

/* Borrows the observer until the next reset. If it wants every change, the live blocks begin for it now. */
void heap_add_observer(Heap *heap, HeapObserver *observer, uint64_t time_ns);

/* Starts the range: calls count from here on, and peaks start from what is live now. */
void heap_start_counting(Heap *heap, uint64_t time_ns);

/* Takes a batch of any kind, or NULL to let time pass, and tells the observers. */
void heap_apply(Heap *heap, const Batch *batch, uint64_t time_ns);

/* One more than the highest number of a thread with events, and what a thread has allocated. */
uint32_t heap_thread_count(const Heap *heap);
Weight heap_thread_calls(const Heap *heap, uint32_t thread);

/*
 * What a checkpoint needs to go on telling short-lived blocks: a thread's count of calls, and whether a block
 * is among its last.
 */
uint32_t heap_thread_ordinal(const Heap *heap, uint32_t thread);
bool heap_block_is_recent(const Heap *heap, const Block *block);

/* Without the bytes that it has lent. */
Weight heap_block_weight(const Heap *heap, const Block *block);

static inline Site *heap_site(const Heap *heap, uint32_t index)
{
    return &g_array_index(heap->sites, Site, index);
}

static inline RowId heap_block_line(const Heap *heap, const Block *block)
{
    return heap->line_of_site.values[block->site];
}

/* The most RSS that the live blocks could be keeping in use, were each on a page of its own. */
static inline uint64_t heap_spread_bytes(const Heap *heap)
{
    return heap->live_bytes + heap->block_count * 4096;
}

static inline uint64_t block_age_ticks(const Block *block, uint64_t tick)
{
    return (tick - block->birth_tick) & BLOCK_FIELD_MAX(BLOCK_TICK_BITS);
}
