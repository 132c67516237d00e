/* Chooses the allocations that a sampled run records. Each thread counts down bytes to its next sample. */
#pragma once

#include "preload/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A block is short-lived if it is freed within this many allocations. */
enum { SAMPLER_SHORT_LIVED_CALLS = 16 };

enum { SAMPLER_MOST_ALLOWANCE = 64 << 10 };

/* The bytes that this thread may allocate before it must call sampler_chooses(); always 0 in an exact run. */
extern INTERNAL THREAD_LOCAL uint64_t sampler_allowance;

/* Added to each size. In an exact log it exceeds any allowance that an earlier, sampled attach has left. */
extern INTERNAL uint64_t sampler_extra_bytes;

/* Before a log starts, once the settings are known. */
void sampler_start(void);

/* All that an allocation costs if it is not sampled. */
ALWAYS_INLINE bool sampler_skips(size_t size)
{
    /* In two steps, since the sum would wrap for a negative length. */
    uint64_t left = 0;
    if (__builtin_sub_overflow(sampler_allowance, size, &left) ||
        __builtin_sub_overflow(left, sampler_extra_bytes, &left))
        return false;
    sampler_allowance = left;
    return true;
}

/* Decides on an allocation that was not skipped. A new `generation` reseeds the thread's random numbers. */
bool sampler_chooses(size_t size, uint32_t generation, uint32_t pid);

/*
 * Counts this thread's calls of sampler_chooses(). None of the first allocations after a sample is skipped.
 */
extern INTERNAL THREAD_LOCAL uint64_t sampler_ordinal;

/* Changes whenever an allocation of this thread had its chance to be sampled. */
ALWAYS_INLINE uint64_t sampler_progress(void)
{
    return sampler_ordinal * SAMPLER_MOST_ALLOWANCE + sampler_allowance;
}
