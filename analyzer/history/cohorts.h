/*
 * Blocks by who allocated them and when they lived: a cohort is the blocks of one thread and stack that were
 * born in one slice of time and died in one. Unlike a Series, this tells which of a period's blocks outlived
 * it. Slices widen as time passes, and when the cohorts grow too many.
 */
#pragma once

#include "analyzer/heap/heap.h"

#define COHORT_LIVE UINT32_MAX

/* Slice N starts N << shift ticks after the start of the run. */
typedef struct {
    uint32_t thread;
    uint32_t stack;
    uint32_t birth_slice;
    uint32_t death_slice; /* or COHORT_LIVE */
    uint64_t calls;
    uint64_t bytes;
} Cohort;

typedef struct Cohorts {
    GHashTable *set; /* of Cohort */
    unsigned shift;
    uint64_t first_tick;
    uint64_t last_tick;
    size_t most_cohorts;
    unsigned least_slices;
    uint32_t first_thread; /* the number that the current heap's thread 0 gets */
} Cohorts;

/* Slices start at 1 << `shift` ticks. Too many cohorts widen them, until there are about `least_slices`. */
Cohorts *cohorts_new(unsigned shift, size_t most_cohorts, unsigned least_slices);
void cohorts_free(Cohorts *cohorts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cohorts, cohorts_free)

/* Sets the slices of `blocks` from the ticks; `death_tick` is UINT64_MAX for blocks that are still live. */
void cohorts_add(Cohorts *cohorts, Cohort blocks, uint64_t birth_tick, uint64_t death_tick);

/* These pass over blocks that are filtered out, or older than the range. */
void cohorts_add_ended_block(Cohorts *cohorts, const Heap *heap, const Block *block);
void cohorts_add_live_blocks(Cohorts *cohorts, const Heap *heap);

/* The first tick of a slice; UINT64_MAX for COHORT_LIVE. */
static inline uint64_t cohorts_slice_tick(const Cohorts *cohorts, uint32_t slice)
{
    return slice == COHORT_LIVE ? UINT64_MAX : (uint64_t)slice << cohorts->shift;
}
