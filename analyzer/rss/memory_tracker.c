/* Turns readings into points, and decides when a census is worth its cost. */
#include "analyzer/rss/memory_tracker.h"

#include "analyzer/base/amounts.h"
#include "analyzer/rss/rss_split.h"

enum {
    /* Credit is in the unit of page_census_cost(). */
    CREDIT_PER_SAMPLE = 8000,
    CALLS_PER_CREDIT = 16,
    PETTY_COST = 400000,
    SURPRISE_DEBT = 2, /* in censuses */
    FALL_DEBT = 3,
    SETTLED_DEBT = 7,
    LATE_DEBT = 2,
    FALL_SHARE = 64,  /* a fall of the live bytes by one part in this many may be the start of teardown */
    ALARM_SHARE = 64, /* of RSS: the most that frees may distort a census that comes after its reading */
    LATE_ALARM_SHARE = 256,
    GUEST_BYTES = 128 << 10,
    GUEST_TICKS = 3,
    LISTED_LINE_BYTES = 16 << 10,
    LISTED_LINE_SHARE = 2048,
};

struct MemoryTracker {
    Heap *heap;
    MemoryHistory *history;
    AddressSpace *space;
    PageOwners owners;
    RssSplit split;
    uint64_t page_bytes;
    uint64_t late_ns;     /* teardown is likely from here on */
    bool has_every_block; /* else a census would take unseen blocks for free space */
    bool has_older_heap;  /* that the next reading with pages will show */
    GArray *pieces;       /* of the last reading with pages */
    SplitInput pending;   /* that reading, if it has had no census; else its point is NULL */
    int64_t credit;
    uint64_t greatest_cost;
    uint64_t low_bytes; /* these three become the next point's */
    uint64_t high_bytes;
    uint64_t low_ns;
    uint64_t fallen_bytes; /* the live bytes at `low_ns`, or at the last point */
};

static CensusInput census_input(MemoryTracker *tracker, const Block *leaving)
{
    return (CensusInput){tracker->heap,      leaving,          tracker->pieces,
                         tracker->space,     &tracker->owners, tracker->history->allocator,
                         tracker->page_bytes};
}

static uint64_t pending_cost(MemoryTracker *tracker)
{
    CensusInput input = census_input(tracker, NULL);
    return page_census_cost(&input);
}

static void take_census(MemoryTracker *tracker, const Block *leaving)
{
    if (!tracker->pending.point)
        return;
    uint64_t cost = pending_cost(tracker);
    tracker->greatest_cost = MAX(tracker->greatest_cost, cost);
    tracker->credit -= (int64_t)cost;
    CensusInput input = census_input(tracker, leaving);
    rss_split_measure(&tracker->split, &tracker->pending, &input);
    tracker->pending.point = NULL;
    tracker->heap->watcher.alarm_mass = 0;
}

static bool is_late(const MemoryTracker *tracker)
{
    return tracker->heap->tick * TICK_NS >= tracker->late_ns;
}

/* Whether the debt would stay within that many of the costliest censuses. The end of the run gets more. */
static bool may_borrow(MemoryTracker *tracker, int64_t censuses)
{
    int64_t cost = (int64_t)pending_cost(tracker);
    int64_t limit = (censuses + (is_late(tracker) ? LATE_DEBT : 0)) *
                    MAX(MAX(cost, (int64_t)tracker->greatest_cost), PETTY_COST);
    return tracker->credit - cost >= -limit;
}

static void note_fall(MemoryTracker *tracker, const Block *block)
{
    const Heap *heap = tracker->heap;
    Account *line = g_array_index(heap->sites, Site, block->site).line;
    if (line)
        line->low_bytes = MIN(line->low_bytes, line->tally.figures.live_bytes);
    tracker->low_bytes = MIN(tracker->low_bytes, heap->live_bytes);
    tracker->high_bytes = MAX(tracker->high_bytes, heap->live_bytes + block->size_bytes);
    if (heap->live_bytes + tracker->high_bytes / FALL_SHARE < tracker->fallen_bytes) {
        tracker->fallen_bytes = heap->live_bytes;
        tracker->low_ns = heap->tick * TICK_NS;
    }
    if (heap_mass(heap) >= heap->watcher.alarm_mass)
        return;
    tracker->heap->watcher.alarm_mass = 0;
    if (may_borrow(tracker, FALL_DEBT))
        take_census(tracker, block);
}

static void watch_release(void *context, const Block *block, bool is_realloc)
{
    MemoryTracker *tracker = context;
    if (block->address & RAW_ADDRESS_REPORTED)
        return;
    if (!is_realloc)
        note_fall(tracker, block);
    bool is_unmapped = allocator_has_mapped(tracker->history->allocator->always_mapped_bytes, block->address,
                                            block->size_bytes, tracker->page_bytes);
    /* A small block that comes and goes only borrows space that others left. */
    bool is_guest =
        block->size_bytes < GUEST_BYTES && block_age_ticks(block, tracker->heap->tick) < GUEST_TICKS;
    PageOwner owner = {heap_block_row(tracker->heap, block), (uint32_t)block->thread + 1};
    if (!is_unmapped)
        page_owners_note(&tracker->owners, block->address, block->size_bytes, owner, !is_guest);
}

MemoryTracker *memory_tracker_new(Heap *heap, const LogInfo *log, const LogProcess *process, uint64_t end_ns)
{
    uint64_t page_bytes = log->summary.page_bytes ? log->summary.page_bytes : 4096;
    MemoryTracker *tracker = g_new(MemoryTracker, 1);
    *tracker = (MemoryTracker){
        .heap = heap,
        .history = memory_history_new(allocator_find(log->allocator)),
        .space = address_space_new(page_bytes),
        .page_bytes = page_bytes,
        .late_ns = end_ns - amount_less(process->end_ns, process->start_ns) / 5,
        .has_every_block = !heap->sample_interval_bytes && !log->was_paused,
        .has_older_heap = process->is_fork || log->is_attached,
        .pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
    };
    tracker->history->has_older_heap = tracker->has_older_heap;
    heap->watcher = (HeapWatcher){.on_release = watch_release, .context = tracker};
    return tracker;
}

void memory_tracker_free(MemoryTracker *tracker)
{
    if (!tracker)
        return;
    tracker->heap->watcher = (HeapWatcher){0};
    memory_history_free(tracker->history);
    address_space_free(tracker->space);
    page_owners_clear(&tracker->owners);
    rss_split_clear(&tracker->split);
    g_array_unref(tracker->pieces);
    g_free(tracker);
}

void memory_tracker_map(MemoryTracker *tracker, const Mapping *mapping)
{
    const HeapGrouping *grouping = &tracker->heap->grouping;
    bool has_line =
        !mapping->is_allocators && mapping->kind != MAPPING_UNMAP && mapping->kind != MAPPING_ADVISE;
    address_space_apply(tracker->space, mapping,
                        has_line ? grouping->rows_of_stack(grouping->context, mapping->stack).line
                                 : ROW_NONE);
}

/* Takes the heap's figures, and starts the next point's lows and highs. */
static MemoryPoint *read_heap(MemoryTracker *tracker)
{
    const Heap *heap = tracker->heap;
    MemoryPoint *point = memory_point_new();
    point->live_bytes = heap->live_bytes;
    point->low_bytes = MIN(tracker->low_bytes, heap->live_bytes);
    point->high_bytes = MAX(tracker->high_bytes, heap->live_bytes);
    point->low_ns = tracker->low_ns;
    point->stack_count = heap->sites->len;
    point->line_count = heap->lines->len;
    tracker->low_bytes = tracker->high_bytes = tracker->fallen_bytes = heap->live_bytes;
    tracker->low_ns = 0;
    uint64_t listed_bytes = MAX(LISTED_LINE_BYTES, heap->live_bytes / LISTED_LINE_SHARE);
    for (guint i = 0; i < heap->lines->len; i++) {
        Account *account = g_ptr_array_index(heap->lines, i);
        const Figures *figures = &account->tally.figures;
        point->calls += figures->calls;
        point->bytes += figures->bytes;
        point->live_blocks += figures->live_blocks;
        LineLevel line = {.row = account->row,
                          .calls = figures->calls,
                          .live_blocks = figures->live_blocks,
                          .live_bytes = figures->live_bytes,
                          .low_bytes = MIN(account->low_bytes, figures->live_bytes)};
        account->low_bytes = figures->live_bytes;
        if (line.live_bytes >= listed_bytes)
            g_array_append_val(point->lines, line);
    }
    g_array_sort(point->lines, row_id_compare);
    return point;
}

static void plan_census(MemoryTracker *tracker, const MemoryPoint *before, bool is_as_expected)
{
    const MemoryPoint *point = tracker->pending.point;
    uint64_t new_calls = amount_less(point->calls, before ? before->calls : 0);
    tracker->credit += CREDIT_PER_SAMPLE + (int64_t)(new_calls / CALLS_PER_CREDIT);
    /* Halfway through a run of frees the pages tell nothing, but the state that it leaves does. */
    bool is_falling = before && point->live_bytes + point->live_bytes / FALL_SHARE < before->live_bytes &&
                      point->live_bytes > tracker->split.live_bytes / 8 &&
                      amount_less(point->time_ns, point->low_ns) < (point->time_ns - before->time_ns) / 2;
    uint64_t cost = pending_cost(tracker);
    /* Censuses of a heap that has grown fourfold each time cost a third of the last, all told. */
    bool has_outgrown = cost / 4 >= tracker->greatest_cost;
    /* A change may use up the credit while it lasts, but the state that follows is what gets judged. */
    bool has_settled = before &&
                       amount_less(before->live_blocks, point->live_blocks) <= point->live_blocks / 1024 &&
                       amount_less(point->rss_bytes, before->rss_bytes) <= point->rss_bytes / 1024;
    bool is_exploring = !is_as_expected && may_borrow(tracker, has_settled ? SETTLED_DEBT : SURPRISE_DEBT);
    if (tracker->credit >= (int64_t)cost || (!is_falling && (has_outgrown || is_exploring)))
        take_census(tracker, NULL);
    else if (!is_falling)
        tracker->heap->watcher.alarm_mass = amount_less(
            heap_mass(tracker->heap), point->rss_bytes / (is_late(tracker) ? LATE_ALARM_SHARE : ALARM_SHARE));
}

void memory_tracker_reading(MemoryTracker *tracker, const MemoryReading *reading, uint64_t time_ns,
                            uint64_t high_rss_bytes)
{
    if (reading->is_from_outside)
        take_census(tracker, NULL);
    tracker->pending.point = NULL;
    tracker->heap->watcher.alarm_mass = 0;
    if (reading->has_pages)
        address_space_split(tracker->space, reading, tracker->pieces);
    if (reading->has_pages && tracker->has_older_heap) {
        address_space_mark_older(tracker->space, tracker->pieces);
        tracker->has_older_heap = false;
    }
    if (!tracker->heap->is_counting)
        return;
    const GPtrArray *points = tracker->history->points;
    const MemoryPoint *before = points->len ? memory_history_point(tracker->history, points->len - 1) : NULL;
    MemoryPoint *point = read_heap(tracker);
    point->time_ns = time_ns;
    point->rss_bytes = reading->rss_bytes;
    point->high_rss_bytes = high_rss_bytes;
    SplitInput input = {point, tracker->pieces, reading->anonymous_bytes};
    bool is_as_expected = rss_split_estimate(&tracker->split, &input);
    if (reading->has_pages && tracker->has_every_block) {
        tracker->pending = input;
        plan_census(tracker, before, is_as_expected);
    }
    memory_history_add(tracker->history, point);
}

MemoryHistory *memory_tracker_history(MemoryTracker *tracker)
{
    take_census(tracker, NULL);
    return memory_history_copy(tracker->history);
}
