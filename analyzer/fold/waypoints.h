/* Lists of Waypoint: adding the heap's peak to one, and making one shorter. */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/log/past.h"

/* `sign` is 1, or its negation as it wraps around. */
static inline void past_change_add(PastChange *sum, const PastChange *change, uint64_t sign)
{
    sum->calls += sign * change->calls;
    sum->bytes += sign * change->bytes;
    sum->short_lived_calls += sign * change->short_lived_calls;
    sum->live_blocks += sign * change->live_blocks;
    sum->live_bytes += sign * change->live_bytes;
}

static inline bool past_change_is_none(const PastChange *change)
{
    return !(change->calls | change->bytes | change->short_lived_calls | change->live_blocks |
             change->live_bytes);
}

GArray *waypoints_new(void);

/* Adds one at the heap's peak, with each track's share of it. A track is the heap's site of that index. */
void waypoints_add_peak(GArray *waypoints, const Heap *heap);

/*
 * Merges waypoints into the next, until so many are left or all are needed. Those stay that mark a turn in
 * the memory's course, and more of the recent ones. The figures at those that stay do not change.
 */
void waypoints_thin(GArray *waypoints, guint most_count);
