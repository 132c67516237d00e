/* Raises the level of the current bucket, and adds each change to a cell of it. */
#include "analyzer/history/history_tracker.h"

#include "analyzer/history/cell_writer.h"

enum { LEAST_LIFETIME_BUCKETS = 64, UNSELECTED = UINT32_MAX };

struct HistoryTracker {
    HeapObserver observer;
    HistoryOptions options;
    History *history; /* its last level is that of the current bucket */
    uint64_t start_ns;
    uint64_t next_bucket_ns;
    unsigned most_buckets;
    CellWriter writer;
    GHashTable *track_of_key; /* a stack and an owner to their track, plus one */
    IdMap track_of_site;      /* the one that it last used, plus one; or UNSELECTED */
    uint32_t peak_number;     /* as in a Tally, but of the peaks within a bucket */
    IdMap peak_of_track;
};

static uint16_t current_index(const History *history)
{
    return (uint16_t)(history->levels->len - 1);
}

static uint64_t track_key(Track track)
{
    return (uint64_t)track.stack << 32 | track_owner(track);
}

static uint32_t find_track(HistoryTracker *tracker, Track track)
{
    guint number = number_table_get(tracker->track_of_key, track_key(track));
    if (!number) {
        number = g_array_append_val(tracker->history->tracks, track)->len;
        number_table_set(tracker->track_of_key, track_key(track), number);
    }
    return number - 1;
}

/* UNSELECTED if the block gets no cell. */
static uint32_t track_of_block(HistoryTracker *tracker, const Heap *heap, const Block *block, RowId tag)
{
    uint32_t thread = block->thread;
    if (tracker->options.cells == CELLS_OF_CHANGES)
        thread = MIN(thread, HISTORY_LAST_THREAD);
    uint32_t number = id_map_get(&tracker->track_of_site, block->site);
    if (number == UNSELECTED)
        return UNSELECTED;
    const Track *last = number ? history_track(tracker->history, number - 1) : NULL;
    if (!last || last->thread != thread || last->tag != tag) {
        const Site *site = heap_site(heap, block->site);
        number = number || tracker->options.is_selected(tracker->options.context, site->stack)
                     ? find_track(tracker, (Track){site->stack, site->line->row, thread, tag}) + 1
                     : UNSELECTED;
        id_map_set(&tracker->track_of_site, block->site, number);
    }
    return number == UNSELECTED ? number : number - 1;
}

/* As with a tally, a cell that has not changed since the peak still holds what it held then. */
static void save_peak(HistoryTracker *tracker, Cell *cell)
{
    if (id_map_get(&tracker->peak_of_track, cell->track) != tracker->peak_number) {
        id_map_set(&tracker->peak_of_track, cell->track, tracker->peak_number);
        cell->peak_change_bytes = cell->live_change_bytes;
    }
}

static void save_peaks(HistoryTracker *tracker)
{
    for (guint i = tracker->writer.bucket_start; i < tracker->history->cells->len; i++) {
        Cell *cell = history_cell(tracker->history, i);
        if (cell->born == current_index(tracker->history))
            save_peak(tracker, cell);
    }
}

static void add_to_track(HistoryTracker *tracker, uint32_t track, Cell amounts)
{
    uint16_t now = current_index(tracker->history);
    Cell *cell = cell_writer_find(&tracker->writer, track, now, now);
    save_peak(tracker, cell);
    cell_add(cell, &amounts);
}

static uint16_t birth_index(const History *history, const Heap *heap, const Block *block)
{
    uint64_t bucket =
        time_axis_bucket(history->axis, (heap->tick - block_age_ticks(block, heap->tick)) * TICK_NS);
    return (uint16_t)MIN(amount_less(bucket, history->first_bucket), current_index(history));
}

/* When the blocks that ended were born is unknown, so it is taken to be in the same bucket. */
static void add_turnover(HistoryTracker *tracker, uint32_t track, const BlockChange *change)
{
    const Turnover *turnover = change->turnover;
    Cell counted = {0};
    if (change->block.is_in_range && !turnover->is_handover)
        counted = (Cell){.calls = turnover->calls, .bytes = turnover->bytes};
    if (tracker->options.cells == CELLS_OF_CHANGES) {
        counted.short_lived_calls = change->block.is_in_range ? turnover->short_lived_calls : 0;
        counted.live_change_bytes = turnover->byte_change;
        add_to_track(tracker, track, counted);
    } else if (change->block.is_in_range && !turnover->is_handover) {
        uint16_t now = current_index(tracker->history);
        counted.calls -= (uint64_t)turnover->block_change;
        counted.bytes -= (uint64_t)turnover->byte_change;
        if (counted.calls || counted.bytes)
            cell_add(cell_writer_find(&tracker->writer, track, now, now), &counted);
    }
}

static void add_change(HistoryTracker *tracker, const HeapUpdate *update, const BlockChange *change)
{
    const Heap *heap = update->heap;
    const Block *block = &change->block;
    const HistoryOptions *options = &tracker->options;
    RowId tag = options->tag_of_change ? options->tag_of_change(options->tags, update, change) : ROW_NONE;
    uint32_t track = track_of_block(tracker, heap, block, MIN(tag, HISTORY_LAST_TAG));
    if (track == UNSELECTED)
        return;
    if (change->kind == BLOCKS_TURNED) {
        add_turnover(tracker, track, change);
        return;
    }
    Weight counted = block->is_in_range ? change->weight : (Weight){0};
    Cell ended = {0};
    if (tracker->options.cells == CELLS_OF_LIFETIMES) {
        ended = (Cell){.calls = counted.blocks, .bytes = counted.bytes};
    } else if (change->kind == BLOCK_BEGAN) {
        add_to_track(tracker, track,
                     (Cell){.calls = counted.blocks,
                            .bytes = counted.bytes,
                            .live_change_bytes = (int64_t)change->weight.bytes});
    } else {
        add_to_track(tracker, track, (Cell){.live_change_bytes = -(int64_t)change->weight.bytes});
        ended.short_lived_calls = change->is_short_lived ? counted.blocks : 0;
    }
    if (change->kind == BLOCK_ENDED && (ended.calls || ended.short_lived_calls))
        cell_add(cell_writer_find(&tracker->writer, track, current_index(tracker->history),
                                  birth_index(tracker->history, heap, block)),
                 &ended);
}

static void replace_history(HistoryTracker *tracker, History *history)
{
    history_free(tracker->history);
    tracker->history = history;
    cell_writer_clear(&tracker->writer);
    tracker->writer = (CellWriter){.cells = history->cells, .bucket = BUCKET_NEVER};
}

/* A lumped stack's live bytes pass back to it in the new bucket, since it will be told of their frees. */
static void lump(HistoryTracker *tracker)
{
    const History *old = tracker->history;
    g_autoptr(GArray) tracks = g_array_ref(old->tracks);
    g_autofree uint64_t *live_bytes = g_new0(uint64_t, tracks->len);
    for (guint i = 0; i < old->cells->len; i++)
        live_bytes[history_cell(old, i)->track] += (uint64_t)history_cell(old, i)->live_change_bytes;
    g_autofree uint32_t *renumbered = g_new(uint32_t, tracks->len);
    replace_history(tracker, history_lump(old, tracker->options.most_cells / 2, renumbered));
    id_map_clear(&tracker->track_of_site);
    id_map_clear(&tracker->peak_of_track);
    g_hash_table_remove_all(tracker->track_of_key);
    for (guint i = 0; i < tracks->len; i++) {
        Track track = g_array_index(tracks, Track, i);
        if (track.stack == STACK_LUMPED)
            continue;
        if (history_track(tracker->history, renumbered[i])->stack != STACK_LUMPED) {
            number_table_set(tracker->track_of_key, track_key(track), renumbered[i] + 1);
        } else if (live_bytes[i]) {
            int64_t gain = (int64_t)live_bytes[i];
            int64_t loss = (int64_t)-live_bytes[i];
            add_to_track(tracker, renumbered[i],
                         (Cell){.live_change_bytes = loss, .peak_change_bytes = loss});
            add_to_track(tracker, find_track(tracker, track),
                         (Cell){.live_change_bytes = gain, .peak_change_bytes = gain});
        }
    }
    /* What cannot be lumped must not be tried again at every bucket. */
    tracker->options.most_cells =
        MAX(tracker->options.most_cells, (size_t)tracker->history->cells->len * 3 / 2);
}

static void advance(HistoryTracker *tracker, uint64_t time_ns)
{
    save_peaks(tracker);
    tracker->peak_number++;
    bool has_too_many = tracker->history->cells->len > tracker->options.most_cells;
    if (has_too_many && tracker->options.cells == CELLS_OF_LIFETIMES)
        tracker->most_buckets = MAX(tracker->most_buckets / 2, LEAST_LIFETIME_BUCKETS);
    TimeAxis axis = time_axis_fit(tracker->history->axis, tracker->start_ns, time_ns, tracker->most_buckets);
    if (axis.shift > tracker->history->axis.shift)
        replace_history(tracker, history_coarsen(tracker->history, axis.shift));
    History *history = tracker->history;
    uint64_t count = amount_less(time_axis_bucket(axis, time_ns), history->first_bucket) + 1;
    tracker->next_bucket_ns = history_time_ns(history, (uint32_t)count);
    while (history->levels->len < count)
        g_array_append_val(history->levels, history->last);
    if (history->cells->len > tracker->options.most_cells && tracker->options.cells == CELLS_OF_CHANGES)
        lump(tracker);
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    HistoryTracker *tracker = (HistoryTracker *)observer;
    if (update->time_ns >= tracker->next_bucket_ns)
        advance(tracker, update->time_ns);
    History *history = tracker->history;
    Level *level = history_level(history, current_index(history));
    for (size_t i = 0; observer->wants_every_change && i < update->change_count; i++) {
        const BlockChange *change = &update->changes[i];
        bool may_rise = change->kind == BLOCK_BEGAN || change->kind == BLOCKS_TURNED;
        if (may_rise || change->kind == BLOCK_ENDED)
            add_change(tracker, update, change);
        if (may_rise && change->heap_live_bytes >= level->live_bytes) {
            level->live_bytes = change->heap_live_bytes;
            tracker->peak_number++;
        }
    }
    level->live_bytes = MAX(level->live_bytes, update->high_bytes);
    history->last.live_bytes = update->heap->live_bytes;
    if (update->batch && update->batch->kind == BATCH_READING) {
        level->rss_bytes = MAX(level->rss_bytes, update->batch->reading.high_rss_bytes);
        history->last.rss_bytes = update->batch->reading.rss_bytes;
    }
}

HistoryTracker *history_tracker_new(Heap *heap, const HistoryOptions *options, uint64_t time_ns,
                                    uint64_t rss_bytes)
{
    History *history = history_new(options->axis, time_axis_bucket(options->axis, time_ns));
    history->last = (Level){heap->live_bytes, rss_bytes};
    g_array_append_val(history->levels, history->last);
    HistoryTracker *tracker = g_new(HistoryTracker, 1);
    *tracker = (HistoryTracker){
        .observer = {observe, .wants_every_change = options->cells != CELLS_NONE},
        .options = *options,
        .history = history,
        .start_ns = time_ns,
        .next_bucket_ns = history_time_ns(history, 1),
        .most_buckets = AXIS_BUCKETS,
        .writer = {.cells = history->cells},
        .track_of_key = g_hash_table_new(hash_packed_key, NULL),
        .peak_number = 1,
    };
    heap_add_observer(heap, &tracker->observer, time_ns);
    return tracker;
}

void history_tracker_free(HistoryTracker *tracker)
{
    if (!tracker)
        return;
    history_free(tracker->history);
    cell_writer_clear(&tracker->writer);
    g_hash_table_unref(tracker->track_of_key);
    id_map_clear(&tracker->track_of_site);
    id_map_clear(&tracker->peak_of_track);
    g_free(tracker);
}

History *history_tracker_result(HistoryTracker *tracker, const Heap *heap)
{
    save_peaks(tracker);
    History *result = history_coarsen(tracker->history, 0);
    if (tracker->options.cells != CELLS_OF_LIFETIMES)
        return result;
    /* Every live block has its track since it began. */
    CellWriter writer = {.cells = result->cells};
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));) {
        uint32_t track = track_of_block(tracker, heap, block, ROW_NONE);
        Weight weight = heap_block_weight(heap, block);
        if (track != UNSELECTED && block->is_in_range)
            cell_writer_add(&writer, &(Cell){track, BUCKET_NEVER, birth_index(result, heap, block),
                                             .calls = weight.blocks, .bytes = weight.bytes});
    }
    cell_writer_clear(&writer);
    return result;
}
