/* Writes the JSON report. Only one row at a time exists as a jansson value. */
#include "viewer/json/json.h"

#include "analyzer/diagnose/advice.h"
#include "analyzer/diagnose/diagnosis.h"
#include "analyzer/profile/attribution.h"
#include "analyzer/profile/suppressions.h"

#include <jansson.h>

typedef struct {
    FILE *stream;
    bool is_first; /* nothing has been written in the open object or array */
} Writer;

static void write_value(Writer *writer, json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    fputs(text ? text : "null", writer->stream);
    free(text);
    json_decref(value);
    writer->is_first = false;
}

static void write_key(Writer *writer, const char *key)
{
    fprintf(writer->stream, "%s\n  \"%s\": ", writer->is_first ? "" : ",", key);
}

static void write_field(Writer *writer, const char *key, json_t *value)
{
    write_key(writer, key);
    write_value(writer, value);
}

static void begin_array(Writer *writer, const char *key)
{
    write_key(writer, key);
    fputc('[', writer->stream);
    writer->is_first = true;
}

static void write_element(Writer *writer, json_t *value)
{
    fputs(writer->is_first ? "\n    " : ",\n    ", writer->stream);
    write_value(writer, value);
}

static void end_array(Writer *writer)
{
    fputs(writer->is_first ? "]" : "\n  ]", writer->stream);
    writer->is_first = false;
}

static json_t *text_value(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

void json_text_print(FILE *stream, const char *text)
{
    write_value(&(Writer){.stream = stream}, text_value(text));
}

static json_t *number_value(uint64_t number)
{
    return json_integer((json_int_t)MIN(number, (uint64_t)INT64_MAX));
}

static json_t *optional_number(bool is_known, uint64_t number)
{
    return is_known ? number_value(number) : json_null();
}

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void set_number(json_t *object, const char *key, uint64_t number)
{
    set(object, key, number_value(number));
}

static json_t *figures_into(json_t *object, const Figures *figures)
{
    set_number(object, "calls", figures->calls);
    set_number(object, "bytes", figures->bytes);
    set_number(object, "peak_bytes", figures->peak_bytes);
    set_number(object, "live_at_exit_bytes", figures->live_bytes);
    set_number(object, "live_at_exit_blocks", figures->live_blocks);
    return object;
}

static json_t *location_value(const Location *location)
{
    static const char *const classes[] = {"own", "wrapper", "library", "allocator", "profiler"};
    json_t *object = json_object();
    set(object, "file", text_value(location ? location->file : NULL));
    set(object, "line", optional_number(location && location->line, location ? location->line : 0));
    set(object, "function", text_value(location ? location->function : "(unknown stack)"));
    set(object, "short_function", text_value(location ? location->short_function : "(unknown stack)"));
    set(object, "module", text_value(location ? location->module_path : NULL));
    set(object, "code", text_value(location ? classes[location->code_class] : NULL));
    return object;
}

static json_t *histogram_value(const Histogram *histogram, const char *key, uint64_t unit)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < histogram->length; i++) {
        if (!histogram->bins[i].count)
            continue;
        json_t *bin = json_object();
        set_number(bin, key, histogram_bin_floor(histogram, i) * unit);
        set_number(bin, "calls", histogram->bins[i].count);
        json_array_append_new(array, bin);
    }
    return array;
}

static json_t *growth_value(const Details *details)
{
    const Growth *growth = details_growth(details);
    if (!growth)
        return json_null();
    json_t *object = json_object();
    set(object, "kind", json_string(growth == &details->moved ? "move" : "realloc"));
    set_number(object, "buffers", growth->chains);
    set_number(object, "steps", growth->steps);
    set_number(object, "doubling_steps", growth->doubling_steps);
    set_number(object, "small_steps", growth->small_steps);
    set_number(object, "first_bytes", growth->first_bytes);
    set_number(object, "largest_bytes", growth->largest_bytes);
    set_number(object, "copied_bytes", growth->copied_bytes);
    return object;
}

static json_t *thread_identity(const Profile *profile, const ProfileThread *thread)
{
    json_t *object = json_object();
    set_number(object, "pid", g_array_index(profile->processes, ProfileProcess, thread->process).pid);
    set_number(object, "tid", thread->tid);
    set(object, "name", text_value(thread->name));
    return object;
}

static json_t *row_identity(const Profile *profile, const Row *row)
{
    if (row->kind == GROUP_THREAD)
        return thread_identity(profile, &g_array_index(profile->threads, ProfileThread, row->thread));
    if (row->kind == GROUP_MODULE)
        return json_pack("{so}", "module", text_value(row->location ? row->location->module_path : NULL));
    json_t *object = location_value(row->location);
    if (row->kind == GROUP_FUNCTION)
        json_object_del(object, "line");
    else
        set(object, "source", text_value(profile_source_text(profile, row->location)));
    set(object, "library_call", text_value(profile_row_library_call(profile, row)));
    set(object, "stack_cut", json_boolean(row->has_cut_stack));
    if (row->kind == GROUP_STACK) {
        g_autoptr(GPtrArray) locations = g_ptr_array_new();
        profile_stack_locations(profile, row->stack, locations);
        json_t *frames = json_array();
        for (guint i = 0; i < locations->len; i++)
            json_array_append_new(frames, location_value(locations->pdata[i]));
        set(object, "frames", frames);
    }
    return object;
}

static json_t *advice_value(const Profile *profile, const Row *row)
{
    AdviceKind kind = advice_choose(profile, row);
    g_autofree char *text = advice_text(profile, row, kind);
    return text ? json_pack("{ssss}", "kind", advice_kind_name(kind), "text", text) : json_null();
}

static json_t *row_object(const Profile *profile, const Row *row)
{
    const Details *details = &row->details;
    json_t *object = figures_into(row_identity(profile, row), &row->self);
    const uint64_t *inclusive = row->inclusive;
    set_number(object, "max_live_bytes", row->self.max_live_bytes);
    set_number(object, "inclusive_calls", inclusive[FIGURE_CALLS]);
    set_number(object, "inclusive_bytes", inclusive[FIGURE_BYTES]);
    set_number(object, "inclusive_peak_bytes", inclusive[FIGURE_PEAK]);
    set_number(object, "inclusive_live_at_exit_bytes", inclusive[FIGURE_LIVE]);
    set_number(object, "short_lived_calls", row->self.short_lived_calls);
    if (profile->sample_interval_bytes) {
        set_number(object, "calls_error", estimate_error(details->calls_variance));
        set_number(object, "bytes_error", estimate_error(details->bytes_variance));
    }
    set(object, "typical_size_bytes", optional_number(row->self.calls, histogram_typical(&details->sizes)));
    set(object, "typical_lifetime_ns",
        optional_number(row->self.calls, histogram_typical(&details->lifetimes) * TICK_NS));
    uint64_t duration_ns = 0;
    bool is_timed = details_allocator_ns(details, &duration_ns);
    set(object, "estimated_allocator_ns", optional_number(is_timed, duration_ns));
    set(object, "growth", growth_value(details));
    set(object, "advice", advice_value(profile, row));
    set(object, "sizes", histogram_value(&details->sizes, "min_bytes", 1));
    set(object, "lifetimes", histogram_value(&details->lifetimes, "min_ns", TICK_NS));
    return object;
}

/* Returns whether rows were left out. */
static bool write_rows(Writer *writer, const char *key, const Profile *profile, GroupKind kind,
                       Ranking ranking)
{
    size_t row_count = 0;
    ranking.has_callers = true;
    g_autoptr(GPtrArray) rows = profile_rank_rows(profile, kind, &ranking, &row_count);
    begin_array(writer, key);
    for (guint i = 0; i < rows->len; i++)
        write_element(writer, row_object(profile, rows->pdata[i]));
    end_array(writer);
    return rows->len < row_count;
}

static json_t *process_value(const Profile *profile, const ProfileProcess *process)
{
    static const char *const ends[] = {"unknown", "exit", "exec", "signal", "detach"};
    json_t *object = json_object();
    set_number(object, "pid", process->pid);
    set_number(object, "parent_pid", process->parent_pid);
    set(object, "name", text_value(process->name));
    set(object, "executable", text_value(process->executable));
    set(object, "command", text_value(process->command));
    set(object, "allocator", text_value(process->allocator));
    set(object, "forked", json_boolean(process->is_fork));
    set(object, "lead", json_boolean(process == profile_lead(profile)));
    set(object, "end", json_string(process->is_running ? "running" : ends[process->end]));
    set(object, "end_code",
        process->end == LOG_END_EXIT || process->end == LOG_END_SIGNAL ? json_integer(process->end_code)
                                                                       : json_null());
    set_number(object, "start_ns", process->start_ns);
    set_number(object, "end_ns", process->end_ns);
    set_number(object, "calls", process->calls);
    set_number(object, "bytes", process->bytes);
    set_number(object, "peak_bytes", process->peak_bytes);
    set_number(object, "live_at_exit_bytes", process->live_bytes);
    set_number(object, "peak_rss_bytes", process->peak_rss_bytes);
    set(object, "peak_rss_is_lower_bound", json_boolean(process->is_peak_rss_lower_bound));
    return object;
}

static void write_processes(Writer *writer, const Profile *profile)
{
    begin_array(writer, "processes");
    for (guint i = 0; i < profile->processes->len; i++)
        write_element(writer, process_value(profile, &g_array_index(profile->processes, ProfileProcess, i)));
    end_array(writer);
    begin_array(writer, "unfollowed_children");
    for (guint i = 0; i < profile->unfollowed->len; i++) {
        const UnfollowedChild *child = &g_array_index(profile->unfollowed, UnfollowedChild, i);
        write_element(writer, json_pack("{sososb}", "pid", optional_number(child->pid, child->pid), "path",
                                        text_value(child->path), "had_preload", child->has_preload));
    }
    end_array(writer);
    begin_array(writer, "threads");
    for (guint i = 0; i < profile->threads->len; i++) {
        const ProfileThread *thread = &g_array_index(profile->threads, ProfileThread, i);
        json_t *object = thread_identity(profile, thread);
        set_number(object, "calls", thread->calls);
        set_number(object, "bytes", thread->bytes);
        write_element(writer, object);
    }
    end_array(writer);
}

static void write_options(Writer *writer, const Profile *profile)
{
    begin_array(writer, "options");
    for (char **option = profile->options; option && *option; option++)
        write_element(writer, text_value(*option));
    end_array(writer);
    begin_array(writer, "suppressions");
    for (guint i = 0; i < profile->suppressions->len; i++) {
        const Suppression *suppression = &g_array_index(profile->suppressions, Suppression, i);
        write_element(writer,
                      json_pack("{sososososo}", "pattern", text_value(suppression->pattern), "file",
                                text_value(suppression->file), "line", number_value(suppression->line),
                                "blocks", number_value(suppression->blocks), "bytes",
                                number_value(suppression->bytes)));
    }
    end_array(writer);
}

static void write_history(Writer *writer, const Profile *profile)
{
    begin_array(writer, "phases");
    for (guint i = 0; i < profile->phases->len; i++) {
        const Phase *phase = &g_array_index(profile->phases, Phase, i);
        write_element(writer, json_pack("{soso}", "name", text_value(phase->name), "time_ns",
                                        number_value(phase->time_ns)));
    }
    end_array(writer);
    const Timeline *timeline = &profile->timeline;
    json_t *rss = json_array();
    json_t *live = json_array();
    for (uint32_t i = 0; i < timeline->length; i++) {
        json_array_append_new(rss, number_value(timeline->points[i].rss_bytes));
        json_array_append_new(live, number_value(timeline->points[i].live_bytes));
    }
    write_field(writer, "timeline",
                json_pack("{sosososo}", "start_ns", number_value(timeline->start_ns), "step_ns",
                          number_value(timeline->bucket_ns), "rss_bytes", rss, "live_bytes", live));
}

static json_t *finding_value(const Profile *profile, const Finding *finding)
{
    const Row *row = profile_row(profile, finding->row);
    const Row *related = profile_row(profile, finding->related_row);
    json_t *object = json_pack("{ssss}", "kind", cause_name(finding->cause), "mechanism", finding->mechanism);
    json_object_update_new(object, row ? location_value(row->location)
                                       : json_pack("{snsnsn}", "file", "line", "function"));
    set_number(object, "bytes", finding->bytes);
    set(object, "growing", json_boolean(finding->urgency == URGENCY_GROWING || finding->cause == CAUSE_LEAK));
    set_number(object, "from_ns", finding->from_ns);
    set_number(object, "to_ns", finding->to_ns);
    set(object, "related", related ? location_value(related->location) : json_null());
    set(object, "summary", text_value(finding->summary));
    set(object, "evidence", text_value(finding->evidence));
    set(object, "advice", text_value(finding->advice));
    set(object, "will_not_help", text_value(finding->futile));
    return object;
}

static json_t *point_value(const MemoryPoint *point)
{
    json_t *object = json_object();
    set_number(object, "time_ns", point->time_ns);
    set_number(object, "rss_bytes", point->rss_bytes);
    set(object, "estimated", json_boolean(!point->census));
    json_t *parts = json_object();
    for (RssPart part = 0; part < PART_COUNT; part++) {
        g_autofree char *key = g_strconcat(rss_part_name(part), "_bytes", NULL);
        set_number(parts, key, point->parts[part]);
    }
    set(object, "parts", parts);
    return object;
}

static void write_diagnosis(Writer *writer, const Profile *profile)
{
    const Diagnosis *diagnosis = profile->diagnosis;
    json_t *object = json_pack("{ssso}", "verdict", cause_name(diagnosis->verdict), "summary",
                               text_value(diagnosis->summary));
    set(object, "moment", diagnosis->moment ? point_value(diagnosis->moment) : json_null());
    set(object, "before_teardown", json_boolean(diagnosis->is_before_teardown));
    json_t *findings = json_array();
    for (guint i = 0; i < diagnosis->findings->len; i++)
        json_array_append_new(findings,
                              finding_value(profile, &g_array_index(diagnosis->findings, Finding, i)));
    set(object, "findings", findings);
    write_field(writer, "diagnosis", object);
    begin_array(writer, "rss_samples");
    for (guint i = 0; i < profile->memory->points->len; i++)
        write_element(writer, point_value(memory_history_point(profile->memory, i)));
    end_array(writer);
}

static void write_summary(Writer *writer, const Profile *profile)
{
    const ProfileProcess *lead = profile_lead(profile);
    write_field(writer, "schema", json_integer(JSON_SCHEMA));
    write_field(writer, "complete", json_boolean(profile->is_complete));
    write_field(writer, "sample_interval_bytes",
                optional_number(profile->sample_interval_bytes, profile->sample_interval_bytes));
    write_field(writer, "command", text_value(lead->command));
    write_field(writer, "allocator", text_value(lead->allocator));
    write_field(writer, "range",
                profile->has_range
                    ? json_pack("{sososb}", "from_ns", number_value(profile->start_ns), "to_ns",
                                number_value(profile->end_ns), "ends_early", profile->is_cut_by_range)
                    : json_null());
    write_field(writer, "selection",
                profile->filter || profile->focus
                    ? figures_into(json_pack("{soso}", "filter", text_value(profile->filter), "focus",
                                             text_value(profile->focus)),
                                   &profile->selected)
                    : json_null());
    json_t *totals = figures_into(json_object(), &profile->totals);
    set_number(totals, "peak_rss_bytes", lead->peak_rss_bytes);
    set(totals, "peak_rss_is_lower_bound", json_boolean(lead->is_peak_rss_lower_bound));
    set_number(totals, "peak_time_ns", lead->peak_ns);
    set_number(totals, "duration_ns", profile->end_ns - profile->start_ns);
    set_number(totals, "short_lived_calls", profile->totals.short_lived_calls);
    set_number(totals, "cut_stack_calls", profile->cut_stack_calls);
    set_number(totals, "profiler_bytes", lead->profiler_bytes);
    write_field(writer, "totals", totals);
    begin_array(writer, "warnings");
    for (guint i = 0; i < profile->warnings->len; i++)
        write_element(writer, text_value(profile->warnings->pdata[i]));
    end_array(writer);
}

void json_report_print(FILE *stream, const Profile *profile, Ranking ranking)
{
    Writer writer = {stream, true};
    fputc('{', stream);
    write_summary(&writer, profile);
    write_diagnosis(&writer, profile);
    bool is_truncated = write_rows(&writer, "lines", profile, GROUP_LINE, ranking);
    if (profile->group != GROUP_LINE) {
        write_field(&writer, "by", json_string(group_kind_name(profile->group)));
        is_truncated |= write_rows(&writer, "groups", profile, profile->group, ranking);
    }
    write_field(&writer, "truncated", json_boolean(is_truncated));
    write_options(&writer, profile);
    write_processes(&writer, profile);
    write_history(&writer, profile);
    fputs("\n}\n", stream);
}
