/* Writes each list of a past. */
#include "analyzer/log/past_writer.h"

static void write_changes(Columns *columns, const GArray *changes)
{
    columns_put(columns, PAST_WAYPOINTS, changes->len);
    uint32_t next_track = 0;
    for (guint i = 0; i < changes->len; i++) {
        const PastChange *change = &g_array_index(changes, PastChange, i);
        columns_put(columns, PAST_CHANGED_TRACKS, change->track - next_track);
        next_track = change->track + 1;
        columns_put(columns, PAST_CALLS, change->calls);
        columns_put(columns, PAST_BYTES, change->bytes);
        columns_put(columns, PAST_SHORT_LIVED_CALLS, change->short_lived_calls);
        columns_put_signed(columns, PAST_LIVE_BLOCKS, (int64_t)change->live_blocks);
        columns_put_signed(columns, PAST_LIVE_BYTES, (int64_t)change->live_bytes);
    }
}

static void write_facts(Columns *columns, const GArray *facts)
{
    columns_put(columns, PAST_FACTS, facts->len);
    uint64_t time_ns = 0;
    for (guint i = 0; i < facts->len; i++) {
        const PastFact *fact = &g_array_index(facts, PastFact, i);
        columns_put(columns, PAST_FACTS, fact->time_ns - time_ns);
        time_ns = fact->time_ns;
        columns_put(columns, PAST_FACTS, fact->kind);
        columns_put(columns, PAST_FACTS, fact->thread);
        columns_put(columns, PAST_FACTS, fact->stack);
        for (size_t j = 0; j < PAST_FACT_NUMBERS; j++)
            columns_put(columns, PAST_FACTS, fact->numbers[j]);
        columns_put_text(columns, PAST_FACT_TEXTS, fact->text);
    }
}

void past_write_history(Columns *columns, const Past *past)
{
    columns_put(columns, PAST_WAYPOINTS, past->waypoints->len);
    uint64_t time_ns = 0;
    for (guint i = 0; i < past->waypoints->len; i++) {
        const Waypoint *waypoint = &g_array_index(past->waypoints, Waypoint, i);
        columns_put(columns, PAST_WAYPOINTS, waypoint->time_ns - time_ns);
        time_ns = waypoint->time_ns;
        columns_put(columns, PAST_WAYPOINTS, waypoint->span.low_bytes);
        columns_put(columns, PAST_WAYPOINTS, waypoint->span.high_bytes);
        write_changes(columns, waypoint->changes);
    }
    write_facts(columns, past->facts);
}

static void write_tracks(Columns *columns, const GArray *tracks)
{
    columns_put(columns, PAST_TRACKS, tracks->len);
    for (guint i = 0; i < tracks->len; i++) {
        const PastTrack *track = &g_array_index(tracks, PastTrack, i);
        columns_put_step(columns, PAST_TRACKS, track->stack);
        columns_put(columns, PAST_TRACKS, track->thread);
        columns_put_text(columns, PAST_TEXTS, track->tag);
        columns_put(columns, PAST_TRACKS, track->is_reported);
        columns_put(columns, PAST_TRACKS, track->calls);
        columns_put(columns, PAST_TRACKS, track->traits_bytes);
        columns_append(columns, PAST_TRAITS, track->traits, track->traits_bytes);
    }
}

static void write_blocks(Columns *columns, const GArray *blocks)
{
    columns_put(columns, PAST_BLOCK_TRACKS, blocks->len);
    uint64_t end_address = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const PastBlock *block = &g_array_index(blocks, PastBlock, i);
        columns_put(columns, PAST_BLOCK_TRACKS, block->track);
        columns_put_signed(columns, PAST_BLOCK_GAPS, (int64_t)(block->address - end_address));
        end_address = block->address + block->size_bytes;
        columns_put(columns, PAST_BLOCK_SIZES, block->size_bytes);
        columns_put_step(columns, PAST_BLOCK_AGES, block->age_ticks);
        columns_put(columns, PAST_BLOCK_FLAGS, block->flags);
    }
}

static void write_freed(Columns *columns, const GArray *places)
{
    columns_put(columns, PAST_FREED, places->len);
    uint64_t end_address = 0;
    for (guint i = 0; i < places->len; i++) {
        const FreedPlace *place = &g_array_index(places, FreedPlace, i);
        columns_put_signed(columns, PAST_FREED, (int64_t)(place->address - end_address));
        end_address = place->address + place->span_bytes;
        columns_put(columns, PAST_FREED, place->span_bytes);
        columns_put(columns, PAST_FREED, place->stack);
        columns_put(columns, PAST_FREED, place->size_bytes);
    }
}

void past_write_heap(Columns *columns, const Past *past)
{
    write_tracks(columns, past->tracks);
    write_blocks(columns, past->blocks);
    write_freed(columns, past->freed);
}
