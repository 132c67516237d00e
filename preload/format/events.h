/*
 * Events as a thread writes them. A stream is the events of one buffer's owners, one thread after another;
 * it defines the frames and stacks that it uses.
 *
 *               head: kind << 56 | ...    body
 *   ALLOCATE    address                   stack << 43 | size
 *   FREE        address                   0
 *   RELEASE     address                   0
 *   REALLOCATE  address                   stack << 43 | size
 *   NODE        frame                     parent stack; the new stack takes the stream's next id
 *   FRAME       file address              module << 32 | frame
 *   TICK        0                         time, in units of 32 ns
 *   TIMING      weight                    duration in ns, signed
 *   NEW_TREE    0                         0; stack ids start again
 *   RECORD      bytes << 8 | type         0, or the type's number; the payload fills the next events' space
 */
#pragma once

#include "preload/format/layout.h"

#include <stddef.h>

typedef struct {
    uint64_t head;
    uint64_t body;
} RawEvent;

typedef enum {
    RAW_ALLOCATE,
    RAW_FREE,       /* the block may be unknown: inherited, or older than an attach */
    RAW_RELEASE,    /* a realloc frees its old block; the thread's next block event is RAW_REALLOCATE */
    RAW_REALLOCATE, /* a realloc's new block; in a sampled log either half can stand alone */
    RAW_NODE,
    RAW_FRAME,
    RAW_TICK,
    RAW_TIMING,
    RAW_NEW_TREE,
    RAW_RECORD,
} RawKind;

enum {
    RAW_KIND_SHIFT = 56,
    RAW_STACK_SHIFT = 43,
    RAW_TICK_SHIFT = 5,
    RAW_MAX_STACKS = 1 << (64 - RAW_STACK_SHIFT),
    RAW_MAX_FRAMES = 1 << 22,
    RAW_MAX_RECORD_BYTES = 256,
    RAW_TAG_BYTES = 128, /* a name and its NUL */
};

#define RAW_VALUE_MASK (((uint64_t)1 << RAW_KIND_SHIFT) - 1)
#define RAW_SIZE_MASK (((uint64_t)1 << RAW_STACK_SHIFT) - 1)

/* Set in the address of a block that the program reported through heapprof.h; it may lie inside another. */
#define RAW_ADDRESS_REPORTED ((uint64_t)1 << 55)

/*
 * The two bits below that are a reported block's level, which is higher than that of any other that starts at
 * the same address. Only a sampled log gives levels. A block that has one was not drawn by chance, and stands
 * for itself alone: it was recorded because it seems to lie inside a sample.
 */
#define RAW_ADDRESS_LEVEL_STEP ((uint64_t)1 << 53)
#define RAW_ADDRESS_LEVELS (3 * RAW_ADDRESS_LEVEL_STEP)

/*
 * Where all of a program's blocks are reported, looking inside the small ones too would take ten times as
 * long.
 */
enum { LEAST_LENDER_BYTES = 64, LEAST_REPORTED_LENDER_BYTES = 1024 };

/* Whether reported blocks are looked for inside this one. */
static inline bool raw_block_can_lend(uint64_t address, uint64_t size_bytes)
{
    return size_bytes >= (address & RAW_ADDRESS_REPORTED ? LEAST_REPORTED_LENDER_BYTES : LEAST_LENDER_BYTES);
}

/* Where a block lies in the process. */
static inline uint64_t raw_plain_address(uint64_t address)
{
    return address & (RAW_ADDRESS_LEVEL_STEP - 1);
}

enum { RAW_STACK_ROOT, RAW_STACK_CUT, RAW_STACK_FIRST };

/* Stands for all code outside the modules, and needs no definition. */
enum { RAW_FRAME_UNKNOWN };

static inline uint64_t raw_head(RawKind kind, uint64_t value)
{
    return (uint64_t)kind << RAW_KIND_SHIFT | (value & RAW_VALUE_MASK);
}

static inline uint64_t raw_block_body(uint32_t stack, uint64_t size_bytes)
{
    return (uint64_t)stack << RAW_STACK_SHIFT | (size_bytes < RAW_SIZE_MASK ? size_bytes : RAW_SIZE_MASK);
}

static inline RawKind raw_kind(RawEvent event)
{
    return (RawKind)(event.head >> RAW_KIND_SHIFT);
}

static inline uint64_t raw_value(RawEvent event)
{
    return event.head & RAW_VALUE_MASK;
}

/* How many events' space a record's payload takes. */
static inline uint64_t raw_record_span(uint64_t payload_bytes)
{
    return (payload_bytes + sizeof(RawEvent) - 1) / sizeof(RawEvent);
}

/* A reader skips the types that it does not know. */
typedef enum {
    RECORD_THREAD = 1, /* ThreadRecord: the stream has a new owner */
    RECORD_THREAD_NAME,
    RECORD_MAPPING,
    RECORD_SHORT_LIVED, /* no payload: in a sampled log, the next block that is freed was short-lived */
    RECORD_PHASE,       /* its name */
    RECORD_FAILURE,
    RECORD_ALIGNMENT,     /* no payload: the next event's block was asked for at a multiple of 2 ^ body */
    RECORD_LINKED_CALLER, /* in linked.h */
    RECORD_TAG = 10,      /* its name, for the thread's blocks from here on; no payload for no tag */
    RECORD_SPAWN, /* the pthread_t, as 64 bits, of a thread that this one starts; it precedes that one's
                     events */
} RecordType;

typedef struct {
    uint32_t tid;
    char name[16];
} ThreadRecord;

/* RECORD_THREAD in full. The first release wrote only its first part. */
typedef struct {
    ThreadRecord thread;
    uint32_t unused;
    uint64_t handle; /* as in RECORD_SPAWN */
} NewThreadRecord;

typedef enum {
    MAPPING_MAP, /* `detail` is mmap's flags */
    MAPPING_UNMAP,
    MAPPING_REMAP,        /* follows the MAPPING_UNMAP of the old range; `detail` is the old address */
    MAPPING_ADVISE,       /* `detail` is the advice */
    MAPPING_BREAK,        /* brk or sbrk grew by this range; shrinking is MAPPING_UNMAP */
    MAPPING_THREAD_STACK, /* `stack` created the thread. No event ends it: libc unmaps stacks unseen */
    MAPPING_SEGMENT,      /* shmat; `detail` is the segment's id */
    MAPPING_DETACH,       /* shmdt, which names no size: it ends the MAPPING_SEGMENT at this address */
} MappingKind;

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t detail;
    uint32_t stack;
    uint16_t kind;
    uint16_t is_allocators;
} MappingRecord;

typedef enum { FAILURE_OF_BLOCK, FAILURE_OF_MAPPING } FailureKind;

/* A call that gave no memory. In a burst of them, the size is the stack's greatest in that burst. */
typedef struct {
    uint64_t size_bytes; /* UINT64_MAX for a product that overflows */
    uint32_t stack;
    uint32_t kind;
} FailureRecord;

/* Every allocator gives this much unasked, so it gets no record. */
enum { RAW_PLAIN_ALIGNMENT_BYTES = 8 };

/* Opens the payload of both kinds of event chunk. It holds what a reader needs after a lost chunk. */
typedef struct {
    uint64_t first_event; /* counted over the stream */
    uint32_t event_count;
    uint32_t next_stack;
    uint32_t tree; /* how many NEW_TREE events came before */
    uint32_t tid;  /* 0 before the stream's first owner */
    uint64_t last_ns;
} EventsHeader;

typedef struct {
    ChunkHeader chunk;
    EventsHeader header;
    RawEvent events[];
} RawBuffer;

/* Whether these headers, both intact, start a buffer that a thread was still filling. */
static inline bool raw_buffer_is_open(const ChunkHeader *chunk, const EventsHeader *header)
{
    return chunk->magic == CHUNK_OPEN && chunk->kind == CHUNK_RAW_EVENTS &&
           header->next_stack >= RAW_STACK_FIRST;
}

enum { RAW_MAX_EVENTS = (LOG_LARGE_SLOT_BYTES - sizeof(RawBuffer)) / sizeof(RawEvent) };
