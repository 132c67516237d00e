/*
 * A process's progress in work, which is its allocator calls and its CPU time. Busy and calm stretches keep
 * their lengths in time, but a stall or an idle stretch takes next to no room.
 */
#pragma once

#include "analyzer/rss/rss_point.h"

/* The place of each of the first `count` points, from 0 to 1. The caller frees them. */
double *work_places(const GPtrArray *points, guint count);

/*
 * Whether the CPU time or the count of waits shows that, up to this point, the process never waited for work.
 */
bool work_has_no_waiting(const GPtrArray *points, guint index, uint64_t start_ns);

/* The same, for the one interval that ends at this point. */
bool work_goes_on_until(const GPtrArray *points, guint index);

/* The time between two points, less what the process is known to have lost to others on a busy machine. */
uint64_t work_own_ns(const RssPoint *before, const RssPoint *after);

/*
 * The share of such time, from the start to the point `last`, that lies after the point `index`. If the
 * process `was_awake` until that, its waits were time lost too.
 */
double work_share_after(const GPtrArray *points, guint index, guint last, uint64_t start_ns, bool was_awake);

/* An estimate of all the time that it lost so. */
uint64_t work_lost_ns(const GPtrArray *points);

/* The point from which, up to `last`, the process waited far less often than usual; or else `last`. */
guint work_last_wait(const GPtrArray *points, const double *places, guint last);
