/* Writes the JSON report, field by field. */
#include "viewer/json/report_json.h"

#include "analyzer/compare/saved_report.h"
#include "analyzer/profile/failed_calls.h"
#include "analyzer/profile/time_of_day.h"
#include "analyzer/profile/wording.h"
#include "viewer/json/fields.h"

static void put_figures(JsonWriter *json, const Figures *figures)
{
    json_put_main_figures(json, figures->main);
    json_put_count(json, "live_at_exit_blocks", figures->live_blocks);
}

static void put_thread(JsonWriter *json, const Profile *profile, const ProfileThread *thread)
{
    json_put_count(json, "pid", profile->processes[thread->process].pid);
    json_put_count(json, "tid", thread->tid);
    json_put_text(json, "name", thread->name);
}

/* With the stack's `line`, only that and the own frames. */
static void put_frames(JsonWriter *json, const Profile *profile, StackId stack, const Location *line)
{
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    profile_stack_locations(profile, stack, locations);
    json_begin_array(json, "frames");
    for (guint i = 0; i < locations->len; i++) {
        if (line && !selection_is_own_frame(locations->pdata[i], line))
            continue;
        json_begin_object(json, NULL);
        json_put_location(json, locations->pdata[i], true);
        json_end(json);
    }
    json_end(json);
}

static void put_failed_calls(JsonWriter *json, const Profile *profile)
{
    g_autoptr(GArray) lines = failed_calls_by_line(profile);
    if (!lines->len && profile->lacks_call_facts) {
        json_put_null(json, "failed_calls");
        return;
    }
    json_begin_array(json, "failed_calls");
    for (guint i = 0; i < lines->len; i++) {
        const FailedLine *line = &g_array_index(lines, FailedLine, i);
        json_begin_object(json, NULL);
        json_put_location(json, profile->lines[line->line].location, true);
        json_put_count(json, "calls", line->calls);
        json_put_count(json, "largest_bytes", line->largest_bytes);
        put_frames(json, profile, line->stack, NULL);
        json_end(json);
    }
    json_end(json);
}

static void put_crate(JsonWriter *json, const Profile *profile, const Row *row)
{
    json_take_text(json, "name", wording_row_name(profile, row, 0));
    json_put_text(json, "module", row->location && !row->location->crate ? row->location->module_path : NULL);
}

static void put_place(JsonWriter *json, const View *view, const Row *row)
{
    const Profile *profile = view->profile;
    json_put_location(json, row->location, row->kind != GROUP_FUNCTION);
    if (row->kind != GROUP_FUNCTION)
        json_put_text(json, "source", profile_source_text(profile, row->location));
    json_put_text(json, "library_call", profile_row_library_call(profile, row));
    json_put_flag(json, "stack_cut", row->has_cut_stack);
    if (row->kind == GROUP_STACK)
        put_frames(json, profile, row->stack, view->selection.has_own_frames ? row->location : NULL);
}

static void put_row(JsonWriter *json, const Analysis *analysis, const Row *row)
{
    const Profile *profile = analysis->profile;
    const Details *details = &row->details;
    json_begin_object(json, NULL);
    if (row->kind == GROUP_THREAD)
        put_thread(json, profile, &profile->threads[row->id - 1]);
    else if (row->kind == GROUP_MODULE)
        json_put_text(json, "module", row->location ? row->location->module_path : NULL);
    else if (row->kind == GROUP_CRATE)
        put_crate(json, profile, row);
    else if (group_kind_is_label(row->kind))
        json_put_text(json, "name", row->label);
    else
        put_place(json, analysis->view, row);
    put_figures(json, &row->self);
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++) {
        g_autofree char *key = g_strconcat("inclusive_", figure_words(figure)->field, NULL);
        json_put_count(json, key, row->inclusive[figure]);
    }
    json_put_count(json, "short_lived_calls", row->self.short_lived_calls);
    if (profile->sample_interval_bytes) {
        json_put_count(json, "calls_error", estimate_error(details->calls_variance));
        json_put_count(json, "bytes_error", estimate_error(details->bytes_variance));
    }
    json_put_details(json, profile, analysis->diagnosis, row);
    json_end(json);
}

/* Returns whether rows were left out. */
static bool put_rows(JsonWriter *json, const char *key, const Analysis *analysis, GroupKind kind,
                     Ranking ranking)
{
    size_t row_count = 0;
    ranking.has_callers = true;
    g_autoptr(GPtrArray) rows = view_rank_rows(analysis->view, kind, &ranking, &row_count);
    json_begin_array(json, key);
    for (guint i = 0; i < rows->len; i++)
        put_row(json, analysis, rows->pdata[i]);
    json_end(json);
    return rows->len < row_count;
}

static void put_holders(JsonWriter *json, const Profile *profile, size_t top)
{
    if (!profile->holders) {
        json_put_null(json, "holders");
        return;
    }
    g_autoptr(GArray) holders = holder_tree_list(profile->holders);
    json_begin_array(json, "holders");
    for (guint i = 0; i < holders->len && (!top || i < top); i++)
        json_put_holder(json, NULL, &g_array_index(holders, Holder, i));
    json_end(json);
}

static void put_end(JsonWriter *json, bool is_running, LogEnd end, int code)
{
    static const char *const ends[] = {"unknown", "exit", "exec", "signal", "detach"};
    json_put_text(json, "end", is_running ? "running" : ends[end]);
    if (end == LOG_END_EXIT || end == LOG_END_SIGNAL)
        json_put_integer(json, "end_code", code);
    else
        json_put_null(json, "end_code");
}

static void put_process(JsonWriter *json, const Profile *profile, const ProfileProcess *process,
                        Cause verdict)
{
    json_begin_object(json, NULL);
    json_put_count(json, "pid", process->pid);
    json_put_count(json, "parent_pid", process->parent_pid);
    json_put_text(json, "name", process->name);
    json_put_text(json, "executable", process->executable);
    json_put_text(json, "command", process->command);
    json_put_text(json, "allocator", process->allocator);
    json_put_flag(json, "forked", process->is_fork);
    json_put_flag(json, "lead", process == profile_lead(profile));
    json_put_text(json, "verdict", cause_name(verdict));
    put_end(json, process->is_running, process->end, process->end_code);
    json_put_count(json, "start_ns", process->start_ns);
    json_put_count(json, "end_ns", process->end_ns);
    json_put_main_figures(
        json, (const uint64_t[]){process->calls, process->bytes, process->peak_bytes, process->live_bytes});
    json_put_count(json, "peak_rss_bytes", process->peak_rss_bytes);
    json_put_flag(json, "peak_rss_is_lower_bound", process->is_peak_rss_lower_bound);
    json_put_nonzero(json, "folded_until_ns", process->folded_ns);
    json_put_count_if(json, "scan_time_ns", process->scans.holders, process->scans.time_ns);
    json_put_flag(json, "scanned_at_exit", process->scans.has_exit_scan);
    json_put_fork_copies(json, "copied_after_fork", profile, process->copies);
    json_end(json);
}

static void put_processes(JsonWriter *json, const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    json_begin_array(json, "processes");
    for (guint i = 0; i < profile->process_count; i++)
        put_process(json, profile, &profile->processes[i], analysis->diagnosis->judgements[i]->verdict);
    json_end(json);
    json_begin_array(json, "unfollowed_children");
    for (guint i = 0; i < profile->unfollowed_count; i++) {
        const UnfollowedChild *child = &profile->unfollowed[i];
        json_begin_object(json, NULL);
        json_put_nonzero(json, "pid", child->pid);
        json_put_text(json, "path", child->path);
        json_put_flag(json, "had_preload", child->has_preload);
        json_put_nonzero(json, "parent_pid", child->parent_pid);
        put_end(json, child->is_running, child->end, child->end_code);
        json_put_nonzero(json, "peak_rss_bytes", child->peak_rss_bytes);
        json_put_flag(json, "peak_rss_is_lower_bound", child->is_peak_rss_lower_bound);
        json_end(json);
    }
    json_end(json);
    json_begin_array(json, "threads");
    for (guint i = 0; i < profile->thread_count; i++) {
        const ProfileThread *thread = &profile->threads[i];
        json_begin_object(json, NULL);
        put_thread(json, profile, thread);
        json_put_count(json, "calls", thread->calls);
        json_put_count(json, "bytes", thread->bytes);
        json_end(json);
    }
    json_end(json);
}

static void put_options(JsonWriter *json, const View *view)
{
    const Profile *profile = view->profile;
    json_begin_array(json, "options");
    for (char **option = view->selection.spelled; option && *option; option++)
        json_put_text(json, NULL, *option);
    json_end(json);
    json_begin_array(json, "suppressions");
    for (guint i = 0; i < profile->suppression_count; i++) {
        const Suppression *suppression = &profile->suppressions[i];
        json_begin_object(json, NULL);
        json_put_text(json, "pattern", suppression->pattern);
        json_put_text(json, "file", suppression->file);
        json_put_count(json, "line", suppression->line);
        json_put_count(json, "blocks", suppression->blocks);
        json_put_count(json, "bytes", suppression->bytes);
        json_end(json);
    }
    json_end(json);
}

static void put_timeline(JsonWriter *json, const Profile *profile)
{
    const History *history = profile_lead(profile)->history;
    json_begin_object(json, "timeline");
    json_put_count(json, "start_ns", history_time_ns(history, 0));
    json_put_count(json, "step_ns", time_axis_width_ns(history->axis));
    json_put_levels(json, "rss_bytes", history, true);
    json_put_levels(json, "live_bytes", history, false);
    json_end(json);
}

static void put_diagnosis(JsonWriter *json, const Analysis *analysis)
{
    const Profile *profile = analysis->profile;
    const Diagnosis *diagnosis = analysis->diagnosis;
    json_begin_object(json, "diagnosis");
    json_put_text(json, "verdict", cause_name(diagnosis->verdict));
    json_put_text(json, "summary", diagnosis->summary);
    json_put_rss_point(json, "moment", diagnosis->moment);
    json_put_peak(json, profile, diagnosis);
    json_put_flag(json, "before_teardown", diagnosis->is_before_teardown);
    json_begin_array(json, "findings");
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        json_begin_object(json, NULL);
        json_put_finding(json, profile, &g_array_index(diagnosis->findings, Finding, i));
        json_end(json);
    }
    json_end(json);
    json_end(json);
    json_begin_array(json, "rss_samples");
    for (guint i = 0; i < profile_lead(profile)->rss_points->len; i++)
        json_put_rss_point(json, NULL, rss_point_at(profile_lead(profile)->rss_points, i));
    json_end(json);
}

static void put_scope(JsonWriter *json, const View *view)
{
    const Profile *profile = view->profile;
    json_take_text(json, "started_at", time_of_day_start(profile));
    if (json_begin_object_if(json, "range", profile->has_range)) {
        json_put_count(json, "from_ns", profile->start_ns);
        json_put_count(json, "to_ns", profile->end_ns);
        json_put_flag(json, "ends_early", profile->is_cut_by_range);
        json_end(json);
    }
    if (json_begin_object_if(json, "selection", view_is_filtered(view))) {
        json_put_text(json, "filter", view->selection.filter);
        json_put_text(json, "focus", view->selection.focus);
        put_figures(json, &view->totals);
        json_end(json);
    }
}

static void put_control_group(JsonWriter *json, const RunMemory *run)
{
    if (!json_begin_object_if(json, "cgroup", run->has_group))
        return;
    json_put_count(json, "peak_bytes", run->group_peak_bytes);
    json_put_nonzero(json, "limit_bytes", run->group_limit_bytes);
    json_put_count_if(json, "oom_kills", run->has_kill_count, run->group_kill_count);
    json_end(json);
}

static void put_summary(JsonWriter *json, const View *view)
{
    const Profile *profile = view->profile;
    const ProfileProcess *lead = profile_lead(profile);
    json_put_count(json, "schema", JSON_SCHEMA);
    json_put_count(json, "line_rules", JSON_LINE_RULES);
    json_put_flag(json, "complete", profile->is_complete);
    json_put_nonzero(json, "sample_interval_bytes", profile->sample_interval_bytes);
    json_put_text(json, "command", lead->command);
    json_put_text(json, "allocator", lead->allocator);
    put_scope(json, view);
    json_begin_object(json, "totals");
    put_figures(json, &profile->totals);
    json_put_count(json, "peak_rss_bytes", profile_largest(profile)->peak_rss_bytes);
    json_put_flag(json, "peak_rss_is_lower_bound", profile_largest(profile)->is_peak_rss_lower_bound);
    json_put_count(json, "peak_time_ns", profile_peaking(profile)->peak_ns);
    json_put_nonzero(json, "peak_run_bytes", profile->run.peak_bytes);
    json_put_waste(json, profile->holders ? &profile->waste : NULL);
    json_put_count(json, "duration_ns", profile->end_ns - profile->start_ns);
    json_put_count(json, "short_lived_calls", profile->totals.short_lived_calls);
    json_put_count(json, "cut_stack_calls", view->cut_stack_calls);
    json_put_count(json, "profiler_bytes", lead->profiler_bytes);
    json_end(json);
    put_control_group(json, &profile->run);
    json_put_texts(json, "warnings", view->warnings, view->warning_count);
}

void report_print_json(FILE *stream, const Analysis *analysis, Ranking ranking)
{
    const Profile *profile = analysis->profile;
    const View *view = analysis->view;
    JsonWriter *json = &(JsonWriter){stream, .layout = LAYOUT_ROWS};
    json_begin_object(json, NULL);
    put_summary(json, view);
    put_diagnosis(json, analysis);
    bool is_truncated = put_rows(json, "lines", analysis, GROUP_LINE, ranking);
    if (view->selection.group != GROUP_LINE) {
        json_put_text(json, "by", group_kind_name(view->selection.group));
        is_truncated |= put_rows(json, "groups", analysis, view->selection.group, ranking);
    }
    json_put_flag(json, "truncated", is_truncated);
    put_holders(json, profile, ranking.top);
    put_failed_calls(json, profile);
    put_options(json, view);
    put_processes(json, analysis);
    json_put_phases(json, profile, SIZE_MAX);
    put_timeline(json, profile);
    json_end(json);
}
