/* Writes the diagnosis and its evidence. */
#include "analyzer/diagnose/diagnosis.h"
#include "viewer/html/page_data.h"

static void write_finding(const PageData *data, const Finding *finding)
{
    GString *json = data->json;
    script_open(json, NULL, '{');
    script_text(json, "kind", cause_name(finding->cause));
    script_number(json, "line", page_line_of_row(data, finding->row));
    script_number(json, "relatedLine", page_line_of_row(data, finding->related_row));
    script_number(json, "bytes", (int64_t)finding->bytes);
    script_number(json, "fromNs", (int64_t)finding->from_ns);
    script_number(json, "toNs", (int64_t)finding->to_ns);
    script_text(json, "summary", finding->summary);
    script_text(json, "evidence", finding->evidence);
    script_text(json, "advice", finding->advice);
    script_text(json, "futile", finding->futile);
    script_close(json, '}');
}

static void write_parts(GString *json, const MemoryHistory *history)
{
    script_open(json, "partNames", '[');
    for (RssPart part = 0; part < PART_COUNT; part++)
        script_text(json, NULL, rss_part_name(part));
    script_close(json, ']');
    script_open(json, "samples", '[');
    for (guint i = 0; i < history->points->len; i++) {
        const MemoryPoint *point = memory_history_point(history, i);
        script_open(json, NULL, '{');
        script_number(json, "timeNs", (int64_t)point->time_ns);
        script_flag(json, "isEstimate", !point->census);
        script_open(json, "parts", '[');
        for (RssPart part = 0; part < PART_COUNT; part++)
            script_number(json, NULL, (int64_t)point->parts[part]);
        script_close(json, ']');
        script_close(json, '}');
    }
    script_close(json, ']');
}

static void write_stretch(const PageData *data, const PageStretch *stretch)
{
    script_open(data->json, NULL, '[');
    SCRIPT_NUMBERS(data->json, stretch->address, stretch->live_bytes, stretch->pinned_bytes,
                   stretch->releasable_bytes, page_line_of_row(data, stretch->freed_row));
    for (size_t i = 0; i < STRETCH_PINNERS && stretch->pinners[i].row != ROW_NONE; i++)
        SCRIPT_NUMBERS(data->json, page_line_of_row(data, stretch->pinners[i].row),
                       stretch->pinners[i].bytes);
    script_close(data->json, ']');
}

static void write_map(const PageData *data, const MemoryPoint *point)
{
    GString *json = data->json;
    const PageCensus *census = point->census;
    script_open(json, NULL, '{');
    script_number(json, "timeNs", (int64_t)point->time_ns);
    script_number(json, "stretchBytes", (int64_t)census->stretch_bytes);
    script_open(json, "stretches", '[');
    for (guint i = 0; i < census->stretches->len; i++)
        write_stretch(data, &g_array_index(census->stretches, PageStretch, i));
    script_close(json, ']');
    script_open(json, "lines", '[');
    for (guint i = 0; i < census->lines->len; i++) {
        const LinePages *line = &g_array_index(census->lines, LinePages, i);
        if (!id_map_get(&data->line_of_row, line->row))
            continue;
        script_open(json, NULL, '[');
        SCRIPT_NUMBERS(json, page_line_of_row(data, line->row), line->resident_bytes, line->pinned_bytes,
                       line->releasable_bytes);
        script_close(json, ']');
    }
    script_close(json, ']');
    script_close(json, '}');
}

void page_diagnosis_write(PageData *data)
{
    GString *json = data->json;
    const Diagnosis *diagnosis = data->profile->diagnosis;
    script_open(json, "diagnosis", '{');
    script_text(json, "verdict", cause_name(diagnosis->verdict));
    script_text(json, "summary", diagnosis->summary);
    script_number(json, "momentNs", diagnosis->moment ? (int64_t)diagnosis->moment->time_ns : -1);
    script_open(json, "findings", '[');
    for (guint i = 0; i < diagnosis->findings->len; i++)
        write_finding(data, &g_array_index(diagnosis->findings, Finding, i));
    script_close(json, ']');
    write_parts(json, data->profile->memory);
    script_open(json, "maps", '[');
    for (guint i = 0; i < diagnosis->maps->len; i++)
        write_map(data, g_ptr_array_index(diagnosis->maps, i));
    script_close(json, ']');
    script_close(json, '}');
}
