/*
 * The heap of one process as its events go by: the live blocks, and running figures for each stack that
 * allocates and each row that it counts towards. Others may read the fields between two batches.
 */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/heap/figures.h"
#include "analyzer/heap/live_blocks.h"
#include "analyzer/log/log_reader.h"

/* Names a row of a report. The caller chooses them, and keeps them dense. */
typedef uint32_t RowId;
#define ROW_NONE ((RowId)0)

/* The rows that a stack's blocks count towards. A stack with no line is filtered out of every row. */
typedef struct {
    RowId line;
    RowId group;
} StackRows;

typedef struct {
    /* Called once for each stack that allocates. Rows must be known this early to get exact maxima. */
    StackRows (*rows_of_stack)(void *context, StackId stack);
    /* If set, it chooses the groups instead, once for each thread that allocates. */
    RowId (*row_of_thread)(void *context, uint32_t thread);
    void *context;
} HeapGrouping;

/*
 * Running figures. A new heap peak touches no tally: it only gets the next number. A tally that is about to
 * change, and has not yet seen that number, still holds what it held at the peak, and saves it then.
 */
typedef struct {
    Figures figures;
    uint64_t peak_number;
} Tally;

typedef struct {
    Tally tally;
    Details details;
    RowId row;
    bool is_line;
    uint64_t low_bytes; /* the watcher's, for the least that was live of late */
} Account;

/* A stack that allocates. */
typedef struct {
    Tally tally;
    Account *line; /* NULL if it is filtered out */
    Account *group;
    StackId stack;
} Site;

typedef struct {
    uint64_t calls;
    uint64_t bytes;
    Account *group;
    uint64_t last_blocks; /* how many the last event stands for */
    uint32_t last_site;   /* of the last event, plus one; 0 if its block was unknown */
    uint32_t turn;        /* counts calls */
    uint64_t fresh_bytes; /* the size of the last event's block, if that was a plain allocation; else 0 */
    Block released;       /* by a realloc that is under way */
    uint64_t recent[1 << BLOCK_TURN_BITS]; /* the addresses of the last calls, by turn */
} HeapThread;

/*
 * Hears of the end of a block, once it has left the heap, if block_covers_owner_step() holds for it or
 * heap_mass() is below the alarm.
 */
typedef struct {
    void (*on_release)(void *context, const Block *block, bool is_realloc); /* may be NULL */
    void *context;
    uint64_t alarm_mass;
} HeapWatcher;

typedef struct {
    HeapGrouping grouping;
    HeapWatcher watcher;
    uint64_t sample_interval_bytes;
    bool is_counting; /* false before the range begins: blocks are followed, but calls are not counted */
    uint64_t tick;
    LiveBlocks blocks;
    GArray *sites;        /* Site, indexed by Block.site */
    GPtrArray *accounts;  /* Account */
    GPtrArray *lines;     /* the accounts that are lines */
    GPtrArray *threads;   /* HeapThread, or NULL for one with no events */
    IdMap site_of_stack;  /* plus one */
    IdMap line_of_site;   /* its RowId, for passes over all blocks, which would miss the cache on each Site */
    IdMap account_of_row; /* plus one */
    uint64_t live_bytes;
    uint64_t block_count;      /* of those in the table */
    uint64_t batch_high_bytes; /* the most that was live during the last batch */
    uint64_t peak_bytes;
    uint64_t peak_ns;
    uint64_t peak_number;
    struct Series *series;   /* told of every block while it is set */
    struct Cohorts *cohorts; /* told of every block that ends; may be NULL */
} Heap;

/* How many blocks and bytes of the program a recorded block stands for. */
typedef struct {
    uint64_t blocks;
    uint64_t bytes;
} Weight;

void heap_init(Heap *heap, const HeapGrouping *grouping);
void heap_destroy(Heap *heap);

/* Empties the heap for another process, at a cost that follows what the last one used. */
void heap_reset(Heap *heap, uint64_t sample_interval_bytes);

/* Starts the range: calls count from here on, and peaks start from what is live now. */
void heap_start_counting(Heap *heap, uint64_t time_ns);

void heap_apply_events(Heap *heap, const Batch *batch, uint64_t time_ns);
void heap_apply_timing(Heap *heap, const Batch *batch);

Weight heap_block_weight(const Heap *heap, const Block *block);

/* The account of the group that holds a block of this site and thread, or NULL. */
static inline Account *heap_block_group(const Heap *heap, const Site *site, uint32_t thread)
{
    if (heap->grouping.row_of_thread && site->line)
        return ((const HeapThread *)g_ptr_array_index(heap->threads, thread))->group;
    return site->group;
}

/* The most RSS that the live blocks could be keeping in use, were each on a page of its own. */
static inline uint64_t heap_mass(const Heap *heap)
{
    return heap->live_bytes + heap->block_count * 4096;
}

static inline RowId heap_block_row(const Heap *heap, const Block *block)
{
    return heap->line_of_site.values[block->site];
}

static inline uint64_t block_age_ticks(const Block *block, uint64_t tick)
{
    return (tick - block->birth_tick) & BLOCK_FIELD_MAX(BLOCK_TICK_BITS);
}

static inline void tally_save_peak(Tally *tally, uint64_t peak_number)
{
    if (tally->peak_number != peak_number) {
        tally->peak_number = peak_number;
        tally->figures.peak_bytes = tally->figures.live_bytes;
        tally->figures.peak_blocks = tally->figures.live_blocks;
    }
}

/* A tally's figures as of now. The lifetimes of blocks that are still live are not in them. */
static inline Figures heap_figures(const Heap *heap, const Tally *tally)
{
    Tally copy = *tally;
    tally_save_peak(&copy, heap->peak_number);
    return copy.figures;
}
