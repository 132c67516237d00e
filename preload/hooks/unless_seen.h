/*
 * Records a call that may throw, run the program's code or reach another hook. The lane cannot be busy during
 * such a call, so its block is recorded afterwards, unless a hook inside the call has dealt with it.
 * failed_new.h records a failure from which the call does not return.
 */
#pragma once

#include "preload/record/calls.h"

/* Before the call. Returns what unless_seen_record() needs. */
static inline uint64_t unless_seen_begin(size_t size)
{
    failure_pending_bytes = size;
    if (thread_lane)
        thread_lane->last_block = NULL;
    return sampler_progress();
}

ALWAYS_INLINE void unless_seen_record(uint64_t begun, void *block, Request request, Registers caller)
{
    if (UNLIKELY(!block))
        record_failure(FAILURE_OF_BLOCK, failure_pending_bytes, caller);
    failure_pending_bytes = 0;
    last_result = last_result_make(block, request.size);
    if (!block || (thread_lane && thread_lane->last_block == block) || sampler_progress() != begun)
        return;
    Lane *lane = sampler_skips(request.size) ? NULL : enter_allocation(request.size);
    if (lane) {
        lane->is_timing = false;
        record_allocation(lane, block, request, caller);
    }
}
