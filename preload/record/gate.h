/*
 * The way into and out of a hook. Most calls pass with a countdown and one comparison. When the countdown
 * runs out, the kernel's clock ticks or the process changes, gate_attend() does the periodic work.
 */
#pragma once

#include "preload/record/lane.h"
#include "preload/record/nesting.h"
#include "preload/record/process.h"
#include "preload/sys/clock.h"

extern INTERNAL THREAD_LOCAL Lane *thread_lane;

Lane *gate_attend(void);

ALWAYS_INLINE uint64_t gate_watched(void)
{
    return clock_coarse() + atomic_load_explicit(&process.fork_page->epoch, memory_order_relaxed);
}

ALWAYS_INLINE void gate_leave(Lane *lane)
{
    atomic_store_explicit(&lane->is_busy, false, memory_order_release);
}

ALWAYS_INLINE bool gate_is_busy(const Lane *lane)
{
    return atomic_load_explicit(&lane->is_busy, memory_order_relaxed);
}

ALWAYS_INLINE bool gate_try(Lane *lane)
{
    atomic_store_explicit(&lane->is_busy, true, memory_order_relaxed);
    COMPILER_BARRIER();
    if (LIKELY(--lane->countdown >= 0) && LIKELY(gate_watched() == lane->watched))
        return true;
    gate_leave(lane);
    return false;
}

/*
 * Gives the thread's lane, or NULL if the call is not to be recorded: the allocator makes it from inside
 * another hook, or the log has stopped. Either way `real` is filled. `attend` is gate_attend() or what stands
 * in for it.
 */
#define GATE_ENTER(attend)                                                                                     \
    ({                                                                                                         \
        Lane *own = thread_lane;                                                                               \
        bool is_nested = LIKELY(own) && UNLIKELY(gate_is_busy(own));                                           \
        is_nested                     ? (nesting_is_allocators(__builtin_return_address(0)) ? NULL : (attend)) \
        : LIKELY(own &&gate_try(own)) ? own                                                                    \
                                      : (attend);                                                              \
    })

/* For the rare events, which are not allocator calls: enters with a fresh time, and is never timed. */
Lane *gate_enter_now(void);

void gate_start_timing(Lane *lane);
void gate_stop_timing(Lane *lane);
void gate_write_timing(Lane *lane);

/* These two stand around the real call. */
ALWAYS_INLINE void gate_before_call(Lane *lane)
{
    if (UNLIKELY(lane->is_timing))
        gate_start_timing(lane);
}

ALWAYS_INLINE void gate_after_call(Lane *lane)
{
    if (UNLIKELY(lane->is_timing))
        gate_stop_timing(lane);
}

/* Leaves after the events of an allocator call. */
ALWAYS_INLINE void gate_leave_call(Lane *lane)
{
    if (UNLIKELY(lane->is_timing))
        gate_write_timing(lane);
    gate_leave(lane);
}
