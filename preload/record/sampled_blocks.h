/*
 * The addresses of the live blocks that were sampled, so that only their frees are recorded. A table of
 * counts answers "certainly not" in a few instructions; the set behind it takes no lock.
 */
#pragma once

#include "preload/sys/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    _Atomic uint8_t *counts;
    uintptr_t mask; /* 0 in an exact run, where the one count is never 0 */
} BlockFilter;

extern INTERNAL BlockFilter block_filter;

/*
 * Neighbours share a count. Samples lie so far apart that few blocks have one for a neighbour, and the counts
 * that the program's frees read then take next to none of its cache.
 */
enum { BLOCK_FILTER_SHIFT = 8 };

ALWAYS_INLINE size_t sampled_blocks_index(const void *block, uintptr_t mask)
{
    return (uintptr_t)block >> BLOCK_FILTER_SHIFT & mask;
}

ALWAYS_INLINE bool sampled_blocks_exclude(const void *block)
{
    size_t index = sampled_blocks_index(block, block_filter.mask);
    return !atomic_load_explicit(&block_filter.counts[index], memory_order_relaxed);
}

/* Starts with an empty set, or with `is_sampling` false makes the filter exclude nothing. */
bool sampled_blocks_start(bool is_sampling);

void sampled_blocks_add(const void *block);
bool sampled_blocks_has(const void *block);

/*
 * Removes a block and returns whether it may have been in the set. The reader ignores the free of a block
 * that it does not know.
 */
bool sampled_blocks_take(const void *block);
