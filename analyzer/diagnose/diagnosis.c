/* Puts the judgements of the processes together, with what the run as a whole leaves in doubt. */
#include "analyzer/diagnose/diagnosis.h"

#include "analyzer/diagnose/evidence.h"
#include "analyzer/diagnose/merged_findings.h"

enum { MAX_MAPS = 5 };

/* The fullest census of each equal span of time, and then the one of the moment. */
static void choose_maps(const ProfileProcess *lead, guint measured_index, GPtrArray *maps)
{
    const RssPoint *measured = rss_point_at(lead->rss_points, measured_index);
    uint64_t span_ns = amount_less(measured->time_ns, lead->start_ns) / (MAX_MAPS - 1) + 1;
    const RssPoint *best[MAX_MAPS - 1] = {0};
    for (guint i = 0; i < measured_index; i++) {
        const RssPoint *point = rss_point_at(lead->rss_points, i);
        const RssPoint **slot =
            &best[MIN(amount_less(point->time_ns, lead->start_ns) / span_ns, MAX_MAPS - 2)];
        if (point->census && (!*slot || point->parts[PART_LIVE] > (*slot)->parts[PART_LIVE]))
            *slot = point;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(best); i++)
        if (best[i])
            g_ptr_array_add(maps, (void *)best[i]);
    g_ptr_array_add(maps, (void *)measured);
}

/* The unrecorded program that the first process became, as a launcher does; or NULL. */
static const UnfollowedChild *find_successor(const Profile *profile)
{
    for (uint32_t i = 0; !profile->is_cut_by_range && i < profile->unfollowed_count; i++)
        if (profile->unfollowed[i].pid == profile->processes[0].pid)
            return &profile->unfollowed[i];
    return NULL;
}

/* The sentence on the largest program that went unrecorded, if that may matter; or NULL. */
static char *doubt_unrecorded(const Profile *profile, bool *is_unexplained)
{
    const UnfollowedChild *largest = NULL;
    const UnfollowedChild *unmeasured = NULL;
    for (uint32_t i = 0; !profile->has_some_processes && i < profile->unfollowed_count; i++) {
        const UnfollowedChild *child = &profile->unfollowed[i];
        if (!largest || child->peak_rss_bytes > largest->peak_rss_bytes)
            largest = child;
        /* One that the companion never saw was gone within moments. */
        if (!child->peak_rss_bytes && !profile->is_watched)
            unmeasured = child;
    }
    if (largest && bytes_are_large(largest->peak_rss_bytes, profile_largest(profile)->peak_rss_bytes)) {
        *is_unexplained = true;
        return g_strdup_printf("%s took %s, and was not recorded.", largest->path,
                               label_bytes(largest->peak_rss_bytes).text);
    }
    const char *remedy = profile->run.has_companion ? "Its RSS could not be read from outside."
                                                    : "'heapprof run' would tell its RSS.";
    return unmeasured
               ? g_strdup_printf("No fault was found, but %s was not recorded. %s", unmeasured->path, remedy)
               : NULL;
}

/* The sentence of the process with the most memory that its log cannot explain, if that is much; or NULL. */
static char *doubt_recorded(const Profile *profile, const Judgement *const *judgements, bool *is_unexplained)
{
    uint32_t worst = profile->lead;
    for (uint32_t i = 0; i < profile->process_count; i++)
        worst = judgements[i]->unexplained_bytes > judgements[worst]->unexplained_bytes ? i : worst;
    uint64_t bytes = judgements[worst]->unexplained_bytes;
    if (!bytes ||
        (worst != profile->lead && !bytes_are_large(bytes, profile_largest(profile)->peak_rss_bytes)))
        return NULL;
    *is_unexplained = true;
    return worst == profile->lead
               ? g_strdup(judgements[worst]->summary)
               : g_strdup_printf("In %s, pid %u: %s", profile->processes[worst].name,
                                 profile->processes[worst].pid, judgements[worst]->summary);
}

static void set_verdict(Diagnosis *diagnosis, const Profile *profile)
{
    const Judgement *lead = diagnosis->judgements[profile->lead];
    const UnfollowedChild *successor = find_successor(profile);
    if (successor && successor->pid == profile_lead(profile)->pid) {
        g_array_set_size(diagnosis->findings, 0);
        diagnosis->verdict = CAUSE_UNKNOWN;
        diagnosis->is_unexplained = true;
        diagnosis->summary = g_strdup_printf(
            "The program became %s, which was not recorded. What follows is only its launcher.",
            successor->path);
        return;
    }
    g_autofree char *unrecorded = doubt_unrecorded(profile, &diagnosis->is_unexplained);
    g_autofree char *recorded = doubt_recorded(profile, diagnosis->judgements, &diagnosis->is_unexplained);
    const char *doubt = unrecorded ? unrecorded : recorded;
    if (!doubt && !profile->is_complete && lead->verdict == CAUSE_HEALTHY)
        doubt = "No fault was found, but events are missing from the log.";
    bool is_in_doubt = doubt && !lead->findings->len;
    diagnosis->verdict = is_in_doubt ? CAUSE_UNKNOWN : lead->verdict;
    diagnosis->summary = g_strdup(is_in_doubt ? doubt : lead->summary);
    diagnosis->is_unexplained |= lead->moment_index < 0 || successor;
}

static void add_points(Diagnosis *diagnosis, const ProfileProcess *process, const Judgement *judgement)
{
    if (judgement->moment_index >= 0) {
        diagnosis->moment = rss_point_at(process->rss_points, (guint)judgement->moment_index);
        diagnosis->is_before_teardown = process_fate(process) == FATE_EXITED &&
                                        (guint)judgement->moment_index + 1 < process->rss_points->len;
        diagnosis->peak = peak_find(process, judgement->heap_peak_row);
    }
    if (judgement->measured_index >= 0)
        choose_maps(process, (guint)judgement->measured_index, diagnosis->maps);
}

Diagnosis *diagnosis_new(const Profile *profile, const Judgement *const *judgements)
{
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    *diagnosis = (Diagnosis){.findings = merged_findings_new(profile, judgements),
                             .judgements = judgements,
                             .maps = g_ptr_array_new()};
    set_verdict(diagnosis, profile);
    add_points(diagnosis, profile_lead(profile), judgements[profile->lead]);
    return diagnosis;
}

Diagnosis *diagnosis_of_process(const Diagnosis *of_run, const Profile *profile, uint32_t index)
{
    const Judgement *judgement = of_run->judgements[index];
    Diagnosis *diagnosis = g_new(Diagnosis, 1);
    *diagnosis = (Diagnosis){judgement->verdict,
                             g_strdup(judgement->summary),
                             g_array_new(FALSE, FALSE, sizeof(Finding)),
                             .is_unexplained = judgement->unexplained_bytes > 0,
                             .judgements = of_run->judgements,
                             .maps = g_ptr_array_new()};
    for (guint i = 0; i < judgement->findings->len; i++) {
        Finding finding = g_array_index(judgement->findings, Finding, i);
        finding.process = index;
        finding.process_count = 1;
        g_array_append_val(diagnosis->findings, finding);
    }
    if (profile->processes[index].rss_points)
        add_points(diagnosis, &profile->processes[index], judgement);
    return diagnosis;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    g_free(diagnosis->summary);
    g_array_unref(diagnosis->findings);
    g_ptr_array_unref(diagnosis->maps);
    g_free(diagnosis);
}
