/* A spike: brief peaks of RSS far above its usual level. They set the memory limit that the program needs. */
#include "analyzer/diagnose/rules.h"

#include <stdlib.h>

enum { SLOTS = 512, LEAST_RUN_NS = 100000000 };

typedef struct {
    uint64_t usual_bytes; /* the median over time */
    uint64_t lower_bytes; /* the lower quartile */
    uint64_t peak_bytes;
    guint peak_index;
    unsigned peak_count;
    uint64_t high_ns; /* spent above half of the peak's height */
    uint64_t from_ns; /* of the highest peak */
    uint64_t to_ns;
} Peaks;

/* RSS climbs evenly between two readings, and drops when the live bytes did. */
static uint64_t rss_between(const RssPoint *before, const RssPoint *after, uint64_t time_ns)
{
    if (after->rss_bytes < before->rss_bytes)
        return time_ns < after->low_ns ? before->rss_bytes : after->rss_bytes;
    double share = amount_share(amount_less(time_ns, before->time_ns), after->time_ns - before->time_ns);
    return before->rss_bytes + amount_scaled(after->rss_bytes - before->rss_bytes, share);
}

static int compare_bytes(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Fills `slots` with RSS at even times, in rising order of size. Needs two points. */
static void spread_evenly(const GPtrArray *points, uint64_t run_ns, uint64_t *slots)
{
    guint index = 1;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        uint64_t time_ns = rss_point_at(points, 0)->time_ns + run_ns / SLOTS * slot;
        while (index + 1 < points->len && rss_point_at(points, index)->time_ns < time_ns)
            index++;
        slots[slot] = rss_between(rss_point_at(points, index - 1), rss_point_at(points, index), time_ns);
    }
    qsort(slots, SLOTS, sizeof *slots, compare_bytes);
}

static Peaks measure_peaks(const GPtrArray *points, uint64_t run_ns)
{
    uint64_t slots[SLOTS];
    spread_evenly(points, run_ns, slots);
    Peaks peaks = {.usual_bytes = slots[SLOTS / 2], .lower_bytes = slots[SLOTS / 4]};
    for (guint i = 0; i < points->len; i++) {
        if (rss_point_at(points, i)->high_rss_bytes > peaks.peak_bytes) {
            peaks.peak_bytes = rss_point_at(points, i)->high_rss_bytes;
            peaks.peak_index = i;
        }
    }
    uint64_t half_bytes = peaks.usual_bytes + amount_less(peaks.peak_bytes, peaks.usual_bytes) / 2;
    for (size_t slot = 0; slot < SLOTS; slot++)
        peaks.high_ns += slots[slot] > half_bytes ? run_ns / SLOTS : 0;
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

/* The nearest point at the usual level, a later one if there is any before teardown. */
static const RssPoint *find_usual_point(const Evidence *evidence, const Peaks *peaks)
{
    uint64_t usual_bytes = peaks->usual_bytes + (peaks->peak_bytes - peaks->usual_bytes) / 8;
    for (guint i = peaks->peak_index; i <= evidence->moment_index; i++)
        if (rss_point_at(evidence->points, i)->rss_bytes <= usual_bytes)
            return rss_point_at(evidence->points, i);
    guint index = peaks->peak_index;
    while (index && rss_point_at(evidence->points, index)->rss_bytes > usual_bytes)
        index--;
    return rss_point_at(evidence->points, index);
}

/* What each line held at the peak above its usual amount. Readings can miss the top; the heap's peak cannot.
 */
static GArray *find_makers(const Evidence *evidence, const Peaks *peaks)
{
    const RssPoint *usual = find_usual_point(evidence, peaks);
    const RssPoint *top = rss_point_at(evidence->points, peaks->peak_index);
    const RssPoint *before = rss_point_at(evidence->points, peaks->peak_index - (peaks->peak_index > 0));
    top = before->rss_bytes > top->rss_bytes ? before : top;
    uint64_t height_bytes = peaks->peak_bytes - peaks->usual_bytes;
    const ProfileProcess *lead = profile_lead(evidence->profile);
    bool is_heaps_peak = lead->peak_ns + TICK_NS >= peaks->from_ns && lead->peak_ns <= peaks->to_ns;
    bool is_seen = top->rss_bytes >= peaks->peak_bytes - height_bytes / 8 &&
                   (!is_heaps_peak || top->live_bytes >= amount_less(lead->peak_bytes, height_bytes / 4));
    GArray *makers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (RowId id = ROW_NONE + 1; id < evidence->profile->line_count; id++) {
        const Row *row = evidence_row(evidence, id);
        LineLevel then = rss_point_line(usual, id);
        uint64_t bytes = amount_less(held_bytes(rss_point_line(top, id)), held_bytes(then));
        if (!is_seen)
            bytes = MAX(bytes, amount_less(row->self.peak_bytes, then.live_bytes));
        if (bytes)
            g_array_append_val(makers, ((RowBytes){id, MIN(bytes, height_bytes)}));
    }
    evidence_keep_greatest(makers, MAX(LARGE_BYTES, height_bytes / 5));
    return makers;
}

void spike_find(Evidence *evidence)
{
    const GPtrArray *points = evidence->points;
    uint64_t run_ns = rss_point_at(points, points->len - 1)->time_ns - rss_point_at(points, 0)->time_ns;
    if (run_ns < LEAST_RUN_NS)
        return;
    Peaks peaks = measure_peaks(points, run_ns);
    uint64_t height_bytes = amount_less(peaks.peak_bytes, peaks.usual_bytes);
    /* A ramp or a sawtooth also has its top far above its middle, but rests on no level. */
    bool has_base = peaks.usual_bytes - peaks.lower_bytes <= height_bytes / 4;
    if (height_bytes < LARGE_BYTES || height_bytes < peaks.usual_bytes / 2 || !has_base ||
        peaks.high_ns > run_ns / 5 * 2)
        return;
    /* RSS that stays up once the blocks are freed has another cause, even if the log cannot tell which. */
    if (evidence->moment->rss_bytes > peaks.usual_bytes + height_bytes / 2 &&
        evidence->moment->parts[PART_REMAINDER] > height_bytes / 2)
        return;
    g_autoptr(GArray) makers = find_makers(evidence, &peaks);
    for (guint i = 0; i < makers->len; i++) {
        RowBytes maker = g_array_index(makers, RowBytes, i);
        Finding *finding = evidence_add(evidence, CAUSE_SPIKE, URGENCY_NORMAL, maker.row, maker.bytes);
        g_autofree char *when =
            peaks.peak_count > 1
                ? g_strdup_printf("in %u brief peaks", peaks.peak_count)
                : g_strdup_printf("at %s",
                                  label_duration(rss_point_at(points, peaks.peak_index)->time_ns).text);
        finding->cause_bytes = height_bytes;
        finding->from_ns = peaks.from_ns;
        finding->to_ns = peaks.to_ns;
        finding->mechanism = peaks.peak_count > 1 ? "repeated" : "single";
        finding->summary =
            g_strdup_printf("RSS is usually %s, but reached %s %s.", label_bytes(peaks.usual_bytes).text,
                            label_bytes(peaks.peak_bytes).text, when);
        finding->evidence =
            g_strdup_printf("It held %s more than usual. RSS was high for %s of the run.",
                            label_bytes(maker.bytes).text, label_share(MAX(peaks.high_ns, 1), run_ns).text);
        finding->advice = g_strdup("work through the data in pieces, instead of holding it all at once.");
        finding->futile = g_strdup("allocator settings, since the memory was in use.");
    }
}
