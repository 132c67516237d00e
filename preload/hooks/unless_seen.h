/*
 * Records a call that may throw, run the program's code or reach another hook. The lane cannot be busy during
 * such a call, so its block is recorded afterwards, unless a hook inside the call has dealt with it.
 */
#pragma once

#include "preload/record/calls.h"

/* Before the call. Returns what unless_seen_record() needs. */
static inline uint64_t unless_seen_begin(void)
{
    if (thread_lane)
        thread_lane->last_block = NULL;
    return sampler_progress();
}

static inline void unless_seen_record(uint64_t begun, void *block, size_t size, Registers caller)
{
    if (!block || (thread_lane && thread_lane->last_block == block) || sampler_progress() != begun)
        return;
    Lane *lane = sampler_skips(size) ? NULL : enter_allocation(size);
    if (lane) {
        lane->is_timing = false;
        record_allocation(lane, block, size, caller);
    }
}
