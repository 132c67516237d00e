/* A leak: the floor of resident live bytes keeps rising, whether or not the blocks are reachable. */
#include "analyzer/diagnose/rules.h"

enum {
    LEAST_RUN_NS = 250000000, /* any tool grows for as long as it takes to read its input */
    LEAST_BYTES = 2 << 20,
    LEAST_SHARE = 64,       /* of RSS */
    LEAST_SPREAD_STEPS = 6, /* a few lines that each allocate once also make a staircase */
    LEAST_NEW_LINES = 16,
    LEAST_NEW_STACKS = 1000,
    MANY_LINES = 100,
};

static bool is_leaking(const Evidence *evidence, const Trend *trend)
{
    return trend->shape == SHAPE_RISING && trend->growth_bytes >= LEAST_BYTES &&
           trend->growth_bytes >= MIN(evidence->moment->rss_bytes / LEAST_SHARE, 8 * LARGE_BYTES);
}

static const RssPoint *point_at(const Evidence *evidence, double place)
{
    uint64_t time_ns =
        evidence->start_ns + amount_scaled(amount_less(evidence->moment->time_ns, evidence->start_ns), place);
    guint index = 0;
    while (index < evidence->moment_index && rss_point_at(evidence->points, index)->time_ns < time_ns)
        index++;
    return rss_point_at(evidence->points, index);
}

static bool keeps_coming(uint32_t early, uint32_t half, uint32_t all, uint32_t least)
{
    return half - early >= least && all - half >= least && all - early >= all / 4;
}

/*
 * A leak comes from a loop that does the same again. A compiler grows too, but keeps reaching new code.
 * Recursion alone also makes new stacks, so they count only in a program of many lines.
 */
static bool keeps_reaching_new_code(const Evidence *evidence)
{
    const RssPoint *early = point_at(evidence, 0.25);
    const RssPoint *half = point_at(evidence, 0.6);
    const RssPoint *now = evidence->moment;
    return keeps_coming(early->line_count, half->line_count, now->line_count, LEAST_NEW_LINES) ||
           (now->line_count >= MANY_LINES &&
            keeps_coming(early->stack_count, half->stack_count, now->stack_count,
                         MAX(LEAST_NEW_STACKS, now->stack_count / 10)));
}

static char *describe_growth(const Evidence *evidence, RowId row_id, const Trend *trend)
{
    const Row *row = evidence_row(evidence, row_id);
    const Profile *profile = evidence->profile;
    LineLevel line = rss_point_line(evidence->moment, row_id);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Its %s grew by %s in %s", trend->swings ? "floor" : "live memory",
                    label_bytes(trend->growth_bytes).text,
                    label_duration(trend->to_ns - trend->from_ns).text);
    uint64_t blocks = line.live_blocks;
    if (blocks > 1 && blocks < line.calls && !details_growth(&row->details))
        g_string_append_printf(text, "; %s of its %s blocks are live", label_count(blocks).text,
                               label_count(line.calls).text);
    if (process_fate(profile_lead(profile)) == FATE_EXITED)
        g_string_append(text, row->self.live_bytes < line.live_bytes / 2 ? ". It is freed only at shutdown"
                                                                         : ". It is never freed");
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

static void add_leak(Evidence *evidence, RowId row_id, const Trend *trend, uint64_t all_bytes)
{
    const Row *row = evidence_row(evidence, row_id);
    Urgency urgency = evidence_is_notable(evidence, all_bytes) ? URGENCY_GROWING : URGENCY_NORMAL;
    Finding *finding = evidence_add(evidence, CAUSE_LEAK, urgency, row_id, trend->growth_bytes);
    Trend all = *trend;
    all.growth_bytes = finding->cause_bytes = all_bytes;
    finding->from_ns = trend->from_ns;
    finding->summary = g_strdup_printf("Live memory grew by %s, at %s, and had not levelled off.",
                                       label_bytes(all_bytes).text, trend_rate(&all).text);
    finding->evidence = describe_growth(evidence, row_id, trend);
    LineLevel line = rss_point_line(evidence->moment, row_id);
    bool is_released = row->self.live_bytes < line.live_bytes / 2 || details_growth(&row->details);
    bool is_partial = !is_released && row->self.live_blocks < row->self.calls / 4 * 3;
    finding->mechanism = is_partial ? "missed-free" : "accumulation";
    finding->advice = g_strdup_printf(
        "%s. If it is meant to fill up, a longer run will show it level off.",
        is_partial ? advice_in_language(row, "find the path that skips free(), or what keeps some of them",
                                        "find the path that skips delete, or the shared_ptr cycle",
                                        "look for an Rc cycle, mem::forget, or what keeps some of them")
                   : "bound or prune what collects these blocks");
    finding->futile = g_strdup("malloc_trim or another allocator.");
}

/* Growth that is spread thinly over many lines is charged to the one with the most of it. */
static void add_spread_leak(Evidence *evidence, const Trend *whole)
{
    const RssPoint *early = point_at(evidence, 0.1);
    RowBytes most = {0};
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        uint64_t bytes = amount_less(line->resident_bytes, rss_point_line(early, line->row).resident_bytes);
        if (bytes > most.bytes && trend_of_line(evidence, line->row).shape == SHAPE_RISING)
            most = (RowBytes){line->row, bytes};
    }
    if (most.row != ROW_NONE) {
        Trend trend = trend_of_line(evidence, most.row);
        add_leak(evidence, most.row, &trend, MAX(whole->growth_bytes, trend.growth_bytes));
    }
}

void leak_find(Evidence *evidence)
{
    g_autoptr(GArray) leakers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    for (guint i = 0; i < evidence->moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(evidence->moment->lines, LineLevel, i);
        Trend trend =
            line->resident_bytes >= LEAST_BYTES / 8 ? trend_of_line(evidence, line->row) : (Trend){0};
        all_bytes += trend.shape == SHAPE_RISING ? trend.growth_bytes : 0;
        if (is_leaking(evidence, &trend))
            g_array_append_val(leakers, ((RowBytes){line->row, trend.growth_bytes}));
    }
    Trend whole = trend_of_part(evidence, PART_LIVE);
    bool is_spread = !leakers->len && is_leaking(evidence, &whole) && whole.steps >= LEAST_SPREAD_STEPS;
    if (!leakers->len && !is_spread)
        return;
    Label grown = label_bytes(MAX(all_bytes, whole.shape == SHAPE_RISING ? whole.growth_bytes : 0));
    if (amount_less(evidence->moment->time_ns, evidence->start_ns) < LEAST_RUN_NS) {
        evidence->remark =
            g_strdup_printf("The heap grew by %s, in a run too short to show a leak.", grown.text);
    } else if (keeps_reaching_new_code(evidence)) {
        evidence->remark =
            g_strdup_printf("The heap grew by %s as the program kept reaching new code, as a "
                            "compiler does. To check for a leak, repeat the work in one process.",
                            grown.text);
    } else if (is_spread) {
        add_spread_leak(evidence, &whole);
    } else {
        evidence_keep_greatest(leakers, all_bytes / 10);
        for (guint i = 0; i < leakers->len; i++) {
            RowId row = g_array_index(leakers, RowBytes, i).row;
            Trend trend = trend_of_line(evidence, row);
            add_leak(evidence, row, &trend, all_bytes);
        }
    }
}
