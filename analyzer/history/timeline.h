/* RSS and the live heap of one process over time, in a fixed number of buckets that widen as time passes. */
#pragma once

#include <stdint.h>

enum { TIMELINE_CAPACITY = 256 };

/* The most that each reached within a bucket. */
typedef struct {
    uint64_t rss_bytes;
    uint64_t live_bytes;
} TimelinePoint;

typedef struct {
    uint64_t start_ns;
    uint64_t bucket_ns;
    uint32_t length;
    TimelinePoint latest; /* carried into buckets in which nothing happens */
    TimelinePoint points[TIMELINE_CAPACITY];
} Timeline;

void timeline_init(Timeline *timeline, uint64_t start_ns, TimelinePoint first);

/* `high` is the most since the last call, and `latest` the level now. Time never falls. */
void timeline_add(Timeline *timeline, uint64_t time_ns, TimelinePoint high, TimelinePoint latest);
