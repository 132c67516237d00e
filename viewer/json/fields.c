/* Writes figures, locations, a row's details, findings and points of RSS. */
#include "viewer/json/fields.h"

#include "analyzer/diagnose/advice.h"
#include "analyzer/profile/wording.h"

void json_put_main_figures(JsonWriter *json, const uint64_t figures[MAIN_FIGURE_COUNT])
{
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
        json_put_count(json, figure_words(figure)->field, figures[figure]);
}

void json_put_location(JsonWriter *json, const Location *location, bool with_line)
{
    static const char *const classes[] = {"own", "wrapper", "library", "allocator", "profiler"};
    static const Location unknown = {.function = "(unknown stack)", .short_function = "(unknown stack)"};
    const Location *shown = location ? location : &unknown;
    json_put_text(json, "file", shown->file);
    if (with_line)
        json_put_nonzero(json, "line", shown->line);
    json_put_text(json, "function", shown->function);
    json_put_text(json, "short_function", shown->short_function);
    json_put_text(json, "module", shown->module_path);
    json_put_text(json, "code", location ? classes[location->code_class] : NULL);
}

void json_put_histogram(JsonWriter *json, const char *key, const Histogram *histogram, const char *floor_key,
                        uint64_t unit)
{
    json_begin_array(json, key);
    for (uint32_t i = 0; i < histogram->length; i++) {
        if (!histogram->bins[i].count)
            continue;
        json_begin_object(json, NULL);
        json_put_count(json, floor_key, histogram_bin_floor(histogram, i) * unit);
        json_put_count(json, "calls", histogram->bins[i].count);
        json_end(json);
    }
    json_end(json);
}

static void put_growth(JsonWriter *json, const Details *details)
{
    const Growth *growth = details_growth(details);
    if (!json_begin_object_if(json, "growth", growth))
        return;
    json_put_text(json, "kind", growth == details_growth_of(details, GROWTH_BY_MOVE) ? "move" : "realloc");
    json_take_text(json, "text", wording_growth(details));
    json_put_count(json, "buffers", growth->chains);
    json_put_count(json, "steps", growth->steps);
    json_put_count(json, "doubling_steps", growth->doubling_steps);
    json_put_count(json, "small_steps", growth->small_steps);
    json_put_count(json, "first_bytes", growth->first_bytes);
    json_put_count(json, "largest_bytes", growth->largest_bytes);
    json_put_count(json, "copied_bytes", growth->copied_bytes);
    json_end(json);
}

static void put_advice(JsonWriter *json, const Profile *profile, const Diagnosis *diagnosis, const Row *row)
{
    AdviceKind kind = advice_choose_beside(profile, row, diagnosis->findings);
    if (!json_begin_object_if(json, "advice", kind != ADVICE_NONE))
        return;
    json_put_text(json, "kind", advice_kind_name(kind));
    json_take_text(json, "text", advice_text(profile, row, kind));
    json_end(json);
}

void json_put_waste(JsonWriter *json, const Waste *waste)
{
    for (Figure figure = FIGURE_LOST; figure <= FIGURE_DUPLICATE; figure++)
        json_put_count_if(json, figure_words(figure)->field, waste, waste ? waste_bytes(waste, figure) : 0);
}

void json_put_holder(JsonWriter *json, const char *key, const Holder *holder)
{
    if (!json_begin_object_if(json, key, holder->step_count))
        return;
    json_put_text(json, "root", root_kind_name(holder->root));
    json_put_text(json, "name", holder->name);
    json_put_count(json, "retained_bytes", holder->retained_bytes);
    json_put_count(json, "blocks", holder->blocks);
    json_begin_array(json, "path");
    for (uint32_t i = 0; i < holder->step_count; i++) {
        json_begin_object(json, NULL);
        json_put_location(json, holder->path[i].location, true);
        json_put_text(json, "field", holder->path[i].name);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

void json_put_details(JsonWriter *json, const Profile *profile, const Diagnosis *diagnosis, const Row *row)
{
    const Details *details = &row->details;
    json_put_count(json, "max_live_bytes", row->self.max_live_bytes);
    json_put_integer(json, figure_words(FIGURE_GAIN)->field, row_gain_bytes(row));
    json_put_count_if(json, "typical_size_bytes", row->self.calls, histogram_typical(&details->sizes));
    json_put_count_if(json, "typical_lifetime_ns", row->self.calls,
                      histogram_typical(&details->lifetimes) * TICK_NS);
    uint64_t duration_ns = 0;
    bool is_timed = details_allocator_ns(details, &duration_ns);
    json_put_count_if(json, "estimated_allocator_ns", is_timed, duration_ns);
    json_put_count_if(json, "aligned_calls", !profile->lacks_call_facts, details->aligned_calls);
    json_put_count_if(json, "alignment_bytes", details->aligned_calls, details->alignment_bytes);
    json_put_waste(json, profile->holders && row->kind != GROUP_THREAD && !group_kind_is_label(row->kind)
                             ? &details->waste
                             : NULL);
    put_growth(json, details);
    put_advice(json, profile, diagnosis, row);
    json_put_histogram(json, "sizes", &details->sizes, "min_bytes", 1);
    json_put_histogram(json, "lifetimes", &details->lifetimes, "min_ns", TICK_NS);
}

static void put_line(JsonWriter *json, const Profile *profile, RowId row)
{
    if (row != ROW_NONE)
        json_put_location(json, profile_line(profile, row)->location, true);
    else
        json_put_literal(json, "\"file\":null,\"line\":null,\"function\":null");
}

void json_put_finding(JsonWriter *json, const Profile *profile, const Finding *finding)
{
    json_put_text(json, "kind", cause_name(finding->cause));
    json_put_text(json, "mechanism", finding->mechanism);
    json_put_count(json, "pid", profile->processes[finding->process].pid);
    json_put_count(json, "process_count", finding->process_count);
    put_line(json, profile, finding->row);
    json_begin_array(json, "callers");
    for (size_t i = 0; i < MOST_CALLERS && finding->callers[i]; i++) {
        json_begin_object(json, NULL);
        json_put_location(json, finding->callers[i], true);
        json_end(json);
    }
    json_end(json);
    json_put_holder(json, "holder", &finding->holder);
    json_put_count(json, "bytes", finding->bytes);
    json_put_nonzero(json, "bytes_error", finding->error_bytes);
    json_put_flag(json, "growing", finding->urgency == URGENCY_GROWING || finding->cause == CAUSE_LEAK);
    json_put_count(json, "from_ns", finding->from_ns);
    json_put_count(json, "to_ns", finding->to_ns);
    if (json_begin_object_if(json, "related", finding->related_row != ROW_NONE)) {
        json_put_location(json, profile_line(profile, finding->related_row)->location, true);
        json_end(json);
    }
    json_put_text(json, "summary", finding->summary);
    json_put_text(json, "evidence", finding->evidence);
    json_put_text(json, "advice", finding->advice);
    json_put_text(json, "will_not_help", finding->futile);
}

static void put_known(JsonWriter *json, const char *key, KnownAmount amount)
{
    json_put_count_if(json, key, amount.is_known, amount.value);
}

static void put_facts(JsonWriter *json, const RssPoint *point)
{
    json_begin_object(json, "states");
    for (PageState state = 0; state < STATE_COUNT; state++) {
        g_autofree char *name = g_strconcat(page_state_name(state), "_bytes", NULL);
        put_known(json, name, point->facts.states[state]);
    }
    json_end(json);
    put_known(json, "states_age_ns", point->facts.smaps_age_ns);
    put_known(json, "cpu_ns", point->facts.cpu_ns);
    put_known(json, "memory_file_bytes", point->facts.memory_file_bytes);
    put_known(json, "static_bytes", point->static_data.bytes);
    const VariableLevel *variables = point->static_data.variables;
    json_begin_array(json, "variables");
    for (size_t i = 0; i < LISTED_VARIABLES && variables[i].name; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", variables[i].name);
        json_put_text(json, "module", variables[i].module_path);
        json_put_count(json, "size_bytes", variables[i].size_bytes);
        json_put_count(json, "resident_bytes", variables[i].resident_bytes);
        json_end(json);
    }
    json_end(json);
}

void json_put_fork_copies(JsonWriter *json, const char *key, const Profile *profile, const ForkCopies *copies)
{
    if (!json_begin_object_if(json, key, copies))
        return;
    json_put_count(json, "bytes", copies->bytes);
    json_put_flag(json, "is_lower_bound", copies->compared_count < copies->child_count);
    json_put_count(json, "time_ns", copies->time_ns);
    json_put_count(json, "children", copies->child_count);
    json_begin_array(json, "lines");
    for (size_t i = 0; i < LISTED_COPY_LINES && copies->lines[i].row != ROW_NONE; i++) {
        json_begin_object(json, NULL);
        json_put_location(json, profile_line(profile, copies->lines[i].row)->location, true);
        json_put_count(json, "bytes", copies->lines[i].bytes);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

static void put_point(JsonWriter *json, const RssPoint *point)
{
    json_put_count(json, "time_ns", point->time_ns);
    json_put_count(json, "rss_bytes", point->rss_bytes);
    json_put_flag(json, "estimated", !rss_point_is_exact(point));
    json_begin_object(json, "parts");
    for (RssPart part = 0; part < PART_COUNT; part++) {
        g_autofree char *name = g_strconcat(rss_part_name(part), "_bytes", NULL);
        json_put_count(json, name, point->parts[part]);
    }
    json_end(json);
    put_facts(json, point);
}

void json_put_rss_point(JsonWriter *json, const char *key, const RssPoint *point)
{
    if (!json_begin_object_if(json, key, point))
        return;
    put_point(json, point);
    json_end(json);
}

void json_put_peak(JsonWriter *json, const Profile *profile, const Diagnosis *diagnosis)
{
    if (!json_begin_object_if(json, "peak", diagnosis->moment))
        return;
    put_point(json, &diagnosis->peak.point);
    put_line(json, profile, diagnosis->peak.row);
    json_end(json);
}

void json_put_levels(JsonWriter *json, const char *key, const History *history, bool is_rss)
{
    json_begin_array(json, key);
    for (uint32_t i = 0; i < history->levels->len; i++)
        json_put_count(json, NULL,
                       is_rss ? history_level(history, i)->rss_bytes : history_level(history, i)->live_bytes);
    json_end(json);
}

void json_put_phases(JsonWriter *json, const Profile *profile, size_t most)
{
    json_begin_array(json, "phases");
    for (guint i = 0; i < MIN(profile_lead(profile)->phases->len, most); i++) {
        const Phase *phase = &g_array_index(profile_lead(profile)->phases, Phase, i);
        json_begin_object(json, NULL);
        json_put_text(json, "name", phase->name);
        json_put_count(json, "time_ns", phase->time_ns);
        json_end(json);
    }
    json_end(json);
}
