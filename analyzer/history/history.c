/* Makes a history smaller and keeps its sums, by joining buckets or tracks. */
#include "analyzer/history/history.h"

#include "analyzer/base/weighted.h"
#include "analyzer/history/cell_writer.h"

#include <stdlib.h>

History *history_new(TimeAxis axis, uint64_t first_bucket)
{
    History *history = g_new(History, 1);
    *history = (History){.axis = axis,
                         .first_bucket = first_bucket,
                         .levels = g_array_new(FALSE, TRUE, sizeof(Level)),
                         .tracks = g_array_new(FALSE, FALSE, sizeof(Track)),
                         .cells = g_array_new(FALSE, FALSE, sizeof(Cell))};
    return history;
}

void history_free(History *history)
{
    if (!history)
        return;
    g_array_unref(history->levels);
    g_array_unref(history->tracks);
    g_array_unref(history->cells);
    g_free(history);
}

static uint16_t coarse_index(const History *fine, const History *coarse, uint16_t index)
{
    if (index == BUCKET_NEVER)
        return index;
    return (uint16_t)(((fine->first_bucket + index) >> (coarse->axis.shift - fine->axis.shift)) -
                      coarse->first_bucket);
}

History *history_coarsen(const History *history, unsigned shift)
{
    TimeAxis axis = {history->axis.origin_ns, MAX(shift, history->axis.shift)};
    History *coarse = history_new(axis, history->first_bucket >> (axis.shift - history->axis.shift));
    coarse->last = history->last;
    g_array_append_vals(coarse->tracks, history->tracks->data, history->tracks->len);
    /* Which narrow bucket holds each wide one's peak: the last of equals. */
    uint16_t peaks[AXIS_BUCKETS] = {0};
    uint16_t level_count = (uint16_t)history->levels->len;
    for (uint16_t i = 0; i < level_count; i++) {
        uint16_t index = coarse_index(history, coarse, i);
        g_array_set_size(coarse->levels, index + 1U);
        Level *level = history_level(coarse, index);
        const Level *part = history_level(history, i);
        peaks[index] = part->live_bytes >= level->live_bytes ? i : peaks[index];
        *level = (Level){MAX(level->live_bytes, part->live_bytes), MAX(level->rss_bytes, part->rss_bytes)};
    }
    CellWriter writer = {.cells = coarse->cells};
    for (guint i = 0; i < history->cells->len; i++) {
        Cell cell = *history_cell(history, i);
        uint16_t index = coarse_index(history, coarse, cell.bucket);
        if (index != BUCKET_NEVER && peaks[index] != cell.bucket)
            cell.peak_change_bytes = peaks[index] > cell.bucket ? cell.live_change_bytes : 0;
        cell.bucket = index;
        cell.born = coarse_index(history, coarse, cell.born);
        cell_writer_add(&writer, &cell);
    }
    cell_writer_clear(&writer);
    return coarse;
}

/* What a cell adds to the sum, over all buckets, of the bytes held at each bucket's peak. */
static double held_bytes(const History *history, const Cell *cell)
{
    return (double)cell->peak_change_bytes +
           (double)cell->live_change_bytes * (history->levels->len - cell->bucket - 1);
}

double *history_weigh_tracks(const History *const *histories, size_t count)
{
    /* Buckets are told apart by the low bits of their number, since there are no more than that. */
    double bucket_calls[AXIS_BUCKETS] = {0};
    double calls = 1;
    double bytes = 1;
    double held = 1;
    size_t track_count = 0;
    uint32_t bucket_count = 1;
    for (const History *const *at = histories; at < histories + count; at++) {
        track_count += (*at)->tracks->len;
        bucket_count = MAX(bucket_count, (*at)->levels->len);
        for (guint i = 0; i < (*at)->cells->len; i++) {
            const Cell *cell = history_cell(*at, i);
            bucket_calls[((*at)->first_bucket + cell->bucket) % AXIS_BUCKETS] += (double)cell->calls;
            calls += (double)cell->calls;
            bytes += (double)cell->bytes;
            held += held_bytes(*at, cell);
        }
    }
    double *all = g_new0(double, track_count + 1);
    double *weights = all;
    for (const History *const *at = histories; at < histories + count; weights += (*at++)->tracks->len) {
        for (guint i = 0; i < (*at)->cells->len; i++) {
            const Cell *cell = history_cell(*at, i);
            double calls_then = bucket_calls[((*at)->first_bucket + cell->bucket) % AXIS_BUCKETS] + 1;
            weights[cell->track] += (double)cell->calls / calls + (double)cell->bytes / bytes +
                                    held_bytes(*at, cell) / MAX(held, 1) +
                                    (double)cell->calls / calls_then / bucket_count;
        }
    }
    return all;
}

static bool *choose_kept_tracks(const History *history, size_t most_cells)
{
    uint32_t count = history->tracks->len;
    g_autofree double *weights = history_weigh_tracks(&history, 1);
    g_autofree Weighted *ranked = g_new(Weighted, count + 1);
    g_autofree uint32_t *cell_counts = g_new0(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        ranked[i] = (Weighted){weights[i], i};
    for (guint i = 0; i < history->cells->len; i++)
        cell_counts[history_cell(history, i)->track]++;
    qsort(ranked, count, sizeof *ranked, weighted_compare);
    bool *is_kept = g_new0(bool, count + 1);
    for (uint32_t i = 0; i < count && cell_counts[ranked[i].id] <= most_cells; i++) {
        most_cells -= cell_counts[ranked[i].id];
        is_kept[ranked[i].id] = history_track(history, ranked[i].id)->stack != STACK_LUMPED;
    }
    return is_kept;
}

History *history_lump(const History *history, size_t most_cells, uint32_t *renumbered)
{
    History *lumped = history_new(history->axis, history->first_bucket);
    lumped->last = history->last;
    g_array_append_vals(lumped->levels, history->levels->data, history->levels->len);
    g_autofree bool *is_kept = choose_kept_tracks(history, most_cells);
    g_autofree uint32_t *scratch = renumbered ? NULL : g_new(uint32_t, history->tracks->len + 1);
    renumbered = renumbered ? renumbered : scratch;
    g_autoptr(GHashTable) numbers = g_hash_table_new(hash_packed_key, NULL); /* by line and owner, plus one */
    for (uint32_t i = 0; i < history->tracks->len; i++) {
        Track track = *history_track(history, i);
        uint64_t key = (uint64_t)track.line << 32 | track_owner(track);
        guint number = is_kept[i] ? 0 : number_table_get(numbers, key);
        if (!number) {
            track.stack = is_kept[i] ? track.stack : STACK_LUMPED;
            number = g_array_append_val(lumped->tracks, track)->len;
        }
        if (!is_kept[i])
            number_table_set(numbers, key, number);
        renumbered[i] = number - 1;
    }
    CellWriter writer = {.cells = lumped->cells};
    for (guint i = 0; i < history->cells->len; i++) {
        Cell cell = *history_cell(history, i);
        cell.track = renumbered[cell.track];
        cell_writer_add(&writer, &cell);
    }
    cell_writer_clear(&writer);
    return lumped;
}
