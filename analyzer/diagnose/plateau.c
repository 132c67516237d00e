/* A plateau: growth well into the run, then none, as when a cache fills. It looks like a leak at first. */
#include "analyzer/diagnose/rules.h"
#include "analyzer/diagnose/sampled_gain.h"

static bool evicts(const Evidence *evidence, RowId row, guint full_index)
{
    uint64_t filling_calls = rss_point_line(rss_point_at(evidence->points, full_index), row).calls;
    return amount_less(rss_point_line(evidence->moment, row).calls, filling_calls) >
           amount_scaled(filling_calls, OWN_FINDING_SHARE);
}

/* Loading a table at the start also ends in a flat line, but serves nobody meanwhile and evicts nothing. */
static bool is_start_up(const Evidence *evidence, RowId row, const Trend *trend)
{
    const RssPoint *filling = rss_point_at(evidence->points, trend->to_index - 1);
    uint64_t calls = evidence->moment->calls;
    /* Other lines made a fair share of the calls during the fill, and went on after it. */
    bool was_working = amount_less(filling->calls, rss_point_line(filling, row).calls) >
                           amount_scaled(calls, NOTABLE_SHARE) &&
                       filling->calls < amount_scaled(calls, MOST_SHARE);
    /* The calls beside one growing buffer make its content, as when input is read or decoded. */
    bool is_one_buffer = rss_point_line(evidence->moment, row).live_blocks == 1;
    return trend->is_load && !evicts(evidence, row, trend->to_index) && (is_one_buffer || !was_working);
}

/* A line whose blocks only replace those of others adds nothing to the heap. */
static bool takes_over(const Evidence *evidence, RowId row, const Trend *trend)
{
    guint index = MIN(trend->from_index + 1, trend->to_index);
    const RssPoint *first = rss_point_at(evidence->points, index);
    const RssPoint *full = rss_point_at(evidence->points, trend->to_index);
    uint64_t own_bytes =
        amount_less(rss_point_line(full, row).live_bytes, rss_point_line(first, row).live_bytes);
    /* Two estimates seldom cancel, so in a sampled log it is enough that the heap gained next to nothing. */
    Stretch all = {ROW_NONE, index, trend->to_index};
    if (evidence->profile->sample_interval_bytes && own_bytes &&
        !sampled_gain_shows_in_rss(evidence, all, (double)own_bytes) &&
        !gain_is_clear(sampled_gain(evidence, all), CONFIRMED_DEVIATIONS))
        return true;
    uint64_t others_bytes = first->live_bytes - rss_point_line(first, row).live_bytes;
    /* They must give way all along: a buffer that is dropped once says nothing of this line. */
    const RssPoint *middle = rss_point_at(evidence->points, index + (trend->to_index - index) / THIRDS);
    uint64_t middle_bytes = middle->live_bytes - rss_point_line(middle, row).live_bytes;
    uint64_t last_bytes = full->live_bytes - rss_point_line(full, row).live_bytes;
    uint64_t replaced_bytes = amount_less(others_bytes, last_bytes);
    return replaced_bytes > amount_scaled(own_bytes, MOST_SHARE) &&
           amount_less(others_bytes, middle_bytes) > amount_scaled(replaced_bytes, SLIGHT_SHARE) &&
           amount_less(middle_bytes, last_bytes) > amount_scaled(replaced_bytes, SLIGHT_SHARE);
}

void plateau_find(Evidence *evidence)
{
    if (evidence_is_brief(evidence) || evidence->remark)
        return;
    g_autoptr(GArray) fillers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        Trend trend =
            line->resident_bytes >= RSS_DRIFT_BYTES ? trend_of_line(evidence, line->row) : (Trend){0};
        if (trend.shape == SHAPE_LEVELLED && !is_start_up(evidence, line->row, &trend) &&
            !takes_over(evidence, line->row, &trend)) {
            g_array_append_val(fillers, ((RowBytes){line->row, trend.growth_bytes}));
            all_bytes += trend.growth_bytes;
        }
    }
    if (!evidence_is_notable(evidence, all_bytes))
        return;
    evidence_keep_greatest(fillers, all_bytes);
    for (guint i = 0; i < fillers->len; i++) {
        RowBytes filler = g_array_index(fillers, RowBytes, i);
        Trend trend = trend_of_line(evidence, filler.row);
        Urgency urgency = evidence_is_large(evidence, all_bytes) ? URGENCY_NORMAL : URGENCY_MINOR;
        Finding *finding = evidence_add(evidence, CAUSE_PLATEAU, urgency, filler.row, filler.bytes);
        bool is_evicting = evicts(evidence, filler.row, trend.level_index);
        finding->cause_bytes = all_bytes;
        finding->from_ns = trend.from_ns;
        finding->to_ns = rss_point_at(evidence->points, trend.level_index)->time_ns;
        finding->mechanism = is_evicting ? "turnover" : "filled";
        finding->summary = g_strdup_printf("Live memory grew by %s until %s, then levelled off.",
                                           label_bytes(all_bytes).text, label_duration(finding->to_ns).text);
        finding->evidence = g_strdup_printf(
            is_evicting
                ? "It holds %s. Its new blocks have replaced old ones for the last %s."
                : "It holds %s, and has allocated next to nothing for the last %s. More work may add to it.",
            label_bytes(filler.bytes).text, label_duration(evidence->moment->time_ns - finding->to_ns).text);
        finding->advice = g_strdup("if that is too much, lower the capacity or shrink the entries.");
        finding->futile = "malloc_trim or another allocator, since these blocks are live.";
        callers_name(evidence, trend.from_index, evidence->moment_index);
    }
}
