/* What a heap keeps besides its public fields, and its loop over events. Private to this folder. */
#pragma once

#include "analyzer/heap/heap.h"

/*
 * An event can make several changes: an overwritten block ends, a block begins, each changes some loans, and
 * the new one has grown.
 */
enum { CHANGES_PER_UPDATE = 256, LOANS_PER_BLOCK = 4, CHANGES_PER_EVENT = 3 + 2 * LOANS_PER_BLOCK };

typedef struct {
    Weight calls;
    uint64_t last_blocks; /* how many the last event stands for */
    uint32_t last_site;   /* of the last event, plus one; 0 if its block was unknown */
    uint32_t ordinal;     /* counts calls */
    uint64_t fresh_bytes; /* the size of the last event's block, if that was a plain allocation; else 0 */
    Block released;       /* by a realloc that is under way */
    uint64_t recent[1 << BLOCK_ORDINAL_BITS]; /* the addresses of the last calls, by ordinal */
} HeapThread;

typedef struct {
    Heap heap;
    uint64_t time_ns;
    IdMap site_of_stack; /* plus one */
    GPtrArray *threads;  /* HeapThread, or NULL for one with no events */
    GPtrArray *observers;
    bool tells_every_change;
    uint64_t alarm_bytes; /* the highest of the observers' */
    GArray *sums; /* Turnover, by track: what a checkpoint has said to be live, before it gives the blocks */
    TraitsFrame frame;
    uint64_t counting_tick;
    uint64_t high_bytes; /* these are the next update's */
    size_t change_count;
    BlockChange changes[CHANGES_PER_UPDATE + CHANGES_PER_EVENT];
} HeapState;

/* Lets a block lend or, in a sampled log, borrow. No figure moves. */
void heap_add_to_loans(Heap *heap, const Block *block);

/*
 * Applies the events of one thread, and returns the first that is left. It stops early at a stack that has no
 * site, and when the observers must be told.
 */
const Event *heap_apply_events(HeapState *state, HeapThread *thread, uint32_t thread_index,
                               const Event *event, const Event *end);

/* These take the items of a checkpoint's batches. Their stacks have sites, and each adds a change. */
void heap_apply_turnover(HeapState *state, HeapThread *thread, const Turnover *turnover);
void heap_apply_old_block(HeapState *state, HeapThread *thread, uint32_t thread_index, const Event *event,
                          const OldBlock *old);
void heap_tell_turnover(HeapState *state, const Turnover *turnover, bool is_in_range);
void heap_tell_freed(HeapState *state, const FreedPlace *place);
