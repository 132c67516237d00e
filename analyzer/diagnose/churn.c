/* Churn: blocks that are freed almost at once, in numbers that cost real time. */
#include "analyzer/diagnose/rules.h"

enum {
    BRIEF_TICKS = 8, /* a request's blocks are freed together, but within a millisecond */
    LEAST_CALLS = 500000,
    LEAST_CALLS_PER_SECOND = 400000,
    LEAST_COSTLY_CALLS = 200,
    LEAST_COST_NS = 30000000,
    COST_SHARE = 20,
    FAULT_NS_PER_KIB = 2000,
    FASTEST_CALL_NS = 10, /* an allocation and its free take at least this, below what timing can resolve */
};

static uint64_t brief_calls(const Row *row)
{
    const Histogram *lifetimes = &row->details.lifetimes;
    uint64_t calls = 0;
    for (uint32_t i = 0; i < lifetimes->length && histogram_bin_floor(lifetimes, i) < BRIEF_TICKS; i++)
        calls += lifetimes->bins[i].count;
    return MAX(calls, row->self.short_lived_calls);
}

/* The time that was measured for the brief calls; 0 if too few were timed. */
static uint64_t measured_ns(const Row *row)
{
    uint64_t duration_ns = 0;
    if (!details_allocator_ns(&row->details, &duration_ns))
        return 0;
    return amount_scaled(duration_ns, amount_share(brief_calls(row), row->self.calls));
}

static void add_line(Evidence *evidence, RowId row_id, uint64_t all_calls, uint64_t all_ns)
{
    const Row *row = evidence_row(evidence, row_id);
    uint64_t calls = brief_calls(row);
    Finding *finding = evidence_add(evidence, CAUSE_CHURN, URGENCY_NORMAL, row_id,
                                    amount_scaled(row->self.bytes, amount_share(calls, row->self.calls)));
    finding->mechanism = details_growth(&row->details) ? "regrowth" : "short-lived";
    finding->summary =
        g_strdup_printf("%s short-lived blocks cost about %s in a run of %s.", label_count(all_calls).text,
                        label_duration(all_ns).text,
                        label_duration(evidence->profile->end_ns - evidence->profile->start_ns).text);
    finding->evidence = g_strdup_printf(
        "%s of them, typically %s, took about %s in the allocator.", label_count(calls).text,
        label_bytes(histogram_typical(&row->details.sizes)).text, label_duration(measured_ns(row)).text);
    AdviceKind kind = advice_choose(evidence->profile, row);
    g_autofree char *advice =
        advice_text(evidence->profile, row, kind == ADVICE_RESERVE ? kind : ADVICE_REUSE);
    finding->advice = g_strconcat(advice, ". Time it before and after.", NULL);
    finding->futile = g_strdup("malloc_trim. This costs time, not memory.");
}

void churn_find(Evidence *evidence)
{
    const Profile *profile = evidence->profile;
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_calls = 0;
    uint64_t all_ns = 0;
    uint64_t all_cost_ns = 0;
    for (guint i = 0; i < evidence->rows->len; i++) {
        const Row *row = evidence_row_at(evidence, i);
        uint64_t calls = brief_calls(row);
        if (calls < LEAST_COSTLY_CALLS)
            continue;
        RowBytes cost = {row->id, measured_ns(row) + calls * FASTEST_CALL_NS};
        g_array_append_val(costs, cost);
        all_calls += calls;
        all_ns += measured_ns(row);
        all_cost_ns += cost.bytes;
    }
    uint64_t run_ns = profile->end_ns - profile->start_ns;
    bool is_frequent =
        all_calls >= LEAST_CALLS && (double)all_calls >= (double)run_ns / 1e9 * LEAST_CALLS_PER_SECOND;
    /* Whichever call first touches a new page of the heap pays for it, and that is the cost of growth. */
    uint64_t own_ns = amount_less(all_ns, profile_lead(profile)->peak_rss_bytes / 1024 * FAULT_NS_PER_KIB);
    bool is_costly = own_ns >= LEAST_COST_NS && own_ns >= run_ns / COST_SHARE;
    if (!is_frequent && !is_costly)
        return;
    evidence_keep_greatest(costs, all_cost_ns / 4);
    for (guint i = 0; i < costs->len; i++)
        add_line(evidence, g_array_index(costs, RowBytes, i).row, all_calls, all_ns);
}
