/*
 * Time in buckets that double in width as a run goes on. All processes of a run count from one origin, so a
 * bucket of one always lies within a bucket of another whose axis is coarser.
 */
#pragma once

#include "analyzer/base/amounts.h"
#include "analyzer/heap/figures.h"

enum { AXIS_BUCKETS = 256 };

/* A bucket is 2^shift ticks wide, and bucket 0 starts at the origin. */
typedef struct {
    uint64_t origin_ns;
    unsigned shift;
} TimeAxis;

/* A block knows only the tick of its birth, so buckets must not split ticks. */
static inline TimeAxis time_axis_from(uint64_t from_ns)
{
    return (TimeAxis){from_ns - from_ns % TICK_NS, 0};
}

static inline uint64_t time_axis_width_ns(TimeAxis axis)
{
    return (uint64_t)TICK_NS << axis.shift;
}

static inline uint64_t time_axis_bucket(TimeAxis axis, uint64_t time_ns)
{
    return amount_less(time_ns, axis.origin_ns) / TICK_NS >> axis.shift;
}

static inline uint64_t time_axis_start_ns(TimeAxis axis, uint64_t bucket)
{
    return axis.origin_ns + bucket * time_axis_width_ns(axis);
}

/*
 * Widens the buckets until both times, and all between, take at most `most_buckets`, which is even. They are
 * counted from an even bucket, so the bucket that makes one too many is never joined with an earlier one.
 */
static inline TimeAxis time_axis_fit(TimeAxis axis, uint64_t first_ns, uint64_t last_ns,
                                     uint64_t most_buckets)
{
    while (amount_less(time_axis_bucket(axis, last_ns), time_axis_bucket(axis, first_ns) / 2 * 2) >=
           most_buckets)
        axis.shift++;
    return axis;
}
