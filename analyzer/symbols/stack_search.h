/*
 * Finds the innermost frame of a stack that passes a test. Answers are remembered for every stack on the way
 * out, so the work follows the number of stacks and not their depth, and frames beyond the match are never
 * symbolized.
 */
#pragma once

#include "analyzer/base/id_map.h"
#include "analyzer/symbols/symbolizer.h"

typedef bool LocationTest(const void *context, const Location *location);

/* Set the first two fields, and leave the others zero. */
typedef struct {
    LocationTest *test;
    const void *context;
    IdMap of_frame;
    IdMap of_stack;
} StackSearch;

typedef struct {
    const Location *location; /* NULL if nothing on the stack matches */
    StackId stack;            /* the part of the stack that ends in the matching frame */
} StackMatch;

StackMatch stack_search_find(StackSearch *search, Symbolizer *symbolizer, StackId stack);

static inline void stack_search_clear(StackSearch *search)
{
    id_map_clear(&search->of_frame);
    id_map_clear(&search->of_stack);
}
