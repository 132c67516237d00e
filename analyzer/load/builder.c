/* Describes each process, hands it to the sums and the list, and completes the profile. */
#include "analyzer/load/builder.h"

#include "analyzer/base/error.h"
#include "analyzer/load/cargo_children.h"
#include "analyzer/load/figure_sums.h"
#include "analyzer/load/scan_reader.h"
#include "analyzer/profile/row_places.h"
#include "analyzer/profile/run_notes.h"

enum { LISTED_PHASES = 20 };

struct Builder {
    PassContext *context;
    Profile profile;
    View *view;
    FigureSums sums;
    ProcessList processes;
    GArray *threads;    /* ProfileThread */
    GArray *unfollowed; /* UnfollowedChild */
    GPtrArray *warnings;
    GHashTable *phase_names;
    uint64_t last_ns; /* the end of the last process, in the range or not */
};

Builder *builder_new(PassContext *context, const BuildOptions *options)
{
    Builder *builder = g_new(Builder, 1);
    *builder = (Builder){
        .context = context,
        .profile = {.stack_table = context->stacks,
                    .symbolizer = context->symbolizer,
                    .has_range = !time_range_is_whole(&context->range),
                    .has_some_processes = options->has_some_processes,
                    .start_ns = UINT64_MAX},
        .sums = figure_sums_make(options->suppressions),
        .processes = process_list_make(context, options->lead),
        .threads = g_array_new(FALSE, FALSE, sizeof(ProfileThread)),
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
    process_list_clear(&builder->processes);
    g_array_unref(builder->threads);
    g_clear_pointer(&builder->warnings, g_ptr_array_unref);
    g_clear_pointer(&builder->unfollowed, g_array_unref);
    g_hash_table_unref(builder->phase_names);
    g_free(builder);
}

Builder *builder_copy(const Builder *builder)
{
    Builder *copy = g_memdup2(builder, sizeof *builder);
    copy->sums = figure_sums_copy(&builder->sums);
    copy->threads = g_array_copy(builder->threads);
    copy->processes = process_list_copy(&builder->processes);
    /* This only ever grows, so the two can share it. */
    g_hash_table_ref(copy->phase_names);
    return copy;
}

/* Takes over the text, which may be NULL. */
static const char *keep(const Builder *builder, char *text)
{
    g_autofree char *owned = text;
    return owned ? g_string_chunk_insert_const(builder->context->strings, owned) : NULL;
}

static ProfileProcess describe_process(const Builder *builder, const Pass *pass, const LogInfo *log,
                                       const LogProcess *process)
{
    const char *name = keep(builder, log_info_program_name(log));
    const char *command = keep(builder, g_strjoinv(" ", log->arguments));
    g_auto(GStrv) in_use = allocator_use_list(&pass->allocators, log, pass->heap);
    KnownAmount inherited = fork_node_inherited_bytes(pass->node);
    bool is_end_seen = process->end != LOG_END_NONE && process->end != LOG_END_SIGNAL;
    return (ProfileProcess){
        .run_id = log->summary.run_id,
        .run_start_unix_ns = amount_less(log->summary.start_unix_ns, pass->offset_ns),
        .born_ns = log->summary.start_monotonic_ns + process->start_ns,
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .name = name,
        .executable = keep(builder, g_strdup(log->executable)),
        .command = *command ? command : name,
        .allocator = keep(builder, g_strdup(in_use[0])),
        .other_allocators = keep(builder, g_strjoinv("\n", in_use + 1)),
        .jemalloc_variable = keep(builder, allocator_use_jemalloc_variable(log)),
        .unseen_heap = keep(builder, unseen_heaps_describe(builder->context->unseen_heaps, log, process,
                                                           pass->heap, pass->mapping_signs)),
        .allocator_settings = keep(builder, g_strjoinv("\n", log->allocator_settings)),
        .is_fork = process->is_fork,
        .has_older_heap = process->is_fork || log->is_attached,
        .has_known_parent = inherited.is_known,
        .inherited_live_bytes = inherited.value,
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
        .scans = scan_reader_read(pass, process),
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
        ProfileThread thread = {builder->processes.all->len, named.tid, named.name ? named.name : "",
                                calls.blocks, calls.bytes};
        process->calls += thread.calls;
        process->bytes += thread.bytes;
        g_array_append_val(builder->threads, thread);
    }
}

void *const *builder_judgements(const Builder *builder)
{
    return builder->processes.judgements->pdata;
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
    ProfileProcess described = describe_process(builder, pass, log, process);
    add_threads(builder, pass, &described);
    fork_node_note_levels(pass->node, rss_tracker_points(pass->rss));
    uint32_t index = process_list_add(&builder->processes, pass, described);
    ProfileProcess *added = process_list_at(&builder->processes, index);
    added->live_bytes -=
        figure_sums_add(&builder->sums, pass, added->first_thread, index == builder->processes.peaking);
    figure_sums_add_wastes(&builder->sums, pass, added->scans.wastes);
    process_scans_trim(&added->scans);
    profile->lacks_call_facts |= !log->tells_call_facts;
    profile->is_cut_by_range |= added->is_cut_by_range;
    profile->is_watched |= pass->has_outside_reading;
    profile->start_ns = MIN(profile->start_ns, added->start_ns);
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

static void add_family(Builder *builder, Family *family)
{
    Profile *profile = &builder->profile;
    builder->unfollowed = family_settle(family);
    cargo_children_remove(builder->unfollowed);
    for (guint i = 0; i < builder->processes.all->len; i++)
        family_complete(family, process_list_at(&builder->processes, i), profile->has_range);
    /* A process that was killed may have grown after its last reading. */
    process_list_find_largest(&builder->processes);
}

static HolderTree *merge_holders(const Builder *builder)
{
    HolderTree *merged = NULL;
    for (guint i = 0; i < builder->processes.all->len; i++)
        if (process_list_at(&builder->processes, i)->scans.holders)
            holder_tree_merge(merged = merged ?: holder_tree_new(),
                              process_list_at(&builder->processes, i)->scans.holders);
    return merged;
}

static void add_warnings(GPtrArray *warnings, GHashTable *seen, const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        if (g_hash_table_add(seen, sentences->pdata[i]))
            g_ptr_array_add(warnings, sentences->pdata[i]);
}

static void complete_warnings(Builder *builder, const LogNotes *notes)
{
    GPtrArray *warnings = builder->warnings = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < builder->processes.all->len; i++) {
        void *unseen = (void *)process_list_at(&builder->processes, i)->unseen_heap;
        if (unseen && g_hash_table_add(seen, unseen))
            g_ptr_array_insert(warnings, 0, unseen);
    }
    add_warnings(warnings, seen, notes->losses);
    builder->profile.is_complete = !warnings->len;
    add_warnings(warnings, seen, notes->remarks);
    g_autoptr(GPtrArray) sentences = g_ptr_array_new();
    run_notes_list(&builder->profile, sentences);
    for (guint i = 0; i < sentences->len; i++)
        g_ptr_array_add(warnings, (void *)keep(builder, sentences->pdata[i]));
    builder->profile.warnings = (const char *const *)warnings->pdata;
    builder->profile.warning_count = warnings->len;
}

#define PUBLISH(profile, items, count, array)                                                                \
    ((profile)->items = (void *)(array)->data, (profile)->count = (array)->len)

const View *builder_finish(Builder *builder, LogNotes *notes, bool with_inclusive, GError **error)
{
    Profile *profile = &builder->profile;
    const TimeRange *range = &builder->context->range;
    if (!check_phase(builder, range->from.phase, error) || !check_phase(builder, range->to.phase, error))
        return NULL;
    if (!builder->processes.all->len)
        return FAIL_NULL(error, BAD_INPUT,
                         "no process ran in that range: the recording ends at %.3f s; change --from or --to",
                         (double)builder->last_ns / 1e9);
    add_family(builder, notes->family);
    const FigureSums *sums = &builder->sums;
    profile->lead = builder->processes.lead;
    profile->largest = builder->processes.largest;
    profile->peaking = builder->processes.peaking;
    profile->end_ns = builder->processes.end_ns;
    profile->totals = sums->totals;
    profile->waste = sums->waste;
    profile->holders = merge_holders(builder);
    PUBLISH(profile, stacks, stack_count, sums->tables[SUMS_OF_STACKS]);
    PUBLISH(profile, suppressions, suppression_count, sums->suppressions);
    PUBLISH(profile, processes, process_count, builder->processes.all);
    PUBLISH(profile, threads, thread_count, builder->threads);
    PUBLISH(profile, unfollowed, unfollowed_count, builder->unfollowed);
    profile->run = family_run_memory(notes->family, profile);
    complete_warnings(builder, notes);
    complete_lines(builder);
    Selection *selection = builder->context->selection;
    bool is_filtered = selection_filters(selection_options(selection));
    SelectedRows selected = {sums->tables[is_filtered ? SUMS_OF_SELECTED_LINES : SUMS_OF_LINES],
                             sums->tables[SUMS_OF_GROUPS], sums->highest_selected_peak_bytes};
    builder->view = view_new(profile, selection, selected, with_inclusive);
    profile->lines = &g_array_index(sums->tables[SUMS_OF_LINES], Row, 0);
    return builder->view;
}
