/* Decodes the columns of a past, a batch at a time. */
#include "analyzer/log/past_reader.h"

#include "analyzer/log/past.h"

enum { BATCH_CAPACITY = 256 };

#define MOST_AMOUNT ((uint64_t)1 << 62)

typedef enum { STAGE_HISTORY, STAGE_HANDOVER, STAGE_BLOCKS, STAGE_FREED, STAGE_DONE } Stage;

struct PastReader {
    ColumnReader *columns;
    PastStacks *stacks;
    uint32_t thread_count;
    Stage stage;
    GArray *tracks;    /* Turnover: each track's sums so far */
    GArray *turnovers; /* those that are being given out */
    guint given_count;
    bool is_in_waypoint;
    LiveSpan span;
    uint32_t waypoints_left;
    uint64_t waypoint_ns;      /* of the next, or at the end of the last */
    uint64_t last_waypoint_ns; /* of the one before */
    uint32_t facts_left;
    uint64_t fact_ns;
    uint32_t items_left;  /* of the blocks or the freed places */
    uint32_t next_track;  /* of the next block */
    uint64_t end_address; /* of the last one */
    Event events[BATCH_CAPACITY];
    OldBlock old_blocks[BATCH_CAPACITY];
    FreedPlace freed[BATCH_CAPACITY];
};

static Turnover *track_at(const PastReader *reader, uint64_t index)
{
    return &g_array_index(reader->tracks, Turnover, index);
}

static void read_tracks(PastReader *reader)
{
    ColumnReader *columns = reader->columns;
    uint32_t count = column_take_count(columns, PAST_TRACKS, PAST_TRACKS);
    for (uint32_t i = 0; i < count && !columns->is_bad; i++) {
        Turnover track = {.track = i};
        track.stack = past_stacks_stack(reader->stacks, column_take_step(columns, PAST_TRACKS));
        track.thread = (uint32_t)column_take_below(columns, PAST_TRACKS, reader->thread_count);
        const char *tag = column_take_text(columns, PAST_TEXTS);
        track.tag = *tag ? tag : NULL;
        track.is_reported = column_take(columns, PAST_TRACKS);
        track.all_calls = column_take_below(columns, PAST_TRACKS, MOST_AMOUNT);
        track.traits_bytes = (uint32_t)column_take_below(columns, PAST_TRACKS, UINT32_MAX);
        track.traits = column_take_bytes(columns, PAST_TRAITS, track.traits_bytes);
        g_array_append_val(reader->tracks, track);
    }
}

static uint64_t take_later_ns(PastReader *reader, PastColumn column, uint64_t time_ns)
{
    return time_ns + column_take_below(reader->columns, column, MOST_AMOUNT - time_ns);
}

PastReader *past_reader_new(ColumnReader *columns, PastStacks *stacks, uint32_t thread_count,
                            uint64_t start_ns)
{
    PastReader *reader = g_new0(PastReader, 1);
    reader->columns = columns;
    reader->stacks = stacks;
    reader->thread_count = thread_count;
    reader->tracks = g_array_new(FALSE, FALSE, sizeof(Turnover));
    reader->turnovers = g_array_new(FALSE, FALSE, sizeof(Turnover));
    reader->last_waypoint_ns = start_ns;
    read_tracks(reader);
    reader->waypoints_left = column_take_count(columns, PAST_WAYPOINTS, PAST_WAYPOINTS);
    reader->waypoint_ns = take_later_ns(reader, PAST_WAYPOINTS, 0);
    reader->facts_left = column_take_count(columns, PAST_FACTS, PAST_FACTS);
    reader->fact_ns = reader->facts_left ? take_later_ns(reader, PAST_FACTS, 0) : 0;
    return reader;
}

void past_reader_free(PastReader *reader)
{
    if (!reader)
        return;
    g_array_unref(reader->tracks);
    g_array_unref(reader->turnovers);
    g_free(reader);
}

static bool is_fact_next(const PastReader *reader)
{
    return reader->facts_left && !reader->is_in_waypoint &&
           (!reader->waypoints_left || reader->fact_ns < reader->waypoint_ns);
}

uint64_t past_reader_next_ns(const PastReader *reader)
{
    if (reader->stage == STAGE_DONE || reader->columns->is_bad)
        return UINT64_MAX;
    return is_fact_next(reader) ? reader->fact_ns : reader->waypoint_ns;
}

uint64_t past_reader_waypoint_ns(const PastReader *reader)
{
    return reader->last_waypoint_ns;
}

static bool read_fact(PastReader *reader, Batch *batch)
{
    ColumnReader *columns = reader->columns;
    uint64_t kind = column_take(columns, PAST_FACTS);
    batch->thread = (uint32_t)column_take_below(columns, PAST_FACTS, reader->thread_count);
    batch->stack = past_stacks_stack(reader->stacks, column_take(columns, PAST_FACTS));
    uint64_t numbers[PAST_FACT_NUMBERS];
    for (size_t i = 0; i < PAST_FACT_NUMBERS; i++)
        numbers[i] = column_take(columns, PAST_FACTS);
    batch->text = column_take_text(columns, PAST_FACT_TEXTS);
    if (--reader->facts_left)
        reader->fact_ns = take_later_ns(reader, PAST_FACTS, reader->fact_ns);
    switch (kind) {
    case FACT_MAPPING:
        batch->kind = BATCH_MAPPING;
        batch->mapping =
            (Mapping){(MappingKind)numbers[3], numbers[4], numbers[0], numbers[1], numbers[2], batch->stack};
        return numbers[3] < MAPPING_DETACH;
    case FACT_GONE_MAPPINGS:
        batch->kind = BATCH_GONE_MAPPINGS;
        batch->gone = (GoneMappings){numbers[0], numbers[1]};
        return true;
    case FACT_FAILURE:
        batch->kind = BATCH_FAILURE;
        batch->failure = (Failure){numbers[2] == FAILURE_OF_MAPPING ? FAILURE_OF_MAPPING : FAILURE_OF_BLOCK,
                                   numbers[1], numbers[0], batch->stack};
        return true;
    case FACT_PHASE:
        batch->kind = BATCH_PHASE;
        return true;
    default:
        batch->kind = BATCH_LINKED_CALLER;
        return kind == FACT_LINKED_CALLER && batch->stack >= STACK_FIRST;
    }
}

/* Moves a level by the next number, and returns that. No level falls below zero. */
static int64_t take_change(ColumnReader *columns, PastColumn column, int64_t *level)
{
    uint64_t moved = (uint64_t)*level + (uint64_t)column_take_signed(columns, column);
    int64_t change = (int64_t)column_check_below(columns, moved, MOST_AMOUNT) - *level;
    *level += change;
    return change;
}

static Turnover take_turnover(ColumnReader *columns, Turnover *sums)
{
    Turnover turnover = *sums;
    turnover.calls = column_take_below(columns, PAST_CALLS, sums->all_calls - sums->earlier_calls + 1);
    turnover.bytes = column_take(columns, PAST_BYTES);
    turnover.short_lived_calls = column_take(columns, PAST_SHORT_LIVED_CALLS);
    turnover.block_change = take_change(columns, PAST_LIVE_BLOCKS, &sums->block_change);
    turnover.byte_change = take_change(columns, PAST_LIVE_BYTES, &sums->byte_change);
    sums->earlier_calls += turnover.calls;
    return turnover;
}

static int falls_first(const void *one, const void *other)
{
    return (((const Turnover *)one)->byte_change > 0) - (((const Turnover *)other)->byte_change > 0);
}

/* The tracks that fall come first, so that no sum passes both of its ends on the way. */
static void start_waypoint(PastReader *reader)
{
    ColumnReader *columns = reader->columns;
    reader->span.low_bytes = column_take(columns, PAST_WAYPOINTS);
    reader->span.high_bytes = column_take(columns, PAST_WAYPOINTS);
    uint32_t count = column_take_count(columns, PAST_WAYPOINTS, PAST_CHANGED_TRACKS);
    g_array_set_size(reader->turnovers, 0);
    for (uint64_t i = 0, track = 0; i < count; i++, track++) {
        track += column_take_below(columns, PAST_CHANGED_TRACKS, reader->tracks->len - track);
        if (columns->is_bad)
            break;
        Turnover turnover = take_turnover(columns, track_at(reader, track));
        g_array_append_val(reader->turnovers, turnover);
    }
    g_array_sort(reader->turnovers, falls_first);
    reader->given_count = 0;
    reader->is_in_waypoint = true;
}

static bool give_turnovers(PastReader *reader, Batch *batch)
{
    if (reader->given_count == reader->turnovers->len)
        return false;
    batch->kind = BATCH_TURNOVER;
    batch->turnovers = &g_array_index(reader->turnovers, Turnover, reader->given_count);
    batch->event_count = MIN(reader->turnovers->len - reader->given_count, BATCH_CAPACITY);
    reader->given_count += (guint)batch->event_count;
    return true;
}

static void start_handover(PastReader *reader)
{
    g_array_set_size(reader->turnovers, 0);
    for (guint i = 0; i < reader->tracks->len; i++) {
        Turnover turnover = *track_at(reader, i);
        turnover.block_change = -turnover.block_change;
        turnover.byte_change = -turnover.byte_change;
        turnover.is_handover = true;
        if (turnover.block_change || turnover.byte_change)
            g_array_append_val(reader->turnovers, turnover);
    }
    reader->given_count = 0;
    reader->stage = STAGE_HANDOVER;
}

static bool read_history(PastReader *reader, Batch *batch)
{
    if (is_fact_next(reader))
        return read_fact(reader, batch);
    if (!reader->waypoints_left) {
        start_handover(reader);
        return false;
    }
    if (!reader->is_in_waypoint)
        start_waypoint(reader);
    if (give_turnovers(reader, batch))
        return true;
    batch->kind = BATCH_WAYPOINT;
    batch->span = reader->span;
    reader->is_in_waypoint = false;
    reader->last_waypoint_ns = reader->waypoint_ns;
    if (--reader->waypoints_left)
        reader->waypoint_ns = take_later_ns(reader, PAST_WAYPOINTS, reader->waypoint_ns);
    return true;
}

static uint32_t take_track(PastReader *reader, PastColumn column)
{
    return (uint32_t)column_take_below(reader->columns, column, reader->tracks->len);
}

static uint64_t take_address(PastReader *reader, PastColumn column)
{
    return (reader->end_address + (uint64_t)column_take_signed(reader->columns, column)) & RAW_VALUE_MASK;
}

static bool has_owner(const Turnover *track, const Batch *batch)
{
    return track->thread == batch->thread && !g_strcmp0(track->tag, batch->tag);
}

static bool read_blocks(PastReader *reader, Batch *batch)
{
    ColumnReader *columns = reader->columns;
    size_t count = 0;
    batch->thread = track_at(reader, reader->next_track)->thread;
    batch->tag = track_at(reader, reader->next_track)->tag;
    for (; count < BATCH_CAPACITY && reader->items_left &&
           has_owner(track_at(reader, reader->next_track), batch);
         count++) {
        Event *event = &reader->events[count];
        *event = (Event){take_address(reader, PAST_BLOCK_GAPS), .kind = RAW_ALLOCATE};
        event->size_bytes = column_take_below(columns, PAST_BLOCK_SIZES, RAW_SIZE_MASK + 1);
        event->stack = track_at(reader, reader->next_track)->stack;
        reader->end_address = event->address + event->size_bytes;
        uint64_t flags = column_take(columns, PAST_BLOCK_FLAGS);
        reader->old_blocks[count] = (OldBlock){column_take_step(columns, PAST_BLOCK_AGES),
                                               (uint8_t)(flags >> PAST_BLOCK_ORDINAL_SHIFT),
                                               flags & PAST_BLOCK_RECENT, flags & PAST_BLOCK_GROWN};
        if (--reader->items_left)
            reader->next_track = take_track(reader, PAST_BLOCK_TRACKS);
    }
    batch->kind = BATCH_OLD_BLOCKS;
    batch->events = reader->events;
    batch->old_blocks = reader->old_blocks;
    batch->event_count = count;
    return true;
}

static bool read_freed(PastReader *reader, Batch *batch)
{
    size_t count = 0;
    for (; count < BATCH_CAPACITY && reader->items_left; count++, reader->items_left--) {
        FreedPlace *place = &reader->freed[count];
        place->address = take_address(reader, PAST_FREED);
        place->span_bytes = column_take_below(reader->columns, PAST_FREED, RAW_SIZE_MASK);
        uint32_t track = take_track(reader, PAST_FREED);
        place->size_bytes = column_take_below(reader->columns, PAST_FREED, RAW_SIZE_MASK);
        if (reader->columns->is_bad)
            return false;
        place->stack = track_at(reader, track)->stack;
        reader->end_address = place->address + place->span_bytes;
    }
    batch->kind = BATCH_FREED;
    batch->freed = reader->freed;
    batch->event_count = count;
    return true;
}

static bool start_list(PastReader *reader, Stage stage, PastColumn column)
{
    reader->stage = stage;
    reader->end_address = 0;
    reader->items_left = column_take_count(reader->columns, column, column);
    if (stage == STAGE_BLOCKS && reader->items_left)
        reader->next_track = take_track(reader, column);
    return false;
}

static bool read_stage(PastReader *reader, Batch *batch)
{
    switch (reader->stage) {
    case STAGE_HISTORY:
        return read_history(reader, batch);
    case STAGE_HANDOVER:
        return give_turnovers(reader, batch) || start_list(reader, STAGE_BLOCKS, PAST_BLOCK_TRACKS);
    case STAGE_BLOCKS:
        return reader->items_left ? read_blocks(reader, batch) : start_list(reader, STAGE_FREED, PAST_FREED);
    default:
        reader->stage = reader->items_left ? STAGE_FREED : STAGE_DONE;
        return reader->items_left && read_freed(reader, batch);
    }
}

bool past_reader_read(PastReader *reader, Batch *batch)
{
    batch->thread = batch->tid = 0;
    batch->tag = NULL;
    return read_stage(reader, batch) && !reader->columns->is_bad;
}
