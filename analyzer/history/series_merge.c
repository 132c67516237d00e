/* Joins the buckets and the tracks of a series. */
#include "analyzer/history/series_merge.h"

#include <stdlib.h>

/* Sums the cells that have come to share a track and a bucket. A track's cells are in order of time. */
static void join_cells(Series *series)
{
    g_autofree uint32_t *latest = g_new0(uint32_t, series->tracks->len); /* plus one */
    uint32_t length = 0;
    for (size_t i = 0; i < series->cells->len; i++) {
        const Cell *cell = series_cell(series, i);
        bool is_plain = cell->born == cell->bucket;
        Cell *earlier = latest[cell->track] ? series_cell(series, latest[cell->track] - 1) : NULL;
        if (is_plain && earlier && earlier->bucket == cell->bucket) {
            cell_add(earlier, cell);
            continue;
        }
        *series_cell(series, length++) = *cell;
        if (is_plain)
            latest[cell->track] = length;
    }
    g_array_set_size(series->cells, length);
}

/* Of the pair that `bucket` belongs to, the one that holds the peak: the later, if they are equal. */
static uint32_t peak_bucket(const SeriesProcess *process, uint32_t bucket)
{
    uint32_t index = bucket - process->first_bucket;
    uint32_t other = (bucket ^ 1) - process->first_bucket;
    if (other >= process->levels->len)
        return bucket;
    uint64_t own_bytes = g_array_index(process->levels, Level, index).peak_bytes;
    uint64_t other_bytes = g_array_index(process->levels, Level, other).peak_bytes;
    if (own_bytes == other_bytes)
        return bucket | 1;
    return own_bytes > other_bytes ? bucket : bucket ^ 1;
}

static void coarsen_levels(SeriesProcess *process)
{
    uint32_t length = 0;
    for (uint32_t i = 0; i < process->levels->len; i++) {
        Level level = g_array_index(process->levels, Level, i);
        if (i && (process->first_bucket + i) % 2) {
            Level earlier = g_array_index(process->levels, Level, --length);
            level =
                (Level){MAX(level.peak_bytes, earlier.peak_bytes), MAX(level.rss_bytes, earlier.rss_bytes)};
        }
        g_array_index(process->levels, Level, length++) = level;
    }
    g_array_set_size(process->levels, length);
    process->first_bucket /= 2;
}

static SeriesProcess *process_of_cell(const Series *series, const Cell *cell)
{
    return series_process(series, series_track(series, cell->track)->process);
}

void series_coarsen(Series *series)
{
    for (size_t i = 0; i < series->cells->len; i++) {
        Cell *cell = series_cell(series, i);
        uint32_t peak = peak_bucket(process_of_cell(series, cell), cell->bucket);
        if (peak != cell->bucket)
            cell->peak_change_bytes = peak > cell->bucket ? cell->live_change_bytes : 0;
        cell->bucket /= 2;
        cell->born /= 2;
    }
    join_cells(series);
    for (uint32_t i = 0; i < series->processes->len; i++)
        coarsen_levels(series_process(series, i));
    series->bucket_ns *= 2;
}

uint32_t series_bucket_count(const Series *series)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < series->processes->len; i++)
        count = MAX(count, series_process(series, i)->first_bucket + series_process(series, i)->levels->len);
    return count;
}

/* What a cell adds to the sum, over its process's buckets, of the bytes held at each bucket's peak. */
static double held_bytes(const Series *series, const Cell *cell)
{
    const SeriesProcess *process = process_of_cell(series, cell);
    uint32_t later_buckets = process->first_bucket + process->levels->len - cell->bucket - 1;
    return (double)cell->peak_change_bytes + (double)cell->live_change_bytes * later_buckets;
}

double *series_track_weights(const Series *series)
{
    double bucket_calls[SERIES_BUCKETS] = {0};
    double calls = 1;
    double bytes = 1;
    double held = 1;
    for (size_t i = 0; i < series->cells->len; i++) {
        const Cell *cell = series_cell(series, i);
        bucket_calls[cell->bucket] += (double)cell->calls;
        calls += (double)cell->calls;
        bytes += (double)cell->bytes;
        held += held_bytes(series, cell);
    }
    double bucket_count = series_bucket_count(series);
    double *weights = g_new0(double, series->tracks->len + 1);
    for (size_t i = 0; i < series->cells->len; i++) {
        const Cell *cell = series_cell(series, i);
        weights[cell->track] += (double)cell->calls / calls + (double)cell->bytes / bytes +
                                held_bytes(series, cell) / MAX(held, 1) +
                                (double)cell->calls / (bucket_calls[cell->bucket] + 1) / bucket_count;
    }
    return weights;
}

typedef struct {
    double weight;
    uint32_t track;
    uint32_t cell_count;
} Ranked;

static int heavier_first(const void *first, const void *second)
{
    const Ranked *a = first;
    const Ranked *b = second;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : (a->track > b->track) - (a->track < b->track);
}

static bool *choose_kept_tracks(const Series *series, size_t cell_count)
{
    uint32_t count = series->tracks->len;
    g_autofree double *weights = series_track_weights(series);
    g_autofree Ranked *ranked = g_new(Ranked, count);
    for (uint32_t i = 0; i < count; i++)
        ranked[i] = (Ranked){weights[i], i, 0};
    for (size_t i = 0; i < series->cells->len; i++)
        ranked[series_cell(series, i)->track].cell_count++;
    qsort(ranked, count, sizeof *ranked, heavier_first);
    bool *is_kept = g_new0(bool, count);
    for (uint32_t i = 0; i < count && ranked[i].cell_count <= cell_count; i++) {
        cell_count -= ranked[i].cell_count;
        is_kept[ranked[i].track] = series_track(series, ranked[i].track)->stack != SERIES_FOLDED;
    }
    return is_kept;
}

/* `known` maps lines and threads to tracks, plus one; those of an earlier process do not count. */
static uint32_t folded_track(GArray *tracks, GHashTable *known, Track track)
{
    void *key = GSIZE_TO_POINTER((size_t)track.line * (SERIES_LAST_THREAD + 1) + track.thread);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
    if (number && g_array_index(tracks, Track, number - 1).process == track.process)
        return number - 1;
    track.stack = SERIES_FOLDED;
    g_array_append_val(tracks, track);
    g_hash_table_insert(known, key, GUINT_TO_POINTER(tracks->len));
    return tracks->len - 1;
}

static void add_transfer(GArray *transfers, uint32_t track, uint64_t change_bytes)
{
    Cell cell = {.track = track,
                 .live_change_bytes = (int64_t)change_bytes,
                 .peak_change_bytes = (int64_t)change_bytes};
    g_array_append_val(transfers, cell);
}

GArray *series_fold(Series *series, size_t cell_count)
{
    g_autofree bool *is_kept = choose_kept_tracks(series, cell_count);
    g_autofree uint64_t *live_bytes = g_new0(uint64_t, series->tracks->len);
    for (size_t i = 0; i < series->cells->len; i++)
        live_bytes[series_cell(series, i)->track] += (uint64_t)series_cell(series, i)->live_change_bytes;
    g_autofree uint32_t *renumbered = g_new(uint32_t, series->tracks->len);
    g_autoptr(GHashTable) folded = g_hash_table_new(NULL, NULL);
    GArray *tracks = g_array_new(FALSE, FALSE, sizeof(Track));
    GArray *transfers = g_array_new(FALSE, FALSE, sizeof(Cell));
    for (uint32_t i = 0; i < series->tracks->len; i++) {
        Track track = *series_track(series, i);
        renumbered[i] = is_kept[i] ? tracks->len : folded_track(tracks, folded, track);
        bool is_open = series->is_open && track.process == series->processes->len - 1;
        bool must_go_on = !is_kept[i] && is_open && live_bytes[i] && track.stack != SERIES_FOLDED;
        if (must_go_on) {
            add_transfer(transfers, renumbered[i], -live_bytes[i]);
            add_transfer(transfers, tracks->len, live_bytes[i]);
        }
        if (is_kept[i] || must_go_on)
            g_array_append_val(tracks, track);
    }
    g_array_unref(series->tracks);
    series->tracks = tracks;
    for (size_t i = 0; i < series->cells->len; i++)
        series_cell(series, i)->track = renumbered[series_cell(series, i)->track];
    join_cells(series);
    return transfers;
}
