/*
 * The observer that keeps figures for filtered lines and for groups. Sums could be had from the stacks
 * afterwards, but maxima, sizes, lifetimes and growth could not.
 */
#pragma once

#include "analyzer/profile/label_tracker.h"

/* Either is ROW_NONE if the block is not kept, or the selection has no such rows. */
typedef struct {
    RowId line;
    RowId group;
} BlockRows;

typedef struct {
    HeapObserver observer;
    Selection *selection;
    Accounts lines;  /* only if the selection filters */
    Accounts groups; /* a thread's row is one more than its number in the process */
    GArray *sites;   /* private */
    LabelTracker *labels;
} SelectionTracker;

/*
 * Call it just before the heap starts counting. Borrows what label_tracker_new() returned. Returns NULL if
 * the selection needs no figures of its own.
 */
SelectionTracker *selection_tracker_new(Heap *heap, Selection *selection, LabelTracker *labels,
                                        uint64_t time_ns);
void selection_tracker_free(SelectionTracker *tracker);

/* Of a block that is live now. It needs no account, so those may have been drained. */
BlockRows selection_tracker_rows(const SelectionTracker *tracker, const Heap *heap, const Block *block);
