/* Only the samples that came or went between two points make their difference uncertain. */
#include "analyzer/diagnose/sampled_gain.h"

#include <math.h>

static uint64_t heap_bytes(const RssPoint *point)
{
    const uint64_t *parts = point->parts;
    return amount_less(point->rss_bytes, parts[PART_MAPPINGS] + parts[PART_STACKS] + parts[PART_FILES]);
}

/*
 * The variance that each live byte adds: the interval for small blocks, and none for those always recorded.
 */
static double variance_per_byte(const Evidence *evidence, uint64_t live_bytes, uint64_t live_blocks)
{
    double size_bytes = MAX((double)live_bytes / (double)MAX(live_blocks, 1), 1);
    return size_bytes / expm1(size_bytes / (double)evidence->profile->sample_interval_bytes);
}

/*
 * The share of a line's live blocks that ended. Those that it frees at once are never many at a time, however
 * many they are in all. A range has no lifetimes of older blocks to show that.
 */
static double replaced_share(const Evidence *evidence, LineLevel first, LineLevel last, uint64_t span_ns)
{
    uint64_t blocks = amount_less(last.calls + first.live_blocks, first.calls + last.live_blocks);
    uint64_t at_a_time = amount_less(last.lifetime_ticks, first.lifetime_ticks) / (span_ns / TICK_NS + 1);
    return amount_share(evidence->profile->has_range ? blocks : MIN(blocks, at_a_time), first.live_blocks);
}

static double line_variance(const Evidence *evidence, LineLevel first, LineLevel last, uint64_t span_ns)
{
    double replaced_bytes =
        (double)MIN(first.live_bytes, last.live_bytes) * replaced_share(evidence, first, last, span_ns);
    return ((double)amount_distance(first.live_bytes, last.live_bytes) + 2 * replaced_bytes) *
           variance_per_byte(evidence, first.live_bytes + last.live_bytes,
                             first.live_blocks + last.live_blocks);
}

/* Of all lines but one, which may be ROW_NONE. */
static Gain gain_of_others(const Evidence *evidence, const RssPoint *first, const RssPoint *last, RowId row)
{
    double bytes = 0;
    double variance = 0;
    for (guint i = 0; i < last->lines->len; i++) {
        LineLevel now = g_array_index(last->lines, LineLevel, i);
        LineLevel then = rss_point_line(first, now.row);
        bytes += now.row != row ? (double)now.resident_bytes - (double)then.resident_bytes : 0;
        variance += now.row != row ? line_variance(evidence, then, now, last->time_ns - first->time_ns) : 0;
    }
    for (guint i = 0; i < first->lines->len; i++) {
        LineLevel then = g_array_index(first->lines, LineLevel, i);
        if (then.row != row && !rss_point_line(last, then.row).live_bytes) {
            bytes -= (double)then.resident_bytes;
            variance += line_variance(evidence, then, (LineLevel){0}, 0);
        }
    }
    return (Gain){bytes, sqrt(variance)};
}

Gain sampled_gain(const Evidence *evidence, Stretch stretch)
{
    const RssPoint *first = rss_point_at(evidence->points, stretch.from_index);
    const RssPoint *last = rss_point_at(evidence->points, stretch.to_index);
    if (stretch.row == ROW_NONE)
        return gain_of_others(evidence, first, last, ROW_NONE);
    LineLevel then = rss_point_line(first, stretch.row);
    LineLevel now = rss_point_line(last, stretch.row);
    return (Gain){(double)now.resident_bytes - (double)then.resident_bytes,
                  sqrt(line_variance(evidence, then, now, last->time_ns - first->time_ns))};
}

bool sampled_gain_is_implied(const Evidence *evidence, Stretch stretch)
{
    const RssPoint *first = rss_point_at(evidence->points, stretch.from_index);
    const RssPoint *last = rss_point_at(evidence->points, stretch.to_index);
    double half_bytes = (double)amount_less(heap_bytes(last), heap_bytes(first)) / 2;
    Gain own = sampled_gain(evidence, stretch);
    Gain others = stretch.row == ROW_NONE ? (Gain){0} : gain_of_others(evidence, first, last, stretch.row);
    /* A gain that has left no sample has no noise of its own to show. */
    double noise_bytes =
        MAX(own.noise_bytes, sqrt(half_bytes * (double)evidence->profile->sample_interval_bytes));
    return others.bytes + LIKELY_DEVIATIONS * others.noise_bytes < half_bytes && half_bytes > 0 &&
           own.bytes + LIKELY_DEVIATIONS * noise_bytes >= half_bytes;
}

bool sampled_gain_shows_in_rss(const Evidence *evidence, Stretch stretch, double bytes)
{
    return (double)amount_less(heap_bytes(rss_point_at(evidence->points, stretch.to_index)),
                               heap_bytes(rss_point_at(evidence->points, stretch.from_index))) >
           bytes * LITTLE_SHARE;
}

bool sampled_line_is_certain(const Evidence *evidence, RowId row)
{
    const Row *line = evidence_row(evidence, row);
    return line && line->self.calls &&
           line->self.bytes / line->self.calls / CERTAIN_INTERVALS >=
               evidence->profile->sample_interval_bytes;
}

static uint64_t certain_bytes(const Evidence *evidence, const RssPoint *point)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < point->lines->len; i++) {
        const LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        bytes += sampled_line_is_certain(evidence, line->row) ? line->resident_bytes : 0;
    }
    return bytes;
}

TrendPoint sampled_heap_read(const Evidence *evidence, guint index)
{
    const RssPoint *point = rss_point_at(evidence->points, index);
    const RssPoint *before = rss_point_at(evidence->points, index - (index > 0));
    uint64_t large_bytes = certain_bytes(evidence, point);
    uint64_t bytes = amount_less(heap_bytes(point), large_bytes);
    uint64_t was_bytes = amount_less(before->live_bytes, certain_bytes(evidence, before));
    uint64_t low_bytes = amount_less(point->low_bytes, MIN(large_bytes, certain_bytes(evidence, before)));
    double noise_bytes =
        sqrt((double)(was_bytes + low_bytes) * (double)evidence->profile->sample_interval_bytes);
    bool has_fallen = (double)amount_less(was_bytes, low_bytes) > CONFIRMED_DEVIATIONS * noise_bytes;
    return (TrendPoint){.bytes = bytes, .low_bytes = has_fallen ? MIN(low_bytes, bytes) : bytes};
}
