/*
 * Packed events: what the encoder and the decoder must agree on. Block and node events become tokens, one
 * stream of bytes in which a loop of the program repeats exactly, so zstd all but removes it. Numbers that do
 * not repeat go into columns of their own, and the other events into the side column, where they break no
 * pattern.
 */
/* clang-format off */
/*
 *   event                  tokens, less the prefix TOKEN_
 *   FREE, RELEASE          [RESIZE] (BACK + n | FAR | FREE_STEP)
 *   ALLOCATE, REALLOCATE   [RESIZE] [FRESH | REUSE | ALLOCATION_STEP] shape
 *   NODE                   NODE + flags
 *
 *   shape                  SHAPE + n | LONG_SHAPE + n, byte | NEW_SHAPE | NEWEST_SHAPE
 */
/* clang-format on */
/*
 * A shape is a stack and a size. An allocation with no address token takes the block of its size class that
 * was freed last.
 */
#pragma once

#include "preload/format/events.h"
#include "preload/format/varint.h"

#include <string.h>

enum {
    TOKEN_BACK,                  /* the address of the event n + 1 places back */
    TOKEN_FAR = TOKEN_BACK + 32, /* that of an earlier event, by a reference */
    TOKEN_FREE_STEP,             /* a step from one of the last two addresses that were freed this way */
    TOKEN_RESIZE,                /* the event is half of a realloc */
    TOKEN_FRESH,                 /* just after the last allocation that had an address token */
    TOKEN_REUSE,                 /* the address of an earlier event, by a reference */
    TOKEN_ALLOCATION_STEP,       /* a step from the class's last address, or from the fresh one */
    TOKEN_NODE,
    TOKEN_NEW_SHAPE = TOKEN_NODE + 4, /* takes the next number; its stack and size are in their columns */
    TOKEN_NEWEST_SHAPE,               /* the same, for the stack that was defined last */
    TOKEN_SHAPE,
    TOKEN_LONG_SHAPE = 256 - 32,

    NODE_PARENT_GIVEN = 1, /* or else it is the stack that was defined last */
    NODE_FRAME_GIVEN = 2,  /* or else it is what followed the last node's frame the last time */

    SHORT_SHAPE_COUNT = TOKEN_LONG_SHAPE - TOKEN_SHAPE,
    MAX_SHAPES = SHORT_SHAPE_COUNT + (256 - TOKEN_LONG_SHAPE) * 256, /* then the numbers start again */
};

/* A number's first varint byte goes into its column, and any further bytes into the next column. */
typedef enum {
    COLUMN_TOKENS,
    COLUMN_SIDE,
    COLUMN_FAR_REFERENCES,
    COLUMN_REUSE_REFERENCES = COLUMN_FAR_REFERENCES + 2,
    COLUMN_STACKS = COLUMN_REUSE_REFERENCES + 2,
    COLUMN_PARENTS = COLUMN_STACKS + 2,
    COLUMN_FRAMES = COLUMN_PARENTS + 2,
    COLUMN_SIZES = COLUMN_FRAMES + 2,
    COLUMN_FREE_STEPS = COLUMN_SIZES + 2,
    COLUMN_ALLOCATION_STEPS = COLUMN_FREE_STEPS + 2,
    COLUMN_COUNT = COLUMN_ALLOCATION_STEPS + 2,
} Column;

enum {
    PACKED_MAX_EVENT_BYTES = 24, /* in the side column, or in all other columns together */
    PACKED_SIDE_KIND_BITS = 4,
    PACKED_COARSE_TICK_BITS = 10, /* a tick that is a multiple of this power of two is cheaper */
    SIZE_CLASS_COUNT = 128,
    FRAME_SUCCESSOR_COUNT = 4096,
    NEAR_FREE_STEP = 512,
};

typedef struct {
    uint64_t address;    /* of the last allocation that had an address token */
    uint32_t reference;  /* the event that its last TOKEN_REUSE named */
    uint32_t last_freed; /* an event's index; the list ends at the chunk's first event */
} SizeClass;

/* What both sides remember of the chunk so far. */
typedef struct {
    SizeClass classes[SIZE_CLASS_COUNT];
    uint32_t frame_successors[FRAME_SUCCESSOR_COUNT];
    uint64_t fresh_address;
    uint64_t freed_addresses[2];
    uint32_t far_reference;
    uint32_t last_given_stack;
    uint32_t last_frame;
    uint32_t next_stack;
    uint32_t shape_count;
    uint64_t side_time;
    RawEvent side_frame;

    /* By event, and written before they are read. */
    uint8_t event_classes[RAW_MAX_EVENTS];
    uint16_t earlier_freed[RAW_MAX_EVENTS];
} Predictor;

static inline void predictor_reset(Predictor *predictor, const ChunkHeader *chunk, const EventsHeader *header)
{
    memset(predictor, 0, offsetof(Predictor, event_classes));
    predictor->event_classes[0] = 0;
    predictor->earlier_freed[0] = 0;
    predictor->next_stack = header->next_stack;
    predictor->side_time = chunk->time_ns >> RAW_TICK_SHIFT;
}

/* What a packer notes of a block event if a later one has its address. Other events have no flags. */
enum { REPEAT_IS_REPORTED = 1, REPEAT_KIND_SHIFT = 1, REPEAT_IS_FOUND = 0x80 };

static inline uint8_t raw_repeat_flags(RawEvent event)
{
    return (uint8_t)(event.head / RAW_ADDRESS_REPORTED) | REPEAT_IS_FOUND;
}

/* The bytes that glibc uses for a block. Under other allocators, steps encode the difference. */
static inline uint64_t predictor_block_span(uint64_t size_bytes)
{
    uint64_t span = (size_bytes + 23) & ~(uint64_t)15;
    return span < 32 ? 32 : span;
}

static inline uint8_t predictor_class_of(uint64_t span)
{
    return (uint8_t)(span < 1280 ? span / 16 : 70 + 63 - (unsigned)__builtin_clzll(span));
}

/* Event `index` frees the block of event `source`. */
static inline void predictor_note_free(Predictor *predictor, uint32_t index, uint32_t source)
{
    uint8_t number = predictor->event_classes[source];
    predictor->event_classes[index] = number;
    predictor->earlier_freed[index] = (uint16_t)predictor->classes[number].last_freed;
    predictor->classes[number].last_freed = index;
}

/*
 * A free's step starts from one of two remembered addresses, and its low bit says which. A short step from
 * the first replaces that one; after any other, the first becomes the second.
 */
static inline void predictor_note_free_step(Predictor *predictor, uint32_t index, uint64_t number,
                                            uint64_t address)
{
    uint64_t *freed = predictor->freed_addresses;
    bool is_far = (number & 1) | (number >= NEAR_FREE_STEP * 2);
    freed[1] = is_far ? freed[0] : freed[1];
    freed[0] = address;
    predictor->event_classes[index] = 0;
}

/* A difference of addresses as a small number; the low bits are nearly always 0, so they go to the top. */
static inline uint64_t step_fold(uint64_t difference)
{
    return zigzag_fold((uint64_t)((int64_t)difference >> 4)) | (difference & 15) << 54;
}

static inline uint64_t step_unfold(uint64_t folded)
{
    return zigzag_unfold(folded & (((uint64_t)1 << 54) - 1)) << 4 | (folded >> 54 & 15);
}
