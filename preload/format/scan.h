/* The summary of one scan of a heap, which the companion writes. It holds no byte of the program's memory. */
#pragma once

#include <stdint.h>

typedef enum {
    SCAN_DONE,
    SCAN_REFUSED,   /* the kernel would not let us read the memory, or stop the threads at exit */
    SCAN_NO_MEMORY, /* the heap is too large to scan in the memory at hand */
    SCAN_TOO_SLOW,  /* the process could not be kept waiting any longer */
} ScanOutcome;

/*
 * The payload of CHUNK_SCAN. Then come the steps, the losses, the wastes and NUL-ended names. A stack is
 * given by its fingerprint, and a name by its offset, where 0 is none.
 */
typedef struct {
    uint32_t outcome; /* unless SCAN_DONE, only `is_at_exit` is set */
    uint32_t is_at_exit;
    uint64_t calls; /* that the process had made by then */
    uint64_t live_bytes;
    uint64_t lost_bytes;
    uint64_t unsure_bytes; /* not seen to be held, but the program was running and may only have moved them */
    uint32_t step_count;
    uint32_t loss_count;
    uint32_t waste_count;
    uint32_t awake_ms; /* for so long it has been seen awake, before it had slept for longer than that */
} ScanPayload;

typedef enum {
    ROOT_STATIC,
    ROOT_THREAD_LOCAL,
    ROOT_MAPPING,
    ROOT_STACK,
    ROOT_LOST,
    ROOT_CYCLE,
    ROOT_KIND_COUNT,
} RootKind;

#define SCAN_NO_PARENT UINT32_MAX

enum { SCAN_MOST_STEPS = 1024 };

/* A root, or the blocks from one stack that its parent retains. Parents come first. */
typedef struct {
    uint32_t parent;
    uint32_t name; /* of the root, or of the parent's field that leads here */
    uint16_t root; /* RootKind */
    uint16_t closes_cycle;
    uint32_t unused;
    uint64_t stack;
    uint64_t own_bytes;
    uint64_t retained_bytes;
    uint64_t retained_blocks;
} ScanStep;

enum { SCAN_BIRTH_BITS = 64 };

/* The lost blocks of one stack, in structures whose heads come from another, or from the same. */
typedef struct {
    uint64_t stack;
    uint64_t head_stack;
    uint64_t bytes;
    uint64_t blocks;
    uint64_t births; /* a bit for each 64th of the process's life so far in which one was allocated */
} ScanLoss;

typedef enum {
    CONTAINER_NONE,
    CONTAINER_VEC, /* or a String */
    CONTAINER_VEC_DEQUE,
    CONTAINER_HASH_MAP,
    CONTAINER_VECTOR,
    CONTAINER_STRING,
    CONTAINER_KIND_COUNT,
} ContainerKind;

/* What the live blocks of one stack waste. */
typedef struct {
    uint64_t stack;
    uint64_t unused_bytes;
    uint64_t duplicate_bytes;
    uint32_t container; /* ContainerKind; with none, the unused bytes are tails that were never written */
    uint32_t unused;
} ScanWaste;
