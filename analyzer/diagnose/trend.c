/* Reads amounts from the points of RSS, and discounts growth that is only seeming. */
#include "analyzer/diagnose/trend.h"

#include "analyzer/diagnose/sampled_gain.h"
#include "analyzer/diagnose/work.h"

/*
 * A process that waited for its work, and then ran to its exit without waiting, was shutting down: a runtime
 * may take long over that before it frees anything. Returns the point at which that began, or else the
 * moment.
 */
static guint find_shutdown(const Evidence *evidence)
{
    guint index = work_last_wait(evidence->points, evidence->places, evidence->moment_index);
    bool is_shutdown = process_fate(profile_lead(evidence->profile)) == FATE_EXITED &&
                       evidence->places[index] >= MOST_SHARE && !evidence_has_no_waiting(evidence, index);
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

/* There is one for each point up to the moment. This adds their places and times. */
static Trend trend_of_points(const Evidence *evidence, TrendPoint *points, bool doubles)
{
    for (guint i = 0; i <= evidence->moment_index; i++) {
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
                   rise.level_index,
                   .swings = rise.swings};
    double rest = work_share_after(evidence->points, rise.to_index, evidence->moment_index,
                                   evidence->start_ns, evidence_was_awake(evidence, rise.to_index));
    trend.is_load = rest > LEAST_REST && rise.to_index && !rise.swings && begins_at_start(points, &rise) &&
                    evidence_has_no_waiting(evidence, rise.to_index - 1);
    if (trend.shape == SHAPE_RISING && trend.is_load && ends_in_rest(evidence, rise.to_index, rest))
        trend.shape = SHAPE_FLAT;
    return trend;
}

static Trend trend_of(const Evidence *evidence, PointReader *read, const void *key, bool doubles)
{
    g_autofree TrendPoint *points = g_new(TrendPoint, evidence->moment_index + 1);
    for (guint i = 0; i <= evidence->moment_index; i++)
        points[i] = read(rss_point_at(evidence->points, i), key);
    return trend_of_points(evidence, points, doubles);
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
    return trend_level(line.mapped_bytes + line.stack_bytes);
}

Trend trend_of_heap(const Evidence *evidence)
{
    g_autofree TrendPoint *points = g_new(TrendPoint, evidence->moment_index + 1);
    for (guint i = 0; i <= evidence->moment_index; i++)
        points[i] = sampled_heap_read(evidence, i);
    Trend trend = trend_of_points(evidence, points, false);
    if (trend.shape != SHAPE_RISING || trend.growth_bytes >= evidence_least_leak_bytes(evidence))
        return trend;
    /* RSS creeps on for long after a cache has filled, which must not hide that it has. */
    uint64_t level_bytes = points[trend.from_index].bytes;
    for (guint i = trend.from_index; i <= evidence->moment_index; i++) {
        points[i].bytes = MIN(points[i].bytes, level_bytes);
        points[i].low_bytes = MIN(points[i].low_bytes, level_bytes);
    }
    return trend_of_points(evidence, points, false);
}

/* The part of a stretch from the last point at or before a place. */
static Stretch stretch_from(const Evidence *evidence, Stretch stretch, double place)
{
    while (stretch.from_index + 1 < stretch.to_index && evidence->places[stretch.from_index + 1] <= place)
        stretch.from_index++;
    return stretch;
}

/*
 * The part that tells a shape from its neighbour: the last third of a rise, and a plateau's after start-up.
 */
static Stretch telling_part(const Evidence *evidence, Stretch stretch, Shape shape)
{
    if (shape == SHAPE_RISING)
        return stretch_from(evidence, stretch, 1 - (1 - evidence->places[stretch.from_index]) / THIRDS);
    while (stretch.from_index < stretch.to_index && evidence->places[stretch.from_index] < START_UP_PLACE)
        stretch.from_index++;
    return stretch;
}

static Stretch stretch_of(const Evidence *evidence, RowId row, const Trend *trend)
{
    return (Stretch){row, trend->from_index,
                     trend->shape == SHAPE_RISING ? evidence->moment_index : trend->to_index};
}

/* Whether the samples show that a line has had a part in what the heap's RSS did. */
static bool follows_heap(const Evidence *evidence, RowId row, const Trend *heap)
{
    Stretch stretch = stretch_of(evidence, row, heap);
    Stretch part = telling_part(evidence, stretch, heap->shape);
    Gain after = sampled_gain(evidence, (Stretch){row, stretch.to_index, evidence->moment_index});
    bool has_shape = heap->shape == SHAPE_RISING ||
                     (heap->shape == SHAPE_LEVELLED && evidence->places[heap->to_index] <= 1 - LEAST_REST);
    return has_shape && !heap->swings &&
           gain_is_clear(sampled_gain(evidence, stretch), CONFIRMED_DEVIATIONS) &&
           !gain_is_clear(after, CONFIRMED_DEVIATIONS) &&
           (gain_is_clear(sampled_gain(evidence, part), LIKELY_DEVIATIONS) ||
            sampled_gain_is_implied(evidence, part));
}

/*
 * An estimate wanders, which makes shapes of its own and hides true ones. So a line takes the shape of the
 * heap's RSS if its samples bear that out. Any other shape must be beyond doubt.
 */
static Trend without_noise(const Evidence *evidence, RowId row, Trend trend)
{
    Stretch stretch = stretch_of(evidence, row, &trend);
    Gain gain = sampled_gain(evidence, stretch);
    Gain all = sampled_gain(evidence, (Stretch){row, 0, evidence->moment_index});
    if (sampled_line_is_certain(evidence, row) ||
        MAX(gain.noise_bytes, all.noise_bytes) < (double)trend.growth_bytes * STEP_SHARE)
        return trend;
    Trend heap = *evidence->heap_trend;
    if (follows_heap(evidence, row, &heap)) {
        heap.growth_bytes = (uint64_t)sampled_gain(evidence, stretch_of(evidence, row, &heap)).bytes;
        return heap;
    }
    Gain part = sampled_gain(evidence, telling_part(evidence, stretch, trend.shape));
    bool is_confirmed =
        trend.shape == SHAPE_RISING && sampled_gain_shows_in_rss(evidence, stretch, gain.bytes);
    bool is_sure = (double)trend.growth_bytes >=
                   (is_confirmed ? CONFIRMED_DEVIATIONS : NOISE_DEVIATIONS) * gain.noise_bytes;
    if (!is_sure || !gain_is_clear(part, is_confirmed ? LIKELY_DEVIATIONS : CONFIRMED_DEVIATIONS))
        trend.shape = SHAPE_FLAT;
    trend.to_index = is_sure ? trend.to_index : trend.from_index;
    return trend;
}

/* Some growth is only seeming: noise, or new blocks in the place of older ones that we never saw. */
static Trend without_seeming_growth(const Evidence *evidence, RowId row, Trend trend)
{
    if (evidence->profile->sample_interval_bytes)
        trend = without_noise(evidence, row, trend);
    uint64_t replaced_bytes = amount_less(evidence->most_older_bytes, evidence->moment->older_bytes);
    if (replaced_bytes > amount_scaled(trend.growth_bytes, MOST_SHARE))
        trend.shape = SHAPE_FLAT;
    trend.growth_bytes = amount_less(trend.growth_bytes, replaced_bytes);
    return trend;
}

Trend trend_of_part(const Evidence *evidence, RssPart part)
{
    Trend trend = trend_of(evidence, read_part, &part, false);
    return part == PART_LIVE ? without_seeming_growth(evidence, ROW_NONE, trend) : trend;
}

/*
 * A sampled log misses a buffer's first steps or has them in pieces, and one small sample makes many calls.
 */
static bool is_doubling(const Evidence *evidence, RowId row)
{
    const Details *details = &evidence_row(evidence, row)->details;
    bool is_sampled = evidence->profile->sample_interval_bytes;
    const Growth *growth = details_growth(details)
                               ?: is_sampled ? details_growth_of(details, GROWTH_BY_MOVE)
                                             : NULL;
    uint64_t buffers = is_sampled ? rss_point_line(evidence->moment, row).live_blocks
                       : growth   ? growth->chains
                                  : 0;
    return growth && growth->doubling_steps * 2 > growth->steps && growth->steps >= LEAST_DOUBLINGS * buffers;
}

Trend trend_of_line(const Evidence *evidence, RowId row)
{
    return without_seeming_growth(evidence, row,
                                  trend_of(evidence, read_line, &row, is_doubling(evidence, row)));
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
