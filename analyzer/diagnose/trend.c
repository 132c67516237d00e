/* Reads amounts from the points of RSS, and discounts growth that is only seeming. */
#include "analyzer/diagnose/trend.h"

#include "analyzer/diagnose/work.h"

#include <math.h>

/*
 * A process that waited for its work, and then ran to its exit without waiting, was shutting down: a runtime
 * may take long over that before it frees anything. Returns the point at which that began, or else the
 * moment.
 */
static guint find_shutdown(const Evidence *evidence)
{
    guint index = work_last_wait(evidence->points, evidence->places, evidence->moment_index);
    bool is_shutdown = process_fate(profile_lead(evidence->profile)) == FATE_EXITED &&
                       evidence->places[index] >= MOST_SHARE &&
                       !work_has_no_waiting(evidence->points, index, evidence->start_ns);
    return is_shutdown ? index : evidence->moment_index;
}

static Rise read_rise(const Evidence *evidence, const TrendPoint *points, bool doubles)
{
    guint last = evidence->moment_index;
    Rise rise = curve_read(points, last + 1, doubles);
    guint shutdown = rise.shape == SHAPE_RISING ? last : find_shutdown(evidence);
    if (shutdown == last || points[last].bytes < amount_scaled(points[shutdown].bytes, 1 - SLIGHT_SHARE))
        return rise;
    Rise earlier = curve_read(points, shutdown + 1, doubles);
    return earlier.shape == SHAPE_RISING ? earlier : rise;
}

/* A rise may be measured from after the start-up or from a change of pace, yet go back to the start. */
static bool begins_at_start(const TrendPoint *points, const Rise *rise)
{
    uint64_t step_bytes = amount_scaled(rise->growth_bytes, STEP_SHARE);
    guint first = rise->from_index;
    for (guint i = first; i-- > 0 && points[first].place - points[i + 1].place < LEAST_REST;)
        first = points[i].bytes + step_bytes < points[first].bytes ? i : first;
    return points[first - (first > 0)].place <= START_UP_PLACE && points[first].place <= LITTLE_SHARE;
}

/*
 * An idle end proves nothing, but after a load there was no work that could have gone on growing. What a busy
 * process does between two steps of a leak is no rest, and a long last interval may hide requests.
 */
static bool ends_in_rest(const Evidence *evidence, guint last, double rest)
{
    return 1 - evidence->places[last] < MAX(LEAST_REST, rest / 2) &&
           (evidence->places[last] - evidence->places[last - 1] < LEAST_REST ||
            evidence->places[last - 1] > MOST_SHARE || work_goes_on_until(evidence->points, last));
}

static Trend trend_of(const Evidence *evidence, PointReader *read, const void *key, bool doubles)
{
    guint count = evidence->moment_index + 1;
    g_autofree TrendPoint *points = g_new(TrendPoint, count);
    for (guint i = 0; i < count; i++) {
        points[i] = read(rss_point_at(evidence->points, i), key);
        points[i].place = evidence->places[i];
        points[i].time_ns = rss_point_at(evidence->points, i)->time_ns;
    }
    Rise rise = read_rise(evidence, points, doubles);
    Trend trend = {rise.shape,
                   rise.growth_bytes,
                   rss_point_at(evidence->points, rise.from_index)->time_ns,
                   rss_point_at(evidence->points, rise.to_index)->time_ns,
                   rise.from_index,
                   rise.to_index,
                   .swings = rise.swings};
    double rest =
        work_share_after(evidence->points, rise.to_index, evidence->moment_index, evidence->start_ns);
    trend.is_load = rest > LEAST_REST && rise.to_index && !rise.swings && begins_at_start(points, &rise) &&
                    work_has_no_waiting(evidence->points, rise.to_index - 1, evidence->start_ns);
    if (trend.shape == SHAPE_RISING && trend.is_load && ends_in_rest(evidence, rise.to_index, rest))
        trend.shape = SHAPE_FLAT;
    return trend;
}

Trend trend_of_amount(const Evidence *evidence, PointReader *read, const void *key)
{
    return trend_of(evidence, read, key, false);
}

static TrendPoint read_part(const RssPoint *point, const void *key)
{
    RssPart part = *(const RssPart *)key;
    uint64_t bytes = point->parts[part];
    /* Free space that no census has sorted lies in the remainder. */
    if ((part == PART_PINNED || part == PART_RELEASABLE) && !point->census)
        bytes += point->parts[PART_REMAINDER];
    return (TrendPoint){.bytes = bytes,
                        .low_bytes = part == PART_LIVE ? MIN(point->low_bytes, bytes) : bytes};
}

static TrendPoint read_line(const RssPoint *point, const void *row)
{
    LineLevel line = rss_point_line(point, *(const RowId *)row);
    return (TrendPoint){.bytes = line.resident_bytes, .low_bytes = MIN(line.low_bytes, line.resident_bytes)};
}

static TrendPoint read_mappings(const RssPoint *point, const void *row)
{
    LineLevel line = rss_point_line(point, *(const RowId *)row);
    return (TrendPoint){.bytes = line.mapped_bytes + line.stack_bytes,
                        .low_bytes = line.mapped_bytes + line.stack_bytes};
}

/*
 * Some growth is only seeming. New blocks may take the place of older ones that we never saw. And the
 * estimate from a sampled log wanders by the root of the interval times the bytes that came and went.
 */
static Trend without_seeming_growth(const Evidence *evidence, Trend trend, LineLevel first, LineLevel last)
{
    uint64_t replaced_bytes = amount_less(evidence->most_older_bytes, evidence->moment->older_bytes);
    uint64_t freed_blocks = amount_less(last.calls + first.live_blocks, first.calls + last.live_blocks);
    double moved_bytes =
        (double)trend.growth_bytes + (double)first.live_bytes * amount_share(freed_blocks, first.live_blocks);
    double noise_bytes = sqrt(moved_bytes * (double)evidence->profile->sample_interval_bytes);
    uint64_t true_bytes = amount_less(trend.growth_bytes, replaced_bytes);
    if (replaced_bytes > amount_scaled(trend.growth_bytes, MOST_SHARE) ||
        (double)true_bytes < NOISE_DEVIATIONS * noise_bytes)
        trend.shape = SHAPE_FLAT;
    trend.growth_bytes = true_bytes;
    return trend;
}

static LineLevel whole_heap(const RssPoint *point)
{
    return (LineLevel){
        .calls = point->calls, .live_blocks = point->live_blocks, .live_bytes = point->live_bytes};
}

Trend trend_of_part(const Evidence *evidence, RssPart part)
{
    Trend trend = trend_of(evidence, read_part, &part, false);
    return part == PART_LIVE
               ? without_seeming_growth(evidence, trend,
                                        whole_heap(rss_point_at(evidence->points, trend.from_index)),
                                        whole_heap(evidence->moment))
               : trend;
}

Trend trend_of_line(const Evidence *evidence, RowId row)
{
    const Growth *growth = details_growth(&evidence_row(evidence, row)->details);
    bool doubles = growth && growth->doubling_steps * 2 > growth->steps &&
                   growth->steps >= LEAST_DOUBLINGS * growth->chains;
    Trend trend = trend_of(evidence, read_line, &row, doubles);
    return without_seeming_growth(evidence, trend,
                                  rss_point_line(rss_point_at(evidence->points, trend.from_index), row),
                                  rss_point_line(evidence->moment, row));
}

Trend trend_of_mappings(const Evidence *evidence, RowId row)
{
    return trend_of(evidence, read_mappings, &row, false);
}

bool trend_weigh_free_space(const Evidence *evidence, RssPart part, Urgency *urgency)
{
    if (!evidence->measured)
        return false;
    const uint64_t *parts = evidence->measured->parts;
    const uint64_t *now = evidence->moment->parts;
    uint64_t free_bytes = parts[PART_PINNED] + parts[PART_RELEASABLE];
    uint64_t wasted_bytes =
        amount_less(MIN(free_bytes, now[PART_PINNED] + now[PART_RELEASABLE]), evidence->reused_bytes);
    uint64_t bytes = amount_scaled(wasted_bytes, amount_share(parts[part], free_bytes));
    /* Free space that is large only when both kinds are added goes to the greater. */
    bool is_large = evidence_is_large(evidence, bytes) ||
                    (parts[part] * 2 >= free_bytes && evidence_is_dominant(evidence, wasted_bytes));
    *urgency = !is_large                                             ? URGENCY_MINOR
               : trend_of_part(evidence, part).shape == SHAPE_RISING ? URGENCY_GROWING
                                                                     : URGENCY_NORMAL;
    return evidence_is_notable(evidence, bytes);
}

Label trend_rate(const Trend *trend)
{
    double seconds = MAX((double)(trend->to_ns - trend->from_ns), 1e6) / 1e9;
    double unit = seconds < 120 ? 1 : seconds < 7200 ? 60 : 3600;
    Label label = label_bytes((uint64_t)MIN((double)trend->growth_bytes / seconds * unit, 0x1p63));
    g_strlcat(label.text, seconds < 120 ? "/s" : seconds < 7200 ? "/min" : "/h", sizeof label.text);
    return label;
}
