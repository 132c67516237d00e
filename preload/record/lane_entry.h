/*
 * The way into and out of a hook. Most calls pass with a countdown and one comparison. When the countdown
 * runs out, the kernel's clock ticks or the process changes, lane_enter_slowly() does the periodic work.
 */
#pragma once

#include "preload/record/lane.h"
#include "preload/record/nesting.h"
#include "preload/record/process.h"
#include "preload/sys/clock.h"

extern INTERNAL THREAD_LOCAL Lane *thread_lane;

Lane *lane_enter_slowly(void);

ALWAYS_INLINE uint64_t lane_change_mark(void)
{
    return clock_coarse() + atomic_load_explicit(&process.fork_page->epoch, memory_order_relaxed);
}

ALWAYS_INLINE void lane_leave(Lane *lane)
{
    atomic_store_explicit(&lane->is_busy, false, memory_order_release);
}

ALWAYS_INLINE bool lane_is_busy(const Lane *lane)
{
    return atomic_load_explicit(&lane->is_busy, memory_order_relaxed);
}

ALWAYS_INLINE bool lane_enter_quickly(Lane *lane)
{
    atomic_store_explicit(&lane->is_busy, true, memory_order_relaxed);
    COMPILER_BARRIER();
    if (LIKELY(--lane->countdown >= 0) && LIKELY(lane_change_mark() == lane->change_mark))
        return true;
    lane_leave(lane);
    return false;
}

/*
 * Gives the thread's lane, or NULL if the call is not to be recorded: the allocator makes it from inside
 * another hook, or the log has stopped. Either way `real` is filled. `enter_slowly` is lane_enter_slowly() or
 * what stands in for it.
 */
#define LANE_ENTER(enter_slowly)                                                                             \
    ({                                                                                                       \
        Lane *own = thread_lane;                                                                             \
        bool is_nested = LIKELY(own) && UNLIKELY(lane_is_busy(own));                                         \
        is_nested ? (nesting_is_allocators(__builtin_return_address(0)) ? NULL : (enter_slowly))             \
        : LIKELY(own &&lane_enter_quickly(own)) ? own                                                        \
                                                : (enter_slowly);                                            \
    })

/* For the rare events, which are not allocator calls: enters with a fresh time, and is never timed. */
Lane *lane_enter_now(void);

/* The same, but the event gets the time of the thread's last. NULL if it has had none. */
Lane *lane_enter_undated(void);

void lane_start_timing(Lane *lane);
void lane_stop_timing(Lane *lane);
void lane_write_timing(Lane *lane);

/* These two stand around the real call. */
ALWAYS_INLINE void lane_before_call(Lane *lane)
{
    if (UNLIKELY(lane->is_timing))
        lane_start_timing(lane);
}

ALWAYS_INLINE void lane_after_call(Lane *lane)
{
    if (UNLIKELY(lane->is_timing))
        lane_stop_timing(lane);
}

/* Leaves after the events of an allocator call. */
ALWAYS_INLINE void lane_leave_call(Lane *lane)
{
    if (UNLIKELY(lane->is_timing))
        lane_write_timing(lane);
    lane_leave(lane);
}
