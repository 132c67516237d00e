/* A comparison and a check as JSON, and a run in Bencher Metric Format. docs/diff-and-check.md lists the
 * fields. */
#include "viewer/text/change_output.h"

#include "viewer/json/json.h"
#include "viewer/text/change_wording.h"

#include <jansson.h>

static void print_object(FILE *stream, json_t *object)
{
    json_dumpf(object, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(object);
}

static json_t *count_value(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, (uint64_t)INT64_MAX));
}

static json_t *known_count(uint64_t count)
{
    return count ? count_value(count) : json_null();
}

static json_t *difference_value(uint64_t before, uint64_t after)
{
    json_int_t distance = (json_int_t)MIN(distance_between(before, after), (uint64_t)INT64_MAX);
    return json_integer(after > before ? distance : -distance);
}

static json_t *notes_value(const GPtrArray *notes)
{
    json_t *array = json_array();
    for (guint i = 0; i < notes->len; i++) {
        g_autofree char *valid = g_utf8_make_valid(notes->pdata[i], -1);
        json_array_append_new(array, json_string(valid));
    }
    return array;
}

static json_t *line_value(const DigestLine *line, bool is_whole_function)
{
    return json_pack("{ss?sossss?}", "file", line->file, "line",
                     known_count(is_whole_function ? 0 : line->number), "function", line->function, "source",
                     is_whole_function ? NULL : line->source);
}

static json_t *figures_into(json_t *object, const uint64_t *values)
{
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
        json_object_set_new(object, figure_words(figure)->field, count_value(values[figure]));
    return object;
}

static json_t *differences_value(const uint64_t *before, const uint64_t *after)
{
    json_t *object = json_object();
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
        json_object_set_new(object, figure_words(figure)->field,
                            difference_value(before[figure], after[figure]));
    return object;
}

static json_t *run_value(const Digest *run)
{
    json_t *totals = figures_into(json_object(), run->totals);
    json_object_set_new(totals, figure_words(FIGURE_RSS)->field, known_count(run->totals[FIGURE_RSS]));
    json_object_set_new(totals, "peak_rss_is_lower_bound", json_boolean(run->is_rss_lower_bound));
    return json_pack("{ssss?sbsoss?so}", "name", run->name, "command", run->command, "complete",
                     run->is_complete, "sample_interval_bytes", known_count(run->sample_interval_bytes),
                     "verdict", run->verdict, "totals", totals);
}

static json_t *side_value(const Change *change, const DigestLine *line, const uint64_t *values)
{
    return line ? figures_into(line_value(line, change->is_whole_function), values) : json_null();
}

void comparison_print_json(FILE *stream, const Comparison *comparison, size_t top)
{
    json_t *lines = json_array();
    size_t count = listed_count(comparison->changes, top);
    for (size_t i = 0; i < count; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        json_t *object = line_value(change_line(change), change->is_whole_function);
        json_object_set_new(object, "status", json_string(change_status(change)));
        json_object_set_new(object, "change", differences_value(change->before, change->after));
        json_object_set_new(object, "old", side_value(change, change->old_line, change->before));
        json_object_set_new(object, "new", side_value(change, change->new_line, change->after));
        json_array_append_new(lines, object);
    }
    const uint64_t *before = comparison->before->totals;
    const uint64_t *after = comparison->after->totals;
    json_t *totals = differences_value(before, after);
    json_object_set_new(totals, figure_words(FIGURE_RSS)->field,
                        comparison_has_total(comparison, FIGURE_RSS)
                            ? difference_value(before[FIGURE_RSS], after[FIGURE_RSS])
                            : json_null());
    print_object(
        stream, json_pack("{sisososososbsoso}", "schema", JSON_SCHEMA, "old", run_value(comparison->before),
                          "new", run_value(comparison->after), "change", totals, "lines", lines, "truncated",
                          count < comparison->changes->len, "unchanged_lines",
                          count_value(comparison->unchanged_count), "notes", notes_value(comparison->notes)));
}

static json_t *outcome_value(const Gate *gate, const Outcome *outcome, size_t top)
{
    static const char *const rules[] = {"complete", "budget", "growth", "leaks", "verdict"};
    g_autofree char *sentence = wording_outcome(gate, outcome);
    json_t *object = json_pack("{sssbss}", "rule", rules[outcome->kind], "passed", outcome->has_passed,
                               "message", sentence);
    if (outcome->kind == RULE_VERDICT) {
        json_object_set_new(object, "forbidden", json_string(outcome->reason));
    } else if (outcome->kind != RULE_COMPLETE) {
        json_object_set_new(object, "figure", json_string(figure_words(outcome->figure)->field));
        json_object_set_new(object, "value", count_value(outcome->value));
        json_object_set_new(object, "limit", count_value(outcome->limit));
    }
    json_t *lines = json_array();
    for (size_t i = 0; i < listed_count(outcome->culprits, top); i++) {
        const Culprit *culprit = &g_array_index(outcome->culprits, Culprit, i);
        json_t *line = line_value(culprit->line, false);
        json_object_set_new(line, "amount", count_value(culprit->amount));
        json_array_append_new(lines, line);
    }
    json_object_set_new(object, "truncated", json_boolean(json_array_size(lines) < outcome->culprits->len));
    json_object_set_new(object, "lines", lines);
    return object;
}

void gate_print_json(FILE *stream, const Gate *gate, size_t top)
{
    json_t *checks = json_array();
    for (guint i = 0; i < gate->outcomes->len; i++)
        json_array_append_new(checks, outcome_value(gate, &g_array_index(gate->outcomes, Outcome, i), top));
    print_object(stream, json_pack("{sisbsosososo}", "schema", JSON_SCHEMA, "passed", !gate->failure_count,
                                   "run", run_value(gate->run), "baseline",
                                   gate->comparison ? run_value(gate->comparison->before) : json_null(),
                                   "checks", checks, "notes", notes_value(gate->notes)));
}

void digest_print_bencher(FILE *stream, const Digest *run, const char *benchmark)
{
    json_t *figures = json_object();
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_RSS; figure++)
        if (figure != FIGURE_RSS || run->totals[figure])
            json_object_set_new(figures, figure_words(figure)->bencher,
                                json_pack("{so}", "value", count_value(run->totals[figure])));
    g_autofree char *name = g_utf8_make_valid(benchmark, -1);
    print_object(stream, json_pack("{so}", name, figures));
}
