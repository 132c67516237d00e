/* Describes each process, follows which one leads, and completes the profile. */
#include "analyzer/load/builder.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/error.h"
#include "analyzer/load/cargo_children.h"
#include "analyzer/load/figure_sums.h"
#include "analyzer/load/scan_reader.h"
#include "analyzer/profile/row_places.h"
#include "analyzer/profile/run_notes.h"

enum { LISTED_PHASES = 20, MOST_RUNNERS_UP = 64 };

struct Builder {
    PassContext *context;
    Profile profile;
    View *view;
    FigureSums sums;
    SuppressionSearch hidden;
    GArray *processes; /* ProfileProcess */
    GArray *threads;   /* ProfileThread */
    LogGaps gaps;
    GArray *unfollowed; /* UnfollowedChild */
    BuildOptions options;
    GPtrArray *judgements;
    GArray *judged_rows; /* the scratch of judge_process() */
    size_t cell_count;   /* of all the histories */
    size_t most_cells;
    GHashTable *phase_names;
    uint64_t last_ns; /* the end of the last process, in the range or not */
    uint32_t runners_up[MOST_RUNNERS_UP];
    uint32_t runner_up_count;
};

static ProfileProcess *process_at(const Builder *builder, uint32_t index)
{
    return &g_array_index(builder->processes, ProfileProcess, index);
}

static void drop_rss_points(ProfileProcess *process)
{
    g_clear_pointer((GPtrArray **)&process->rss_points, g_ptr_array_unref);
    g_clear_pointer((GArray **)&process->phases, g_array_unref);
    g_clear_pointer((GArray **)&process->mapped_stacks, g_array_unref);
}

static void set_history(ProfileProcess *process, History *history)
{
    history_free((History *)process->history);
    process->history = history;
}

static void process_clear(void *process)
{
    drop_rss_points(process);
    set_history(process, NULL);
    process_scans_clear(&((ProfileProcess *)process)->scans);
    g_clear_pointer((GArray **)&((ProfileProcess *)process)->failed_lines, g_array_unref);
}

Builder *builder_new(PassContext *context, const BuildOptions *options)
{
    const GArray *suppressions = options->suppressions;
    Builder *builder = g_new(Builder, 1);
    *builder = (Builder){
        .context = context,
        .profile = {.stack_table = context->stacks,
                    .symbolizer = context->symbolizer,
                    .has_range = !time_range_is_whole(&context->range),
                    .has_some_processes = options->has_some_processes,
                    .start_ns = UINT64_MAX},
        .sums = figure_sums_make(suppressions),
        .hidden = suppression_search_make(suppressions),
        .processes = array_of(sizeof(ProfileProcess), process_clear),
        .threads = g_array_new(FALSE, FALSE, sizeof(ProfileThread)),
        .options = *options,
        .judgements = g_ptr_array_new_with_free_func(options->judge ? options->judge->release : NULL),
        .judged_rows = g_array_new(FALSE, TRUE, sizeof(Row)),
        .most_cells = context->most_cells,
        .phase_names = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return builder;
}

void builder_free(Builder *builder)
{
    if (!builder)
        return;
    view_free(builder->view);
    g_clear_pointer((HolderTree **)&builder->profile.holders, holder_tree_release);
    figure_sums_clear(&builder->sums);
    suppression_search_clear(&builder->hidden);
    g_array_unref(builder->processes);
    g_array_unref(builder->threads);
    g_ptr_array_unref(builder->judgements);
    g_array_unref(builder->judged_rows);
    g_clear_pointer(&builder->gaps.warnings, g_ptr_array_unref);
    family_free(builder->gaps.family);
    g_clear_pointer(&builder->unfollowed, g_array_unref);
    g_hash_table_unref(builder->phase_names);
    g_free(builder);
}

static void *share_judgement(const void *judgement, void *unused G_GNUC_UNUSED)
{
    return g_rc_box_acquire((void *)judgement);
}

Builder *builder_copy(const Builder *builder)
{
    Builder *copy = g_memdup2(builder, sizeof *builder);
    copy->sums = figure_sums_copy(&builder->sums);
    copy->hidden = suppression_search_make(builder->options.suppressions);
    copy->threads = g_array_copy(builder->threads);
    copy->processes = array_of(sizeof(ProfileProcess), process_clear);
    for (guint i = 0; i < builder->processes->len; i++) {
        ProfileProcess process = *process_at(builder, i);
        process.history = process.history ? history_coarsen(process.history, 0) : NULL;
        process.rss_points = process.rss_points ? rss_points_copy(process.rss_points) : NULL;
        process.phases = process.phases ? g_array_ref((GArray *)process.phases) : NULL;
        process.mapped_stacks = process.mapped_stacks ? g_array_ref((GArray *)process.mapped_stacks) : NULL;
        process.failed_lines = process.failed_lines ? g_array_ref((GArray *)process.failed_lines) : NULL;
        process.scans.holders = process.scans.holders ? g_rc_box_acquire(process.scans.holders) : NULL;
        g_array_append_val(copy->processes, process);
    }
    copy->judgements = g_ptr_array_copy(builder->judgements, share_judgement, NULL);
    /* These only ever grow, so the two can share them. */
    g_array_ref(copy->judged_rows);
    g_hash_table_ref(copy->phase_names);
    return copy;
}

static const char *keep(const Builder *builder, const char *text)
{
    return g_string_chunk_insert_const(builder->context->strings, text);
}

static ProfileProcess describe_process(const Builder *builder, const Pass *pass, const LogInfo *log,
                                       const LogProcess *process)
{
    g_autofree char *name = log_info_program_name(log);
    g_autofree char *command = g_strjoinv(" ", log->arguments);
    g_auto(GStrv) in_use = allocator_use_list(&pass->allocators, log, pass->heap);
    g_autofree char *others = g_strjoinv("\n", in_use + 1);
    g_autofree char *variable = allocator_use_jemalloc_variable(log);
    g_autofree char *unseen =
        unseen_heaps_describe(builder->context->unseen_heaps, log, process, pass->heap, pass->mapping_signs);
    g_autofree char *settings = g_strjoinv("\n", log->allocator_settings);
    bool is_end_seen = process->end != LOG_END_NONE && process->end != LOG_END_SIGNAL;
    return (ProfileProcess){
        .run_id = log->summary.run_id,
        .run_start_unix_ns = amount_less(log->summary.start_unix_ns, pass->offset_ns),
        .born_ns = log->summary.start_monotonic_ns + process->start_ns,
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .name = keep(builder, name),
        .executable = keep(builder, log->executable),
        .command = keep(builder, *command ? command : name),
        .allocator = keep(builder, in_use[0]),
        .other_allocators = keep(builder, others),
        .jemalloc_variable = variable ? keep(builder, variable) : NULL,
        .unseen_heap = unseen ? keep(builder, unseen) : NULL,
        .allocator_settings = keep(builder, settings),
        .is_fork = process->is_fork,
        .has_older_heap = process->is_fork || log->is_attached,
        .is_log_cut = log->is_cut,
        .is_running = process->end == LOG_END_NONE && log->summary.is_running,
        .is_cut_by_range = pass->stage == PASS_AFTER_RANGE,
        .end = process->end,
        .end_code = process->end_code,
        .start_ns = pass->start_ns,
        .end_ns = pass->time_ns,
        .folded_ns = process->folded_ns ? pass->offset_ns + process->folded_ns : 0,
        .last_waypoint_ns = pass->last_waypoint_ns,
        .live_bytes = pass->heap->live_bytes,
        .peak_bytes = pass->heap->peak_bytes,
        .peak_ns = pass->heap->peak_ns,
        .peak_rss_bytes = pass->peak_rss_bytes,
        .is_peak_rss_lower_bound = !is_end_seen,
        .profiler_bytes = pass->profiler_bytes,
        .copies = rss_tracker_copies(pass->rss),
        .scans = scan_reader_read(pass, process),
        .failed_lines = failure_tracker_lines(pass->failures),
        .last_failure = failure_tracker_last(pass->failures),
        .longest_gap = pass->longest_gap,
        .first_thread = builder->threads->len,
    };
}

static void add_threads(Builder *builder, const Pass *pass, ProfileProcess *process)
{
    for (guint i = 0; i < MAX(pass->threads->len, heap_thread_count(pass->heap)); i++) {
        PassThread named =
            i < pass->threads->len ? g_array_index(pass->threads, PassThread, i) : (PassThread){0};
        Weight calls = heap_thread_calls(pass->heap, i);
        ProfileThread thread = {builder->processes->len, named.tid, named.name ? named.name : "",
                                calls.blocks, calls.bytes};
        process->calls += thread.calls;
        process->bytes += thread.bytes;
        g_array_append_val(builder->threads, thread);
    }
}

static int compare_sizes(const ProfileProcess *a, const ProfileProcess *b)
{
    return a->peak_rss_bytes != b->peak_rss_bytes ? COMPARE(a->peak_rss_bytes, b->peak_rss_bytes)
                                                  : COMPARE(a->peak_bytes, b->peak_bytes);
}

/* Above 0 if the first process has the better claim to lead. */
static int compare_claims(const Builder *builder, uint32_t first, uint32_t second)
{
    const Judge *judge = builder->options.judge;
    void **judgements = builder->judgements->pdata;
    int order = judge && !builder->options.is_led_by_largest
                    ? judge->compare(judgements[first], judgements[second])
                    : 0;
    return order ? order : compare_sizes(process_at(builder, first), process_at(builder, second));
}

/* Finds what the newest process is first in. */
static void rank_newest(Builder *builder)
{
    Profile *profile = &builder->profile;
    uint32_t index = builder->processes->len - 1;
    const ProfileProcess *process = process_at(builder, index);
    if (compare_claims(builder, index, profile->lead) > 0)
        profile->lead = index;
    if (compare_sizes(process, process_at(builder, profile->largest)) > 0)
        profile->largest = index;
    if (builder->options.has_peaks_of_largest)
        profile->peaking = profile->largest;
    else if (process->peak_bytes > process_at(builder, profile->peaking)->peak_bytes)
        profile->peaking = index;
}

/*
 * Takes a process that does not lead. It keeps its points, or the runner-up with the least claim loses them.
 */
static void add_runner_up(Builder *builder, uint32_t index)
{
    if (builder->runner_up_count < MOST_RUNNERS_UP) {
        builder->runners_up[builder->runner_up_count++] = index;
        return;
    }
    uint32_t *least = &index;
    for (uint32_t *kept = builder->runners_up; kept < builder->runners_up + MOST_RUNNERS_UP; kept++)
        least = compare_claims(builder, *kept, *least) < 0 ? kept : least;
    drop_rss_points(process_at(builder, *least));
    *least = index;
}

/* Drops what a process no longer needs. */
static void demote(Builder *builder, uint32_t index)
{
    const Profile *profile = &builder->profile;
    if (index != profile->lead && !builder->options.keeps_runners_up)
        drop_rss_points(process_at(builder, index));
    if (index != profile->lead && index != profile->peaking && builder->context->cells == CELLS_NONE)
        set_history(process_at(builder, index), NULL);
}

void builder_note_parent(const Pass *pass, const LogInfo *log, const LogProcess *process)
{
    fork_levels_note(pass->context->fork_levels, log, process, pass->offset_ns + process->start_ns,
                     rss_tracker_points(pass->rss));
}

void *const *builder_judgements(const Builder *builder)
{
    return builder->judgements->pdata;
}

/* Brings all histories to the buckets of the whole run so far, and lumps tracks if need be. */
static void limit_cells(Builder *builder)
{
    TimeAxis axis = time_axis_from(builder->context->range.from.time_ns);
    axis = time_axis_fit(axis, axis.origin_ns, builder->profile.end_ns, AXIS_BUCKETS);
    double kept_share = (double)builder->most_cells / 2 / (double)builder->cell_count;
    builder->cell_count = 0;
    for (guint i = 0; i < builder->processes->len; i++) {
        ProfileProcess *process = process_at(builder, i);
        size_t most_cells = amount_scaled(process->history->cells->len, kept_share);
        set_history(process, history_coarsen(process->history, axis.shift));
        if (builder->context->cells == CELLS_OF_CHANGES && process->history->cells->len > most_cells)
            set_history(process, history_lump(process->history, most_cells, NULL));
        builder->cell_count += process->history->cells->len;
    }
    builder->most_cells = MAX(builder->most_cells, builder->cell_count * 3 / 2);
}

void builder_add_process(Builder *builder, Pass *pass, const LogInfo *log, const LogProcess *process)
{
    Profile *profile = &builder->profile;
    pass_advance(pass, process->end_ns);
    builder->last_ns = MAX(builder->last_ns, pass->offset_ns + process->end_ns);
    for (guint i = 0; i < pass->phases->len; i++)
        g_hash_table_add(builder->phase_names, (void *)g_array_index(pass->phases, Phase, i).name);
    if (!pass->heap->is_counting)
        return;
    if (builder->context->cells != CELLS_NONE && builder->cell_count > builder->most_cells)
        limit_cells(builder);
    ProfileProcess described = describe_process(builder, pass, log, process);
    add_threads(builder, pass, &described);
    described.has_known_parent =
        fork_levels_find(builder->context->fork_levels, log, process, pass->offset_ns + process->start_ns,
                         &described.inherited_live_bytes);
    builder_note_parent(pass, log, process);
    described.rss_points = rss_tracker_result(pass->rss);
    described.phases = g_array_copy(pass->phases);
    described.mapped_stacks = mapping_tracker_stacks(pass->mappings);
    if (builder->options.judge)
        g_ptr_array_add(builder->judgements,
                        judge_process(builder->options.judge, pass, &described, builder->judged_rows));
    uint32_t index = builder->processes->len;
    uint32_t rivals[] = {profile->lead, profile->peaking, index};
    ProfileProcess *added =
        &g_array_index(g_array_append_val(builder->processes, described), ProfileProcess, index);
    rank_newest(builder);
    if (index == profile->lead || index == profile->peaking || builder->context->cells != CELLS_NONE) {
        added->history = history_tracker_result(pass->history, pass->heap);
        builder->cell_count += added->history->cells->len;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
        demote(builder, rivals[i]);
    if (builder->options.keeps_runners_up && index)
        add_runner_up(builder, index == profile->lead ? rivals[0] : index);
    added->live_bytes -= figure_sums_add(&builder->sums, pass, &builder->hidden, added->first_thread,
                                         index == profile->peaking);
    figure_sums_add_wastes(&builder->sums, pass, &builder->hidden, added->scans.wastes);
    process_scans_trim(&added->scans);
    profile->lacks_call_facts |= !log->tells_call_facts;
    profile->is_cut_by_range |= added->is_cut_by_range;
    profile->is_watched |= pass->has_outside_reading;
    profile->start_ns = MIN(profile->start_ns, added->start_ns);
    profile->end_ns = MAX(profile->end_ns, added->end_ns);
    profile->sample_interval_bytes = MAX(profile->sample_interval_bytes, log->summary.sample_interval_bytes);
}

static bool check_phase(const Builder *builder, const char *phase, GError **error)
{
    if (!phase || g_hash_table_contains(builder->phase_names, phase))
        return true;
    guint count = 0;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(builder->phase_names, &count);
    names[MIN(count, LISTED_PHASES)] = NULL;
    g_autofree char *list = g_strjoinv(", ", names);
    return FAIL(error, USAGE, "'%s' is neither a time, such as 1.5s or 200ms, nor a phase of the program%s%s",
                phase, count ? "; try: " : "", list);
}

static void complete_lines(Builder *builder)
{
    Profile *profile = &builder->profile;
    const GPtrArray *locations = builder->context->lines.locations;
    Row *lines = (Row *)(void *)g_array_set_size(builder->sums.tables[SUMS_OF_LINES], locations->len)->data;
    for (RowId id = 0; id < locations->len; id++) {
        lines[id].id = id;
        lines[id].location = locations->pdata[id];
    }
    profile->cut_stack_calls = row_places_fill(lines, locations->len, profile->stacks, profile->stack_count,
                                               profile->symbolizer, NULL);
    profile->lines = lines;
    profile->line_count = locations->len;
}

static void add_family(Builder *builder)
{
    Profile *profile = &builder->profile;
    Family *family = builder->gaps.family;
    builder->unfollowed = family_settle(family);
    cargo_children_remove(builder->unfollowed);
    for (guint i = 0; i < builder->processes->len; i++)
        family_complete(family, process_at(builder, i), profile->has_range);
    /* A process that was killed may have grown after its last reading. */
    for (guint i = 0; i < builder->processes->len; i++)
        if (compare_sizes(process_at(builder, i), process_at(builder, profile->largest)) > 0)
            profile->largest = i;
}

static HolderTree *merge_holders(const Builder *builder)
{
    HolderTree *merged = NULL;
    for (guint i = 0; i < builder->processes->len; i++)
        if (process_at(builder, i)->scans.holders)
            holder_tree_merge(merged = merged ?: holder_tree_new(), process_at(builder, i)->scans.holders);
    return merged;
}

static void complete_warnings(Builder *builder)
{
    GPtrArray *warnings = builder->gaps.warnings;
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < builder->processes->len; i++) {
        const char *unseen = process_at(builder, i)->unseen_heap;
        builder->profile.is_complete &= !unseen;
        if (unseen && !g_ptr_array_find(warnings, unseen, NULL))
            g_ptr_array_insert(warnings, 0, (void *)unseen);
    }
    run_notes_list(&builder->profile, sentences);
    for (guint i = 0; i < sentences->len; i++)
        g_ptr_array_add(warnings, (void *)keep(builder, sentences->pdata[i]));
    builder->profile.warnings = (const char *const *)warnings->pdata;
    builder->profile.warning_count = warnings->len;
}

#define PUBLISH(profile, items, count, array)                                                                \
    ((profile)->items = (void *)(array)->data, (profile)->count = (array)->len)

const View *builder_finish(Builder *builder, LogGaps gaps, bool with_inclusive, GError **error)
{
    Profile *profile = &builder->profile;
    const TimeRange *range = &builder->context->range;
    builder->gaps = gaps;
    if (!check_phase(builder, range->from.phase, error) || !check_phase(builder, range->to.phase, error))
        return NULL;
    if (!builder->processes->len)
        return FAIL_NULL(error, BAD_INPUT,
                         "no process ran in that range: the recording ends at %.3f s; change --from or --to",
                         (double)builder->last_ns / 1e9);
    add_family(builder);
    const FigureSums *sums = &builder->sums;
    profile->totals = sums->totals;
    profile->waste = sums->waste;
    profile->holders = merge_holders(builder);
    profile->is_complete = gaps.is_complete;
    PUBLISH(profile, stacks, stack_count, sums->tables[SUMS_OF_STACKS]);
    PUBLISH(profile, suppressions, suppression_count, sums->suppressions);
    PUBLISH(profile, processes, process_count, builder->processes);
    PUBLISH(profile, threads, thread_count, builder->threads);
    PUBLISH(profile, unfollowed, unfollowed_count, builder->unfollowed);
    profile->run = family_run_memory(gaps.family, profile);
    complete_warnings(builder);
    complete_lines(builder);
    SelectedRows selected = {sums->tables[SUMS_OF_SELECTED_LINES], sums->tables[SUMS_OF_GROUPS],
                             sums->highest_selected_peak_bytes};
    return builder->view = view_new(profile, builder->context->selection, selected, with_inclusive);
}
