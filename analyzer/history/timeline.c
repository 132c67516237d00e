/* Fills and coarsens a timeline. */
#include "analyzer/history/timeline.h"

#include "analyzer/heap/figures.h"

#include <glib.h>

static TimelinePoint higher(TimelinePoint a, TimelinePoint b)
{
    return (TimelinePoint){MAX(a.rss_bytes, b.rss_bytes), MAX(a.live_bytes, b.live_bytes)};
}

static void coarsen(Timeline *timeline)
{
    for (uint32_t i = 0; i < timeline->length; i += 2)
        timeline->points[i / 2] = higher(
            timeline->points[i], i + 1 < timeline->length ? timeline->points[i + 1] : timeline->latest);
    timeline->length = (timeline->length + 1) / 2;
    timeline->bucket_ns *= 2;
}

void timeline_init(Timeline *timeline, uint64_t start_ns, TimelinePoint first)
{
    timeline->start_ns = start_ns;
    timeline->bucket_ns = TICK_NS;
    timeline->length = 1;
    timeline->latest = timeline->points[0] = first;
}

void timeline_add(Timeline *timeline, uint64_t time_ns, TimelinePoint high, TimelinePoint latest)
{
    uint64_t elapsed_ns = time_ns - MIN(time_ns, timeline->start_ns);
    if (elapsed_ns / timeline->length >= timeline->bucket_ns) {
        while (elapsed_ns / TIMELINE_CAPACITY >= timeline->bucket_ns)
            coarsen(timeline);
        while (timeline->length <= elapsed_ns / timeline->bucket_ns)
            timeline->points[timeline->length++] = timeline->latest;
    }
    TimelinePoint *point = &timeline->points[timeline->length - 1];
    *point = higher(*point, high);
    timeline->latest = latest;
}
