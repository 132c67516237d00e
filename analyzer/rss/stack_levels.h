/* The live bytes of the stacks that hold the most, at one point. They tell a line's guilty stacks from the
 * rest. */
#pragma once

#include "analyzer/heap/heap.h"

enum { AGE_GROUPS = 16 };

typedef struct {
    StackId stack;
    RowId row;
    uint64_t live_bytes;
} StackLevel;

typedef struct {
    uint32_t stack_count; /* of all that have allocated so far */
    /* The live bytes of the first sixteenth of those, in order of their first call; of the first two; and so
     * on. */
    uint64_t oldest_bytes[AGE_GROUPS];
    uint32_t count;
    StackLevel levels[]; /* by stack */
} StackLevels;

/* Visits every stack. Free the result with g_free(). */
StackLevels *stack_levels_take(const Heap *heap);

/* 0 for a stack that is not listed. */
uint64_t stack_levels_find(const StackLevels *levels, StackId stack);

/* About how much is live in the stacks that came after the first so many. */
uint64_t stack_levels_newer_bytes(const StackLevels *levels, uint32_t stack_count);
