/* Applies each rule of `heapprof check`. */
#include "analyzer/compare/gate.h"

#include "analyzer/base/arrays.h"
#include "analyzer/compare/caveats.h"

static void outcome_clear(void *outcome)
{
    g_array_unref(((Outcome *)outcome)->culprits);
}

/* Returns the outcome's list of culprits, or NULL if it passed. */
static GArray *add_outcome(Gate *gate, Outcome outcome)
{
    outcome.culprits = g_array_new(FALSE, FALSE, sizeof(Culprit));
    g_array_append_val(gate->outcomes, outcome);
    gate->failure_count += !outcome.has_passed;
    return outcome.has_passed ? NULL : outcome.culprits;
}

static void judge_completeness(Gate *gate, const Rules *rules, bool has_leak_rule)
{
    const char *reason = caveats_shortfall(gate->run);
    if (!reason && has_leak_rule && gate->run->sample_interval_bytes)
        reason = "was sampled, which misses most small leaks";
    bool needs_rss = rules->has_budget[FIGURE_RSS] || (rules->forbidden && rules->forbidden->len);
    if (!reason && needs_rss && !gate->run->totals[FIGURE_RSS])
        reason = "has no RSS reading";
    if (!reason && rules->forbidden && rules->forbidden->len && gate->run->is_unexplained)
        reason = "cannot explain its RSS, so no verdict can be ruled out";
    if (!reason || !rules->allows_incomplete)
        add_outcome(gate, (Outcome){.kind = RULE_COMPLETE, .has_passed = !reason, .reason = reason});
}

static void judge_budget(Gate *gate, const Rules *rules, Figure figure)
{
    uint64_t limit = rules->budgets[figure];
    const Digest *run = gate->run;
    DigestHigh high = figure == FIGURE_PEAK  ? run->highest_heap
                      : figure == FIGURE_RSS ? run->highest_rss
                                             : (DigestHigh){run->totals[figure], .has_lines = true};
    uint64_t value = high.bytes;
    GArray *culprits = add_outcome(gate, (Outcome){.kind = RULE_BUDGET,
                                                   .has_passed = value <= limit,
                                                   .figure = figure,
                                                   .value = value,
                                                   .limit = limit,
                                                   .iterations = rules_iterations_of(rules, figure),
                                                   .limit_each = rules->budgets_each[figure],
                                                   .process = high.process});
    /* No line has an RSS; what it held at the heap's peak is the nearest thing. */
    Figure of_line = figure == FIGURE_RSS ? FIGURE_PEAK : figure;
    for (guint i = 0; culprits && high.has_lines && i < gate->run->lines->len; i++) {
        const DigestLine *line = digest_line(gate->run, i);
        if (line->values[of_line])
            g_array_append_val(culprits, ((Culprit){.line = line, .amount = line->values[of_line]}));
    }
}

static void judge_growth(Gate *gate, Figure figure)
{
    const Comparison *comparison = gate->comparison;
    Outcome outcome = {.kind = RULE_GROWTH,
                       .figure = figure,
                       .value = gate->run->totals[figure],
                       .baseline = comparison->before->totals[figure]};
    unsigned __int128 limit = outcome.baseline + (unsigned __int128)outcome.baseline * gate->max_growth /
                                                     (100 * GROWTH_PER_PERCENT);
    outcome.limit = (uint64_t)MIN(limit, INT64_MAX);
    outcome.has_passed = outcome.value <= outcome.limit;
    GArray *culprits = add_outcome(gate, outcome);
    for (guint i = 0; culprits && i < comparison->changes->len; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        if (change->after[figure] > change->before[figure])
            g_array_append_val(culprits, ((Culprit){.line = change->new_line,
                                                    .amount = change->after[figure] - change->before[figure],
                                                    .is_new = !change->old_line}));
    }
}

static void judge_blocks(Gate *gate, RuleKind kind, const Leaks *leaks)
{
    GArray *culprits = add_outcome(gate, (Outcome){.kind = kind,
                                                   .has_passed = !leaks->blocks && !leaks->unscanned,
                                                   .reason = leaks->unscanned,
                                                   .figure = FIGURE_LIVE,
                                                   .value = leaks->bytes,
                                                   .blocks = leaks->blocks});
    for (guint i = 0; culprits && i < leaks->lines->len; i++) {
        const Leak *leak = &g_array_index(leaks->lines, Leak, i);
        g_array_append_val(culprits, ((Culprit){.line = &leak->line,
                                                .amount = leak->line.values[FIGURE_LIVE],
                                                .blocks = leak->blocks}));
    }
}

static void judge_leaks(Gate *gate, const Leaks *leaks)
{
    judge_blocks(gate, RULE_LEAKS, leaks);
    if (!gate->run->is_at_exit)
        ADD_TEXT(gate->notes,
                 "the process had not reached its exit, so --no-leaks looked at blocks that it may yet free");
    if (!leaks->has_own_code && gate->run->totals[FIGURE_CALLS])
        ADD_TEXT(gate->notes, "no allocation has a line of your own code, so --no-leaks had "
                              "nothing to look at; --own names your code");
}

static void judge_verdict(Gate *gate, const char *forbidden)
{
    const Digest *run = gate->run;
    bool is_found = g_strcmp0(run->verdict, forbidden) == 0;
    for (guint i = 0; i < run->findings->len; i++)
        is_found |= g_str_equal(g_array_index(run->findings, DigestFinding, i).kind, forbidden);
    GArray *culprits = add_outcome(gate, (Outcome){.kind = RULE_VERDICT,
                                                   .has_passed = !is_found,
                                                   .figure = FIGURE_BYTES,
                                                   .reason = forbidden});
    for (guint i = 0; culprits && i < run->findings->len; i++) {
        const DigestFinding *finding = &g_array_index(run->findings, DigestFinding, i);
        if (g_str_equal(finding->kind, forbidden) && finding->place.function)
            g_array_append_val(culprits, ((Culprit){.line = &finding->place, .amount = finding->bytes}));
    }
}

static int greater_first(const void *first, const void *second)
{
    return COMPARE(((const Culprit *)second)->amount, ((const Culprit *)first)->amount);
}

Gate *gate_judge(const Rules *rules, const Digest *run, const Comparison *comparison, const Leaks *leaks)
{
    Gate *gate = g_new(Gate, 1);
    *gate = (Gate){run,
                   comparison,
                   rules->max_growth,
                   array_of(sizeof(Outcome), outcome_clear),
                   0,
                   g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; comparison && i < comparison->notes->len; i++)
        g_ptr_array_add(gate->notes, g_strdup(comparison->notes->pdata[i]));
    if (!comparison)
        caveats_of_run(run, gate->notes);
    judge_completeness(gate, rules, leaks);
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_RSS; figure++)
        if (rules->has_budget[figure])
            judge_budget(gate, rules, figure);
    for (Figure figure = FIGURE_CALLS; comparison && figure <= FIGURE_PEAK; figure++)
        judge_growth(gate, figure);
    if (leaks)
        judge_leaks(gate, leaks);
    if (rules->lost)
        judge_blocks(gate, RULE_LOST, rules->lost);
    for (guint i = 0; rules->forbidden && i < rules->forbidden->len; i++)
        judge_verdict(gate, rules->forbidden->pdata[i]);
    for (guint i = 0; i < gate->outcomes->len; i++)
        g_array_sort(g_array_index(gate->outcomes, Outcome, i).culprits, greater_first);
    return gate;
}

void gate_free(Gate *gate)
{
    if (!gate)
        return;
    g_array_unref(gate->outcomes);
    g_ptr_array_unref(gate->notes);
    g_free(gate);
}
