/* Chooses the lines that the page tells apart, and writes what is known of each over the whole run. */
#include "analyzer/base/weighted.h"
#include "viewer/html/page_data.h"
#include "viewer/json/fields.h"

#include <stdlib.h>

/* More than all the tracks weigh together. */
enum { BLAMED_WEIGHT = 100 };

static void write_line(PageData *data, const Row *row)
{
    JsonWriter *json = data->json;
    const Profile *profile = data->profile;
    json_begin_object(json, NULL);
    json_put_integer(json, "location", row->location ? page_code_location(data, row->location) : -1);
    json_put_text(json, "libraryCall", profile_row_library_call(profile, row));
    json_put_details(json, profile, data->diagnosis, row);
    json_end(json);
}

static void add_weight(Weighted *rows, RowId row, double weight)
{
    if (row != ROW_NONE)
        rows[row].weight = MAX(rows[row].weight, 0) + weight;
}

/* A line with few, small blocks can still pin most of the heap. */
static void weigh_diagnosis(Weighted *rows, const Diagnosis *diagnosis)
{
    add_weight(rows, diagnosis->peak.row, BLAMED_WEIGHT);
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        add_weight(rows, finding->row, BLAMED_WEIGHT);
        add_weight(rows, finding->related_row, BLAMED_WEIGHT);
    }
    for (guint i = 0; i < diagnosis->maps->len; i++) {
        const RssPoint *point = g_ptr_array_index(diagnosis->maps, i);
        for (guint j = 0; j < point->census->lines->len; j++) {
            const LinePages *line = &g_array_index(point->census->lines, LinePages, j);
            add_weight(rows, line->row,
                       (double)(line->pinned_bytes + line->releasable_bytes) /
                           (double)(point->rss_bytes + 1));
        }
    }
}

void page_lines_write(PageData *data)
{
    const Profile *profile = data->profile;
    g_autofree Weighted *rows = g_new(Weighted, profile->line_count);
    for (RowId row = 0; row < profile->line_count; row++)
        rows[row] = (Weighted){-1, row};
    for (uint32_t i = 0; i < data->tracks->len; i++)
        add_weight(rows, page_track(data, i)->track.line, page_track(data, i)->weight);
    weigh_diagnosis(rows, data->diagnosis);
    qsort(rows, profile->line_count, sizeof *rows, weighted_compare);

    uint32_t count = 0;
    json_begin_array(data->json, "lines");
    for (; count < profile->line_count && rows[count].weight > -1; count++) {
        if (count < data->limits.lines) {
            write_line(data, &data->view->lines[rows[count].id]);
            id_map_set(&data->line_of_row, rows[count].id, count + 1);
        }
    }
    json_end(data->json);
    data->other_line = MIN(count, data->limits.lines);
    data->line_location_count = data->locations->len;
    json_put_integer(data->json, "mergedLines", count - data->other_line);
}
