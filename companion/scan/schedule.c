/*
 * Teardown comes without warning, so a growing heap is scanned each time it has grown by under a third. The
 * scans thus cost a fixed multiple of the last one.
 */
#include "companion/scan/schedule.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"

enum {
    LEAST_HEAP_BYTES = 1 << 20,
    LEAST_GROWTH_BYTES = 1 << 20,
    LEAST_CHANGE_BYTES = 256 << 10,
    BYTES_PER_CHANGE = 32, /* a smaller share of the heap is no change of level */
    SHORTEST_LEVEL_MS = 50,
    AGE_PER_LEVEL = 20,
    LONGEST_GAP_MS = 600000,
    MOST_REPEATS = 2,
    /* After a scan comes a rest of so many times its cost. Scans that find nothing new lengthen it. */
    LEAST_REST = 3,
    MOST_REST = 100,
    LEAST_ROUTINE_REST = 15,
};

#define GROWTH_PER_SCAN 0.3

static bool differs(uint64_t bytes, uint64_t other_bytes)
{
    return amount_distance(bytes, other_bytes) >= MAX(LEAST_CHANGE_BYTES, bytes / BYTES_PER_CHANGE);
}

static bool is_level(const Schedule *schedule, uint64_t age_ns)
{
    return amount_less(age_ns, schedule->level_ns) >= MAX(SHORTEST_LEVEL_MS * MS_NS, age_ns / AGE_PER_LEVEL);
}

bool schedule_is_due(Schedule *schedule, HeapLevel now)
{
    if (differs(now.live_bytes, schedule->level_bytes)) {
        schedule->level_bytes = now.live_bytes;
        schedule->level_ns = now.age_ns;
    }
    if (now.age_ns < schedule->rested_ns || MAX(now.live_bytes, schedule->scanned_bytes) < LEAST_HEAP_BYTES)
        return false;
    uint64_t step_bytes =
        amount_scaled(amount_less(schedule->scanned_bytes, schedule->base_bytes), GROWTH_PER_SCAN);
    uint64_t gap_ns = MIN(amount_scaled(now.age_ns, GROWTH_PER_SCAN), LONGEST_GAP_MS * MS_NS);
    bool has_grown = now.live_bytes >= schedule->scanned_bytes + MAX(step_bytes, LEAST_GROWTH_BYTES);
    if ((has_grown && now.live_bytes > schedule->highest_bytes) ||
        (is_level(schedule, now.age_ns) && differs(now.live_bytes, schedule->scanned_bytes)))
        return true;
    return now.age_ns >= schedule->routine_ns &&
           (schedule->repeat_count || has_grown ||
            (now.age_ns - schedule->scanned_ns >= MAX(gap_ns, SHORTEST_LEVEL_MS * MS_NS) &&
             now.calls > schedule->scanned_calls));
}

void schedule_note_scan(Schedule *schedule, HeapLevel then, uint64_t cost_ns, uint64_t unsure_bytes)
{
    bool is_higher =
        then.live_bytes > schedule->highest_bytes && differs(then.live_bytes, schedule->highest_bytes);
    bool is_in_doubt = unsure_bytes >= MAX(LEAST_CHANGE_BYTES, then.live_bytes / BYTES_PER_CHANGE);
    schedule->routine_count += !is_higher && !schedule->repeat_count;
    schedule->repeat_count =
        is_in_doubt && schedule->repeat_count < MOST_REPEATS ? schedule->repeat_count + 1 : 0;
    schedule->rested_ns =
        then.age_ns +
        cost_ns * (1 + (is_higher ? LEAST_REST : MIN(LEAST_REST + schedule->routine_count, MOST_REST)));
    schedule->routine_ns = then.age_ns + cost_ns * (1 + LEAST_ROUTINE_REST);
    schedule->highest_bytes = is_higher ? then.live_bytes : schedule->highest_bytes;
    if (is_level(schedule, then.age_ns) || then.live_bytes < schedule->base_bytes)
        schedule->base_bytes = then.live_bytes;
    schedule->scanned_bytes = then.live_bytes;
    schedule->scanned_calls = then.calls;
    schedule->scanned_ns = then.age_ns;
}
