/* Sorts findings so that like ones are neighbours, and folds each such stretch. */
#include "analyzer/diagnose/merged_findings.h"

#include "analyzer/base/amounts.h"

static int compare_places(const Location *a, const Location *b)
{
    if (!a || !b)
        return COMPARE(a != NULL, b != NULL);
    int order = g_strcmp0(a->file, b->file);
    order = order ? order : COMPARE(a->line, b->line);
    return order ? order : strcmp(a->function, b->function);
}

static int compare_kinds(const Finding *a, const Finding *b)
{
    if (a->cause != b->cause)
        return COMPARE(a->cause, b->cause);
    for (size_t i = 0; a->row == b->row && i < MOST_CALLERS; i++)
        if (!location_is_same_line(a->callers[i], b->callers[i]))
            return compare_places(a->callers[i], b->callers[i]);
    return a->row != b->row ? COMPARE(a->row, b->row) : g_strcmp0(a->mechanism, b->mechanism);
}

/* Within a kind, the worst comes first. */
static int compare_findings(const void *first, const void *second)
{
    const Finding *a = first;
    const Finding *b = second;
    if (compare_kinds(a, b))
        return compare_kinds(a, b);
    return a->urgency != b->urgency ? COMPARE(b->urgency, a->urgency) : COMPARE(b->bytes, a->bytes);
}

typedef struct {
    uint64_t time_ns;
    int64_t bytes;
} Step;

static int compare_steps(const void *first, const void *second)
{
    const Step *a = first;
    const Step *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->bytes, b->bytes);
}

/* Processes that run one after another never cost the sum. Pages of a file or of shared memory exist once. */
static uint64_t cost_of(const Profile *profile, const Finding *findings, guint count)
{
    /* What was refused costs nothing, so the largest request stands for all. */
    if (findings->cause == CAUSE_FAILURE)
        return findings->bytes;
    bool is_shared = g_strcmp0(findings->mechanism, "file-mappings") == 0 ||
                     g_strcmp0(findings->mechanism, "shared-memory") == 0 ||
                     g_strcmp0(findings->mechanism, "memory-files") == 0;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    int64_t most_bytes = 0;
    for (const Finding *finding = findings; finding < findings + count; finding++) {
        const ProfileProcess *process = &profile->processes[finding->process];
        int64_t bytes = (int64_t)MIN(finding->bytes, INT64_MAX / count);
        Step both[] = {{process->start_ns, bytes},
                       {finding->cause == CAUSE_CHURN ? UINT64_MAX : process->end_ns, -bytes}};
        g_array_append_vals(steps, both, is_shared ? 0 : 2);
        most_bytes = MAX(most_bytes, bytes);
    }
    g_array_sort(steps, compare_steps);
    int64_t bytes = 0;
    for (guint i = 0; i < steps->len; i++) {
        bytes += g_array_index(steps, Step, i).bytes;
        most_bytes = MAX(most_bytes, bytes);
    }
    return (uint64_t)most_bytes;
}

static GArray *gather(const Profile *profile, const Judgement *const *judgements)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Finding));
    for (uint32_t process = 0; process < profile->process_count; process++) {
        const GArray *findings = judgements[process]->findings;
        for (guint i = 0; i < findings->len; i++) {
            Finding finding = g_array_index(findings, Finding, i);
            finding.process = process;
            finding.process_count = 1;
            g_array_append_val(all, finding);
        }
    }
    return all;
}

GArray *merged_findings_new(const Profile *profile, const Judgement *const *judgements)
{
    const GArray *of_lead = judgements[profile->lead]->findings;
    g_autoptr(GArray) all = gather(profile, judgements);
    if (!of_lead->len || all->len == of_lead->len)
        return g_steal_pointer(&all);
    Finding first = g_array_index(of_lead, Finding, 0);
    first.process = profile->lead;
    g_array_sort(all, compare_findings);
    GArray *merged = g_array_new(FALSE, FALSE, sizeof(Finding));
    const Finding *findings = &g_array_index(all, Finding, 0);
    for (guint start = 0, end = 0; start < all->len; start = end) {
        while (end < all->len && compare_kinds(&findings[start], &findings[end]) == 0)
            end++;
        bool is_first = compare_kinds(&findings[start], &first) == 0;
        Finding *kept = is_first ? &first
                                 : &g_array_index(g_array_append_vals(merged, &findings[start], 1), Finding,
                                                  merged->len - 1);
        kept->bytes = cost_of(profile, &findings[start], end - start);
        kept->process_count = end - start;
    }
    g_array_sort(merged, finding_compare_sizes);
    return g_array_prepend_val(merged, first);
}
