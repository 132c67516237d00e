/* What heapprof and its player say to each other. Both come from one build, so this is no stable format. */
#pragma once

#include <stdint.h>

/* The player writes to a smaller block from end to end, and to a larger one only where it is told to. */
enum { STEP_LARGE_BYTES = 8192 };

/*
 * A slot names a live block and a number names a running thread. Both count from 0 and are used again once
 * free, so the player's tables follow what is live. Thread 0 is the main thread.
 */
typedef enum {
    STEP_ALLOCATE,   /* index: slot; value: bytes */
    STEP_REALLOCATE, /* the same */
    STEP_ALIGN,      /* value: the alignment of the next STEP_ALLOCATE */
    STEP_FREE,       /* index: slot */
    STEP_SEEK,       /* value: the offset at which the next STEP_TOUCH starts */
    STEP_TOUCH,      /* index: slot; value: bytes */
    STEP_THREAD,     /* index: the thread that takes the next steps; it is started if need be */
    STEP_END_THREAD, /* index: a thread other than the current one */
    STEP_CLOCK,      /* value: nanoseconds since the process started */
    STEP_MEASURE,    /* index: 1 at the late moment; value: the program's resident bytes outside its heap */
} StepKind;

typedef struct {
    uint32_t kind; /* StepKind */
    uint32_t index;
    uint64_t value;
} Step;

/* The player's answer, once the steps have ended. RSS is less its tables, plus the bytes outside the heap. */
typedef struct {
    uint64_t peak_rss_bytes;
    uint64_t late_rss_bytes;
    uint64_t file_bytes; /* the part of its own RSS that is files, at the end */
    uint64_t page_faults;
    uint64_t is_malloc_replaced; /* malloc is not the C library's */
} PlayerAnswer;
