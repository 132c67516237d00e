/* Writes a comparison, a check, and a run's totals. */
#include "viewer/json/change_json.h"

#include "analyzer/base/amounts.h"
#include "analyzer/compare/saved_report.h"
#include "viewer/json/fields.h"
#include "viewer/text/change_output.h"
#include "viewer/text/change_wording.h"

static void put_difference(JsonWriter *json, Figure figure, const uint64_t *before, const uint64_t *after)
{
    int64_t distance = (int64_t)MIN(amount_distance(before[figure], after[figure]), (uint64_t)INT64_MAX);
    json_put_integer(json, figure_words(figure)->field,
                     after[figure] > before[figure] ? distance : -distance);
}

static void put_notes(JsonWriter *json, const GPtrArray *notes)
{
    json_put_texts(json, "notes", (const char *const *)notes->pdata, notes->len);
}

static void put_line(JsonWriter *json, const DigestLine *line, bool is_whole_function)
{
    json_put_text(json, "file", line->file);
    json_put_count_if(json, "line", line->number && !is_whole_function, line->number);
    json_put_text(json, "function", line->function);
    json_put_text(json, "source", is_whole_function ? NULL : line->source);
}

static void put_run(JsonWriter *json, const char *key, const Digest *run)
{
    if (!json_begin_object_if(json, key, run))
        return;
    json_put_text(json, "name", run->name);
    json_put_text(json, "command", run->command);
    json_put_flag(json, "complete", run->is_complete);
    json_put_nonzero(json, "sample_interval_bytes", run->sample_interval_bytes);
    json_put_text(json, "verdict", run->verdict);
    json_begin_object(json, "totals");
    json_put_main_figures(json, run->totals);
    json_put_nonzero(json, figure_words(FIGURE_RSS)->field, run->totals[FIGURE_RSS]);
    json_put_flag(json, "peak_rss_is_lower_bound", run->is_rss_lower_bound);
    for (Figure figure = FIGURE_LOST; figure <= FIGURE_DUPLICATE; figure++)
        json_put_count_if(json, figure_words(figure)->field, run->has_scan, run->totals[figure]);
    json_end(json);
    json_end(json);
}

static void put_side(JsonWriter *json, const Change *change, bool is_old)
{
    const DigestLine *line = is_old ? change->old_line : change->new_line;
    if (!json_begin_object_if(json, is_old ? "old" : "new", line))
        return;
    put_line(json, line, change->is_whole_function);
    json_put_main_figures(json, is_old ? change->before : change->after);
    json_end(json);
}

static void put_change(JsonWriter *json, const Change *change)
{
    json_begin_object(json, NULL);
    put_line(json, change_line(change), change->is_whole_function);
    json_put_text(json, "status", change_status(change));
    json_begin_object(json, "change");
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_LIVE; figure++)
        put_difference(json, figure, change->before, change->after);
    json_end(json);
    put_side(json, change, true);
    put_side(json, change, false);
    json_end(json);
}

static void put_holders(JsonWriter *json, const GArray *changes, size_t top)
{
    json_begin_array(json, "holders");
    for (size_t i = 0; i < listed_count(changes, top); i++) {
        const HolderChange *change = &g_array_index(changes, HolderChange, i);
        json_begin_object(json, NULL);
        json_put_text(json, "name", change->name);
        json_put_count(json, "old_bytes", change->before_bytes);
        json_put_count(json, "new_bytes", change->after_bytes);
        json_end(json);
    }
    json_end(json);
}

void comparison_print_json(FILE *stream, const Comparison *comparison, size_t top)
{
    JsonWriter *json = &(JsonWriter){stream, .layout = LAYOUT_INDENTED};
    json_begin_object(json, NULL);
    json_put_count(json, "schema", JSON_SCHEMA);
    put_run(json, "old", comparison->before);
    put_run(json, "new", comparison->after);
    json_begin_object(json, "change");
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_RSS; figure++) {
        if (comparison_has_total(comparison, figure))
            put_difference(json, figure, comparison->before->totals, comparison->after->totals);
        else
            json_put_null(json, figure_words(figure)->field);
    }
    json_end(json);
    size_t count = listed_count(comparison->changes, top);
    json_begin_array(json, "lines");
    for (size_t i = 0; i < count; i++)
        put_change(json, &g_array_index(comparison->changes, Change, i));
    json_end(json);
    put_holders(json, comparison->holders, top);
    json_put_flag(json, "truncated", count < comparison->changes->len);
    json_put_count(json, "unchanged_lines", comparison->unchanged_count);
    put_notes(json, comparison->notes);
    json_end(json);
}

static void put_amount(JsonWriter *json, const char *key, uint64_t amount, uint64_t iterations)
{
    if (iterations)
        json_put_real(json, key, (double)amount / (double)iterations);
    else
        json_put_count(json, key, amount);
}

static void put_outcome(JsonWriter *json, const Gate *gate, const Outcome *outcome, size_t top)
{
    static const char *const rules[] = {"complete", "budget", "growth", "leaks", "verdict", "lost"};
    json_begin_object(json, NULL);
    json_put_text(json, "rule", rules[outcome->kind]);
    json_put_flag(json, "passed", outcome->has_passed);
    json_take_text(json, "message", wording_outcome(gate, outcome));
    if (outcome->kind == RULE_VERDICT) {
        json_put_text(json, "forbidden", outcome->reason);
    } else if (outcome->kind != RULE_COMPLETE) {
        json_put_text(json, "figure",
                      figure_words(outcome->kind == RULE_LOST ? FIGURE_LOST : outcome->figure)->field);
        json_put_nonzero(json, "per", outcome->iterations);
        put_amount(json, "value", outcome->value, outcome->iterations);
        if (outcome->iterations)
            json_put_real(json, "limit", outcome->limit_each);
        else
            json_put_count(json, "limit", outcome->limit);
    }
    size_t count = listed_count(outcome->culprits, top);
    json_put_flag(json, "truncated", count < outcome->culprits->len);
    json_begin_array(json, "lines");
    for (size_t i = 0; i < count; i++) {
        const Culprit *culprit = &g_array_index(outcome->culprits, Culprit, i);
        json_begin_object(json, NULL);
        put_line(json, culprit->line, false);
        put_amount(json, "amount", culprit->amount, outcome->iterations);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

void gate_print_json(FILE *stream, const Gate *gate, size_t top)
{
    JsonWriter *json = &(JsonWriter){stream, .layout = LAYOUT_INDENTED};
    json_begin_object(json, NULL);
    json_put_count(json, "schema", JSON_SCHEMA);
    json_put_flag(json, "passed", !gate->failure_count);
    put_run(json, "run", gate->run);
    put_run(json, "baseline", gate->comparison ? gate->comparison->before : NULL);
    json_begin_array(json, "checks");
    for (guint i = 0; i < gate->outcomes->len; i++)
        put_outcome(json, gate, &g_array_index(gate->outcomes, Outcome, i), top);
    json_end(json);
    put_notes(json, gate->notes);
    json_end(json);
}

void digest_print_bencher(FILE *stream, const Digest *run, const Rules *rules, const char *benchmark)
{
    JsonWriter *json = &(JsonWriter){stream, .layout = LAYOUT_INDENTED};
    json_begin_object(json, NULL);
    json_begin_object(json, benchmark);
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_RSS; figure++) {
        if (figure == FIGURE_RSS && !run->totals[figure])
            continue;
        json_begin_object(json, figure_words(figure)->bencher);
        put_amount(json, "value", run->totals[figure], rules_iterations_of(rules, figure));
        json_end(json);
    }
    json_end(json);
    json_end(json);
}
