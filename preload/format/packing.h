/*
 * Packed events: what the encoder and the decoder must agree on. Each block or node event becomes one
 * operation byte, which says how its fields follow from earlier events of the chunk; what does not follow
 * goes into columns. Every other event goes into the side column, where it cannot break a repeating pattern.
 *
 *   ALLOCATE, REALLOCATE   a a a z s s k k    a: AddressMode, z: the size is given, s: StackMode, k: RawKind
 *   FREE, RELEASE          a a a 0 0 0 k k
 *   NODE                   0 f p 0 0 1 0 1    f: the frame is given, p: the parent is given
 */
#pragma once

#include "preload/format/events.h"

#include <stdbool.h>
#include <string.h>

/* A number's first varint byte goes into its column, and any further bytes into the next column. */
typedef enum {
    COLUMN_OPERATIONS,
    COLUMN_SIDE,
    COLUMN_STACKS,
    COLUMN_SIZES = COLUMN_STACKS + 2,
    COLUMN_FREE_REFERENCES = COLUMN_SIZES + 2,
    COLUMN_REUSE_REFERENCES = COLUMN_FREE_REFERENCES + 2,
    COLUMN_FREE_STEPS = COLUMN_REUSE_REFERENCES + 2,
    COLUMN_ALLOCATION_STEPS = COLUMN_FREE_STEPS + 2,
    COLUMN_PARENTS = COLUMN_ALLOCATION_STEPS + 2,
    COLUMN_FRAMES = COLUMN_PARENTS + 2,
    COLUMN_COUNT = COLUMN_FRAMES + 2,
} Column;

/* No event needs more bytes than this in the side column, or in all other columns together. */
enum { PACKED_MAX_EVENT_BYTES = 24 };

enum {
    OPERATION_KIND_MASK = 3,
    OPERATION_STACK_SHIFT = 2,
    OPERATION_SIZE_GIVEN = 16,
    OPERATION_ADDRESS_SHIFT = 5,
    OPERATION_NODE = 5,
    OPERATION_NODE_MASK = 7,
    OPERATION_PARENT_GIVEN = 32,
    OPERATION_FRAME_GIVEN = 64,
};

typedef enum {
    STACK_FOLLOWS, /* what followed the last stack the last time */
    STACK_NEWEST,  /* the one defined last */
    STACK_GIVEN,
} StackMode;

typedef enum {
    ADDRESS_BACK,       /* that of the event so many places back */
    ADDRESS_NEAR,       /* that of an event near the one that this track referred to last */
    ADDRESS_STEP,       /* a step from the track's last address */
    ADDRESS_OTHER_STEP, /* a free: a step from the other track; an allocation: from the fresh address */
    ADDRESS_FRESH,      /* just after the last block that was not reused */
    ADDRESS_LAST_FREED, /* the newest free block of the size class */
} AddressMode;

enum { PREDICTOR_BITS = 12, SIZE_CLASS_COUNT = 128, NO_EVENT = UINT16_MAX };

/* Allocations have a track for each size class; frees have two. */
typedef struct {
    uint64_t address;
    uint32_t reference;
    uint32_t last_freed; /* an event's index, or NO_EVENT */
} Track;

typedef struct {
    uint32_t successor;
    uint32_t size_bytes;
} StackHistory;

typedef struct {
    StackHistory stacks[1 << PREDICTOR_BITS];
    uint32_t frame_successors[1 << PREDICTOR_BITS];
    Track classes[SIZE_CLASS_COUNT];
    uint16_t earlier_freed[RAW_MAX_EVENTS]; /* links the frees of a class; written before it is read */
} Predictor;

/* The part of the prediction that is small enough for registers. */
typedef struct {
    uint64_t fresh_address;
    uint64_t freed_address;
    uint64_t other_freed_address;
    uint32_t free_reference;
    uint32_t last_stack;
    uint32_t last_frame;
    uint32_t next_stack;
} Recent;

static inline void predictor_reset(Predictor *predictor)
{
    memset(predictor, 0, offsetof(Predictor, classes));
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        predictor->classes[i] = (Track){.last_freed = NO_EVENT};
}

static inline uint32_t predictor_index(uint32_t id)
{
    return id & ((1 << PREDICTOR_BITS) - 1);
}

/* What glibc takes for a block. With other allocators the steps within a class make up for the misfit. */
static inline uint64_t predictor_block_span(uint64_t size_bytes)
{
    uint64_t span = (size_bytes + 23) & ~(uint64_t)15;
    return span < 32 ? 32 : span;
}

static inline Track *predictor_class(Predictor *predictor, uint64_t size_bytes)
{
    uint64_t span = predictor_block_span(size_bytes);
    return &predictor->classes[span < 1280 ? span / 16 : 70 + 63 - (unsigned)__builtin_clzll(span)];
}

/* Event `index` frees the block that event `source` made. */
static inline void predictor_note_free(Predictor *predictor, uint32_t index, RawEvent source)
{
    Track *class = predictor_class(predictor, source.body & RAW_SIZE_MASK);
    predictor->earlier_freed[index] = (uint16_t) class->last_freed;
    class->last_freed = index;
}

/* A difference of addresses as a small number; the low bits are nearly always 0, so they go to the top. */
static inline uint64_t step_fold(uint64_t difference)
{
    uint64_t eighths = (uint64_t)((int64_t)difference >> 3);
    return (eighths << 1 ^ -(eighths >> 63)) | (difference & 7) << 56;
}

static inline uint64_t step_unfold(uint64_t folded)
{
    uint64_t eighths = (folded & RAW_VALUE_MASK) >> 1 ^ -(folded & 1);
    return eighths << 3 | (folded >> 56 & 7);
}
