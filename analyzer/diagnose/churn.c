/* Churn: blocks that are freed almost at once, in numbers that cost real time. */
#include "analyzer/diagnose/rules.h"
#include "analyzer/diagnose/work.h"

static uint64_t brief_calls(const Row *row)
{
    const Histogram *lifetimes = &row->details.lifetimes;
    uint64_t calls = 0;
    for (uint32_t i = 0; i < lifetimes->length && histogram_bin_floor(lifetimes, i) < BRIEF_TICKS; i++)
        calls += lifetimes->bins[i].count;
    return MAX(calls, row->self.short_lived_calls);
}

/* What the undisturbed calls stay under. A few that were preempted can make up most of the sum. */
static uint64_t usual_most_ns(const Histogram *durations)
{
    uint64_t count = histogram_count(durations);
    uint32_t index = 0;
    for (uint64_t left = count - amount_scaled(count, DISTURBED_SHARE);
         index + 1 < durations->length && left > durations->bins[index].count;)
        left -= durations->bins[index++].count;
    return 2 * histogram_bin_floor(durations, index);
}

/* The time that the brief calls took, as measured but at least what any call takes. */
static uint64_t cost_ns(const Row *row)
{
    uint64_t duration_ns = 0;
    bool is_timed = details_allocator_ns(&row->details, &duration_ns);
    duration_ns = MIN(duration_ns, 2 * row->self.calls * usual_most_ns(&row->details.durations));
    return MAX(is_timed ? amount_scaled(duration_ns, amount_share(brief_calls(row), row->self.calls)) : 0,
               brief_calls(row) * FASTEST_PAIR_NS);
}

/* Spreads a line's bytes over its stacks by their brief calls, of which a stack knows only the mean age. */
static StackLevels *spread_over_stacks(const Profile *profile, const Row *row, uint64_t bytes)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(StackLevel));
    for (const StackTotal *total = profile->stacks; total < profile->stacks + profile->stack_count; total++) {
        const Figures *figures = &total->figures;
        bool is_brief = figures->lifetime_ticks / BRIEF_TICKS < figures->calls;
        uint64_t calls =
            is_brief ? amount_less(figures->calls, figures->live_blocks) : figures->short_lived_calls;
        if (total->line == row->id)
            stack_list_add(list, total->stack, row->id,
                           amount_scaled(bytes, amount_share(calls, brief_calls(row))));
    }
    return stack_levels_sum(list);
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
        label_bytes(histogram_typical(&row->details.sizes)).text, label_duration(cost_ns(row)).text);
    AdviceKind kind = advice_choose(evidence->profile, row);
    g_autofree char *advice =
        advice_text(evidence->profile, row, kind == ADVICE_RESERVE ? kind : ADVICE_REUSE);
    finding->advice = g_strconcat(advice, ". Time it before and after.", NULL);
    finding->futile = "malloc_trim. This costs time, not memory.";
    g_autofree StackLevels *stacks = spread_over_stacks(evidence->profile, row, finding->bytes);
    callers_name_among(evidence, stacks);
}

/* The CPU time. For a process that mostly waits, even all of that may be of no concern. */
static uint64_t find_working_ns(const Evidence *evidence)
{
    const GPtrArray *points = evidence->points;
    uint64_t run_ns =
        amount_less(evidence->profile->end_ns - evidence->profile->start_ns, work_lost_ns(points));
    KnownAmount last = rss_point_at(points, points->len - 1)->facts.cpu_ns;
    uint64_t cpu_ns = amount_less(last.value, rss_point_at(points, 0)->facts.cpu_ns.value);
    bool is_busy = last.is_known && work_has_no_waiting(points, points->len - 1, evidence->start_ns);
    return is_busy ? cpu_ns : MAX(cpu_ns, amount_scaled(run_ns, BUSY_SHARE));
}

void churn_find(Evidence *evidence)
{
    const ProfileProcess *process = profile_lead(evidence->profile);
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_calls = 0;
    uint64_t all_ns = 0;
    for (guint i = 0; i < evidence->rows->len; i++) {
        const Row *row = evidence_row_at(evidence, i);
        g_array_append_val(costs, ((RowBytes){row->id, cost_ns(row)}));
        all_calls += brief_calls(row);
        all_ns += cost_ns(row);
    }
    /* Whichever call first touches a new page of the heap pays for it, and that is the cost of growth. */
    uint64_t own_ns = amount_less(all_ns, process->peak_rss_bytes / MIB * FAULT_NS_PER_MIB);
    /* Timed calls can look slower than they are, so more is asked of them than of the count. */
    own_ns = MAX(own_ns >= (uint64_t)TIMING_ERROR * LEAST_CHURN_NS ? own_ns : 0, all_calls * FASTEST_PAIR_NS);
    if (own_ns < MAX(LEAST_CHURN_NS, amount_scaled(find_working_ns(evidence), CHURN_CPU_SHARE)))
        return;
    evidence_keep_greatest(costs, all_ns);
    for (guint i = 0; i < costs->len; i++)
        add_line(evidence, g_array_index(costs, RowBytes, i).row, all_calls, all_ns);
}
