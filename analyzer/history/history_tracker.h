/* The observer that makes a process's history. */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/history/history.h"

enum { HISTORY_MOST_CELLS = 1 << 21 };

typedef struct {
    TimeAxis axis;
    CellKind cells;
    /* Beyond this many, cells of changes are lumped, and cells of lifetimes get wider buckets. */
    size_t most_cells;
    /* Which stacks get cells. The levels are always those of the whole process. */
    bool (*is_selected)(void *context, StackId stack);
    void *context;
    /* If not NULL, it gives the `tag` of tracks. Only for cells of changes. */
    RowId (*tag_of_change)(void *tags, const HeapUpdate *update, const BlockChange *change);
    void *tags;
} HistoryOptions;

typedef struct HistoryTracker HistoryTracker;

/* Observes the heap from `time_ns` on, when RSS is `rss_bytes`. */
HistoryTracker *history_tracker_new(Heap *heap, const HistoryOptions *options, uint64_t time_ns,
                                    uint64_t rss_bytes);
void history_tracker_free(HistoryTracker *tracker);

/* The history so far, which the caller frees. The tracker can go on. */
History *history_tracker_result(HistoryTracker *tracker, const Heap *heap);
