/* One thing that happened to one block, as the heap tells it to an observer. */
#pragma once

#include "analyzer/heap/live_blocks.h"
#include "analyzer/heap/traits.h"

/* How many blocks and bytes of the program a recorded block stands for. */
typedef struct {
    uint64_t blocks;
    uint64_t bytes;
} Weight;

typedef enum {
    BLOCK_BEGAN,
    BLOCK_ENDED,
    BLOCK_GREW,  /* it has taken the place of `old`, which was smaller */
    BLOCK_TIMED, /* a call for it was timed, and stands for `weight.blocks`; only its site and thread are set
                  */

    /* A checkpoint gives these two. */
    BLOCKS_TURNED, /* see `turnover`; of the block, only the site, the thread and `is_in_range` are set */
    BLOCK_LAY,     /* a FreedPlace, with the span as `weight.bytes` */
} BlockChangeKind;

/* The heap is divided by marks this far apart. The margin takes in the allocator's header. */
enum { MARK_STEP_BYTES = 16 << 10, MARK_MARGIN_BYTES = 16 };

typedef struct {
    BlockChangeKind kind;
    bool is_realloc;     /* it ended, or grew, in a realloc */
    bool is_short_lived; /* it ended within SHORT_LIVED_CALLS */
    bool is_notable;     /* it was freed, and either covered a mark or `is_alarm` */
    bool is_loan; /* it lives on: the bytes went to a reported block inside it, or came back; see lenders.h */
    bool is_alarm; /* its end took the heap below an observer's alarm; only a loan can follow it in its update
                    */
    uint8_t alignment_shift; /* of one that began; see Event */
    Block block;
    Weight weight;
    uint64_t age_ticks;
    uint64_t peak_number;     /* the heap's, just before; see Tally */
    uint64_t heap_live_bytes; /* these two just after */
    uint64_t line_live_bytes;
    Block old;
    int64_t duration_ns;
    const Turnover *turnover;
    TraitsFrame frame;
} BlockChange;

/* Such blocks are a share of all that is chosen by bytes, so few small ones are among them. */
static inline bool block_covers_mark(uint64_t address, uint64_t size_bytes)
{
    return ((address - MARK_MARGIN_BYTES) ^ (address + size_bytes + MARK_MARGIN_BYTES)) >= MARK_STEP_BYTES;
}
