/* The periodic work of the hooks: finding a lane, reading the clock, taking readings, timing a call. */
#include "preload/record/lane_entry.h"

#include "preload/format/packing.h"
#include "preload/record/lane_pool.h"
#include "preload/record/lane_sweep.h"
#include "preload/record/memory_watch.h"
#include "preload/sys/deep.h"
#include "preload/sys/settings.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

enum {
    TICK_PERIOD_NS = 100000,
    PAGE_MEMORY_NS = 4000000,
    LONGEST_STRIDE = 128,
    LONGEST_BLIND_STRIDE = 8, /* without the coarse clock, nothing tells us that the thread has slept */
    SHORTEST_TIMING_PERIOD = 16,
    LONGEST_TIMING_PERIOD = 4096,
    TIMINGS_PER_DOUBLING = 256,
};

THREAD_LOCAL Lane *thread_lane;

static void take_lane(void *unused)
{
    (void)unused;
    /*
     * A hook that a handler has interrupted keeps its lane, and its event must be ordered with the handler's.
     */
    if (thread_lane && lane_is_busy(thread_lane))
        thread_lane->is_ordered = true;
    Tag tag = thread_lane ? thread_lane->tag : (Tag){0};
    thread_lane = lane_pool_take(process.pid, process.generation);
    if (thread_lane)
        thread_lane->tag = tag;
    if (thread_lane && thread_lane->index)
        process_note_threads();
}

static void introduce_thread(Lane *lane)
{
    NewThreadRecord record = {.thread.tid = lane->tid, .handle = (uint64_t)pthread_self()};
    KERNEL(SYS_prctl, PR_GET_NAME, record.thread.name);
    lane_append_record(lane, RECORD_THREAD, &record, sizeof record);
    lane->logged_tid = lane->tid;
    lane->logged_tag.length = 0;
}

static NEVER_INLINE void log_tag(Lane *lane)
{
    if (memcmp(&lane->tag, &lane->logged_tag, offsetof(Tag, name) + lane->tag.length) == 0)
        return;
    lane->logged_tag = lane->tag;
    lane_append_record(lane, RECORD_TAG, lane->logged_tag.name, lane->logged_tag.length);
}

/* Returns the thread's lane, marked busy, once no other thread is closing the buffers. */
static Lane *own_lane(void)
{
    for (;; process_await_halt()) {
        uint32_t generation = process.generation;
        COMPILER_BARRIER();
        if (!process_prepare())
            return NULL;
        if ((!thread_lane || thread_lane->generation != process.generation || lane_is_busy(thread_lane)) &&
            !deep_run(take_lane, NULL)) {
            log_writer_stop_silently();
            return NULL;
        }
        Lane *lane = thread_lane;
        if (!lane)
            return NULL;
        atomic_store_explicit(&lane->is_busy, true, memory_order_relaxed);
        COMPILER_BARRIER();
        uint64_t epoch = process.fork_page->epoch;
        if (epoch != lane->epoch) {
            walker_forget_stack(&lane->walker);
            lane->is_ordered = process.has_threads;
            lane->epoch = epoch;
        }
        /* A signal handler may have forked since process_prepare(), and the child is then not in the log. */
        if (!process.is_halted && epoch && lane->generation == generation && generation == process.generation)
            return lane;
        lane_leave(lane);
    }
}

/* A thread that calls often reads the clock only every so many calls. */
static void adapt_stride(Lane *lane, uint64_t elapsed_ns)
{
    uint32_t longest = clock_has_coarse() ? LONGEST_STRIDE : LONGEST_BLIND_STRIDE;
    if (elapsed_ns < TICK_PERIOD_NS / 4)
        lane->stride = lane->stride * 2 + 1 < longest ? lane->stride * 2 + 1 : longest;
    else if (elapsed_ns > TICK_PERIOD_NS)
        lane->stride = elapsed_ns > (uint64_t)TICK_PERIOD_NS * 8 ? 0 : lane->stride / 4;
}

/*
 * The gaps are random, so that every call of a regular loop is timed now and then. A late lane has longer
 * ones, since the earlier lanes have timed much the same calls.
 */
static void plan_timing(Lane *lane)
{
    uint64_t period = lane->call_count / TIMINGS_PER_DOUBLING + SHORTEST_TIMING_PERIOD + lane->index;
    period = period < LONGEST_TIMING_PERIOD ? period : LONGEST_TIMING_PERIOD;
    lane->random = lane->random * 6364136223846793005U + 1442695040888963407U;
    lane->next_timed_call = lane->call_count + 1 + ((lane->random >> 32) * 2 * period >> 32);
}

static void count_calls(Lane *lane)
{
    lane->call_count += (uint64_t)(lane->granted - lane->countdown);
    lane->is_timing = lane->next_timed_call && lane->call_count >= lane->next_timed_call;
    if (lane->call_count >= lane->next_timed_call)
        plan_timing(lane);
    uint64_t untimed_calls = lane->next_timed_call - lane->call_count - 1;
    lane->countdown = lane->granted = (int32_t)(lane->stride < untimed_calls ? lane->stride : untimed_calls);
}

Lane *lane_enter_slowly(void)
{
    Lane *lane = own_lane();
    if (!lane)
        return NULL;
    lane->change_mark = clock_coarse() + lane->epoch;
    uint64_t now_ns = log_writer_now_ns();
    adapt_stride(lane, now_ns - lane->slow_entry_ns);
    if (now_ns / PAGE_MEMORY_NS != lane->slow_entry_ns / PAGE_MEMORY_NS)
        walker_forget_pages(&lane->walker);
    /* A reading is dated after the events so far, and the tick dates this event after the reading. */
    bool has_read_memory = memory_watch_poll(now_ns);
    lane->slow_entry_ns = now_ns = has_read_memory ? log_writer_now_ns() : now_ns;
    if (has_read_memory || !lane->logged_tid)
        lane_tick(lane, now_ns >> RAW_TICK_SHIFT);
    else if ((!lane->is_ordered || lane->is_alone) && now_ns >= lane_time_ns(lane) + TICK_PERIOD_NS)
        lane_tick(lane, now_ns >> RAW_TICK_SHIFT & -((uint64_t)1 << PACKED_COARSE_TICK_BITS));
    if (!lane->logged_tid)
        introduce_thread(lane);
    if (UNLIKELY(lane->tag.length | lane->logged_tag.length))
        log_tag(lane);
    if (UNLIKELY(lane->buffer.kind == BUFFER_PRIVATE && !lane->is_parents)) {
        lane_save_if_due(lane, now_ns);
        lane_sweep_poll(now_ns);
    }
    count_calls(lane);
    lane->is_selective = settings.sample_interval_bytes || process.is_paused;
    if (lane->is_selective) {
        /* A sample is always timed; the reader knows how many calls it stands for. */
        lane->is_timing = settings.sample_interval_bytes;
        lane->last_timed_call = lane->call_count - 1;
        lane->countdown = lane->granted = 0;
    }
    return lane;
}

Lane *lane_enter_now(void)
{
    Lane *lane = LANE_ENTER(lane_enter_slowly());
    if (lane) {
        lane->is_timing = false;
        lane_tick(lane, log_writer_now_ns() >> RAW_TICK_SHIFT);
    }
    return lane;
}

Lane *lane_enter_undated(void)
{
    Lane *lane = thread_lane && !lane_is_busy(thread_lane) ? own_lane() : NULL;
    if (!lane || lane->logged_tid)
        return lane;
    lane_leave(lane);
    return NULL;
}

/* The time between two reads of the clock is its own cost, which is taken off the result. */
void lane_start_timing(Lane *lane)
{
    uint64_t first_ns = clock_now_ns();
    lane->timing_start_ns = clock_now_ns();
    lane->timed_ns = (int64_t)(first_ns - lane->timing_start_ns);
}

void lane_stop_timing(Lane *lane)
{
    lane->timed_ns += (int64_t)(clock_now_ns() - lane->timing_start_ns);
}

void lane_write_timing(Lane *lane)
{
    lane->is_timing = false;
    lane_append(lane, raw_head(RAW_TIMING, lane->call_count - lane->last_timed_call),
                (uint64_t)lane->timed_ns);
    lane->last_timed_call = lane->call_count;
}
