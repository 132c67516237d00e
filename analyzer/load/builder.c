/* Describes each replayed process, and completes the profile. */
#include "analyzer/load/builder.h"

#include "analyzer/base/error.h"
#include "analyzer/load/ledger.h"
#include "analyzer/load/profile_copy.h"
#include "analyzer/profile/inclusive.h"
#include "analyzer/profile/ranking.h"

enum { LISTED_PHASES = 20, MOST_COHORTS = 1 << 20, LEAST_COHORT_SLICES = 32 };

struct ProfileBuilder {
    const ProfileOptions *options;
    Profile *profile;
    Attribution *attribution;
    Replay *replay;
    Ledger ledger;
    GHashTable *warnings;
    guint loss_count;
    GHashTable *phase_names;
    uint64_t last_ns; /* the end of the last process, in the range or not */
};

static StackRows rows_of_stack(void *context, StackId stack)
{
    return attribution_rows_of_stack(((ProfileBuilder *)context)->attribution, stack);
}

static RowId row_of_thread(void *context, uint32_t thread)
{
    ProfileBuilder *builder = context;
    RowId row = attribution_add_row(builder->attribution, GROUP_THREAD, NULL);
    profile_row(builder->profile, row)->thread = builder->profile->threads->len + thread;
    return row;
}

static void row_free(void *row)
{
    if (row)
        details_clear(&((Row *)row)->details);
    g_free(row);
}

static char *keep(const Profile *profile, const char *text)
{
    return text ? g_string_chunk_insert_const(profile->strings, text) : NULL;
}

static Profile *profile_new(const ProfileOptions *options)
{
    const Range *range = &options->range;
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .stacks = stack_table_new(),
        .strings = g_string_chunk_new(4096),
        .group = options->group,
        .has_range =
            range->from.time_ns || range->from.phase || range->to.phase || range->to.time_ns != UINT64_MAX,
        .is_complete = true,
        .start_ns = UINT64_MAX,
        .rows = g_ptr_array_new_with_free_func(row_free),
        .stack_totals = g_array_new(FALSE, TRUE, sizeof(StackTotal)),
        .processes = g_array_new(FALSE, FALSE, sizeof(ProfileProcess)),
        .phases = g_array_new(FALSE, FALSE, sizeof(Phase)),
        .threads = g_array_new(FALSE, FALSE, sizeof(ProfileThread)),
        .unfollowed = g_array_new(FALSE, FALSE, sizeof(UnfollowedChild)),
        .warnings = g_ptr_array_new(),
    };
    profile->symbolizer = symbolizer_new(profile->stacks, &options->symbols);
    profile->filter = keep(profile, options->filter);
    profile->focus = keep(profile, options->focus);
    profile->suppressions = suppressions_copy(options->suppressions);
    g_ptr_array_add(profile->rows, NULL);
    return profile;
}

ProfileBuilder *profile_builder_new(const ProfileOptions *options)
{
    ProfileBuilder *builder = g_new0(ProfileBuilder, 1);
    builder->options = options;
    builder->profile = profile_new(options);
    builder->attribution = attribution_new(builder->profile);
    HeapGrouping grouping = {rows_of_stack, options->group == GROUP_THREAD ? row_of_thread : NULL, builder};
    builder->replay = replay_new(&grouping, options->range);
    builder->replay->series = options->series;
    if (options->with_cohorts)
        builder->profile->cohorts = cohorts_new(0, MOST_COHORTS, LEAST_COHORT_SLICES);
    builder->replay->heap.cohorts = builder->profile->cohorts;
    builder->warnings = g_hash_table_new(NULL, NULL);
    builder->phase_names = g_hash_table_new(g_str_hash, g_str_equal);
    return builder;
}

void profile_builder_free(ProfileBuilder *builder)
{
    if (!builder)
        return;
    g_hash_table_unref(builder->phase_names);
    g_hash_table_unref(builder->warnings);
    ledger_clear(&builder->ledger);
    replay_free(builder->replay);
    attribution_free(builder->attribution);
    profile_free(builder->profile);
    g_free(builder);
}

Profile *profile_builder_profile(ProfileBuilder *builder)
{
    return builder->profile;
}

void profile_builder_warn(ProfileBuilder *builder, bool is_loss, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *kept = keep(builder->profile, text);
    if (g_hash_table_add(builder->warnings, kept))
        g_ptr_array_insert(builder->profile->warnings, is_loss ? (int)builder->loss_count++ : -1, kept);
    builder->profile->is_complete &= !is_loss;
}

Replay *profile_builder_begin_process(ProfileBuilder *builder, const LogInfo *log, const LogProcess *process,
                                      uint64_t offset_ns)
{
    replay_begin(builder->replay, offset_ns, process->start_ns, log->summary.sample_interval_bytes);
    replay_track_memory(builder->replay, log, process);
    return builder->replay;
}

static ProfileProcess describe_process(const Profile *profile, const LogInfo *log, const LogProcess *process,
                                       const Replay *replay)
{
    g_autofree char *name = g_path_get_basename(log->executable);
    g_autofree char *command = g_strjoinv(" ", log->arguments);
    g_autofree char *allocator = g_strchomp(g_strjoin(" ", log->allocator, log->allocator_version, NULL));
    bool is_end_seen = process->end != LOG_END_NONE && process->end != LOG_END_SIGNAL;
    return (ProfileProcess){
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .name = keep(profile, name),
        .executable = keep(profile, log->executable),
        .command = keep(profile, *command ? command : name),
        .allocator = keep(profile, allocator),
        .is_fork = process->is_fork,
        .is_running = process->end == LOG_END_NONE && log->summary.is_running,
        .is_cut_by_range = replay->stage == REPLAY_AFTER_RANGE,
        .end = process->end,
        .end_code = process->end_code,
        .start_ns = replay->start_ns,
        .end_ns = replay->time_ns,
        .live_bytes = replay->heap.live_bytes,
        .peak_bytes = replay->heap.peak_bytes,
        .peak_ns = replay->heap.peak_ns,
        .peak_rss_bytes = replay->peak_rss_bytes,
        .is_peak_rss_lower_bound = !is_end_seen && !replay->has_outside_reading,
        .profiler_bytes = replay->profiler_bytes,
    };
}

static void add_threads(Profile *profile, const Replay *replay, ProfileProcess *process)
{
    const GPtrArray *counted = replay->heap.threads;
    for (guint i = 0; i < MAX(replay->threads->len, counted->len); i++) {
        ProfileThread thread = {.process = profile->processes->len, .name = ""};
        if (i < replay->threads->len) {
            const ReplayThread *named = &g_array_index(replay->threads, ReplayThread, i);
            thread.tid = named->tid;
            thread.name = named->name ? keep(profile, named->name) : "";
        }
        const HeapThread *counts = i < counted->len ? g_ptr_array_index(counted, i) : NULL;
        if (counts) {
            process->calls += thread.calls = counts->calls;
            process->bytes += thread.bytes = counts->bytes;
        }
        g_array_append_val(profile->threads, thread);
    }
}

static bool outranks_lead(const Profile *profile, const ProfileProcess *process)
{
    if (!profile->processes->len)
        return true;
    const ProfileProcess *lead = profile_lead(profile);
    return process->peak_rss_bytes != lead->peak_rss_bytes ? process->peak_rss_bytes > lead->peak_rss_bytes
                                                           : process->peak_bytes > lead->peak_bytes;
}

/* A fork outgrows its parent by a little, but only the parent's history explains the heap that they share. */
static void keep_parent_memory(Profile *profile, const ProfileProcess *next)
{
    const ProfileProcess *lead = profile->processes->len && next->is_fork ? profile_lead(profile) : NULL;
    if (lead && lead->is_fork && lead->parent_pid == next->parent_pid)
        return;
    g_clear_pointer(&profile->parent_memory, memory_history_free);
    if (lead && lead->pid == next->parent_pid)
        profile->parent_memory = g_steal_pointer(&profile->memory);
}

static void take_lead(Profile *profile, const Replay *replay, const ProfileProcess *process)
{
    keep_parent_memory(profile, process);
    profile->lead = profile->processes->len;
    profile->timeline = replay->timeline;
    memory_history_free(profile->memory);
    profile->memory = memory_tracker_history(replay->memory);
    g_array_set_size(profile->phases, 0);
    for (guint i = 0; i < replay->phases->len; i++) {
        Phase phase = g_array_index(replay->phases, Phase, i);
        phase.name = keep(profile, phase.name);
        g_array_append_val(profile->phases, phase);
    }
}

void profile_builder_end_process(ProfileBuilder *builder, const LogInfo *log, const LogProcess *process)
{
    Profile *profile = builder->profile;
    Replay *replay = builder->replay;
    replay_advance(replay, process->end_ns);
    builder->last_ns = MAX(builder->last_ns, replay->offset_ns + process->end_ns);
    for (guint i = 0; i < replay->phases->len; i++)
        g_hash_table_add(builder->phase_names, keep(profile, g_array_index(replay->phases, Phase, i).name));
    if (!replay->heap.is_counting)
        return;
    if (replay->series)
        series_end_process(replay->series);
    ProfileProcess described = describe_process(profile, log, process, replay);
    add_threads(profile, replay, &described);
    if (profile->cohorts) {
        cohorts_add_live_blocks(profile->cohorts, &replay->heap);
        profile->cohorts->first_thread = profile->threads->len;
    }
    bool is_lead = outranks_lead(profile, &described);
    if (is_lead)
        take_lead(profile, replay, &described);
    ledger_add_process(&builder->ledger, profile, replay, is_lead);
    described.live_bytes -= ledger_suppress(&builder->ledger, profile, replay);
    profile->is_cut_by_range |= replay->stage == REPLAY_AFTER_RANGE;
    profile->start_ns = MIN(profile->start_ns, described.start_ns);
    profile->end_ns = MAX(profile->end_ns, described.end_ns);
    profile->sample_interval_bytes = MAX(profile->sample_interval_bytes, log->summary.sample_interval_bytes);
    g_array_append_val(profile->processes, described);
}

static bool check_phase(ProfileBuilder *builder, const char *phase, GError **error)
{
    if (!phase || g_hash_table_contains(builder->phase_names, phase))
        return true;
    guint count = 0;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(builder->phase_names, &count);
    names[MIN(count, LISTED_PHASES)] = NULL;
    g_autofree char *list = g_strjoinv(", ", names);
    g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_USAGE,
                "'%s' is neither a time, such as 1.5s or 200ms, nor a phase of the program%s%s", phase,
                count ? "; try: " : "", list);
    return false;
}

/* The symbolizer passes over system packages with no lines, which matter only if they lead the report. */
static void warn_of_lineless_leader(ProfileBuilder *builder)
{
    const Profile *profile = builder->profile;
    size_t row_count = 0;
    g_autoptr(GPtrArray) rows = profile_rank_rows(profile, GROUP_LINE, &(Ranking){.top = 1}, &row_count);
    const Location *leader = rows->len ? ((const Row *)rows->pdata[0])->location : NULL;
    bool has_own_line = false;
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        const Row *row = profile_row(profile, id);
        has_own_line |=
            row->location && row->location->code_class == CODE_OWN && location_has_line(row->location);
    }
    if (leader && !has_own_line && !location_has_line(leader) && leader->module != MODULE_NONE)
        profile_builder_warn(builder, false,
                             "%s has no line information here. Install its debug symbols (on Debian, the "
                             "-dbgsym package), or set DEBUGINFOD_URLS.",
                             leader->module_path);
}

Profile *profile_builder_finish(ProfileBuilder *builder, GError **error)
{
    Profile *profile = builder->profile;
    const Range *range = &builder->options->range;
    if (!check_phase(builder, range->from.phase, error) || !check_phase(builder, range->to.phase, error))
        return NULL;
    if (!profile->processes->len) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "no process ran in that range: the recording ends at %.3f s; change --from or --to",
                    (double)builder->last_ns / 1e9);
        return NULL;
    }
    ledger_close(&builder->ledger, profile);
    if (builder->options->with_inclusive)
        inclusive_fill(profile, builder->attribution);
    const GPtrArray *problems = symbolizer_problems(profile->symbolizer);
    /* The gravest problem comes first, and is the linked allocator if there is one. Reporting blocks mends
     * it. */
    bool is_unseen = profile->has_linked_allocator;
    for (guint i = is_unseen && profile->has_reported_blocks; i < problems->len; i++)
        profile_builder_warn(builder, is_unseen && i == 0, "%s",
                             (const char *)g_ptr_array_index(problems, i));
    if (!problems->len)
        warn_of_lineless_leader(builder);
    return g_steal_pointer(&builder->profile);
}

Replay *profile_builder_detach_replay(ProfileBuilder *builder)
{
    Replay *replay = builder->replay;
    builder->replay = replay_new(&replay->heap.grouping, replay->range);
    return replay;
}

void profile_builder_add_replay(ProfileBuilder *builder, Replay *replay, const LogInfo *log,
                                const LogProcess *process)
{
    Replay *own = builder->replay;
    builder->replay = replay;
    profile_builder_end_process(builder, log, process);
    builder->replay = own;
}

static void copy_member(void *key, void *value G_GNUC_UNUSED, void *set)
{
    g_hash_table_add(set, key);
}

ProfileBuilder *profile_builder_snapshot(const ProfileBuilder *builder)
{
    ProfileBuilder *copy = g_memdup2(builder, sizeof *builder);
    copy->profile = profile_copy(builder->profile);
    copy->attribution = attribution_new(copy->profile);
    copy->replay = NULL;
    copy->ledger = ledger_copy(&builder->ledger);
    copy->warnings = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach(builder->warnings, copy_member, copy->warnings);
    copy->phase_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_foreach(builder->phase_names, copy_member, copy->phase_names);
    return copy;
}
