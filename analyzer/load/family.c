/* Matches what logs say of a pid by time, since an exec keeps a pid and the kernel hands it out again. */
#include "analyzer/load/family.h"

#include "analyzer/base/amounts.h"
#include "analyzer/load/lives.h"

struct Family {
    GStringChunk *strings;
    GArray *lives;   /* Life */
    GArray *reports; /* WaitReport */
    bool has_companion;
    RunPayload run;
    uint64_t run_id; /* of those figures, and when they were written */
    uint64_t run_ns;
    uint64_t start_ns; /* of the first log, on the monotonic clock */
};

Family *family_new(GStringChunk *strings)
{
    Family *family = g_new(Family, 1);
    *family = (Family){strings, g_array_new(FALSE, FALSE, sizeof(Life)),
                       g_array_new(FALSE, FALSE, sizeof(WaitReport)), .start_ns = UINT64_MAX};
    return family;
}

void family_free(Family *family)
{
    g_array_unref(family->lives);
    g_array_unref(family->reports);
    g_free(family);
}

Family *family_copy(const Family *family)
{
    Family *copy = g_memdup2(family, sizeof *family);
    copy->lives = g_array_copy(family->lives);
    copy->reports = g_array_copy(family->reports);
    return copy;
}

static const char *keep(const Family *family, const char *text)
{
    return g_string_chunk_insert_const(family->strings, text);
}

static void add_recorded(Family *family, const LogInfo *log, const LogProcess *process)
{
    bool is_end_its_own = process->end != LOG_END_NONE && process->end != LOG_END_SIGNAL;
    Life life = {
        .key = {log->summary.run_id, process->pid, log->summary.start_monotonic_ns + process->start_ns},
        .source = LIFE_RECORDED,
        .parent_pid = process->parent_pid,
        .path = keep(family, log->executable),
        .is_fork = process->is_fork,
        .log_start_ns = log->summary.start_monotonic_ns,
        .end_ns =
            process->end != LOG_END_NONE ? log->summary.start_monotonic_ns + process->end_ns : UINT64_MAX,
        .end = {process->end, process->end_code},
        .peak_bytes = process->kernel_peak_bytes,
        .is_peak_exact = is_end_its_own && process->kernel_peak_bytes,
    };
    g_array_append_val(family->lives, life);
}

/* A parent notes a child that it spawns only afterwards, so all that is known of its start is the log's. */
static void add_started(Family *family, const LogInfo *log, const LogChild *child, bool is_chosen)
{
    Life life = {
        .key = {log->summary.run_id, child->pid, log->summary.start_monotonic_ns + child->time_ns},
        .source = LIFE_STARTED,
        .path = keep(family, child->path),
        .has_preload = child->has_preload,
        .is_listed = is_chosen,
        .log_start_ns = log->summary.start_monotonic_ns,
    };
    g_array_append_val(family->lives, life);
}

static void add_watched(Family *family, const LogInfo *log, const LogWatched *watched, bool is_chosen)
{
    const WatchedPayload *said = &watched->said;
    Life life = {
        .key = {log->summary.run_id, said->pid, said->first_seen_monotonic_ns},
        .source = said->flags & WATCHED_HAS_LOG ? LIFE_WATCHED_PAST_LOG : LIFE_WATCHED,
        .parent_pid = said->parent_pid,
        .path = keep(family, watched->path),
        .is_fork = said->flags & WATCHED_IS_FORK,
        .has_preload = said->flags & WATCHED_HAS_PRELOAD,
        .is_listed = is_chosen,
        .is_running = !(said->flags & WATCHED_HAS_ENDED),
        .end = said->end,
        .peak_bytes = said->peak_rss_bytes,
    };
    g_array_append_val(family->lives, life);
}

/* Of one run the latest count, and of several runs those of the largest. */
static void add_run_figures(Family *family, const LogInfo *log)
{
    const OutsideFacts *facts = &log->outside;
    uint64_t time_ns = log->summary.start_monotonic_ns + facts->run_ns;
    bool is_better = log->summary.run_id == family->run_id ? time_ns >= family->run_ns
                                                           : facts->run.peak_bytes >= family->run.peak_bytes;
    if (!facts->run_ns || !is_better)
        return;
    family->run = facts->run;
    family->run_id = log->summary.run_id;
    family->run_ns = time_ns;
}

void family_add_log(Family *family, const LogInfo *log, bool is_chosen)
{
    const OutsideFacts *facts = &log->outside;
    for (guint i = 0; i < log->processes->len; i++)
        if (!g_array_index(log->processes, LogProcess, i).is_replaced)
            add_recorded(family, log, &g_array_index(log->processes, LogProcess, i));
    for (guint i = 0; i < log->children->len; i++)
        add_started(family, log, &g_array_index(log->children, LogChild, i), is_chosen);
    for (guint i = 0; i < facts->watched->len; i++)
        add_watched(family, log, &g_array_index(facts->watched, LogWatched, i), is_chosen);
    for (guint i = 0; i < facts->reaped->len; i++) {
        const LogReaped *reaped = &g_array_index(facts->reaped, LogReaped, i);
        WaitReport report = {
            {log->summary.run_id, reaped->said.pid, log->summary.start_monotonic_ns + reaped->time_ns},
            reaped->said};
        g_array_append_val(family->reports, report);
    }
    add_run_figures(family, log);
    family->has_companion |= facts->has_companion;
    family->start_ns = MIN(family->start_ns, log->summary.start_monotonic_ns);
}

static int compare_starts(const void *first, const void *second)
{
    return COMPARE((*(const Life *const *)first)->key.time_ns, (*(const Life *const *)second)->key.time_ns);
}

GArray *family_settle(Family *family)
{
    lives_merge(family->lives);
    lives_apply_reports(family->lives, family->reports);
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    for (guint i = 0; i < family->lives->len; i++)
        if (g_array_index(family->lives, Life, i).is_listed)
            g_ptr_array_add(listed, &g_array_index(family->lives, Life, i));
    g_ptr_array_sort(listed, compare_starts);
    GArray *unfollowed = g_array_new(FALSE, FALSE, sizeof(UnfollowedChild));
    for (guint i = 0; i < listed->len; i++) {
        const Life *life = listed->pdata[i];
        UnfollowedChild child = {
            .pid = life->key.pid,
            .parent_pid = life->parent_pid,
            .path = life->path,
            .has_preload = life->has_preload,
            .peak_rss_bytes = life->peak_bytes,
            .is_peak_rss_lower_bound = !life->is_peak_exact,
            .is_running = life->is_running,
            .end = (LogEnd)life->end.how,
            .end_code = life->end.code,
        };
        g_array_append_val(unfollowed, child);
    }
    return unfollowed;
}

void family_complete(const Family *family, ProfileProcess *process, bool has_range)
{
    const Life *life = lives_find(family->lives, (LifeKey){process->run_id, process->pid, process->born_ns});
    if (!life || life->source != LIFE_RECORDED)
        return;
    if (process->end == LOG_END_NONE && life->end.how != LOG_END_NONE) {
        process->end = (LogEnd)life->end.how;
        process->end_code = life->end.code;
        process->is_running = false;
    }
    if (has_range || !process->is_peak_rss_lower_bound)
        return;
    process->is_peak_rss_lower_bound = !life->is_peak_exact;
    if (life->has_later_peak)
        process->peak_rss_bytes =
            MAX(process->peak_rss_bytes, amount_less(life->peak_bytes, process->profiler_bytes));
}

/* Sums are taken only now and then, but the kernel keeps the peak of each process. */
static uint64_t peak_of_run(const Family *family, const Profile *profile)
{
    uint64_t bytes = family->run.peak_bytes;
    for (guint i = 0; i < profile->process_count && !profile->has_range; i++)
        bytes = MAX(bytes, amount_less(profile->processes[i].peak_rss_bytes, family->run.most_shared_bytes));
    for (guint i = 0; i < profile->unfollowed_count && !profile->has_range; i++)
        bytes = MAX(bytes, amount_less(profile->unfollowed[i].peak_rss_bytes, family->run.most_shared_bytes));
    return bytes;
}

RunMemory family_run_memory(const Family *family, const Profile *profile)
{
    const RunPayload *run = &family->run;
    uint64_t peak_ns = amount_less(run->peak_monotonic_ns, family->start_ns);
    bool is_in_range = !profile->has_range || (peak_ns >= profile->start_ns && peak_ns <= profile->end_ns);
    return (RunMemory){
        .peak_bytes = run->peak_bytes && is_in_range && !(run->flags & RUN_LACKS_PROCESS)
                          ? peak_of_run(family, profile)
                          : 0,
        .process_count = run->process_count,
        .has_companion = family->has_companion,
        .has_group = run->flags & RUN_HAS_GROUP,
        .has_kill_count = run->flags & RUN_HAS_KILL_COUNT,
        .group_peak_bytes = run->group_peak_bytes,
        .group_limit_bytes = run->group_limit_bytes,
        .group_kill_count = run->group_kill_count,
    };
}
