/* Adds a replay's blocks to the cells of the current bucket. */
#include "analyzer/history/series.h"

#include "analyzer/history/series_merge.h"

static void process_clear(void *process)
{
    g_array_unref(((SeriesProcess *)process)->levels);
}

Series *series_new(uint64_t from_ns, size_t cell_limit)
{
    Series *series = g_new(Series, 1);
    *series = (Series){
        /* A block knows only the tick of its birth, so buckets must not split ticks. */
        .origin_ns = from_ns - from_ns % TICK_NS,
        .bucket_ns = TICK_NS,
        .cell_limit = cell_limit,
        .tracks = g_array_new(FALSE, FALSE, sizeof(Track)),
        .cells = g_array_new(FALSE, FALSE, sizeof(Cell)),
        .processes = g_array_new(FALSE, FALSE, sizeof(SeriesProcess)),
        .open_tracks = g_array_new(FALSE, TRUE, sizeof(OpenTrack)),
        .track_of_key = g_hash_table_new(NULL, NULL),
    };
    g_array_set_clear_func(series->processes, process_clear);
    return series;
}

void series_free(Series *series)
{
    if (!series)
        return;
    g_array_unref(series->tracks);
    g_array_unref(series->cells);
    g_array_unref(series->processes);
    g_array_unref(series->open_tracks);
    g_hash_table_unref(series->track_of_key);
    id_map_clear(&series->recent_track);
    g_free(series);
}

static void *track_key(const Track *track)
{
    return GSIZE_TO_POINTER((size_t)track->stack * (SERIES_LAST_THREAD + 1) + track->thread);
}

static uint32_t track_of_block(Series *series, const Heap *heap, const Block *block)
{
    const Site *site = &g_array_index(heap->sites, Site, block->site);
    Track track = {site->stack, site->line ? site->line->row : ROW_NONE, series->processes->len - 1,
                   MIN((uint32_t)block->thread, SERIES_LAST_THREAD)};
    uint32_t number = id_map_get(&series->recent_track, track.stack);
    if (number && number <= series->tracks->len &&
        memcmp(series_track(series, number - 1), &track, sizeof track) == 0)
        return number - 1;
    number = GPOINTER_TO_UINT(g_hash_table_lookup(series->track_of_key, track_key(&track)));
    if (!number) {
        g_array_append_val(series->tracks, track);
        number = series->tracks->len;
        g_array_set_size(series->open_tracks, number);
        g_hash_table_insert(series->track_of_key, track_key(&track), GUINT_TO_POINTER(number));
    }
    id_map_set(&series->recent_track, track.stack, number);
    return number - 1;
}

/* As with a tally, a cell that has not changed since the peak still holds what it held then. */
static void save_peak(const Series *series, Cell *cell)
{
    OpenTrack *open = &g_array_index(series->open_tracks, OpenTrack, cell->track);
    if (open->peak_number != series->peak_number) {
        open->peak_number = series->peak_number;
        cell->peak_change_bytes = cell->live_change_bytes;
    }
}

/* The track's cell in the current bucket, ready to be changed. */
static Cell *open_cell(Series *series, uint32_t track)
{
    OpenTrack *open = &g_array_index(series->open_tracks, OpenTrack, track);
    if (open->cell <= series->bucket_start) {
        Cell cell = {.track = track, .bucket = series->bucket, .born = series->bucket};
        g_array_append_val(series->cells, cell);
        open->cell = series->cells->len;
    }
    Cell *cell = series_cell(series, open->cell - 1);
    save_peak(series, cell);
    return cell;
}

static uint64_t bucket_at(const Series *series, uint64_t time_ns)
{
    return (time_ns - MIN(time_ns, series->origin_ns)) / series->bucket_ns;
}

void series_begin_block(Series *series, const Heap *heap, const Block *block)
{
    Weight weight = heap_block_weight(heap, block);
    Cell change = {.live_change_bytes = (int64_t)weight.bytes};
    if (block->is_in_range) {
        change.calls = weight.blocks;
        change.bytes = weight.bytes;
    }
    cell_add(open_cell(series, track_of_block(series, heap, block)), &change);
    series->live_bytes += weight.bytes;
    if (series->live_bytes >= series->level.peak_bytes) {
        series->level.peak_bytes = series->live_bytes;
        series->peak_number++;
    }
}

void series_end_block(Series *series, const Heap *heap, const Block *block, bool is_short_lived)
{
    Weight weight = heap_block_weight(heap, block);
    Cell *cell = open_cell(series, track_of_block(series, heap, block));
    cell_add(cell, &(Cell){.live_change_bytes = -(int64_t)weight.bytes});
    series->live_bytes -= weight.bytes;
    if (!is_short_lived || !block->is_in_range)
        return;
    uint64_t born_ns = (heap->tick - block_age_ticks(block, heap->tick)) * TICK_NS;
    if (born_ns >= series->origin_ns + series->bucket * series->bucket_ns) {
        cell->short_lived_calls += weight.blocks;
    } else {
        Cell crossing = {.track = cell->track,
                         .bucket = series->bucket,
                         .born = (uint16_t)bucket_at(series, born_ns),
                         .short_lived_calls = weight.blocks};
        g_array_append_val(series->cells, crossing);
    }
}

void series_add_rss(Series *series, uint64_t high_bytes, uint64_t rss_bytes)
{
    series->level.rss_bytes = MAX(series->level.rss_bytes, high_bytes);
    series->rss_bytes = rss_bytes;
}

static void close_bucket(Series *series)
{
    for (size_t i = series->bucket_start; i < series->cells->len; i++)
        if (series_cell(series, i)->born == series->bucket)
            save_peak(series, series_cell(series, i));
    g_array_append_val(series_process(series, series->processes->len - 1)->levels, series->level);
}

/* Makes room for a bucket at `time_ns`, which no cell of the current process has reached, and opens it. */
static void open_bucket(Series *series, uint64_t time_ns)
{
    bool has_moved = false;
    for (; bucket_at(series, time_ns) >= SERIES_BUCKETS; has_moved = true)
        series_coarsen(series);
    series->bucket = (uint32_t)bucket_at(series, time_ns);
    series->bucket_start = series->cells->len;
    series->level = (Level){series->live_bytes, series->rss_bytes};
    series->peak_number++;
    if (has_moved && series->open_tracks->len)
        memset(series->open_tracks->data, 0, series->open_tracks->len * sizeof(OpenTrack));
}

/* Only between buckets. A folded stack's live blocks pass back to it, since it will be told of their frees.
 */
static void keep_within_limit(Series *series)
{
    if (series->cells->len <= series->cell_limit)
        return;
    g_autoptr(GArray) transfers = series_fold(series, series->cell_limit / 2);
    g_array_set_size(series->open_tracks, 0);
    g_array_set_size(series->open_tracks, series->tracks->len);
    g_hash_table_remove_all(series->track_of_key);
    for (uint32_t i = 0; series->is_open && i < series->tracks->len; i++)
        if (series_track(series, i)->process == series->processes->len - 1)
            g_hash_table_insert(series->track_of_key, track_key(series_track(series, i)),
                                GUINT_TO_POINTER(i + 1));
    series->bucket_start = series->cells->len;
    for (guint i = 0; i < transfers->len; i++) {
        const Cell *transfer = &g_array_index(transfers, Cell, i);
        cell_add(open_cell(series, transfer->track), transfer);
    }
    /* What cannot be folded must not be tried again at every bucket. */
    series->cell_limit = MAX(series->cell_limit, (size_t)series->cells->len * 3 / 2);
}

void series_advance(Series *series, uint64_t time_ns)
{
    if (time_ns < series->origin_ns + (series->bucket + 1) * series->bucket_ns)
        return;
    close_bucket(series);
    open_bucket(series, time_ns);
    const SeriesProcess *process = series_process(series, series->processes->len - 1);
    while (process->first_bucket + process->levels->len < series->bucket)
        g_array_append_val(process->levels, series->level);
    keep_within_limit(series);
}

void series_begin_process(Series *series, const Heap *heap, uint64_t time_ns, uint64_t rss_bytes)
{
    keep_within_limit(series);
    series->live_bytes = 0;
    series->rss_bytes = rss_bytes;
    open_bucket(series, time_ns);
    SeriesProcess process = {series->bucket, g_array_new(FALSE, FALSE, sizeof(Level))};
    g_array_append_val(series->processes, process);
    series->is_open = true;
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));)
        series_begin_block(series, heap, block);
}

void series_end_process(Series *series)
{
    close_bucket(series);
    g_hash_table_remove_all(series->track_of_key);
    series->is_open = false;
}
