/*
 * The observer that knows the tag or the test of each live block. A block's stack does not tell those, and
 * the heap's table has no room for them, so only a report that asks for them keeps this second table.
 */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/profile/selection.h"

typedef struct LabelTracker LabelTracker;

/*
 * Call it before the process's first event, and before adding an observer that asks it. Returns NULL unless
 * the selection groups by tag or test, or has tagged cells.
 */
LabelTracker *label_tracker_new(Heap *heap, Selection *selection, uint64_t time_ns);
void label_tracker_free(LabelTracker *tracker);

/* The group of a block that is live now. */
RowId label_tracker_block_group(LabelTracker *tracker, const Block *block);

/* The group of the block in one of the present update's changes, which may have ended since. */
RowId label_tracker_change_group(LabelTracker *tracker, const HeapUpdate *update, const BlockChange *change);
