/* Finds the lead process in its log, and decides whether and with what caveats it can be replayed. */
#include "analyzer/simulate/subject.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/error.h"
#include "analyzer/base/units.h"
#include "analyzer/simulate/thread_ends.h"

enum { CLEARANCE_SHARE = 32, ALIKE_SHARE = 64, ALIKE_BYTES = 1 << 20 };

bool subject_check_logs(const LogSet *logs, GError **error)
{
    for (guint i = 0; i < logs->entries->len; i++) {
        const LogEntry *entry = &g_array_index(logs->entries, LogEntry, i);
        if (entry->summary.sample_interval_bytes)
            return FAIL(
                error, BAD_INPUT,
                "%s: the log is sampled, and a replay needs every call; record again without --sample "
                "or HEAPPROF_SAMPLE",
                entry->path);
    }
    return true;
}

/* An exec keeps its pid, so the start tells one program from the next. */
static const LogEntry *open_lead(Subject *subject, const LogSet *logs)
{
    const ProfileProcess *lead = profile_lead(subject->profile);
    for (guint i = logs->entries->len; i--;) {
        const LogEntry *entry = &g_array_index(logs->entries, LogEntry, i);
        g_autoptr(LogFile) file = entry->offset_ns <= lead->start_ns
                                      ? log_file_open_at(entry->path, entry->file_offset, NULL)
                                      : NULL;
        const GArray *processes = file ? log_file_info(file)->processes : NULL;
        for (guint index = 0; processes && index < processes->len; index++) {
            const LogProcess *process = &g_array_index(processes, LogProcess, index);
            if (process->pid == lead->pid && entry->offset_ns + process->start_ns == lead->start_ns) {
                subject->file = g_steal_pointer(&file);
                subject->process = index;
                subject->start_ns = process->start_ns;
                subject->end_ns = lead->end_ns - entry->offset_ns;
                return entry;
            }
        }
    }
    return NULL;
}

static const char *find_obstacle(const Subject *subject)
{
    if (profile_lead(subject->profile)->unseen_heap)
        return profile_lead(subject->profile)->unseen_heap;
    if (profile_lead(subject->profile)->folded_ns)
        return "--keep has folded the log's first events, and a replay needs each call; record again without "
               "it";
    if (!subject->moment)
        return "the log has no reading of the process's memory; record again where /proc can be read";
    return NULL;
}

/*
 * Between censuses the remainder takes in the heap's free space, and under other allocators than glibc's,
 * their tables. The player has both of these itself.
 */
static uint64_t outside_bytes(const Subject *subject, const RssPoint *point)
{
    const GPtrArray *points = profile_lead(subject->profile)->rss_points;
    bool is_glibc = subject->allocator == ALLOCATOR_GLIBC;
    const uint64_t *parts = point->parts;
    uint64_t remainder_bytes = 0;
    for (guint i = 0; is_glibc && i < points->len; i++) {
        const RssPoint *earlier = rss_point_at(points, i);
        if (earlier->census && earlier->time_ns <= point->time_ns)
            remainder_bytes = MIN(earlier->parts[PART_REMAINDER], parts[PART_REMAINDER]);
    }
    return parts[PART_MAPPINGS] + parts[PART_STACKS] + parts[PART_FILES] + point->older_bytes +
           MAX(remainder_bytes, point->pool_bytes);
}

static bool is_near(uint64_t bytes, uint64_t other_bytes)
{
    return amount_distance(bytes, other_bytes) <= MAX(other_bytes / ALIKE_SHARE, ALIKE_BYTES);
}

/*
 * The diagnosis knows teardown by its effect under one allocator. Under another, a few last calls or a
 * thread's end can release much more. So keep a little clear of an exit, where the recording shows the same
 * state.
 */
static uint64_t find_late_ns(const Profile *profile, const RssPoint *moment)
{
    const ProfileProcess *lead = profile_lead(profile);
    if (process_fate(lead) != FATE_EXITED || moment->time_ns < lead->start_ns)
        return moment->time_ns;
    uint64_t earlier_ns = moment->time_ns - (moment->time_ns - lead->start_ns) / CLEARANCE_SHARE;
    for (guint i = profile_lead(profile)->rss_points->len; i--;) {
        const RssPoint *point = rss_point_at(profile_lead(profile)->rss_points, i);
        if (point->time_ns > moment->time_ns)
            continue;
        if (!is_near(point->rss_bytes, moment->rss_bytes) || !is_near(point->live_bytes, moment->live_bytes))
            break;
        if (point->time_ns <= earlier_ns)
            return earlier_ns;
    }
    return moment->time_ns;
}

static void plan_checkpoints(Subject *subject, uint64_t offset_ns)
{
    const GPtrArray *points = profile_lead(subject->profile)->rss_points;
    for (guint i = 0; i < points->len; i++) {
        const RssPoint *point = rss_point_at(points, i);
        Checkpoint checkpoint = {point->time_ns - offset_ns, outside_bytes(subject, point), false};
        g_array_append_val(subject->checkpoints, checkpoint);
    }
    const RssPoint *moment = subject->moment;
    Checkpoint late = {find_late_ns(subject->profile, moment) - offset_ns, outside_bytes(subject, moment),
                       true};
    g_array_append_val(subject->checkpoints, late);
    g_array_sort(subject->checkpoints, uint64_compare);
    subject->late_ns = late.time_ns;
    subject->late_rss_bytes = moment->rss_bytes;
}

static void note_caveats(Subject *subject, const LogSet *logs)
{
    const LogInfo *log = log_file_info(subject->file);
    const Profile *profile = subject->profile;
    const ProfileProcess *lead = profile_lead(profile);
    GPtrArray *caveats = subject->caveats;
    for (guint i = 0; i < log->losses->len; i++)
        ADD_TEXT(caveats,
                 "the log is incomplete, and only the calls that it holds are "
                 "replayed: %s",
                 (const char *)log->losses->pdata[i]);
    if (lead->is_fork || log->is_attached)
        ADD_TEXT(caveats,
                 "the heap from before the %s (%s) cannot be replayed, and counts the same "
                 "in every row; record the program from its start to compare all of it",
                 lead->is_fork ? "fork" : "attach", label_bytes(subject->moment->older_bytes).text);
    if (*lead->other_allocators && subject->allocator == ALLOCATOR_GLIBC)
        ADD_TEXT(caveats, "it also has an allocator linked in; each row gives all calls to one");
    if (!log->tells_call_facts)
        ADD_TEXT(caveats, "the log is from an older heapprof and holds no alignments; if the "
                          "program asks for any, record it again");
    if (log->was_paused)
        ADD_TEXT(caveats,
                 "the program paused the recording, and the calls that it made meanwhile are not replayed");
    if (lead->is_running)
        ADD_TEXT(caveats, "the process is still running; this is its log so far");
    if (profile->process_count > 1)
        ADD_TEXT(caveats,
                 "of %u processes this is %u, which had the highest RSS; "
                 "--process chooses another",
                 profile->process_count, lead->pid);
    for (guint i = 0; i < logs->unreadable->len; i++)
        g_ptr_array_add(caveats, g_strdup(logs->unreadable->pdata[i]));
    if (logs->notes->len)
        ADD_TEXT(caveats, "this is the newest of several runs; name a log to choose another");
}

Subject *subject_new(const LogSet *logs, const Analysis *analysis, GError **error)
{
    const Profile *profile = analysis->profile;
    g_autoptr(Subject) subject = g_new0(Subject, 1);
    subject->profile = profile;
    g_auto(GStrv) words = g_strsplit(profile_lead(profile)->allocator, " ", 2);
    subject->allocator = allocator_find(words[0]);
    subject->moment = analysis->diagnosis->moment;
    const LogEntry *entry = open_lead(subject, logs);
    const char *obstacle = entry ? find_obstacle(subject) : "its log changed while it was read; try again";
    if (obstacle)
        return FAIL_NULL(error, BAD_INPUT, "%s: %s", entry ? entry->path : profile_lead(profile)->name,
                         obstacle);
    subject->checkpoints = g_array_new(FALSE, FALSE, sizeof(Checkpoint));
    plan_checkpoints(subject, entry->offset_ns);
    subject->thread_ends = thread_ends_infer(subject->file, subject->process);
    subject->caveats = g_ptr_array_new_with_free_func(g_free);
    note_caveats(subject, logs);
    return g_steal_pointer(&subject);
}

void subject_free(Subject *subject)
{
    if (!subject)
        return;
    g_clear_pointer(&subject->file, log_file_close);
    g_clear_pointer(&subject->checkpoints, g_array_unref);
    g_clear_pointer(&subject->thread_ends, g_array_unref);
    g_clear_pointer(&subject->caveats, g_ptr_array_unref);
    g_free(subject);
}
