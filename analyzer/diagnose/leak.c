/* A leak: the floor of resident live bytes keeps rising, whether or not the blocks are reachable. */
#include "analyzer/diagnose/rules.h"
#include "analyzer/diagnose/sampled_gain.h"

#include <math.h>

static bool is_leaking(const Evidence *evidence, const Trend *trend)
{
    return trend->shape == SHAPE_RISING && trend->growth_bytes >= evidence_least_leak_bytes(evidence);
}

/* The point halfway through the work that a trend spans. */
static guint find_middle(const Evidence *evidence, const Trend *trend)
{
    guint index = trend->from_index;
    while (index < evidence->moment_index &&
           evidence->places[index] < (evidence->places[trend->from_index] + 1) / 2)
        index++;
    return index;
}

/* Whether most of what the heap gained since a point lies in stacks that had not yet allocated then. */
static bool comes_from_new_stacks(const Evidence *evidence, guint index)
{
    const RssPoint *then = rss_point_at(evidence->points, index);
    const StackLevels *now = evidence_stacks_at(evidence, evidence->moment_index);
    return now && stack_levels_newer_bytes(now, then->stack_count) >
                      amount_less(now->oldest_bytes[AGE_GROUPS - 1], then->live_bytes) / 2;
}

/* What a line's stacks gained since a point, of those that held a fair amount already then. */
static uint64_t gain_of_old_stacks(const Evidence *evidence, RowId row, guint index)
{
    const StackLevels *then = evidence_stacks_at(evidence, index);
    const StackLevels *now = evidence_stacks_at(evidence, evidence->moment_index);
    uint64_t bytes = 0;
    for (uint32_t i = 0; then && i < then->count; i++)
        if (then->levels[i].row == row)
            bytes += amount_less(stack_levels_find(now, then->levels[i].stack), then->levels[i].bytes);
    return bytes;
}

/*
 * A leak is the same stacks growing again and again. A compiler grows too, but from ever new ones, and its
 * few tables that grow along are no leak unless they are notable by themselves.
 */
static bool is_repeated(const Evidence *evidence, RowId row, const Trend *trend)
{
    guint middle = find_middle(evidence, trend);
    return !comes_from_new_stacks(evidence, middle) ||
           evidence_is_notable(evidence, 2 * gain_of_old_stacks(evidence, row, middle));
}

/* Whether the process exited, and had freed most of what the line held at the moment. */
static bool is_freed_at_exit(const Evidence *evidence, RowId row)
{
    return process_fate(profile_lead(evidence->profile)) == FATE_EXITED &&
           evidence_row(evidence, row)->self.live_bytes <
               rss_point_line(evidence->moment, row).live_bytes / 2;
}

/* Whether the growth is writes into blocks that were there. The first point may be from just before them. */
static bool is_filling(const Evidence *evidence, RowId row, const Trend *trend)
{
    LineLevel early =
        rss_point_line(rss_point_at(evidence->points, MIN(trend->from_index + 1, trend->to_index)), row);
    LineLevel now = rss_point_line(evidence->moment, row);
    return !trend->swings && !details_growth(&evidence_row(evidence, row)->details) &&
           now.live_bytes <= early.live_bytes &&
           now.resident_bytes > early.resident_bytes + trend->growth_bytes / 2;
}

static char *describe_growth(const Evidence *evidence, RowId row_id, const Trend *trend)
{
    const Row *row = evidence_row(evidence, row_id);
    const Profile *profile = evidence->profile;
    LineLevel line = rss_point_line(evidence->moment, row_id);
    GString *text = g_string_new(NULL);
    Label growth = label_bytes(trend->growth_bytes);
    Label time = label_duration(trend->to_ns - trend->from_ns);
    if (is_filling(evidence, row_id, trend))
        g_string_printf(text, "Writes made %s more of its %s resident in %s", growth.text,
                        label_bytes(line.live_bytes).text, time.text);
    else if (line.resident_bytes < amount_scaled(line.live_bytes, MOST_SHARE))
        g_string_printf(text, "The resident part of its %s grew by %s in %s",
                        label_bytes(line.live_bytes).text, growth.text, time.text);
    else
        g_string_printf(text, "Its %s grew by %s in %s", trend->swings ? "floor" : "live memory", growth.text,
                        time.text);
    uint64_t blocks = line.live_blocks;
    if (blocks > 1 && blocks < line.calls && !details_growth(&row->details))
        g_string_append_printf(text, "; %s of its %s blocks are live", label_count(blocks).text,
                               label_count(line.calls).text);
    if (process_fate(profile_lead(profile)) == FATE_EXITED)
        g_string_append(text, is_freed_at_exit(evidence, row_id) ? ". That is freed only at the end"
                                                                 : ". That was still live at exit");
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

static void advise(const Evidence *evidence, const Trend *trend, Finding *finding)
{
    const Row *row = evidence_row(evidence, finding->row);
    bool is_freed = is_freed_at_exit(evidence, finding->row);
    bool is_partial = !is_freed && !details_growth(&row->details) &&
                      row->self.live_blocks < amount_scaled(row->self.calls, MOST_SHARE);
    finding->mechanism = is_partial ? "missed-free" : "accumulation";
    const char *advice = "bound or prune what collects these blocks. If it is meant to fill up, a longer run "
                         "will show it level off.";
    bool is_bounded = is_filling(evidence, finding->row, trend);
    bool is_input = is_freed && evidence_has_no_waiting(evidence, evidence->moment_index);
    finding->is_not_for_holder = is_bounded || is_input;
    if (is_bounded)
        advice = "if their whole size is too much, make these blocks smaller. RSS stops growing once they "
                 "are full.";
    else if (is_input)
        advice = "work through the input in pieces. The program collects it, ends and frees it all, so "
                 "nothing is lost.";
    else if (is_partial)
        advice = advice_in_language(
            row, "bound the cache or list that keeps some of them, or find the path that skips free().",
            "bound the container that keeps some of them, or find the path that skips delete.",
            "bound the collection that keeps some of them. If none does, look for mem::forget or an Rc "
            "cycle.");
    finding->advice = g_strdup(advice);
    finding->futile = FUTILE_ALLOCATOR;
}

static void add_leak(Evidence *evidence, RowId row, const Trend *trend, uint64_t all_bytes)
{
    Urgency urgency = evidence_is_notable(evidence, all_bytes) ? URGENCY_GROWING : URGENCY_NORMAL;
    Finding *finding = evidence_add(evidence, CAUSE_LEAK, urgency, row, trend->growth_bytes);
    Trend all = *trend;
    all.growth_bytes = finding->cause_bytes = all_bytes;
    finding->from_ns = trend->from_ns;
    finding->summary = g_strdup_printf("Live memory grew by %s, at %s, and had not levelled off.",
                                       label_bytes(all_bytes).text, trend_rate(&all).text);
    finding->evidence = describe_growth(evidence, row, trend);
    advise(evidence, trend, finding);
    /* The later half of the growth holds nothing of the start-up. */
    callers_name(evidence, find_middle(evidence, trend), evidence->moment_index);
}

/*
 * Growth that is spread thinly over many lines is charged to the one with the most of it. It is not spread if
 * a few lines that have stopped growing have most of it. Returns whether it made a finding.
 */
static bool add_spread_leak(Evidence *evidence, const Trend *whole)
{
    const RssPoint *early = rss_point_at(evidence->points, whole->from_index);
    RowBytes most = {0};
    Trend most_trend = {0};
    uint64_t settled_bytes = 0;
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        uint64_t bytes = amount_less(line->resident_bytes, rss_point_line(early, line->row).resident_bytes);
        bool is_large = bytes >= amount_scaled(whole->growth_bytes, OWN_FINDING_SHARE);
        if (bytes <= most.bytes && !is_large)
            continue;
        Trend trend = trend_of_line(evidence, line->row);
        bool grew_last = is_large && evidence->places[trend.to_index] > 1 - STEP_SHARE;
        if (trend.shape != SHAPE_RISING && !grew_last) {
            settled_bytes += is_large ? bytes : 0;
        } else if (bytes > most.bytes) {
            most = (RowBytes){line->row, bytes};
            most_trend = trend;
        }
    }
    if (most.row == ROW_NONE || settled_bytes > whole->growth_bytes / 2)
        return false;
    add_leak(evidence, most.row, &most_trend, MAX(whole->growth_bytes, most_trend.growth_bytes));
    return true;
}

/* Whether the heap's RSS rose in each of the few intervals that a short sampled run may have. */
static bool may_be_rising(const Evidence *evidence, const Trend *heap)
{
    guint last = evidence->moment_index;
    return !heap->is_load && heap->to_index == last && last - heap->from_index <= LEAST_CYCLES &&
           last > heap->from_index + 1 && evidence->places[heap->from_index] <= LITTLE_SHARE;
}

/* Notes growth of the heap's RSS for which the samples neither show a leak nor rule one out. */
static void note_unclear_growth(Evidence *evidence)
{
    Trend heap = *evidence->heap_trend;
    heap.shape = may_be_rising(evidence, &heap) ? SHAPE_RISING : heap.shape;
    Trend live = trend_of_part(evidence, PART_LIVE);
    bool is_load = live.is_load && live.to_index >= heap.to_index;
    Stretch stretch = {ROW_NONE, heap.from_index, evidence->moment_index};
    Gain all = sampled_gain(evidence, stretch);
    double least_bytes = (double)evidence_least_leak_bytes(evidence);
    double noise_bytes =
        MAX(all.noise_bytes, sqrt(least_bytes * (double)evidence->profile->sample_interval_bytes));
    if (!is_leaking(evidence, &heap) || is_load ||
        all.bytes + CONFIRMED_DEVIATIONS * noise_bytes < least_bytes)
        return;
    evidence->unclear.bytes = heap.growth_bytes;
    double most_deviations = 1;
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        stretch.row = g_array_index(evidence->moment->lines, LineLevel, i).row;
        Gain gain = sampled_gain(evidence, stretch);
        if (gain.bytes >= (double)heap.growth_bytes * OWN_FINDING_SHARE &&
            gain_is_clear(gain, most_deviations)) {
            most_deviations = gain.bytes / MAX(gain.noise_bytes, 1);
            evidence->unclear.row = stretch.row;
        }
    }
}

/* Returns whether growth was found, and made a finding or a remark. */
static bool judge_growth(Evidence *evidence)
{
    g_autoptr(GArray) leakers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    bool is_growing = false;
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        Trend trend = line->resident_bytes >= DRIFT_BYTES ? trend_of_line(evidence, line->row) : (Trend){0};
        all_bytes += trend.shape == SHAPE_RISING ? trend.growth_bytes : 0;
        is_growing |= is_leaking(evidence, &trend);
        if (is_leaking(evidence, &trend) && is_repeated(evidence, line->row, &trend))
            g_array_append_val(leakers, ((RowBytes){line->row, trend.growth_bytes}));
    }
    Trend whole = trend_of_part(evidence, PART_LIVE);
    if (!is_growing && !is_leaking(evidence, &whole))
        return false;
    Label grown = label_bytes(MAX(all_bytes, whole.shape == SHAPE_RISING ? whole.growth_bytes : 0));
    if (evidence_is_brief(evidence))
        evidence_remark(evidence, "The heap grew by %s, in a run too short to show a leak.", grown.text);
    else if (!leakers->len && (is_growing || comes_from_new_stacks(evidence, find_middle(evidence, &whole))))
        evidence_remark(evidence,
                        "The heap grew by %s as the program kept reaching new code, as a "
                        "compiler does. To check for a leak, repeat the work in one process.",
                        grown.text);
    else if (!leakers->len)
        return add_spread_leak(evidence, &whole);
    evidence_keep_greatest(leakers, all_bytes);
    for (guint i = 0; i < leakers->len && !evidence_is_brief(evidence); i++) {
        RowId row = g_array_index(leakers, RowBytes, i).row;
        Trend trend = trend_of_line(evidence, row);
        add_leak(evidence, row, &trend, all_bytes);
    }
    return true;
}

void leak_find(Evidence *evidence)
{
    if (!judge_growth(evidence) && evidence->profile->sample_interval_bytes && !evidence_is_brief(evidence))
        note_unclear_growth(evidence);
}
