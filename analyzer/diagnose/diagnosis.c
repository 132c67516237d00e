/* Runs each cause's rule, and ranks what they find. */
#include "analyzer/diagnose/diagnosis.h"

#include "analyzer/diagnose/moment.h"
#include "analyzer/diagnose/rules.h"

enum { MAX_MAPS = 5 };

/* The causes up to a leak are all resident at the moment, so their sizes compare. The rest have an order. */
static bool outranks(const Finding *a, const Finding *b)
{
    if (a->urgency != b->urgency)
        return a->urgency > b->urgency;
    if (a->cause == b->cause)
        return false;
    if (a->cause <= CAUSE_LEAK && b->cause <= CAUSE_LEAK)
        return a->cause_bytes > b->cause_bytes;
    return a->cause < b->cause;
}

/* Churn's bytes are not resident, so it comes last. */
static int compare_sizes(const void *first, const void *second)
{
    const Finding *a = first;
    const Finding *b = second;
    uint64_t a_bytes = a->cause == CAUSE_CHURN ? 0 : a->bytes;
    uint64_t b_bytes = b->cause == CAUSE_CHURN ? 0 : b->bytes;
    return COMPARE(b_bytes, a_bytes);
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
    g_array_sort(findings, compare_sizes);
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

/* What the lead's parent had live when it forked; 0 if that is not known. */
static uint64_t live_bytes_at_fork(const Evidence *evidence)
{
    const ProfileProcess *parent = evidence->profile->lead_parent;
    uint64_t bytes = 0;
    for (guint i = 0; parent && i < parent->rss_points->len; i++) {
        const RssPoint *point = rss_point_at(parent->rss_points, i);
        if (point->time_ns >= evidence->start_ns)
            return point->low_ns > evidence->start_ns ? point->high_bytes : point->live_bytes;
        bytes = point->live_bytes;
    }
    return bytes;
}

static const char *how_to_get_census(const Evidence *evidence)
{
    if (evidence->measured)
        return "Look at an earlier moment with --to.";
    if (evidence->profile->sample_interval_bytes)
        return "An exact run, with no sampling or pause, is needed to tell fragmentation from retention.";
    return "An exact run is needed, with no pause and outside any sandbox that hides the resident pages.";
}

/* Why no verdict can be given although nothing was found; NULL if one can. */
static char *summarise_doubt(const Evidence *evidence)
{
    const uint64_t *parts = evidence->moment->parts;
    uint64_t unseen_bytes =
        amount_less(parts[PART_OLDER], live_bytes_at_fork(evidence)) + parts[PART_REMAINDER];
    if (evidence->profile->lead_parent && evidence_is_large(evidence, unseen_bytes))
        return g_strdup_printf(
            "No growth, but %s comes from the parent and was not live there. See why with --process %u.",
            label_bytes(unseen_bytes).text, profile_lead(evidence->profile)->parent_pid);
    if (profile_lead(evidence->profile)->has_older_heap && evidence_is_large(evidence, unseen_bytes))
        return g_strdup_printf(
            "No growth, but %s comes from before the recording or the fork. Only a log of its "
            "making can tell why.",
            label_bytes(unseen_bytes).text);
    if (!evidence->moment->census && evidence_is_large(evidence, parts[PART_REMAINDER]))
        return g_strdup_printf("No growth, but %s is not live. %s", label_bytes(parts[PART_REMAINDER]).text,
                               how_to_get_census(evidence));
    return NULL;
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
    return g_strdup("Nothing to fix: no steady growth, little waste and no costly churn.");
}

/* The fullest census of each equal span of time, and then the one of the moment. */
static void choose_maps(const Evidence *evidence, GPtrArray *maps)
{
    if (!evidence->measured)
        return;
    uint64_t span_ns = amount_less(evidence->measured->time_ns, evidence->start_ns) / (MAX_MAPS - 1) + 1;
    const RssPoint *best[MAX_MAPS - 1] = {0};
    for (guint i = 0; rss_point_at(evidence->points, i) != evidence->measured; i++) {
        const RssPoint *point = rss_point_at(evidence->points, i);
        const RssPoint **slot =
            &best[MIN(amount_less(point->time_ns, evidence->start_ns) / span_ns, MAX_MAPS - 2)];
        if (point->census && (!*slot || point->parts[PART_LIVE] > (*slot)->parts[PART_LIVE]))
            *slot = point;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(best); i++)
        if (best[i])
            g_ptr_array_add(maps, (void *)best[i]);
    g_ptr_array_add(maps, (void *)evidence->measured);
}

static const Finding *first_finding(const Evidence *evidence)
{
    return evidence->findings->len ? &g_array_index(evidence->findings, Finding, 0) : NULL;
}

/* Gives the evidence findings and a remark of its own. Returns the first cause, or CAUSE_HEALTHY. */
static Cause run_rules(Evidence *evidence)
{
    static void (*const rules[])(Evidence *) = {fragmentation_find, retention_find, non_heap_find, leak_find,
                                                spike_find,         churn_find,     plateau_find};
    evidence->findings = findings_new();
    evidence->remark = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        rules[i](evidence);
    rank(evidence->findings);
    return first_finding(evidence) ? first_finding(evidence)->cause : CAUSE_HEALTHY;
}

/* Judges the last moment, or an earlier one if only that shows what held RSS for most of the run. */
static Evidence judge(const Profile *profile)
{
    Evidence last = {.profile = profile, .points = profile_lead(profile)->rss_points};
    evidence_find_moment(&last);
    Evidence earlier = last;
    if (run_rules(&last) <= CAUSE_LEAK || !evidence_find_earlier_moment(&earlier))
        return last;
    bool is_better = run_rules(&earlier) < CAUSE_LEAK;
    Evidence *worse = is_better ? &last : &earlier;
    g_array_unref(worse->findings);
    g_free(worse->remark);
    return is_better ? earlier : last;
}

Diagnosis *diagnosis_new(const Profile *profile)
{
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    *diagnosis = (Diagnosis){.verdict = CAUSE_UNKNOWN, .maps = g_ptr_array_new()};
    if (!profile_lead(profile)->rss_points->len) {
        diagnosis->findings = findings_new();
        diagnosis->summary = g_strdup("Nothing to judge: no reading of RSS falls in this time.");
        return diagnosis;
    }
    Evidence evidence = judge(profile);
    diagnosis->findings = evidence.findings;
    const Finding *first = first_finding(&evidence);
    char *doubt = first ? NULL : summarise_doubt(&evidence);
    diagnosis->verdict = first ? first->cause : doubt ? CAUSE_UNKNOWN : CAUSE_HEALTHY;
    diagnosis->summary = first ? g_strdup(first->summary) : doubt ? doubt : summarise_health(&evidence);
    diagnosis->moment = evidence.moment;
    diagnosis->is_before_teardown = evidence.moment_index + 1 < profile_lead(profile)->rss_points->len;
    choose_maps(&evidence, diagnosis->maps);
    g_free(evidence.remark);
    return diagnosis;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    g_free(diagnosis->summary);
    g_array_unref(diagnosis->findings);
    g_ptr_array_unref(diagnosis->maps);
    g_free(diagnosis);
}
