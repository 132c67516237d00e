/* Finds the floor of a series, and tests it over the whole run and over ever shorter windows at its end. */
#include "analyzer/diagnose/curve.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/thresholds.h"

typedef struct {
    double depth_bytes; /* of the deepest fall; 0 if none matters */
    GArray *troughs;    /* guint: the lowest point of each fall of at least half that */
    bool is_erratic;    /* some trough is lower than the one before */
} Swings;

typedef struct {
    const TrendPoint *points;
    guint count;
    double *places; /* the points', stretched to end at 1 */
    double *floors;
    Swings swings;
} Curve;

/* A vector that moves holds both of its buffers for an instant. Such a brief high is no swing. */
static uint64_t lasting_bytes(const TrendPoint *points, guint index)
{
    return MIN(points[index].bytes, points[index - (index > 0)].bytes);
}

static guint *trough_at(const Swings *swings, guint index)
{
    return &g_array_index(swings->troughs, guint, index);
}

static Swings measure_swings(const TrendPoint *points, guint count)
{
    Swings swings = {.troughs = g_array_new(FALSE, FALSE, sizeof(guint))};
    uint64_t top_bytes = 0;
    uint64_t depth_bytes = 0;
    for (guint i = 0; i < count; i++) {
        depth_bytes = MAX(depth_bytes, amount_less(top_bytes, points[i].low_bytes));
        top_bytes = MAX(top_bytes, lasting_bytes(points, i));
    }
    if ((double)depth_bytes <= (double)top_bytes * STEP_SHARE)
        return swings;
    swings.depth_bytes = (double)depth_bytes;
    top_bytes = 0;
    for (guint i = 0; i < count; i++) {
        guint *last = swings.troughs->len ? trough_at(&swings, swings.troughs->len - 1) : NULL;
        if (amount_less(top_bytes, points[i].low_bytes) > depth_bytes / 2) {
            g_array_append_val(swings.troughs, i);
            top_bytes = 0;
        } else if (last && points[i].low_bytes < points[*last].low_bytes) {
            *last = i;
        }
        top_bytes = MAX(top_bytes, lasting_bytes(points, i));
    }
    for (guint i = 1; i < swings.troughs->len; i++)
        swings.is_erratic |=
            points[*trough_at(&swings, i)].low_bytes < points[*trough_at(&swings, i - 1)].low_bytes;
    return swings;
}

/* An amount that swings may end on its way up. That last rise says nothing of the floor, and is cut off. */
static guint count_before_upswing(const TrendPoint *points, guint count, const Swings *swings)
{
    if (!swings->troughs->len)
        return count;
    guint trough = *trough_at(swings, swings->troughs->len - 1);
    bool is_upswing = (double)amount_less(points[count - 1].bytes, points[trough].low_bytes) <=
                          swings->depth_bytes * PATIENCE &&
                      points[trough].place * 2 >= 1;
    return is_upswing ? trough + 1 : count;
}

static void draw_line(const Curve *curve, guint from, guint to)
{
    double width = curve->places[to] - curve->places[from];
    for (guint i = from + 1; i < to && width > 0; i++)
        curve->floors[i] = curve->floors[from] + (curve->floors[to] - curve->floors[from]) *
                                                     (curve->places[i] - curve->places[from]) / width;
}

/* A tooth that is too small to count as a swing still shows the floor where it falls to it. */
static bool falls_to_floor(const Curve *curve, guint index)
{
    double low_bytes = (double)curve->points[index + 1].low_bytes;
    return (double)curve->points[index].bytes - low_bytes > curve->swings.depth_bytes * LITTLE_SHARE &&
           low_bytes <= curve->floors[index] + curve->swings.depth_bytes * STEP_SHARE;
}

static void draw_between_troughs(const Curve *curve, guint from, guint to)
{
    for (guint i = from + 1; i <= to; i++) {
        if (i == to || falls_to_floor(curve, i)) {
            draw_line(curve, from, i);
            from = i;
        }
    }
}

/* Between two troughs the floor is hidden, and is taken to run straight. */
static void find_floors(const Curve *curve, bool is_cut)
{
    const TrendPoint *points = curve->points;
    guint last = curve->count - 1;
    curve->floors[last] = (double)MIN(is_cut ? points[last].low_bytes : UINT64_MAX, points[last].bytes);
    for (guint i = last; i-- > 0;)
        curve->floors[i] = MIN((double)MIN(points[i].bytes, points[i + 1].low_bytes), curve->floors[i + 1]);
    const Swings *swings = &curve->swings;
    if (swings->troughs->len < LEAST_CYCLES)
        return;
    for (guint i = 1; i < swings->troughs->len; i++)
        draw_between_troughs(curve, *trough_at(swings, i - 1) - 1, *trough_at(swings, i) - 1);
    /* The first tooth hides it too, and is taken to be like the second. */
    guint first = *trough_at(swings, 0) - 1;
    guint second = *trough_at(swings, 1) - 1;
    double width = curve->places[second] - curve->places[first];
    for (guint i = 0; i < first && width > 0; i++) {
        double share = MIN((curve->places[first] - curve->places[i]) / width, 1);
        curve->floors[i] =
            CLAMP(curve->floors[first] - share * (curve->floors[second] - curve->floors[first]), 0,
                  curve->floors[i]);
    }
}

/* The first point at or after a place. */
static guint index_at(const Curve *curve, double place)
{
    guint index = 0;
    while (index + 1 < curve->count && (curve->places[index] < place || place >= 1))
        index++;
    return index;
}

/* Readings can be few, so a rise is spread over the work between its two points. */
static double floor_at(const Curve *curve, double place)
{
    guint index = index_at(curve, place);
    if (!index || curve->places[index] <= place)
        return curve->floors[index];
    double share = (curve->places[index] - place) / (curve->places[index] - curve->places[index - 1]);
    return curve->floors[index] - share * (curve->floors[index] - curve->floors[index - 1]);
}

static double gain_between(const Curve *curve, double from, double to)
{
    return floor_at(curve, to) - floor_at(curve, from);
}

static double mean_between(const Curve *curve, double from, double to)
{
    double sum = 0;
    for (guint i = 1; i < curve->count; i++)
        sum += MAX(MIN(curve->places[i], to) - MAX(curve->places[i - 1], from), 0) *
               ((double)curve->points[i - 1].bytes + (double)curve->points[i].bytes) / 2;
    return sum / (to - from);
}

/* The steps of the floor from some place on. */
typedef struct {
    guint first; /* the points before the first step, before the one that precedes the last, and after the
                    last */
    guint previous;
    guint last;
    unsigned count;
    double longest_rest;
    double greatest_bytes;
} Steps;

/* Stops at the step after which less than `tail_share` of the gain is left. */
static Steps measure_steps_before_tail(const Curve *curve, double from, double tail_share)
{
    guint start = index_at(curve, from);
    Steps steps = {start, start, start, 0, 0, 0};
    double least_bytes = gain_between(curve, from, 1) * STEP_SHARE;
    double top_bytes = floor_at(curve, 1) - gain_between(curve, from, 1) * tail_share;
    for (guint i = start + 1; i < curve->count && curve->floors[steps.last] <= top_bytes; i++) {
        steps.greatest_bytes = MAX(steps.greatest_bytes, curve->floors[i] - curve->floors[i - 1]);
        if (curve->floors[i] <= curve->floors[steps.last] + least_bytes)
            continue;
        if (steps.last == start)
            steps.first = i - 1;
        else
            steps.longest_rest =
                MAX(steps.longest_rest, curve->places[i - 1] - curve->places[steps.last - 1]);
        steps.previous = steps.last - (steps.last > 0);
        steps.last = i;
        steps.count++;
    }
    /* Crumbs may tip what was left over into a step, long after it rose. */
    double risen_bytes = curve->floors[steps.last] - least_bytes * SLIGHT_SHARE;
    while (steps.last > start + 1 && curve->floors[steps.last - 1] > risen_bytes)
        steps.last--;
    return steps;
}

static Steps measure_steps(const Curve *curve, double from)
{
    return measure_steps_before_tail(curve, from, 0);
}

/* Over the window from this place to the end, the floor rises throughout, and by more than noise. */
static bool rises_from(const Curve *curve, double from)
{
    double gain_bytes = gain_between(curve, from, 1);
    double third = (1 - from) / THIRDS;
    for (int i = 0; i < THIRDS; i++)
        if (gain_between(curve, from + i * third, i + 1 == THIRDS ? 1 : from + (i + 1) * third) <=
            gain_bytes * LEAST_THIRD_SHARE)
            return false;
    Steps steps = measure_steps(curve, from);
    if (steps.count < LEAST_CYCLES || steps.greatest_bytes > gain_bytes * MOST_SHARE)
        return false;
    /* The last step lasted as long as it would take at the window's pace, and no further than its point. */
    double last_width = (curve->floors[steps.last] - curve->floors[steps.last - 1]) / gain_bytes * (1 - from);
    double end = MIN(curve->places[steps.last], curve->places[steps.last - 1] + PATIENCE * last_width);
    if (1 - end > MAX(LEAST_REST, PATIENCE * steps.longest_rest))
        return false;
    /* A cache with random keys creeps up to its limit ever more slowly, yet looks even in a short window. */
    bool is_whole = from == START_UP_PLACE;
    if (!is_whole && gain_bytes < MOST_SHARE * gain_between(curve, 2 * from - 1, from))
        return false;
    /* The floor of mere noise rises too, since fewer dips lie ahead near the end. So the mean must too. */
    double noise_bytes = !is_whole                  ? curve->swings.depth_bytes
                         : curve->swings.is_erratic ? curve->swings.depth_bytes / THIRDS
                                                    : 0;
    return mean_between(curve, 1 - third, 1) - mean_between(curve, from, from + third) >=
           MAX(gain_bytes * LITTLE_SHARE, noise_bytes);
}

/* A container that doubles takes each step ahead of its need, and then rests as long as it has grown. */
static bool keeps_doubling(const Curve *curve)
{
    Steps steps = measure_steps(curve, 0);
    double last = curve->places[steps.last - (steps.last > 0)];
    double least_bytes = gain_between(curve, 0, 1) / THIRDS;
    bool has_stepped = last >= LAST_DOUBLING_PLACE && steps.greatest_bytes > least_bytes;
    /* A slow move is spread over several readings, and shows better by the end of the old buffer. */
    const Swings *swings = &curve->swings;
    bool has_moved = swings->troughs->len && swings->depth_bytes > least_bytes &&
                     curve->points[*trough_at(swings, swings->troughs->len - 1)].place >= LAST_DOUBLING_PLACE;
    return (has_stepped || has_moved) && gain_between(curve, last * LITTLE_SHARE, last * MOST_SHARE) >
                                             gain_between(curve, 0, 1) * LEAST_THIRD_SHARE;
}

static Rise rise_from(const Curve *curve, double from, Shape shape)
{
    Steps steps = measure_steps(curve, from);
    return (Rise){shape, (uint64_t)(curve->floors[curve->count - 1] - curve->floors[index_at(curve, from)]),
                  steps.first, steps.last, .level_index = steps.last};
}

static bool outlasts_an_event(const Curve *curve, double from)
{
    Steps steps = measure_steps(curve, from);
    return curve->points[steps.last].time_ns - curve->points[steps.first].time_ns >= LONGEST_EVENT_NS;
}

static Rise read_shape(const Curve *curve, bool doubles)
{
    double gain_bytes = gain_between(curve, 0, 1);
    /* Growth that had the same pace from the start is all of a piece. */
    if (rises_from(curve, START_UP_PLACE))
        return rise_from(
            curve, gain_between(curve, START_UP_PLACE, 1) >= gain_bytes * MOST_SHARE ? 0 : START_UP_PLACE,
            SHAPE_RISING);
    if (doubles && keeps_doubling(curve))
        return rise_from(curve, 0, SHAPE_RISING);
    for (int parts = 2; parts * SHORTEST_LATE_WINDOW <= 1; parts *= 2) {
        double width = 1.0 / parts;
        if (!rises_from(curve, 1 - width) ||
            (width < SHORTEST_WINDOW && !outlasts_an_event(curve, 1 - width)))
            continue;
        /* The growth may have begun before the window, at the same pace. */
        double from = 1 - width;
        double pace = gain_between(curve, from, 1) / width;
        while (from > START_UP_PLACE && gain_between(curve, from - STEP_SHARE, from) > 0 &&
               gain_between(curve, from - STEP_SHARE, 1) <= PATIENCE * pace * (1 - from + STEP_SHARE))
            from -= STEP_SHARE;
        return rise_from(curve, from, SHAPE_RISING);
    }
    /* A cache with random keys takes its last few steps after ever longer rests. */
    Steps steps = measure_steps_before_tail(curve, 0, SLIGHT_SHARE);
    double span = steps.last ? curve->places[steps.last - 1] - curve->places[steps.first] : 0;
    bool has_levelled =
        span >= START_UP_PLACE && curve->places[steps.last] <= 1 - STEP_SHARE &&
        steps.longest_rest < span / 2 &&
        gain_between(curve, START_UP_PLACE, 1) > gain_bytes * LEAST_THIRD_SHARE &&
        mean_between(curve, MOST_SHARE, 1) - mean_between(curve, 0, START_UP_PLACE) > gain_bytes / 2;
    Rise rise = rise_from(curve, 0, has_levelled ? SHAPE_LEVELLED : SHAPE_FLAT);
    rise.level_index = curve->places[rise.to_index] > 1 - LEAST_REST ? steps.last : rise.to_index;
    return rise;
}

Rise curve_read(const TrendPoint *points, guint count, bool doubles)
{
    Swings swings = measure_swings(points, count);
    guint kept = count_before_upswing(points, count, &swings);
    g_autofree double *places = g_new0(double, kept);
    g_autofree double *floors = g_new0(double, kept);
    for (guint i = 0; i < kept && points[kept - 1].place > 0; i++)
        places[i] = points[i].place / points[kept - 1].place;
    Curve curve = {points, kept, places, floors, swings};
    find_floors(&curve, kept < count);
    Rise rise = read_shape(&curve, doubles);
    rise.swings = kept < count;
    g_array_unref(swings.troughs);
    return rise;
}
