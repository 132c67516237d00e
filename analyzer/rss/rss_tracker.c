/* Turns readings into points, and takes the censuses that the budget allows. */
#include "analyzer/rss/rss_tracker.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/base/large_array.h"
#include "analyzer/base/turns.h"
#include "analyzer/rss/census_budget.h"
#include "analyzer/rss/fork_copies.h"
#include "analyzer/rss/rss_split.h"
#include "analyzer/rss/sampled_census.h"
#include "analyzer/rss/stated_space.h"
#include "analyzer/rss/static_data.h"

enum {
    ALARM_SHARE = 256, /* of RSS: the most that frees may distort a census that comes after its reading */
    /* Listing the stacks visits them all, so many of them must be paid for by calls. */
    LEAST_HEAP_FOR_STACKS = 512 << 10,
    PETTY_STACKS = 4096,
    CALLS_PER_STACK = 4,
    USUAL_POINTS = 320,
    POINTS_BETWEEN_THINNINGS = 64,
    LISTED_LINE_BYTES = 16 << 10,
    LISTED_LINE_SHARE = 2048,
};

struct RssTracker {
    HeapObserver observer;
    RssOptions options;
    const Heap *heap;
    GPtrArray *points;
    guint most_points;
    AddressSpace *space;
    LastUsers users;
    RssSplit split;
    StatedSpace stated;
    bool owes_census; /* to that statement, of pages that are no older */
    bool has_marked_older;
    bool has_passed_recorder;
    GArray *pieces;         /* of the last reading with pages */
    SplitInput pending;     /* that reading, if it has had no census; else its point is NULL */
    StaticData static_data; /* of that reading too */
    uint64_t aligned_bytes; /* likewise; see sum_aligned_runs() */
    CopyCounter copies;
    CensusBudget budget;
    uint64_t start_ns;
    uint64_t calls_at_stacks; /* when they were last listed */
    uint64_t low_bytes;       /* these three become the next point's */
    uint64_t high_bytes;
    uint64_t low_ns;
    GArray *line_lows;     /* uint64_t, by account: the least that each has had live since the last point */
    uint64_t fallen_bytes; /* the live bytes at `low_ns`, or at the last point */
};

static CensusInput census_input(RssTracker *tracker, const Block *leaving)
{
    const RssPoint *point = tracker->pending.point;
    return (CensusInput){.heap = tracker->heap,
                         .leaving = leaving,
                         .pieces = tracker->pieces,
                         .space = tracker->space,
                         .users = &tracker->users,
                         .page_bytes = tracker->options.page_bytes,
                         .huge_bytes = point ? point->huge_bytes : 0};
}

static uint64_t pending_cost(RssTracker *tracker)
{
    CensusInput input = census_input(tracker, NULL);
    return page_census_cost(&input);
}

static void take_census(RssTracker *tracker, const Block *leaving)
{
    if (!tracker->pending.point)
        return;
    uint64_t cost = pending_cost(tracker);
    census_budget_pay(&tracker->budget, cost);
    turn_pass(cost);
    CensusInput input = census_input(tracker, leaving);
    rss_split_measure(&tracker->split, &tracker->pending, &input);
    stated_space_apply(&tracker->stated, tracker->pending.point, tracker->heap);
    tracker->owes_census = false;
    tracker->pending.point = NULL;
    tracker->observer.alarm_bytes = 0;
}

static bool grant_last_census(RssTracker *tracker)
{
    uint64_t age_ns = amount_less(tracker->heap->tick * TICK_NS, tracker->start_ns);
    return census_budget_grant_last(&tracker->budget, pending_cost(tracker), age_ns);
}

static void note_fall(RssTracker *tracker, const BlockChange *change)
{
    uint64_t live_bytes = change->heap_live_bytes;
    const Account *line = heap_site(tracker->heap, change->block.site)->line;
    uint64_t *low_bytes = ARRAY_REACH(tracker->line_lows, uint64_t, line->index);
    *low_bytes = MIN(*low_bytes, change->line_live_bytes);
    tracker->low_bytes = MIN(tracker->low_bytes, live_bytes);
    tracker->high_bytes = MAX(tracker->high_bytes, live_bytes + change->block.size_bytes);
    /* Any fall that shows between two points must be dated, however high the heap was meanwhile. */
    uint64_t scale_bytes = tracker->low_ns ? tracker->high_bytes : tracker->fallen_bytes;
    if (live_bytes + scale_bytes / FALL_SHARE < tracker->fallen_bytes) {
        tracker->fallen_bytes = live_bytes;
        tracker->low_ns = tracker->heap->tick * TICK_NS;
    }
    if (!change->is_alarm || heap_spread_bytes(tracker->heap) >= tracker->observer.alarm_bytes)
        return;
    tracker->observer.alarm_bytes = 0;
    if (grant_last_census(tracker))
        take_census(tracker, &change->block);
}

static void note_mapping(RssTracker *tracker, const Mapping *mapping, uint64_t time_ns)
{
    const OriginFinder *origins = &tracker->heap->origins;
    RowId line = mapping_has_line(mapping) ? origins->find(origins->context, mapping->stack).line : ROW_NONE;
    address_space_apply(tracker->space, mapping, line, time_ns);
}

/* Takes the heap's figures, and starts the next point's lows and highs. */
static RssPoint *read_heap(RssTracker *tracker)
{
    const Heap *heap = tracker->heap;
    RssPoint *point = rss_point_new();
    point->live_bytes = heap->live_bytes;
    point->low_bytes = MIN(tracker->low_bytes, heap->live_bytes);
    point->high_bytes = MAX(tracker->high_bytes, heap->live_bytes);
    point->low_ns = tracker->low_ns;
    point->stack_count = heap->sites->len;
    tracker->low_bytes = tracker->high_bytes = tracker->fallen_bytes = heap->live_bytes;
    tracker->low_ns = 0;
    uint64_t listed_bytes = MAX(LISTED_LINE_BYTES, heap->live_bytes / LISTED_LINE_SHARE);
    for (guint i = 0; i < heap->lines.list->len; i++) {
        const Account *account = g_ptr_array_index(heap->lines.list, i);
        const Figures *figures = &account->tally.figures;
        point->calls += figures->calls;
        point->bytes += figures->bytes;
        point->live_blocks += figures->live_blocks;
        uint64_t *low_bytes = ARRAY_REACH(tracker->line_lows, uint64_t, i);
        LineLevel line = {.row = account->row,
                          .calls = figures->calls,
                          .lifetime_ticks = figures->lifetime_ticks,
                          .live_blocks = figures->live_blocks,
                          .live_bytes = figures->live_bytes,
                          .low_bytes = MIN(*low_bytes, figures->live_bytes)};
        *low_bytes = figures->live_bytes;
        if (line.live_bytes >= listed_bytes)
            g_array_append_val(point->lines, line);
    }
    g_array_sort(point->lines, uint32_compare);
    if (heap->live_bytes >= LEAST_HEAP_FOR_STACKS &&
        heap->sites->len <= PETTY_STACKS + (point->calls - tracker->calls_at_stacks) / CALLS_PER_STACK) {
        point->stacks = stack_levels_take(heap);
        tracker->calls_at_stacks = point->calls;
    }
    return point;
}

static void plan_census(RssTracker *tracker, const RssPoint *before, bool is_as_expected)
{
    const RssPoint *point = tracker->pending.point;
    CensusTime time = census_budget_plan(&tracker->budget, pending_cost(tracker), point, before,
                                         tracker->split.live_bytes, is_as_expected);
    if (tracker->owes_census || time == CENSUS_NOW)
        take_census(tracker, NULL);
    else if (time == CENSUS_BEFORE_FALL)
        tracker->observer.alarm_bytes =
            amount_less(heap_spread_bytes(tracker->heap), point->rss_bytes / ALARM_SHARE);
}

/*
 * A reading from outside says that the recorder has fallen silent, so the heap may stay as it is for long,
 * and the recorder's last reading deserves its census now. That is only sound while the alarm has not gone
 * off.
 */
static void settle_pending(RssTracker *tracker, const MemoryReading *reading)
{
    bool is_sound = reading->is_from_outside && tracker->observer.alarm_bytes;
    bool is_last_chance = reading->is_past_recorder && !tracker->has_passed_recorder;
    if (is_last_chance || (is_sound && grant_last_census(tracker)))
        take_census(tracker, NULL);
    tracker->has_passed_recorder = reading->is_past_recorder;
    tracker->pending.point = NULL;
    tracker->observer.alarm_bytes = 0;
}

/* Small pages next to never make a run that begins and ends where huge ones do, unless they are locked. */
static uint64_t sum_aligned_runs(const MemoryReading *reading)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < reading->run_count; i++) {
        const PageRun *run = &reading->runs[i];
        if (run->region == REGION_ANONYMOUS && (run->address | run->size_bytes) % HUGE_PAGE_BYTES == 0)
            bytes += run->size_bytes;
    }
    return amount_less(MIN(bytes, reading->anonymous_bytes), reading->facts.states[STATE_LOCKED].value);
}

static void take_pages(RssTracker *tracker, const MemoryReading *reading, uint64_t time_ns)
{
    address_space_split(tracker->space, reading, time_ns, tracker->pieces);
    if (tracker->options.has_older_heap && !tracker->has_marked_older) {
        address_space_mark_older(tracker->space, tracker->pieces);
        tracker->has_marked_older = true;
    }
    tracker->aligned_bytes = sum_aligned_runs(reading);
    copy_counter_note_pages(&tracker->copies, tracker->pieces);
    tracker->static_data =
        static_data_measure(tracker->options.symbolizer, reading, tracker->options.page_bytes);
}

static void apply_statement(RssTracker *tracker, RssPoint *point, const MemoryReading *reading)
{
    bool is_new = !tracker->stated.has_started;
    stated_space_apply(&tracker->stated, point, tracker->heap);
    if (!tracker->heap->sample_interval_bytes || !tracker->owes_census || reading->is_folded ||
        !(is_new || reading->has_pages))
        return;
    CensusInput input = census_input(tracker, NULL);
    point->census =
        sampled_census_take(&input, &tracker->stated.space, point->parts, tracker->options.has_older_heap);
    tracker->owes_census = !reading->has_pages;
}

static void note_reading(RssTracker *tracker, const MemoryReading *reading, uint64_t time_ns)
{
    settle_pending(tracker, reading);
    if (reading->has_pages)
        take_pages(tracker, reading, time_ns);
    pieces_mark_states(tracker->pieces, reading);
    tracker->owes_census |= stated_space_note(&tracker->stated, &reading->heap_space, tracker->heap);
    if (!tracker->heap->is_counting)
        return;
    GPtrArray *points = tracker->points;
    const RssPoint *before = points->len ? rss_point_at(points, points->len - 1) : NULL;
    RssPoint *point = read_heap(tracker);
    point->time_ns = time_ns;
    for (guint i = 0; tracker->heap->lenders && i < tracker->pieces->len; i++) {
        const Piece *piece = &g_array_index(tracker->pieces, Piece, i);
        point->pool_bytes += piece->is_pool ? piece->size_bytes : 0;
    }
    point->rss_bytes = reading->rss_bytes;
    point->high_rss_bytes = reading->high_rss_bytes;
    point->facts = reading->facts;
    point->is_from_outside = reading->is_from_outside;
    KnownAmount huge = reading->facts.states[STATE_HUGE];
    point->huge_bytes = huge.is_known ? huge.value : tracker->aligned_bytes;
    SplitInput input = {point,
                        tracker->pieces,
                        reading->anonymous_bytes,
                        reading->has_pages,
                        reading->has_exact_files,
                        tracker->static_data,
                        tracker->heap->sampled_loans};
    bool is_as_expected = rss_split_estimate(&tracker->split, &input);
    apply_statement(tracker, point, reading);
    if (memory_reading_fits_events(reading) && tracker->options.has_every_block) {
        tracker->pending = input;
        plan_census(tracker, before, is_as_expected);
    }
    g_ptr_array_add(points, point);
    if (points->len >= tracker->most_points) {
        rss_points_thin(points, tracker->options.axis);
        tracker->most_points = MAX(USUAL_POINTS, points->len + POINTS_BETWEEN_THINNINGS);
    }
}

static void note_change(RssTracker *tracker, const BlockChange *change)
{
    if (last_users_want(&tracker->users, change)) {
        if (change->kind == BLOCK_ENDED && !change->is_realloc)
            note_fall(tracker, change);
        last_users_take(&tracker->users, change);
    } else if (change->kind == BLOCK_BEGAN && tracker->observer.wants_every_change && !change->is_loan) {
        /* glibc unmaps the stacks of ended threads unseen, and a sampled log has no census to notice it. */
        address_space_drop_stacks(tracker->space, change->block.address,
                                  change->block.address + change->block.size_bytes);
    }
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    RssTracker *tracker = (RssTracker *)observer;
    const Batch *batch = update->batch;
    if (tracker->heap->lenders && batch && batch_has_events(batch))
        address_space_note_reported(tracker->space, batch);
    for (size_t i = 0; i < update->change_count; i++)
        note_change(tracker, &update->changes[i]);
    if (!batch)
        return;
    if (batch->kind == BATCH_WAYPOINT) {
        tracker->low_bytes = MIN(tracker->low_bytes, batch->span.low_bytes);
        tracker->high_bytes = MAX(tracker->high_bytes, batch->span.high_bytes);
    } else if (batch->kind == BATCH_MAPPING) {
        note_mapping(tracker, &batch->mapping, update->time_ns);
    } else if (batch->kind == BATCH_READING) {
        note_reading(tracker, &batch->reading, update->time_ns);
    }
    if ((batch->kind == BATCH_READING || batch->kind == BATCH_FORKS) && tracker->heap->is_counting)
        copy_counter_compare(&tracker->copies, tracker->heap, &batch->reading.forks, update->time_ns);
}

RssTracker *rss_tracker_new(Heap *heap, const RssOptions *options, uint64_t time_ns)
{
    RssTracker *tracker = g_new(RssTracker, 1);
    *tracker = (RssTracker){
        .observer = {observe, .wants_every_change = heap->sample_interval_bytes != 0},
        .users = last_users_make(heap, options->page_bytes),
        .options = *options,
        .heap = heap,
        .start_ns = time_ns,
        .points = rss_points_new(),
        .most_points = USUAL_POINTS,
        .space = address_space_new(options->page_bytes, options->node),
        .pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
        .line_lows = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
    };
    heap_add_observer(heap, &tracker->observer, time_ns);
    return tracker;
}

void rss_tracker_free(RssTracker *tracker)
{
    if (!tracker)
        return;
    g_ptr_array_unref(tracker->points);
    address_space_free(tracker->space);
    last_users_clear(&tracker->users);
    rss_split_clear(&tracker->split);
    copy_counter_clear(&tracker->copies);
    g_array_unref(tracker->pieces);
    g_array_unref(tracker->line_lows);
    g_free(tracker);
}

const GPtrArray *rss_tracker_points(const RssTracker *tracker)
{
    return tracker->points;
}

GPtrArray *rss_tracker_result(RssTracker *tracker)
{
    take_census(tracker, NULL);
    return rss_points_copy(tracker->points);
}

ForkCopies rss_tracker_copies(const RssTracker *tracker)
{
    return tracker->copies.most;
}
