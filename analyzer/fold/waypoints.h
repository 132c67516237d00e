/* Lists of Waypoint: adding the heap's peak to one, and making one shorter. */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/log/past.h"

GArray *waypoints_new(void);

/* Adds one at the heap's peak, with each track's share of it. A track is the heap's site of that index. */
void waypoints_add_peak(GArray *waypoints, const Heap *heap);

/*
 * Merges waypoints into the next, until so many are left or all are needed. Those stay that mark a turn in
 * the memory's course, and more of the recent ones. The figures at those that stay do not change.
 */
void waypoints_thin(GArray *waypoints, guint most_count);
