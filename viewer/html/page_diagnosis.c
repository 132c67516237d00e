/* Writes the diagnosis and its evidence. */
#include "analyzer/profile/failed_calls.h"
#include "analyzer/profile/memory_wording.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

static void write_finding(const PageData *data, const Finding *finding)
{
    json_begin_object(data->json, NULL);
    json_put_finding(data->json, data->profile, finding);
    json_put_integer(data->json, "lineIndex", page_line_of_row(data, finding->row));
    json_put_integer(data->json, "relatedIndex", page_line_of_row(data, finding->related_row));
    json_end(data->json);
}

static void write_stretch(const PageData *data, const PageStretch *stretch)
{
    json_begin_array(data->json, NULL);
    JSON_PUT_INTEGERS(data->json, stretch->address, stretch->live_bytes, stretch->pinned_bytes,
                      stretch->releasable_bytes, page_line_of_row(data, stretch->freed_row));
    for (size_t i = 0; i < STRETCH_PINNERS && stretch->pinners[i].row != ROW_NONE; i++)
        JSON_PUT_INTEGERS(data->json, page_line_of_row(data, stretch->pinners[i].row),
                          stretch->pinners[i].bytes);
    json_end(data->json);
}

static void write_map(const PageData *data, const RssPoint *point)
{
    JsonWriter *json = data->json;
    const PageCensus *census = point->census;
    json_begin_object(json, NULL);
    json_put_count(json, "timeNs", point->time_ns);
    json_put_count(json, "stretchBytes", census->stretch_bytes);
    json_begin_array(json, "stretches");
    for (guint i = 0; i < census->stretches->len; i++)
        write_stretch(data, &g_array_index(census->stretches, PageStretch, i));
    json_end(json);
    json_begin_array(json, "lines");
    for (guint i = 0; i < census->lines->len; i++) {
        const LinePages *line = &g_array_index(census->lines, LinePages, i);
        if (!id_map_get(&data->line_of_row, line->row))
            continue;
        json_begin_array(json, NULL);
        JSON_PUT_INTEGERS(json, page_line_of_row(data, line->row), line->resident_bytes, line->pinned_bytes,
                          line->releasable_bytes);
        json_end(json);
    }
    json_end(json);
    json_end(json);
}

void page_diagnosis_write(PageData *data)
{
    JsonWriter *json = data->json;
    const Diagnosis *diagnosis = data->diagnosis;
    json_begin_object(json, "diagnosis");
    json_put_text(json, "verdict", cause_name(diagnosis->verdict));
    json_put_text(json, "summary", diagnosis->summary);
    json_take_text(json, "failedCalls", failed_calls_sentence(data->profile));
    json_put_integer(json, "momentNs", diagnosis->moment ? (int64_t)diagnosis->moment->time_ns : -1);
    json_put_peak(json, data->profile, diagnosis);
    json_put_integer(json, "peakLineIndex", page_line_of_row(data, diagnosis->peak.row));
    json_take_text(json, "states", diagnosis->moment ? memory_wording_states(diagnosis->moment) : NULL);
    json_take_text(json, "copies", memory_wording_copies(data->profile));
    json_begin_array(json, "findings");
    for (guint i = 0; i < diagnosis->findings->len; i++)
        write_finding(data, &g_array_index(diagnosis->findings, Finding, i));
    json_end(json);
    json_put_rss_points(json, "points", data->profile);
    json_begin_array(json, "maps");
    for (guint i = 0; i < diagnosis->maps->len; i++)
        write_map(data, g_ptr_array_index(diagnosis->maps, i));
    json_end(json);
    json_end(json);
}
