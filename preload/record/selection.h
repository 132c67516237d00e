/*
 * Which calls are recorded, when not all are: in a sampled run, and during a pause. A lane that selects keeps
 * its countdown at 0, so its calls come here and an exact run pays nothing for it.
 */
#pragma once

#include "preload/record/lane.h"

/* The bytes that this thread may allocate before it must look here again; always 0 in an exact run. */
extern INTERNAL THREAD_LOCAL uint64_t selection_allowance;

/* Added to each size. In an exact log it exceeds any allowance that an earlier, sampled attach has left. */
extern INTERNAL uint64_t selection_extra_bytes;

/* Before a log starts, once the settings are known. */
bool selection_start(void);

/* All that an unsampled allocation costs. */
ALWAYS_INLINE bool selection_skips(size_t size)
{
    uint64_t cost = size + selection_extra_bytes;
    if (selection_allowance <= cost)
        return false;
    selection_allowance -= cost;
    return true;
}

/* Changes whenever an allocation of this thread was weighed for sampling. */
uint64_t selection_progress(void);

/* Each stands in for lane_enter_slowly(). The last sets the lane's `keeps_old` and `keeps_new`. */
Lane *selection_enter_allocation(size_t size);
Lane *selection_enter_free(const void *block);
Lane *selection_enter_reallocation(const void *old_block, size_t size);

/* After the real call: a block that was selected now exists, or still does. */
void selection_track(Lane *lane, const void *block);
