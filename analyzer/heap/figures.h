/* What is counted for a set of blocks, be it a stack's, a line's, a thread's or a whole process's. */
#pragma once

#include "analyzer/base/figure.h"
#include "analyzer/heap/histogram.h"

#include <glib.h>
#include <stdbool.h>

/* Lifetimes are counted in ticks, which is how often the recorder stamps the time. */
enum { TICK_NS = 100000 };

/* A block is short-lived if its thread frees it after at most this many further calls. */
enum { SHORT_LIVED_CALLS = 16 };

typedef struct {
    union {
        struct {
            uint64_t calls;
            uint64_t bytes;
            uint64_t peak_bytes; /* held at the process's heap peak */
            uint64_t live_bytes; /* now; in a Profile, at the end of the range */
        };
        uint64_t main[MAIN_FIGURE_COUNT]; /* the same, by Figure */
    };
    uint64_t peak_blocks;
    uint64_t live_blocks;
    uint64_t max_live_bytes;
    uint64_t short_lived_calls;
    uint64_t lifetime_ticks; /* summed over the blocks */
} Figures;

/* Buffers that were replaced by larger ones. */
typedef struct {
    uint64_t chains; /* buffers that grew at least once */
    uint64_t steps;
    uint64_t doubling_steps;
    uint64_t small_steps; /* by less than an eighth: the cost of such a chain is quadratic */
    uint64_t first_bytes; /* the least size that one grew from */
    uint64_t largest_bytes;
    uint64_t largest_tick; /* when one first reached that size */
    uint64_t copied_bytes; /* the old sizes of the steps that moved the buffer */
} Growth;

typedef enum {
    GROWTH_BY_REALLOC,
    GROWTH_BY_MOVE, /* by allocating a larger block and freeing the old, as std::vector does */
    GROWTH_KIND_COUNT
} GrowthKind;

/* What scans found live blocks to hold in vain. */
typedef struct {
    uint64_t lost_bytes;
    uint64_t lost_blocks;
    uint64_t unused_bytes;
    uint64_t duplicate_bytes;
} Waste;

void waste_add(Waste *waste, const Waste *other);

/* `figure` is FIGURE_LOST or one of the two after it. */
static inline uint64_t waste_bytes(const Waste *waste, Figure figure)
{
    return figure == FIGURE_LOST     ? waste->lost_bytes
           : figure == FIGURE_UNUSED ? waste->unused_bytes
                                     : waste->duplicate_bytes;
}

/* The further figures that are kept for each row of a report, and would cost too much for each stack. */
typedef struct {
    Histogram sizes;        /* bytes */
    Histogram lifetimes;    /* ticks */
    Histogram live_ages;    /* the part of those that is blocks which are live at the end */
    Growth *growths;        /* by GrowthKind; NULL until one has a step */
    Histogram durations;    /* nanoseconds in the allocator; each timed call counts with its weight */
    uint64_t undershoot_ns; /* the weighted sum of the durations that came out below zero */
    uint64_t timed_calls;
    uint64_t aligned_calls;   /* that asked for an alignment */
    uint64_t alignment_bytes; /* the greatest that they asked for */
    double calls_variance;    /* of the estimates from a sampled log */
    double bytes_variance;
    uint64_t start_live_bytes; /* at the start of the range */
    Waste waste;
    bool has_growing_stack; /* a function on one of its stacks is named for growing a buffer */
} Details;

/* Adds those of other blocks of the same run, peaks too. The maximum is the greater of the two. */
void figures_add(Figures *figures, const Figures *other);

void growth_add_step(Growth *growth, uint64_t old_bytes, uint64_t new_bytes, uint64_t tick, bool is_first,
                     bool has_moved);

void growth_merge(Growth *growth, const Growth *other);

/* Takes in the uncertainty of one sampled block that stands for `blocks`. */
void details_add_sample(Details *details, uint64_t blocks, uint64_t size_bytes);

/* How far, either way, an estimate is from the truth at most, 19 times in 20. */
uint64_t estimate_error(double variance);

void details_merge(Details *details, const Details *other);
void details_clear(Details *details);

/* The first is for reading, and the second for adding steps. */
const Growth *details_growth_of(const Details *details, GrowthKind kind);

static inline Growth *details_open_growth(Details *details, GrowthKind kind)
{
    if (G_UNLIKELY(!details->growths))
        details->growths = g_new0(Growth, GROWTH_KIND_COUNT);
    return &details->growths[kind];
}

/* How the buffers grew, or NULL if they did not. */
const Growth *details_growth(const Details *details);

/* Estimates the time spent in the allocator, frees included. Returns false if too few calls were timed. */
bool details_allocator_ns(const Details *details, uint64_t *duration_ns);
