/*
 * A walk is due when the memory that is not live has changed, and a scan when the live heap has grown or
 * halved.
 */
#include "companion/scan/sampled_schedule.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/thresholds.h"
#include "companion/watch/cpu_budget.h"

#include <math.h>

enum {
    LEAST_CHANGE_BYTES = 4 << 20,
    CHANGE_DEVIATIONS = 3,
    SHORTEST_LEVEL_MS = 50,
    LONGEST_LEVEL_MS = 5000,
    AGE_PER_LEVEL = 20,
    SHORTEST_GAP_MS = 250,
    LONGEST_GAP_MS = 300000, /* so a range of the last minutes has a walk */
    AGE_PER_GAP = 4,
};

static uint64_t spare_bytes_of(SampledLevel level)
{
    return amount_less(level.rss_bytes, level.live_bytes);
}

static uint64_t least_change_bytes(SampledLevel level)
{
    double noise_bytes = sqrt((double)level.live_bytes * (double)level.interval_bytes);
    return MAX(LEAST_CHANGE_BYTES, (uint64_t)(CHANGE_DEVIATIONS * noise_bytes));
}

/* A few survivors can pin much, so it also counts if half of them have gone. */
static bool has_moved(SampledLevel now, SampledLevel then)
{
    uint64_t more_bytes = MAX(spare_bytes_of(now), spare_bytes_of(then));
    return more_bytes - MIN(spare_bytes_of(now), spare_bytes_of(then)) >=
               MAX(least_change_bytes(now), amount_scaled(more_bytes, SLIGHT_SHARE)) ||
           now.live_bytes + now.interval_bytes < then.live_bytes / 2;
}

static uint64_t gap_ns_at(uint64_t age_ns)
{
    return CLAMP(age_ns / AGE_PER_GAP, SHORTEST_GAP_MS * MS_NS, LONGEST_GAP_MS * MS_NS);
}

bool sampled_schedule_wants_walk(SampledSchedule *schedule, SampledLevel now)
{
    if (has_moved(now, schedule->settled))
        schedule->settled = now;
    if (spare_bytes_of(now) < MAX(LARGE_BYTES, amount_scaled(now.rss_bytes, NOTABLE_SHARE)) ||
        now.age_ns < schedule->retry_ns)
        return false;
    uint64_t since_ns = amount_less(now.age_ns, schedule->walked.age_ns);
    bool is_level = amount_less(now.age_ns, schedule->settled.age_ns) >=
                    CLAMP(now.age_ns / AGE_PER_LEVEL, SHORTEST_LEVEL_MS * MS_NS, LONGEST_LEVEL_MS * MS_NS);
    return since_ns >= LONGEST_GAP_MS * MS_NS ||
           (has_moved(now, schedule->walked) && (is_level || since_ns >= 2 * gap_ns_at(now.age_ns)));
}

void sampled_schedule_note_walk(SampledSchedule *schedule, SampledLevel then, bool has_worked)
{
    if (has_worked)
        schedule->walked = then;
    else
        schedule->retry_ns = then.age_ns + gap_ns_at(then.age_ns);
}

bool sampled_schedule_wants_scan(const SampledSchedule *schedule, SampledLevel now)
{
    uint64_t known_bytes = schedule->scanned.live_bytes;
    return (now.live_bytes > known_bytes || now.live_bytes < known_bytes / 2) &&
           amount_distance(now.live_bytes, known_bytes) >= least_change_bytes(now) &&
           amount_less(now.age_ns, schedule->scanned.age_ns) >= gap_ns_at(now.age_ns);
}
