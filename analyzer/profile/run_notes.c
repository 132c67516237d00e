/* Says of the run's total, its control group and its readings only what matters. */
#include "analyzer/profile/run_notes.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/units.h"
#include "analyzer/profile/time_of_day.h"
#include "analyzer/profile/wording.h"

enum {
    PEAK_PER_NOTABLE_EXCESS = 8,
    LEAST_NOTABLE_BYTES = 4 << 20,
    MANY_PROCESSES = 4,
    LIMIT_PER_LITTLE_ROOM = 10,
    /* A stretch with no reading matters if it is this long, and this part of the process's life. */
    SHORTEST_STALE_NS = 500000000,
    LIFE_PER_STALE = 4,
};

char *run_notes_total(const Profile *profile)
{
    uint64_t total_bytes = profile->run.peak_bytes;
    uint64_t largest_bytes = profile->processes[profile->largest].peak_rss_bytes;
    bool exceeds_largest =
        total_bytes >= largest_bytes + MAX(largest_bytes / PEAK_PER_NOTABLE_EXCESS, LEAST_NOTABLE_BYTES);
    bool is_of_many = profile->run.process_count >= MANY_PROCESSES && total_bytes >= LEAST_NOTABLE_BYTES;
    if (profile->has_some_processes || profile->process_count + profile->unfollowed_count < 2 ||
        !(exceeds_largest || is_of_many))
        return NULL;
    return g_strdup_printf("Together they took at least %s, with shared pages counted once (PSS).",
                           label_bytes(total_bytes).text);
}

static char *describe_group(const RunMemory *run)
{
    g_autofree char *limit =
        run->group_limit_bytes
            ? g_strdup_printf("whose limit is %s", label_bytes(run->group_limit_bytes).text)
            : g_strdup("which has no limit of its own");
    if (run->group_kill_count)
        return g_strdup_printf("the kernel killed %s process%s for lack of memory in the run's cgroup, %s",
                               label_count(run->group_kill_count).text,
                               run->group_kill_count == 1 ? "" : "es", limit);
    if (!run->group_limit_bytes || amount_less(run->group_limit_bytes, run->group_peak_bytes) >
                                       run->group_limit_bytes / LIMIT_PER_LITTLE_ROOM)
        return NULL;
    return g_strdup_printf("the run's cgroup came close to its limit: it used %s of %s, caches aside",
                           label_bytes(run->group_peak_bytes).text, label_bytes(run->group_limit_bytes).text);
}

static char *describe_stale(const Profile *profile, const ProfileProcess *process)
{
    const ReadingGap *gap = &process->longest_gap;
    uint64_t length_ns = gap->to_ns - gap->from_ns;
    if (profile->is_watched || (process->is_fork && !gap->from_bytes) || length_ns < SHORTEST_STALE_NS ||
        length_ns < (process->end_ns - process->start_ns) / LIFE_PER_STALE)
        return NULL;
    g_autofree char *name = wording_process(process);
    g_autofree char *from =
        gap->from_bytes ? g_strdup_printf("from %s ", label_bytes(gap->from_bytes).text) : g_strdup("");
    const char *cause =
        profile->run.has_companion
            ? "heapprof could not read it from outside, and the recorder reads it only during calls"
            : "a plain preload reads it only during calls; 'heapprof run -- COMMAND' reads it on a clock";
    return g_strdup_printf("the RSS of %s went %sto %s with no reading for %s, as %s", name, from,
                           label_bytes(gap->to_bytes).text, label_duration(length_ns).text, cause);
}

static char *describe_folded(const Profile *profile)
{
    const ProfileProcess *lead = profile_lead(profile);
    if (!profile->has_range || lead->start_ns >= lead->folded_ns)
        return NULL;
    uint64_t end_ns = lead->end_ns < lead->folded_ns ? lead->last_waypoint_ns : lead->end_ns;
    return g_strdup_printf(
        "--keep has left only sums of the time before %s, so the range is that from %s to %s, "
        "and its peaks, sizes and lifetimes are estimates",
        time_of_day_moment(profile, lead->folded_ns).text, time_of_day_moment(profile, lead->start_ns).text,
        time_of_day_moment(profile, end_ns).text);
}

void run_notes_list(const Profile *profile, GPtrArray *sentences)
{
    char *stale = describe_stale(profile, profile_lead(profile));
    char *all[] = {describe_folded(profile), describe_group(&profile->run),
                   stale ? stale : describe_stale(profile, &profile->processes[profile->largest])};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            g_ptr_array_add(sentences, all[i]);
}
