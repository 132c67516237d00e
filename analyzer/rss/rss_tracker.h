/*
 * The observer that explains a process's RSS. Every reading within the range gives a point. A census costs as
 * much as the heap is large, so one is taken only as often as the events pay for, and when evidence is about
 * to go.
 */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/rss/fork_tree.h"
#include "analyzer/rss/rss_point.h"

typedef struct {
    TimeAxis axis;
    uint64_t page_bytes;
    bool has_every_block;   /* else a census would take unseen blocks for free space */
    bool has_older_heap;    /* the process was forked or attached to */
    Symbolizer *symbolizer; /* these two are borrowed, and may be NULL */
    ForkNode *node;
} RssOptions;

typedef struct RssTracker RssTracker;

/* The heap must be empty. */
RssTracker *rss_tracker_new(Heap *heap, const RssOptions *options, uint64_t time_ns);
void rss_tracker_free(RssTracker *tracker);

/* The points so far, as they are. */
const GPtrArray *rss_tracker_points(const RssTracker *tracker);

/* The points so far, with a census of the last. The caller frees the list, and the tracker can go on. */
GPtrArray *rss_tracker_result(RssTracker *tracker);

ForkCopies rss_tracker_copies(const RssTracker *tracker);
