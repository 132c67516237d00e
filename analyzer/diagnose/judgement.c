/* Runs each cause's rule, and ranks what they find. */
#include "analyzer/diagnose/judgement.h"

#include "analyzer/diagnose/lineless_space.h"
#include "analyzer/diagnose/moment.h"
#include "analyzer/diagnose/rules.h"
#include "analyzer/diagnose/work.h"

#include <math.h>

/* The causes up to a leak are all resident at the moment, so their sizes compare. The rest have an order. */
static bool outranks(const Finding *a, const Finding *b)
{
    if (a->urgency != b->urgency)
        return a->urgency > b->urgency;
    if (a->cause != b->cause && (a->cause > CAUSE_LEAK || b->cause > CAUSE_LEAK))
        return a->cause < b->cause;
    return a->can_be_dropped != b->can_be_dropped ? b->can_be_dropped : a->cause_bytes > b->cause_bytes;
}

/* A line that leaks also makes the end of the run its peak; that is no second finding. */
static void drop_repeats(GArray *findings)
{
    for (guint i = findings->len; i-- > 0;) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        bool is_repeat = false;
        for (guint j = 0; j < i && finding->cause == CAUSE_SPIKE; j++) {
            const Finding *other = &g_array_index(findings, Finding, j);
            is_repeat |= other->row == finding->row && other->urgency != URGENCY_MINOR &&
                         other->bytes >= finding->bytes / 2;
        }
        if (is_repeat)
            g_array_remove_index(findings, i);
    }
}

static void rank(GArray *findings)
{
    drop_repeats(findings);
    guint best = 0;
    for (guint i = 1; i < findings->len; i++)
        if (outranks(&g_array_index(findings, Finding, i), &g_array_index(findings, Finding, best)))
            best = i;
    if (!findings->len || g_array_index(findings, Finding, best).urgency == URGENCY_MINOR) {
        g_array_set_size(findings, 0);
        return;
    }
    Finding first = g_array_index(findings, Finding, best);
    g_array_index(findings, Finding, best) = (Finding){0};
    g_array_remove_index(findings, best);
    g_array_sort(findings, finding_compare_sizes);
    g_array_prepend_val(findings, first);
}

/* How much RSS rose between two readings that lie more than half of the run apart. */
static uint64_t unwatched_growth(const Evidence *evidence)
{
    for (guint i = 1; i <= evidence->moment_index; i++) {
        const RssPoint *before = rss_point_at(evidence->points, i - 1);
        const RssPoint *after = rss_point_at(evidence->points, i);
        if (after->time_ns - before->time_ns > amount_less(evidence->moment->time_ns, evidence->start_ns) / 2)
            return amount_less(after->rss_bytes, before->rss_bytes);
    }
    return 0;
}

/* What stands in the way of a verdict on memory that is not live. */
static const char *how_to_get_census(const Evidence *evidence)
{
    if (evidence_is_exact(evidence))
        return "Look at an earlier moment with --to.";
    if (evidence->measured)
        return "The allocator's own figures do not show it to be free, so an exact run is needed.";
    if (evidence->profile->sample_interval_bytes)
        return "An exact run is needed to tell fragmentation from retention, or for glibc's heap a sampled "
               "one in which 'heapprof record' can read its memory.";
    return "An exact run is needed, with no pause and outside any sandbox that hides the resident pages.";
}

/*
 * The part of RSS that is older than the log and was not live in a parent, or that no census has explained.
 */
static uint64_t find_unexplained(const Evidence *evidence)
{
    const ProfileProcess *process = profile_lead(evidence->profile);
    const uint64_t *parts = evidence->moment->parts;
    uint64_t bytes =
        amount_less(parts[PART_OLDER] + evidence->refilled_bytes, process->inherited_live_bytes) +
        amount_less(parts[PART_REMAINDER], evidence->often_live_bytes);
    return evidence_is_large(evidence, bytes) ? bytes : 0;
}

static char *summarise_doubt(const Evidence *evidence, uint64_t bytes)
{
    const ProfileProcess *process = profile_lead(evidence->profile);
    if (process->has_known_parent)
        return g_strdup_printf(
            "No growth, but %s comes from the parent and was not live there. See why with --process %u.",
            label_bytes(bytes).text, process->parent_pid);
    g_autofree char *use = lineless_space_describe_use(evidence);
    if (process->has_older_heap)
        return g_strdup_printf(
            "No growth, but %s comes from before the recording or the fork%s. Only a log of its "
            "making can tell why.",
            label_bytes(bytes).text, use);
    double noise_bytes = sqrt((double)(evidence->moment->live_bytes + bytes) *
                              (double)evidence->profile->sample_interval_bytes);
    if ((double)bytes < CONFIRMED_DEVIATIONS * noise_bytes)
        return g_strdup_printf(
            "No growth, but the samples miss %s of the heap, which may be chance. Record with %s.",
            label_bytes(bytes).text, evidence_finer_sampling(evidence).text);
    return g_strdup_printf("No growth, but %s is not live. %s", label_bytes(bytes).text,
                           how_to_get_census(evidence));
}

static char *summarise_unclear_growth(const Evidence *evidence)
{
    g_autofree char *place = evidence_place(evidence, evidence->unclear.row);
    bool has_line = evidence->unclear.row != ROW_NONE;
    return g_strdup_printf(
        "The heap's RSS grew by %s and had not levelled off, but the samples are too few to "
        "tell whether that is a leak.%s%s%s Record for longer, or with %s.",
        label_bytes(evidence->unclear.bytes).text, has_line ? " They point to " : "", has_line ? place : "",
        has_line ? "." : "", evidence_finer_sampling(evidence).text);
}

static char *summarise_health(const Evidence *evidence)
{
    if (evidence->remark)
        return g_strconcat("Nothing to fix. ", evidence->remark, NULL);
    if (evidence_is_large(evidence, unwatched_growth(evidence)))
        return g_strdup_printf("Nothing to fix. RSS rose by %s between two calls, at a pace that is unknown.",
                               label_bytes(unwatched_growth(evidence)).text);
    if (evidence_is_large(evidence, evidence->reused_bytes))
        return g_strdup_printf("Nothing to fix. The heap swings by %s, and reuses its free space.",
                               label_bytes(evidence->reused_bytes).text);
    if (evidence->profile->has_range)
        return g_strdup("Nothing to fix in this range. The whole run may show more.");
    return g_strdup("Nothing to fix: no steady growth, little waste and no costly churn.");
}

static const Finding *first_finding(const Evidence *evidence)
{
    return evidence->findings->len ? &g_array_index(evidence->findings, Finding, 0) : NULL;
}

/* Gives the evidence findings and a remark of its own. */
static void run_rules(Evidence *evidence)
{
    static void (*const rules[])(Evidence *) = {fragmentation_find, retention_find,  non_heap_find,
                                                lineless_find,      bloat_find,      runtime_heap_find,
                                                leak_find,          spike_find,      plateau_find,
                                                churn_find,         lost_again_find, spare_capacity_find};
    g_autofree double *places = work_places(evidence->points, evidence->moment_index + 1);
    evidence->places = places;
    Trend heap_trend = evidence->profile->sample_interval_bytes ? trend_of_heap(evidence) : (Trend){0};
    evidence->heap_trend = &heap_trend;
    evidence->findings = findings_new();
    evidence->remark = NULL;
    evidence->unclear = (RowBytes){0};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rules[i](evidence);
    evidence->places = NULL;
    evidence->heap_trend = NULL;
    backtrace_excuse(evidence);
    holding_explain(evidence);
    errors_state(evidence);
    rank(evidence->findings);
    /* What may be a leak would also look like a spike or a plateau. */
    if (evidence->unclear.bytes && first_finding(evidence) && first_finding(evidence)->cause > CAUSE_LEAK)
        g_array_set_size(evidence->findings, 0);
}

static Evidence choose(Evidence kept, Evidence dropped)
{
    g_array_unref(dropped.findings);
    g_free(dropped.remark);
    return kept;
}

static Cause first_cause(const Evidence *evidence)
{
    return first_finding(evidence) ? first_finding(evidence)->cause : CAUSE_HEALTHY;
}

/* Whether the line of the first finding has nothing left at a later point. */
static bool is_emptied(const Evidence *evidence, const RssPoint *later)
{
    LineLevel line = rss_point_line(later, first_finding(evidence)->row);
    return line.live_bytes + line.mapped_bytes + line.stack_bytes < DRIFT_BYTES;
}

/* Whether the peak that the idle time shows took less than half of the run. */
static bool is_short_job(const Evidence *busy, const Evidence *idle)
{
    return amount_less(busy->moment->time_ns, first_finding(idle)->from_ns) <
           amount_less(idle->moment->time_ns, idle->start_ns) / 2;
}

/*
 * Chooses between the moment before the last frees and the idle time after them. What a process built up as
 * it served, and then freed whole, was torn down. Otherwise the idle time is a state of its own.
 */
static Evidence weigh_idleness(Evidence busy, Evidence idle)
{
    bool has_served = first_cause(&busy) < CAUSE_CHURN && !evidence_has_no_waiting(&busy, busy.moment_index);
    bool is_wasting = first_cause(&idle) < CAUSE_NON_HEAP;
    /* What may be a leak is not settled by its teardown. */
    if (busy.unclear.bytes && !first_finding(&busy) && !is_wasting)
        return choose(busy, idle);
    if (has_served && is_emptied(&busy, idle.moment)) {
        if (is_wasting && first_cause(&busy) >= CAUSE_NON_HEAP)
            g_array_append_vals(busy.findings, (Finding[]){finding_copy(first_finding(&idle))}, 1);
        return choose(busy, idle);
    }
    bool was_peak = first_cause(&idle) == CAUSE_SPIKE && (has_served || is_short_job(&busy, &idle));
    /* Samples alone cannot tell whether what stayed resident is wasted. */
    bool is_in_doubt =
        first_cause(&busy) == CAUSE_HEALTHY && idle.profile->sample_interval_bytes && find_unexplained(&idle);
    return is_wasting || was_peak || is_in_doubt ? choose(idle, busy) : choose(busy, idle);
}

/* Whether much of RSS is not live, and no census says what it is. */
static bool has_unsorted_space(const Evidence *evidence)
{
    return !evidence_is_exact(evidence) &&
           evidence_is_large(evidence, evidence->moment->parts[PART_REMAINDER]);
}

/* A peak only passes if RSS falls again, unless it is so late that it had no time to. */
static Evidence weigh_end(Evidence before, Evidence end)
{
    bool is_last_act =
        first_cause(&before) == CAUSE_SPIKE && end.moment->time_ns - before.moment->time_ns < LEAST_RUN_NS;
    return is_last_act || first_cause(&before) == CAUSE_PLATEAU ? choose(before, end) : choose(end, before);
}

/* Judges the moment before teardown, or another if only that shows what held RSS for long. */
static Evidence weigh(const Profile *profile, const GArray *rows)
{
    Evidence last = {.profile = profile, .rows = rows, .points = profile_lead(profile)->rss_points};
    evidence_find_moment(&last);
    Evidence other = last;
    run_rules(&last);
    if (evidence_find_idle_moment(&other)) {
        run_rules(&other);
        last = weigh_idleness(last, other);
    }
    if (first_cause(&last) <= CAUSE_LEAK)
        return last;
    other = last;
    if (evidence_find_earlier_moment(&other)) {
        run_rules(&other);
        if (first_cause(&other) < CAUSE_BLOAT ||
            (first_cause(&other) >= CAUSE_CHURN && has_unsorted_space(&other)))
            return choose(other, last);
        other = choose(last, other);
    }
    if (!evidence_find_later_moment(&other))
        return last;
    run_rules(&other);
    return weigh_end(last, other);
}

/* With an allocator unseen, what is said of pages is in doubt. A leak of recorded blocks is still one. */
static void keep_what_is_sure(GArray *findings)
{
    for (guint i = findings->len; i-- > 0;) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        bool is_leak = finding->cause == CAUSE_LEAK && finding->urgency != URGENCY_MINOR &&
                       g_strcmp0(finding->mechanism, "runtime-heap") != 0;
        if (!is_leak && finding->cause != CAUSE_FAILURE)
            g_array_remove_index(findings, i);
    }
}

static void conclude(Judgement *judgement, const Evidence *evidence)
{
    const Finding *first = first_finding(evidence);
    if (first) {
        judgement->verdict = first->cause;
        judgement->summary = g_strdup(first->summary);
    } else if (profile_lead(evidence->profile)->unseen_heap) {
        judgement->summary = g_strdup("The program has an allocator whose calls were not recorded, so its "
                                      "memory cannot be judged.");
    } else if (!evidence->profile->is_complete) {
        judgement->summary = g_strdup("No fault was found, but the log stops before the program did.");
    } else if (evidence->unclear.bytes && !find_unexplained(evidence)) {
        judgement->summary = summarise_unclear_growth(evidence);
    } else if (judgement->unexplained_bytes) {
        judgement->summary = summarise_doubt(evidence, judgement->unexplained_bytes);
    } else {
        judgement->verdict = CAUSE_HEALTHY;
        judgement->summary = summarise_health(evidence);
    }
}

static Judgement *make_judgement(const Profile *alone, const GArray *rows)
{
    Judgement *judgement = g_rc_box_new(Judgement);
    *judgement = (Judgement){.verdict = CAUSE_UNKNOWN, .moment_index = -1, .measured_index = -1};
    if (!profile_lead(alone)->rss_points->len) {
        judgement->findings = findings_new();
        failure_find(alone, judgement->findings);
        const Finding *failure = (const Finding *)(const void *)judgement->findings->data;
        judgement->verdict = judgement->findings->len ? CAUSE_FAILURE : CAUSE_UNKNOWN;
        judgement->summary =
            g_strdup(judgement->findings->len ? failure->summary
                                              : "Nothing to judge: no reading of RSS falls in this time.");
        return judgement;
    }
    Evidence evidence = weigh(alone, rows);
    failure_find(alone, evidence.findings);
    if (profile_lead(alone)->unseen_heap)
        keep_what_is_sure(evidence.findings);
    judgement->findings = evidence.findings;
    judgement->unexplained_bytes = find_unexplained(&evidence)
                                       ?: evidence.findings->len ? 0
                                                                 : evidence.unclear.bytes;
    /* Time is the lesser question while memory has no answer. */
    if (judgement->unexplained_bytes && first_finding(&evidence) &&
        first_finding(&evidence)->cause == CAUSE_CHURN)
        g_array_set_size(evidence.findings, 0);
    judgement->moment_index = (int)evidence.moment_index;
    if (evidence_is_exact(&evidence))
        g_ptr_array_find((GPtrArray *)evidence.points, evidence.measured,
                         (guint *)&judgement->measured_index);
    uint64_t most_bytes = 0;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = evidence_row_at(&evidence, i);
        judgement->heap_peak_row = row->self.peak_bytes > most_bytes ? row->id : judgement->heap_peak_row;
        most_bytes = MAX(most_bytes, row->self.peak_bytes);
    }
    conclude(judgement, &evidence);
    g_free(evidence.remark);
    return judgement;
}

/* A run may have thousands of brief processes, of which the same is said. */
static void *judge(const Profile *alone, const GArray *rows)
{
    static GArray *no_findings;
    if (g_once_init_enter(&no_findings))
        g_once_init_leave(&no_findings, findings_new());
    Judgement *judgement = make_judgement(alone, rows);
    g_autofree char *summary = judgement->summary;
    judgement->summary = g_ref_string_new_intern(summary);
    if (!judgement->findings->len) {
        g_array_unref(judgement->findings);
        judgement->findings = g_array_ref(no_findings);
    }
    return judgement;
}

static int compare(const void *first, const void *second)
{
    const GArray *of_first = ((const Judgement *)first)->findings;
    const GArray *of_second = ((const Judgement *)second)->findings;
    if (!of_first->len || !of_second->len)
        return COMPARE(of_first->len, of_second->len);
    const Finding *a = &g_array_index(of_first, Finding, 0);
    const Finding *b = &g_array_index(of_second, Finding, 0);
    return outranks(a, b) - outranks(b, a);
}

static void clear(void *data)
{
    Judgement *judgement = data;
    g_ref_string_release(judgement->summary);
    g_array_unref(judgement->findings);
}

static void release(void *judgement)
{
    g_rc_box_release_full(judgement, clear);
}

const Judge process_judge = {judge, compare, release};
