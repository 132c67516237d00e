/* The stacks with the most of some amount at one point. They tell a line's guilty stacks from the rest. */
#pragma once

#include "analyzer/heap/heap.h"

enum { AGE_GROUPS = 16 };

typedef struct {
    StackId stack;
    RowId row;
    uint64_t bytes;
} StackLevel;

typedef struct {
    uint32_t stack_count; /* of all that have allocated so far; this and the next are only for live bytes */
    /*
     * The live bytes of the first sixteenth of those, in order of their first call; of the first two; and so
     * on.
     */
    uint64_t oldest_bytes[AGE_GROUPS];
    uint32_t count;
    StackLevel levels[]; /* by stack */
} StackLevels;

/* Their live bytes. It visits every stack. Free the result with g_free(). */
StackLevels *stack_levels_take(const Heap *heap);

/* Adds to a list of StackLevel, in which a stack may stand more than once. */
void stack_list_add(GArray *list, StackId stack, RowId row, uint64_t bytes);

/* Sums such a list, and reorders it. Free the result with g_free(). It is NULL if the list is empty. */
StackLevels *stack_levels_sum(GArray *list);

/* 0 for a stack that is not listed. */
uint64_t stack_levels_find(const StackLevels *levels, StackId stack);

/* About how much is live in the stacks that came after the first so many. */
uint64_t stack_levels_newer_bytes(const StackLevels *levels, uint32_t stack_count);
