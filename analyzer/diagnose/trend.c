/* Reads the shape of a series. Every measure of time is a share of the run, so any length is alike. */
#include "analyzer/diagnose/trend.h"

#include <math.h>

enum { WINDOWS = 12, LEAST_STEPS = 3, STEP_SHARE = 50 };

#define START_UP 0.1   /* growth within this share of the run is the program setting itself up */
#define LEAST_SPAN 0.2 /* growth within a shorter share is one event */
#define EARLY_END 0.35 /* of the quarter that follows the start-up */
#define LONG_REST 0.15
#define LEAST_TAIL 0.1 /* a shorter flat end proves nothing */

typedef struct {
    uint64_t depth_bytes; /* of the deepest fall */
    unsigned troughs;     /* falls of at least half that */
    guint last_trough;
    bool is_erratic; /* some trough is lower than the one before */
} Swings;

typedef struct {
    const TrendPoint *points;
    uint64_t *floors;
    guint count;
    uint64_t run_ns;
    Swings swings;
    bool doubles;
} Curve;

static double place_of(const Curve *curve, guint index)
{
    return amount_share(curve->points[index].time_ns - curve->points[0].time_ns, curve->run_ns);
}

/*
 * A rise lies somewhere between two points, and counts from the first: a program that fills one block and
 * then computes without a call has not been growing all the while.
 */
static uint64_t floor_at(const Curve *curve, double place)
{
    guint index = 0;
    while (index + 1 < curve->count && place_of(curve, index) < place)
        index++;
    return curve->floors[index];
}

/* A vector that moves holds both of its buffers for an instant. Such a brief high does not count as a swing.
 */
static uint64_t lasting_bytes(const TrendPoint *points, guint index)
{
    return MIN(points[index].bytes, points[index - (index > 0)].bytes);
}

static Swings measure_swings(const TrendPoint *points, guint count)
{
    Swings swings = {0};
    uint64_t top_bytes = 0;
    for (guint i = 0; i < count; i++) {
        swings.depth_bytes = MAX(swings.depth_bytes, amount_less(top_bytes, points[i].low_bytes));
        top_bytes = MAX(top_bytes, lasting_bytes(points, i));
    }
    if (swings.depth_bytes <= top_bytes / 64)
        return (Swings){0};
    uint64_t before_bytes = 0; /* the trough before the last */
    top_bytes = 0;
    for (guint i = 0; i < count; i++) {
        if (amount_less(top_bytes, points[i].low_bytes) > swings.depth_bytes / 2) {
            before_bytes = swings.troughs++ ? points[swings.last_trough].low_bytes : 0;
            swings.last_trough = i;
            top_bytes = 0;
        } else if (swings.troughs && points[i].low_bytes < points[swings.last_trough].low_bytes) {
            swings.last_trough = i;
        }
        swings.is_erratic |= swings.troughs && points[swings.last_trough].low_bytes < before_bytes;
        top_bytes = MAX(top_bytes, lasting_bytes(points, i));
    }
    return swings;
}

/* An amount that swings may end on its way up. That last rise says nothing of the floor. */
static bool ends_in_upswing(const TrendPoint *points, guint count, const Swings *swings)
{
    const TrendPoint *trough = &points[swings->last_trough];
    const TrendPoint *last = &points[count - 1];
    return swings->troughs && amount_less(last->bytes, trough->low_bytes) <= swings->depth_bytes * 3 / 2 &&
           trough->time_ns - points[0].time_ns >= (last->time_ns - points[0].time_ns) / 2;
}

typedef struct {
    double first; /* the places between which all but the fringes of the growth lie */
    double last;
    guint last_index;
    double longest_pause;
    double longest_gap; /* between two points */
    unsigned steps;
    uint64_t greatest_step_bytes;
    double greatest_step_place;
} Rise;

static Rise measure_rise(const Curve *curve, uint64_t base_bytes)
{
    uint64_t growth_bytes = curve->floors[curve->count - 1] - base_bytes;
    uint64_t windows[WINDOWS] = {0};
    Rise rise = {.first = -1};
    uint64_t marked_bytes = base_bytes;
    for (guint i = 1; i < curve->count; i++) {
        double place = place_of(curve, i - 1);
        rise.longest_gap = MAX(rise.longest_gap, place_of(curve, i) - place);
        windows[MIN((int)(place * WINDOWS), WINDOWS - 1)] +=
            amount_less(curve->floors[i], MAX(curve->floors[i - 1], base_bytes));
        if (curve->floors[i] <= marked_bytes + growth_bytes / STEP_SHARE)
            continue;
        marked_bytes = curve->floors[i];
        rise.longest_pause = rise.first < 0 ? 0 : MAX(rise.longest_pause, place - rise.last);
        rise.first = rise.first < 0 ? place : rise.first;
        rise.last = place;
        rise.last_index = i;
    }
    for (size_t i = 0; i < WINDOWS; i++) {
        rise.steps += windows[i] > growth_bytes / STEP_SHARE;
        if (windows[i] >= rise.greatest_step_bytes) {
            rise.greatest_step_bytes = windows[i];
            rise.greatest_step_place = (double)(i + 1) / WINDOWS;
        }
    }
    return rise;
}

static double mean_between(const Curve *curve, double from, double to)
{
    double sum = 0;
    for (guint i = 1; i < curve->count; i++) {
        double width = MIN(place_of(curve, i), to) - MAX(place_of(curve, i - 1), from);
        sum += MAX(width, 0) * (double)curve->points[i].bytes;
    }
    return sum / (to - from);
}

/*
 * A cache with random keys only creeps up to its limit. Steady growth adds as much in the last quarter as in
 * an earlier one, unless it comes in large steps or was held up for long.
 */
static bool fades(const Curve *curve, const Rise *rise, uint64_t growth_bytes)
{
    guint late = curve->count - 1;
    while (place_of(curve, late) > 0.75)
        late--;
    uint64_t late_bytes = curve->floors[curve->count - 1] - curve->floors[late];
    uint64_t early_bytes = floor_at(curve, EARLY_END) - floor_at(curve, START_UP);
    uint64_t middle_bytes = floor_at(curve, EARLY_END + 0.25) - floor_at(curve, EARLY_END);
    /* An early load on top of steady growth is no slowing down, and a steep start is no large step. */
    bool is_steady = late_bytes >= early_bytes / 5 ||
                     (late_bytes >= middle_bytes / 3 * 2 && late_bytes >= growth_bytes / 16);
    bool has_large_steps = rise->greatest_step_bytes > growth_bytes / 5 * 2 &&
                           (curve->doubles || rise->greatest_step_place > EARLY_END);
    return !is_steady && !has_large_steps && !(rise->longest_pause > LONG_REST && !late_bytes) &&
           !(rise->longest_gap > LONG_REST && rise->last > 1 - LEAST_TAIL);
}

static bool keeps_rising(const Curve *curve, const Rise *rise, uint64_t growth_bytes)
{
    /* Three troughs, each above the last, are only two steps. Most doublings fall in the start-up. */
    unsigned least_steps =
        curve->doubles || curve->swings.troughs == LEAST_STEPS ? LEAST_STEPS - 1 : LEAST_STEPS;
    if (rise->steps < least_steps || rise->last - rise->first < LEAST_SPAN ||
        rise->greatest_step_bytes > growth_bytes / 4 * 3)
        return false;
    /* The floor of mere noise rises too, since fewer dips lie ahead as the end draws near. */
    double least_bytes =
        MAX((double)growth_bytes / 4, curve->swings.is_erratic ? (double)curve->swings.depth_bytes / 3 : 0);
    if (mean_between(curve, 0.75, 1) - mean_between(curve, START_UP, 0.5) < least_bytes)
        return false;
    /* A staircase rests between steps, and one that doubles rests twice as long each time. */
    double patience = rise->greatest_step_bytes > growth_bytes / 5 * 2 ? 2.2 : 1.5;
    double end = MIN(place_of(curve, rise->last_index),
                     rise->last + MAX(LEAST_TAIL, (rise->last - rise->first) * 0.75));
    if (1 - end > MAX(LEAST_TAIL, patience * rise->longest_pause))
        return false;
    return !fades(curve, rise, growth_bytes);
}

static Trend trend_of_rise(const Curve *curve, const Rise *rise, Shape shape, uint64_t growth_bytes)
{
    return (Trend){
        .shape = shape,
        .growth_bytes = growth_bytes,
        .from_ns = curve->points[0].time_ns + amount_scaled(curve->run_ns, MAX(rise->first, 0)),
        .to_ns = curve->points[shape == SHAPE_RISING ? curve->count - 1 : rise->last_index].time_ns,
        .to_index = shape == SHAPE_RISING ? curve->count - 1 : rise->last_index,
        .steps = rise->steps,
    };
}

static Trend read_shape(const Curve *curve)
{
    uint64_t last_bytes = curve->floors[curve->count - 1];
    uint64_t late_growth_bytes = last_bytes - floor_at(curve, START_UP);
    Rise late = measure_rise(curve, last_bytes - late_growth_bytes);
    uint64_t growth_bytes = last_bytes - curve->floors[0];
    Rise whole = measure_rise(curve, curve->floors[0]);
    if (keeps_rising(curve, &late, late_growth_bytes)) {
        Trend trend = trend_of_rise(curve, &late, SHAPE_RISING, late_growth_bytes);
        /* Growth that had the same pace from the start is all of a piece. */
        if (late_growth_bytes >= growth_bytes / 4 * 3) {
            trend.growth_bytes = growth_bytes;
            trend.from_ns = trend_of_rise(curve, &whole, SHAPE_RISING, 0).from_ns;
        }
        return trend;
    }
    bool has_levelled =
        (whole.steps >= LEAST_STEPS || whole.longest_pause < (whole.last - whole.first) / 2) &&
        whole.last - whole.first >= START_UP && late_growth_bytes > growth_bytes / 8 &&
        whole.greatest_step_bytes < growth_bytes / 8 * 7;
    has_levelled &=
        mean_between(curve, 0.75, 1) - mean_between(curve, 0, START_UP) > (double)growth_bytes / 2;
    return trend_of_rise(curve, &whole, has_levelled ? SHAPE_LEVELLED : SHAPE_FLAT, growth_bytes);
}

Trend trend_of_points(const TrendPoint *points, guint count, bool doubles)
{
    Swings swings = measure_swings(points, count);
    guint kept = ends_in_upswing(points, count, &swings) ? swings.last_trough + 1 : count;
    g_autofree uint64_t *floors = g_new(uint64_t, kept);
    floors[kept - 1] =
        kept < count ? MIN(points[kept - 1].low_bytes, points[kept - 1].bytes) : points[kept - 1].bytes;
    for (guint i = kept - 1; i-- > 0;)
        floors[i] = MIN(MIN(points[i].bytes, points[i + 1].low_bytes), floors[i + 1]);
    Trend trend = read_shape(
        &(Curve){points, floors, kept, points[kept - 1].time_ns - points[0].time_ns, swings, doubles});
    trend.swings = kept < count;
    return trend;
}

static Trend trend_of(const Evidence *evidence, PointReader *read, uint32_t key, bool doubles)
{
    guint count = evidence->moment_index + 1;
    g_autofree TrendPoint *points = g_new(TrendPoint, count);
    for (guint i = 0; i < count; i++) {
        const RssPoint *point = rss_point_at(evidence->points, i);
        points[i] = read(point, key);
        points[i].time_ns = point->time_ns;
    }
    return trend_of_points(points, count, doubles);
}

static TrendPoint read_part(const RssPoint *point, uint32_t part)
{
    uint64_t bytes = point->parts[part];
    /* Free space that no census has sorted lies in the remainder. */
    if ((part == PART_PINNED || part == PART_RELEASABLE) && !point->census)
        bytes += point->parts[PART_REMAINDER];
    return (TrendPoint){.bytes = bytes,
                        .low_bytes = part == PART_LIVE ? MIN(point->low_bytes, bytes) : bytes};
}

static TrendPoint read_line(const RssPoint *point, uint32_t row)
{
    LineLevel line = rss_point_line(point, row);
    return (TrendPoint){.bytes = line.resident_bytes, .low_bytes = MIN(line.low_bytes, line.resident_bytes)};
}

static TrendPoint read_mappings(const RssPoint *point, uint32_t row)
{
    LineLevel line = rss_point_line(point, row);
    return (TrendPoint){.bytes = line.mapped_bytes + line.stack_bytes,
                        .low_bytes = line.mapped_bytes + line.stack_bytes};
}

/*
 * Some growth is only seeming. New blocks may take the place of older ones that we never saw, and the
 * estimate from a sampled log wanders by the root of the level times the interval.
 */
static Trend without_seeming_growth(const Evidence *evidence, Trend trend, uint64_t level_bytes)
{
    enum { DEVIATIONS = 5 };
    uint64_t replaced_bytes = amount_less(evidence->most_older_bytes, evidence->moment->parts[PART_OLDER]);
    double noise_bytes = sqrt((double)level_bytes * (double)evidence->profile->sample_interval_bytes);
    uint64_t true_bytes = amount_less(trend.growth_bytes, replaced_bytes);
    if (true_bytes < trend.growth_bytes / 4 || (double)true_bytes < DEVIATIONS * noise_bytes)
        trend.shape = SHAPE_FLAT;
    trend.growth_bytes = true_bytes;
    return trend;
}

Trend trend_of_part(const Evidence *evidence, RssPart part)
{
    Trend trend = trend_of(evidence, read_part, part, false);
    return part == PART_LIVE ? without_seeming_growth(evidence, trend, evidence->moment->live_bytes) : trend;
}

Trend trend_of_line(const Evidence *evidence, RowId row)
{
    const Growth *growth = details_growth(&evidence_row(evidence, row)->details);
    bool doubles =
        growth && growth->doubling_steps * 2 > growth->steps && growth->steps >= 4 * growth->chains;
    return without_seeming_growth(evidence, trend_of(evidence, read_line, row, doubles),
                                  rss_point_line(evidence->moment, row).live_bytes);
}

Trend trend_of_mappings(const Evidence *evidence, RowId row)
{
    return trend_of(evidence, read_mappings, row, false);
}

Trend trend_of_amount(const Evidence *evidence, PointReader *read)
{
    return trend_of(evidence, read, 0, false);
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
                    (parts[part] * 2 >= free_bytes && wasted_bytes >= evidence->measured->rss_bytes / 3);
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
