/*
 * Which calls are recorded, when not all are: in a sampled run, and during a pause. A lane that selects keeps
 * its countdown at 0, so its calls come here and an exact run pays nothing for it.
 */
#pragma once

#include "preload/record/lane.h"

/* Each stands in for lane_enter_slowly(). The last sets the lane's `keeps_old` and `keeps_new`. */
Lane *selection_enter_allocation(size_t size);
Lane *selection_enter_for_certain(void); /* for an allocation that is recorded without a draw */
Lane *selection_enter_free(const void *block);
Lane *selection_enter_reallocation(const void *old_block, size_t size);

/* After the real call: a block that was selected now exists, or still does. Its size may be given as 0. */
void selection_track(Lane *lane, const void *block, size_t size);
