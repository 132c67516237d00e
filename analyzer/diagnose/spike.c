/* A spike: peaks of RSS far above its usual level. They set the memory limit that the program needs. */
#include "analyzer/diagnose/rules.h"
#include "analyzer/diagnose/work.h"
#include "analyzer/profile/time_of_day.h"

#include <stdlib.h>

enum { SLOTS = 512 }; /* finer than the readings are */

typedef struct {
    uint64_t usual_bytes; /* the median of the time that RSS was not high */
    bool has_level;       /* RSS rested there; a ramp or a sawtooth rests nowhere */
    uint64_t peak_bytes;
    guint peak_index;
    unsigned peak_count;
    double high_share; /* spent above half of the peak's height */
    uint64_t from_ns;  /* of the highest peak */
    uint64_t to_ns;
} Peaks;

/* RSS climbs evenly between two readings, and drops when the live bytes did. */
static uint64_t rss_between(const RssPoint *before, const RssPoint *after, double share)
{
    if (after->rss_bytes >= before->rss_bytes)
        return before->rss_bytes + amount_scaled(after->rss_bytes - before->rss_bytes, share);
    uint64_t time_ns = before->time_ns + amount_scaled(after->time_ns - before->time_ns, share);
    return time_ns < after->low_ns ? before->rss_bytes : after->rss_bytes;
}

/* Fills `slots` with RSS at even places, in rising order of size. Needs two points. */
static void spread_evenly(const GPtrArray *points, const double *places, uint64_t *slots)
{
    guint index = 1;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        double place = (double)slot / SLOTS;
        while (index + 1 < points->len && places[index] <= place)
            index++;
        double width = places[index] - places[index - 1];
        slots[slot] = rss_between(rss_point_at(points, index - 1), rss_point_at(points, index),
                                  width > 0 ? MIN((place - places[index - 1]) / width, 1) : 1);
    }
    qsort(slots, SLOTS, sizeof *slots, uint64_compare);
}

static void find_usual_level(Peaks *peaks, const uint64_t *slots)
{
    size_t least_count = (size_t)(SLOTS * LEAST_REST);
    size_t count = least_count;
    while (count < SLOTS && slots[count] <= (slots[least_count] + peaks->peak_bytes) / 2)
        count++;
    peaks->usual_bytes = slots[count / 2];
    uint64_t band_bytes = amount_scaled(amount_less(peaks->peak_bytes, peaks->usual_bytes), LEVEL_BAND);
    size_t resting_count = 0;
    for (size_t slot = 0; slot < count; slot++)
        resting_count +=
            slots[slot] + band_bytes >= peaks->usual_bytes && slots[slot] <= peaks->usual_bytes + band_bytes;
    peaks->has_level = resting_count >= MAX(least_count, count / 2);
}

static Peaks measure_peaks(const GPtrArray *points, const double *places)
{
    uint64_t slots[SLOTS];
    spread_evenly(points, places, slots);
    Peaks peaks = {0};
    for (guint i = 0; i < points->len; i++) {
        if (rss_point_at(points, i)->high_rss_bytes > peaks.peak_bytes) {
            peaks.peak_bytes = rss_point_at(points, i)->high_rss_bytes;
            peaks.peak_index = i;
        }
    }
    find_usual_level(&peaks, slots);
    uint64_t half_bytes = peaks.usual_bytes + amount_less(peaks.peak_bytes, peaks.usual_bytes) / 2;
    for (size_t slot = 0; slot < SLOTS; slot++)
        peaks.high_share += slots[slot] > half_bytes ? 1.0 / SLOTS : 0;
    const RssPoint *before = rss_point_at(points, 0);
    for (guint i = 0; i < points->len; i++) {
        const RssPoint *point = rss_point_at(points, i);
        bool was_low = !i || before->rss_bytes <= half_bytes;
        peaks.peak_count += was_low && point->high_rss_bytes > half_bytes;
        if (was_low && i <= peaks.peak_index)
            peaks.from_ns = before->time_ns;
        if (i == peaks.peak_index || (!was_low && peaks.to_ns == before->time_ns))
            peaks.to_ns = point->time_ns;
        before = point;
    }
    return peaks;
}

static uint64_t held_bytes(LineLevel line)
{
    return line.resident_bytes + line.mapped_bytes + line.stack_bytes;
}

static uint64_t inherited_bytes(const Evidence *evidence, const RssPoint *point)
{
    uint64_t bytes = profile_lead(evidence->profile)->is_fork ? rss_point_lineless_shared_bytes(point) : 0;
    for (guint i = 0; i < point->lines->len; i++)
        bytes += g_array_index(point->lines, LineLevel, i).inherited_bytes;
    return bytes;
}

/* The nearest point at the usual level, a later one if there is any before teardown. */
static const RssPoint *find_usual_point(const Evidence *evidence, const Peaks *peaks)
{
    uint64_t usual_bytes =
        peaks->usual_bytes + amount_scaled(peaks->peak_bytes - peaks->usual_bytes, LEVEL_BAND);
    for (guint i = peaks->peak_index; i <= evidence->moment_index; i++)
        if (rss_point_at(evidence->points, i)->rss_bytes <= usual_bytes)
            return rss_point_at(evidence->points, i);
    guint index = peaks->peak_index;
    while (index && rss_point_at(evidence->points, index)->rss_bytes > usual_bytes)
        index--;
    return rss_point_at(evidence->points, index);
}

/* What each line held above its usual amount, at the heap's peak, since readings can miss the top. */
static GArray *find_makers(const Evidence *evidence, const Peaks *peaks)
{
    const RssPoint *usual = find_usual_point(evidence, peaks);
    const RssPoint *top = rss_point_at(evidence->points, peaks->peak_index);
    const RssPoint *before = rss_point_at(evidence->points, peaks->peak_index - (peaks->peak_index > 0));
    top = before->rss_bytes > top->rss_bytes ? before : top;
    uint64_t height_bytes = peaks->peak_bytes - peaks->usual_bytes;
    const ProfileProcess *lead = profile_lead(evidence->profile);
    bool is_heaps_peak = lead->peak_ns + TICK_NS >= peaks->from_ns && lead->peak_ns <= peaks->to_ns;
    bool is_seen =
        top->rss_bytes >= peaks->peak_bytes - amount_scaled(height_bytes, LEVEL_BAND) &&
        (!is_heaps_peak ||
         top->live_bytes >= amount_less(lead->peak_bytes, amount_scaled(height_bytes, LITTLE_SHARE)));
    GArray *makers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    /* Touching the parent's shared memory is not taking more. */
    if (amount_less(inherited_bytes(evidence, top), inherited_bytes(evidence, usual)) > height_bytes / 2)
        return makers;
    for (RowId id = ROW_NONE + 1; id < evidence->profile->line_count; id++) {
        const Row *row = evidence_row(evidence, id);
        LineLevel then = rss_point_line(usual, id);
        uint64_t bytes = amount_less(held_bytes(rss_point_line(top, id)), held_bytes(then));
        if (!is_seen)
            bytes = MAX(bytes, amount_less(row->self.peak_bytes, then.live_bytes));
        if (bytes)
            g_array_append_val(makers, ((RowBytes){id, MIN(bytes, height_bytes)}));
    }
    evidence_keep_greatest(makers, height_bytes);
    return makers;
}

static TrendPoint read_rss(const RssPoint *point, const void *key G_GNUC_UNUSED)
{
    return trend_level(point->rss_bytes);
}

static bool is_spike(const Evidence *evidence, const Peaks *peaks, const double *places)
{
    uint64_t height_bytes = amount_less(peaks->peak_bytes, peaks->usual_bytes);
    if (height_bytes < MAX(LARGE_BYTES, amount_scaled(peaks->usual_bytes, SPIKE_RISE)) || !peaks->has_level)
        return false;
    /* Teeth that keep coming back are the room that the program needs. */
    if (evidence->moment->rss_bytes <= peaks->usual_bytes + height_bytes / 2)
        return peaks->peak_count < LEAST_CYCLES || peaks->high_share <= OFTEN_HIGH_TIME;
    /* RSS that stays up once the blocks are freed has another cause, even if the log cannot tell which. */
    if (evidence->moment->parts[PART_REMAINDER] > height_bytes / 2)
        return false;
    /* On a busy machine a load has slow stretches, which are no level. */
    Trend rss = trend_of_amount(evidence, read_rss, NULL);
    if (rss.is_load && rss.growth_bytes >= height_bytes)
        return false;
    /* A high that has not passed is a peak only as the last act. If work goes on, it is the new level. */
    guint top = evidence->moment_index;
    while (top && rss_point_at(evidence->points, top - 1)->rss_bytes >=
                      peaks->peak_bytes - amount_scaled(height_bytes, LEVEL_BAND))
        top--;
    return peaks->high_share <= OFTEN_HIGH_TIME && places[evidence->moment_index] - places[top] < LEAST_REST;
}

static double *time_places(const GPtrArray *points, uint64_t run_ns)
{
    double *places = g_new(double, points->len);
    for (guint i = 0; i < points->len; i++)
        places[i] = amount_share(rss_point_at(points, i)->time_ns - rss_point_at(points, 0)->time_ns, run_ns);
    return places;
}

void spike_find(Evidence *evidence)
{
    const GPtrArray *points = evidence->points;
    uint64_t run_ns = rss_point_at(points, points->len - 1)->time_ns - rss_point_at(points, 0)->time_ns;
    if (run_ns < LEAST_RUN_NS / 2)
        return;
    g_autofree double *places = work_places(points, points->len);
    Peaks peaks = measure_peaks(points, places);
    /* In a program that only idles around one job, all the work is that peak. Time tells its usual level. */
    if (!is_spike(evidence, &peaks, places) && peaks.peak_count < LEAST_CYCLES &&
        evidence->moment->rss_bytes < peaks.peak_bytes / 2) {
        g_free(places);
        places = time_places(points, run_ns);
        peaks = measure_peaks(points, places);
    }
    if (!is_spike(evidence, &peaks, places))
        return;
    uint64_t height_bytes = peaks.peak_bytes - peaks.usual_bytes;
    g_autoptr(GArray) makers = find_makers(evidence, &peaks);
    for (guint i = 0; i < makers->len; i++) {
        RowBytes maker = g_array_index(makers, RowBytes, i);
        Finding *finding = evidence_add(evidence, CAUSE_SPIKE, URGENCY_NORMAL, maker.row, maker.bytes);
        g_autofree char *when =
            peaks.peak_count > 1
                ? g_strdup_printf("in %u peaks", peaks.peak_count)
                : g_strdup_printf("at %s", time_of_day_moment(evidence->profile,
                                                              rss_point_at(points, peaks.peak_index)->time_ns)
                                               .text);
        finding->cause_bytes = height_bytes;
        finding->from_ns = peaks.from_ns;
        finding->to_ns = peaks.to_ns;
        finding->mechanism = peaks.peak_count > 1 ? "repeated" : "single";
        finding->summary =
            g_strdup_printf("RSS is usually %s, but reached %s %s.", label_bytes(peaks.usual_bytes).text,
                            label_bytes(peaks.peak_bytes).text, when);
        finding->evidence = g_strdup_printf(
            "It held %s more than usual. RSS was high for %s of the run.", label_bytes(maker.bytes).text,
            label_share(MAX(amount_scaled(SLOTS, peaks.high_share), 1), SLOTS).text);
        finding->advice = g_strdup("work through the data in pieces, instead of holding it all at once.");
        finding->futile = "allocator settings, since the memory was in use.";
        guint usual_index = 0;
        g_ptr_array_find((GPtrArray *)points, find_usual_point(evidence, &peaks), &usual_index);
        callers_name(evidence, usual_index, peaks.peak_index);
    }
}
