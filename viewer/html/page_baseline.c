/* Writes how the totals and the lines changed since a baseline. */
#include "viewer/html/page_data.h"
#include "viewer/text/change_wording.h"

static void write_figures(JsonWriter *json, const char *key, const uint64_t *figures, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_put_count(json, NULL, figures[i]);
    json_end(json);
}

/* The page's lines that a change stands for: none if the line is gone, and several for a whole function. */
static void write_lines(const PageData *data, const Change *change)
{
    const Digest *after = data->options.comparison->after;
    const DigestLine *first = change->is_whole_function ? digest_line(after, 0) : change->new_line;
    size_t count = !change->new_line ? 0 : change->is_whole_function ? after->lines->len : 1;
    json_begin_array(data->json, "lines");
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(first[i].short_function, change->new_line->short_function) &&
            id_map_get(&data->line_of_row, first[i].row))
            json_put_integer(data->json, NULL, page_line_of_row(data, first[i].row));
    json_end(data->json);
}

static void write_change(const PageData *data, Places *places, const Change *change)
{
    JsonWriter *json = data->json;
    json_begin_object(json, NULL);
    json_put_text(json, "status", change_status(change));
    json_put_flag(json, "isWholeFunction", change->is_whole_function);
    write_lines(data, change);
    write_figures(json, "before", change->before, MAIN_FIGURE_COUNT);
    write_figures(json, "after", change->after, MAIN_FIGURE_COUNT);
    json_take_text(json, "oldPlace", change->old_line ? places_name(places, change->old_line) : NULL);
    json_put_text(json, "oldText",
                  change->old_line && data->options.with_source ? change->old_line->source : NULL);
    json_end(json);
}

void page_baseline_write(PageData *data)
{
    JsonWriter *json = data->json;
    const Comparison *comparison = data->options.comparison;
    if (!json_begin_object_if(json, "baseline", comparison))
        return;
    size_t total_count = comparison_has_total(comparison, FIGURE_RSS) ? RUN_FIGURE_COUNT : MAIN_FIGURE_COUNT;
    g_autoptr(Places) places = places_new(comparison->before, comparison->after);
    json_put_text(json, "name", comparison->before->name);
    json_put_text(json, "verdict", comparison->before->verdict);
    write_figures(json, "before", comparison->before->totals, total_count);
    write_figures(json, "after", comparison->after->totals, total_count);
    json_put_texts(json, "notes", (const char *const *)comparison->notes->pdata, comparison->notes->len);
    json_put_count(json, "unlisted", amount_less(comparison->changes->len, data->limits.lines));
    json_begin_array(json, "changes");
    for (guint i = 0; i < MIN(comparison->changes->len, data->limits.lines); i++)
        write_change(data, places, &g_array_index(comparison->changes, Change, i));
    json_end(json);
    json_end(json);
}
