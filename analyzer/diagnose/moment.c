/* Finds the moment of the diagnosis: the last reading before the frees that lead to exit. */
#include "analyzer/diagnose/moment.h"

#include "analyzer/diagnose/work.h"

#include <math.h>

static uint64_t held_bytes(const RssPoint *point)
{
    return point->live_bytes + point->parts[PART_MAPPINGS] + point->parts[PART_STACKS];
}

static bool exceeds(uint64_t more, uint64_t less, uint64_t least)
{
    return amount_less(more, less) > MAX(amount_scaled(more, DRIFT_SHARE), least);
}

/* Memory was given up between the two points, and not in the course of ordinary work. */
static bool is_tearing_down(const RssPoint *before, const RssPoint *after)
{
    uint64_t calls = amount_less(after->calls, before->calls);
    uint64_t lost_blocks = amount_less(before->live_blocks, after->live_blocks);
    return (exceeds(held_bytes(before), held_bytes(after), DRIFT_BYTES) || lost_blocks > DRIFT_BLOCKS) &&
           calls <= lost_blocks + DRIFT_BLOCKS;
}

/* When the heap's frees between two points were over. */
static uint64_t frees_end_ns(const RssPoint *before, const RssPoint *after)
{
    bool is_heaps = exceeds(before->live_bytes, after->live_bytes, DRIFT_BYTES) && after->low_ns;
    return is_heaps ? CLAMP(after->low_ns, before->time_ns, after->time_ns) : after->time_ns;
}

/* The share of the CPU time between two points that cannot have come before the end of the frees. */
static double share_after_frees(const RssPoint *before, const RssPoint *after)
{
    uint64_t end_ns = frees_end_ns(before, after);
    uint64_t cpu_ns = amount_less(after->facts.cpu_ns.value, before->facts.cpu_ns.value);
    return amount_share(MIN(amount_less(cpu_ns, end_ns - before->time_ns), after->time_ns - end_ns), cpu_ns);
}

/* How much of the work between two points did not go to teardown. */
static double other_work(const RssPoint *before, const RssPoint *after, double work)
{
    bool is_pure = is_tearing_down(before, after);
    bool only_frees = after->calls == before->calls && after->live_blocks < before->live_blocks;
    work *= is_pure ? share_after_frees(before, after) : 1;
    return (is_pure || only_frees) && work < SLIGHT_SHARE ? 0 : work;
}

/*
 * Where new blocks replace old ones, a line's estimate from a sampled log falls as often as it rises. One
 * interval may have no new sample by chance, so the one before it counts too.
 */
static bool falls_by_chance(const Evidence *evidence, guint index)
{
    const RssPoint *earlier = rss_point_at(evidence->points, index - MIN(index, 2));
    const RssPoint *before = rss_point_at(evidence->points, index - 1);
    const RssPoint *after = rss_point_at(evidence->points, index);
    double interval_bytes = (double)evidence->profile->sample_interval_bytes;
    uint64_t chance_bytes = 0;
    for (guint i = 0; interval_bytes > 0 && i < before->lines->len; i++) {
        const LineLevel *line = &g_array_index(before->lines, LineLevel, i);
        LineLevel now = rss_point_line(after, line->row);
        uint64_t calls = amount_less(now.calls, rss_point_line(earlier, line->row).calls);
        double replaced_bytes = (double)line->live_bytes * amount_share(calls / 2, line->live_blocks);
        uint64_t fall_bytes = amount_less(line->live_bytes, now.live_bytes);
        if ((double)fall_bytes < CONFIRMED_DEVIATIONS * sqrt(2 * replaced_bytes * interval_bytes))
            chance_bytes += fall_bytes;
    }
    return chance_bytes && held_bytes(after) + chance_bytes >= held_bytes(before);
}

/* Readings can be far apart, and the first that falls into teardown then follows a long stretch of work. */
static bool begins_teardown(const RssPoint *before, const RssPoint *after, double work)
{
    return exceeds(held_bytes(before), held_bytes(after), DRIFT_BYTES) &&
           work * share_after_frees(before, after) < SLIGHT_SHARE;
}

/* From the point before this one. */
static bool has_fallen(const Evidence *evidence, guint index)
{
    const RssPoint *before = rss_point_at(evidence->points, index - 1);
    const RssPoint *after = rss_point_at(evidence->points, index);
    bool holds_less = is_tearing_down(before, after) ||
                      exceeds(held_bytes(before), held_bytes(after), DRIFT_BYTES) ||
                      exceeds(before->live_blocks, after->live_blocks, DRIFT_BLOCKS);
    return exceeds(before->rss_bytes, after->rss_bytes, RSS_DRIFT_BYTES) ||
           (holds_less && !falls_by_chance(evidence, index));
}

/* The last point before the frees that next to no work follows. */
static guint find_teardown(const Evidence *evidence)
{
    const GPtrArray *points = evidence->points;
    g_autofree double *places = work_places(points, points->len);
    guint moment = points->len - 1;
    double later_work = 0;
    for (guint i = moment; i > 0; i--) {
        const RssPoint *before = rss_point_at(points, i - 1);
        const RssPoint *after = rss_point_at(points, i);
        bool was_growing =
            exceeds(held_bytes(after), held_bytes(before), DRIFT_BYTES) ||
            exceeds(rss_point_at(points, moment)->rss_bytes, before->rss_bytes, RSS_DRIFT_BYTES);
        if (!has_fallen(evidence, i) && was_growing)
            break;
        double work = places[i] - places[i - 1];
        bool is_quiet_after = later_work < SLIGHT_SHARE;
        later_work += other_work(before, after, work);
        if (later_work > EPILOGUE_SHARE)
            return (i == moment || is_quiet_after) && has_fallen(evidence, i) &&
                           begins_teardown(before, after, work)
                       ? i - 1
                       : moment;
        if (has_fallen(evidence, i))
            moment = i - 1;
    }
    return moment;
}

static const RssPoint *find_measured(const Evidence *evidence)
{
    for (guint i = evidence->moment_index + 1; i-- > 0;)
        if (rss_point_at(evidence->points, i)->census)
            return rss_point_at(evidence->points, i);
    return NULL;
}

/* For what share of the time up to the moment more than that was live. */
static double share_above(const Evidence *evidence, uint64_t live_bytes)
{
    uint64_t all_ns = amount_less(rss_point_at(evidence->points, 0)->time_ns, evidence->start_ns);
    uint64_t high_ns = 0;
    for (guint i = 1; i <= evidence->moment_index; i++) {
        const RssPoint *point = rss_point_at(evidence->points, i);
        uint64_t own_ns = work_own_ns(rss_point_at(evidence->points, i - 1), point);
        all_ns += own_ns;
        high_ns += point->live_bytes > live_bytes ? own_ns : 0;
    }
    return amount_share(high_ns, all_ns);
}

/* How far below its highs the heap is at a point, if it keeps swinging up to them; else 0. */
static uint64_t find_swing(const Evidence *evidence, const RssPoint *now)
{
    const GPtrArray *points = evidence->points;
    uint64_t run_ns = amount_less(now->time_ns, evidence->start_ns);
    uint64_t high_bytes = now->live_bytes;
    for (guint i = 0; i <= evidence->moment_index; i++) {
        const RssPoint *point = rss_point_at(points, i);
        if (point->time_ns >= now->time_ns - run_ns / THIRDS)
            high_bytes = MAX(high_bytes, point->high_bytes);
    }
    uint64_t middle_bytes = now->live_bytes + (high_bytes - now->live_bytes) / 2;
    unsigned cycles = 0;
    uint64_t last_ns = 0;
    uint64_t longest_ns = amount_scaled(run_ns, SLIGHT_SHARE);
    bool is_low = true;
    for (guint i = 0; i <= evidence->moment_index; i++) {
        const RssPoint *point = rss_point_at(points, i);
        if (point->high_bytes > middle_bytes) {
            longest_ns = cycles ? MAX(longest_ns, point->time_ns - last_ns) : longest_ns;
            last_ns = point->time_ns;
            cycles += is_low;
        }
        is_low = point->live_bytes <= middle_bytes || (!is_low && point->low_bytes <= middle_bytes);
    }
    bool goes_on = (double)amount_less(now->time_ns, last_ns) <= PATIENCE * (double)longest_ns;
    return cycles >= LEAST_CYCLES && goes_on ? high_bytes - now->live_bytes : 0;
}

/* A heap that swings is between two highs at most moments. The room for the next one is no waste. */
static uint64_t find_reused(const Evidence *evidence, const RssPoint *now)
{
    uint64_t swing_bytes = find_swing(evidence, now);
    /* Between brief bursts, the free space is worth giving back. */
    return share_above(evidence, now->live_bytes + swing_bytes / 2) >= OFTEN_HIGH_TIME ? swing_bytes : 0;
}

/*
 * An estimate has what was freed since the census in its remainder. In a trough, part of that is often live.
 */
static uint64_t find_often_live(const Evidence *evidence)
{
    const RssPoint *now = evidence->moment;
    uint64_t bytes = evidence_is_exact(evidence) && now != evidence->measured ? find_swing(evidence, now) : 0;
    while (bytes && share_above(evidence, now->live_bytes + bytes) < OFTEN_HIGH_TIME)
        bytes = amount_scaled(bytes, 1 - SLIGHT_SHARE);
    return bytes;
}

/* An older heap swings unseen. So of its free space, only the least that any statement showed is waste. */
static uint64_t find_refilled(const Evidence *evidence)
{
    uint64_t bytes = free_bytes_sum(evidence->measured->census->lineless);
    uint64_t least_bytes = bytes;
    for (guint i = 0; profile_lead(evidence->profile)->has_older_heap && i <= evidence->moment_index; i++) {
        const PageCensus *census = rss_point_at(evidence->points, i)->census;
        if (census && !(census->stated.flags & SPACE_IS_PARTIAL) &&
            g_str_equal(census->stated.allocator, evidence->measured->census->stated.allocator))
            least_bytes = MIN(least_bytes, free_bytes_sum(census->lineless));
    }
    return bytes - least_bytes;
}

/* Whether the earlier census shows what the moment's would have. Measured figures beat estimates. */
static bool is_alike(const Evidence *evidence)
{
    const RssPoint *then = evidence->measured;
    const RssPoint *now = evidence->moment;
    return now->time_ns - then->time_ns <
               amount_scaled(amount_less(now->time_ns, evidence->start_ns), SLIGHT_SHARE) &&
           !exceeds(MAX(then->rss_bytes, now->rss_bytes), MIN(then->rss_bytes, now->rss_bytes),
                    RSS_DRIFT_BYTES) &&
           !exceeds(MAX(then->live_bytes, now->live_bytes), MIN(then->live_bytes, now->live_bytes),
                    RSS_DRIFT_BYTES);
}

static void set_moment(Evidence *evidence, guint index)
{
    evidence->moment_index = index;
    evidence->moment = rss_point_at(evidence->points, index);
    evidence->measured = find_measured(evidence);
    if (evidence->measured && is_alike(evidence)) {
        evidence->moment = evidence->measured;
        g_ptr_array_find((GPtrArray *)evidence->points, evidence->moment, &evidence->moment_index);
    }
    evidence->reused_bytes = evidence->measured ? find_reused(evidence, evidence->measured) : 0;
    evidence->refilled_bytes = evidence->measured ? find_refilled(evidence) : 0;
    evidence->reused_bytes += evidence->refilled_bytes;
    evidence->often_live_bytes = find_often_live(evidence);
    evidence->most_older_bytes = 0;
    for (guint i = 0; i <= evidence->moment_index; i++)
        evidence->most_older_bytes =
            MAX(evidence->most_older_bytes, rss_point_at(evidence->points, i)->older_bytes);
}

void evidence_find_moment(Evidence *evidence)
{
    const ProfileProcess *lead = profile_lead(evidence->profile);
    evidence->start_ns = lead->start_ns;
    set_moment(evidence,
               process_fate(lead) == FATE_EXITED ? find_teardown(evidence) : evidence->points->len - 1);
}

bool evidence_find_idle_moment(Evidence *evidence)
{
    const GPtrArray *points = evidence->points;
    uint64_t since_ns = UINT64_MAX;
    uint64_t longest_ns = 0;
    guint best = 0;
    for (guint i = evidence->moment_index + 1; i < points->len; i++) {
        const RssPoint *before = rss_point_at(points, i - 1);
        const RssPoint *after = rss_point_at(points, i);
        since_ns = has_fallen(evidence, i) ? frees_end_ns(before, after) : since_ns;
        if (amount_less(after->time_ns, since_ns) > longest_ns) {
            longest_ns = after->time_ns - since_ns;
            best = i;
        }
    }
    double share = amount_share(
        longest_ns, amount_less(rss_point_at(points, points->len - 1)->time_ns, evidence->start_ns));
    /* One that has freed nearly all may only be slow to exit. */
    bool is_standing =
        held_bytes(rss_point_at(points, best)) > amount_scaled(held_bytes(evidence->moment), LITTLE_SHARE);
    if (longest_ns < LEAST_RUN_NS || (share < LEAST_REST && !is_standing))
        return false;
    set_moment(evidence, best);
    return true;
}

static uint64_t beyond_live_bytes(const RssPoint *point)
{
    const uint64_t *parts = point->parts;
    return parts[PART_PINNED] + parts[PART_RELEASABLE] + parts[PART_REMAINDER] + parts[PART_MAPPINGS] +
           parts[PART_STACKS];
}

/* For how long, up to the moment, at least that much of RSS lay beyond the live blocks. */
static uint64_t time_at_level(const Evidence *evidence, uint64_t level_bytes)
{
    uint64_t sum_ns = 0;
    for (guint i = 0; i < evidence->moment_index; i++) {
        const RssPoint *point = rss_point_at(evidence->points, i);
        if (beyond_live_bytes(point) >= level_bytes)
            sum_ns += rss_point_at(evidence->points, i + 1)->time_ns - point->time_ns;
    }
    return sum_ns;
}

bool evidence_find_earlier_moment(Evidence *evidence)
{
    if (process_fate(profile_lead(evidence->profile)) != FATE_EXITED)
        return false;
    uint64_t half_ns = amount_less(evidence->moment->time_ns, evidence->start_ns) / 2;
    guint best = 0;
    uint64_t best_bytes = 0;
    for (guint i = evidence->moment_index; i-- > 0;) {
        const RssPoint *point = rss_point_at(evidence->points, i);
        uint64_t bytes = beyond_live_bytes(point);
        bool was_given_back = point->rss_bytes >= evidence->moment->rss_bytes + bytes / 2;
        /* Free space that was filled again only just before the end was still free for most of the run. */
        bool is_recent =
            amount_less(point->time_ns, evidence->start_ns) >= amount_scaled(2 * half_ns, MOST_SHARE) &&
            bytes > 2 * beyond_live_bytes(evidence->moment);
        if (bytes >= LARGE_BYTES && (was_given_back || is_recent) &&
            exceeds(bytes, best_bytes, RSS_DRIFT_BYTES) &&
            time_at_level(evidence, amount_scaled(bytes, 1 - LEVEL_BAND)) > half_ns) {
            best = i;
            best_bytes = bytes;
        }
    }
    if (best_bytes)
        set_moment(evidence, best);
    return best_bytes;
}

bool evidence_find_later_moment(Evidence *evidence)
{
    guint index = evidence->points->len - 1;
    const RssPoint *last = rss_point_at(evidence->points, index);
    uint64_t bytes =
        MIN(amount_less(last->rss_bytes, evidence->moment->rss_bytes), last->parts[PART_REMAINDER]);
    if (!bytes_are_large(bytes, evidence->moment->rss_bytes))
        return false;
    set_moment(evidence, index);
    return true;
}
