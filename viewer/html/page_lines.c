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
    json_put_integer(json, "location", numbering_index(&data->locations, row->location));
    json_put_text(json, "libraryCall", profile_row_library_call(profile, row));
    json_put_details(json, profile, data->diagnosis, row);
    json_put_histogram(json, "liveAges", &row->details.live_ages, "min_ns", TICK_NS);
    if (profile->sample_interval_bytes) {
        json_put_real(json, "callsVariance", row->details.calls_variance);
        json_put_real(json, "bytesVariance", row->details.bytes_variance);
    }
    json_end(json);
}

static void add_weight(Weighted *rows, RowId row, double weight)
{
    if (row != ROW_NONE)
        rows[row].weight = MAX(rows[row].weight, 0) + weight;
}

static void weigh_findings(Weighted *rows, const Diagnosis *diagnosis)
{
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        add_weight(rows, finding->row, BLAMED_WEIGHT);
        add_weight(rows, finding->related_row, BLAMED_WEIGHT);
        for (uint32_t step = 0; step < finding->holder.step_count; step++)
            add_weight(rows, finding->holder.path[step].row, BLAMED_WEIGHT);
    }
}

/* One small block can retain most of the heap. */
static void weigh_holders(Weighted *rows, const HolderTree *tree, uint64_t peak_bytes)
{
    for (uint32_t i = 0; i < tree->steps->len; i++)
        add_weight(rows, holder_tree_step(tree, i)->row,
                   amount_share(holder_tree_step(tree, i)->retained_bytes, peak_bytes));
}

/* A line with few, small blocks can still pin most of the heap, and one with none can map most of RSS. */
static void weigh_account(Weighted *rows, const Diagnosis *diagnosis)
{
    const RssPoint *moment = diagnosis->moment;
    add_weight(rows, diagnosis->peak.row, BLAMED_WEIGHT);
    for (guint i = 0; i < moment->lines->len; i++) {
        const LineLevel *line = &g_array_index(moment->lines, LineLevel, i);
        if (line->mapped_bytes + line->stack_bytes)
            add_weight(rows, line->row,
                       amount_share(line->mapped_bytes + line->stack_bytes, moment->rss_bytes));
    }
    for (guint i = 0; i < diagnosis->maps->len; i++) {
        const RssPoint *point = g_ptr_array_index(diagnosis->maps, i);
        for (guint j = 0; j < point->census->lines->len; j++) {
            const LinePages *line = &g_array_index(point->census->lines, LinePages, j);
            uint64_t bytes = line->pinned_bytes + line->left_gap_bytes + line->releasable_bytes;
            add_weight(rows, line->row, amount_share(bytes, point->rss_bytes));
        }
    }
}

/* A line that has shrunk to next to nothing is still news. */
static void weigh_changes(Weighted *rows, const Comparison *comparison, uint32_t row_count)
{
    for (guint i = 0; i < comparison->changes->len; i++) {
        const DigestLine *line = g_array_index(comparison->changes, Change, i).new_line;
        if (line && line->row < row_count)
            add_weight(rows, line->row, 1.0 / (i + 1));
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
    weigh_findings(rows, data->diagnosis);
    for (uint32_t i = 0; i < data->listed->len; i++) {
        const ListedProcess *listed = page_listed(data, i);
        weigh_findings(rows, listed->diagnosis);
        if (listed->has_account && listed->diagnosis->moment)
            weigh_account(rows, listed->diagnosis);
    }
    if (profile->holders)
        weigh_holders(rows, profile->holders, profile->totals.peak_bytes);
    if (data->options.comparison)
        weigh_changes(rows, data->options.comparison, profile->line_count);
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
    data->line_location_count = data->locations.list->len;
    json_put_integer(data->json, "mergedLines", count - data->other_line);
}
