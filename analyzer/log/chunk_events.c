/* Loads a chunk, and unpacks or copies its events. */
#include "analyzer/log/chunk_events.h"

#include <string.h>

void chunk_scratch_clear(ChunkScratch *scratch)
{
    decoder_free(scratch->decoder);
    g_byte_array_unref(scratch->chunk);
}

/*
 * An open buffer has no checksum, but a page that was lost reads as zeros, and no allocation has the address
 * 0 or lacks both a stack and a size.
 */
static bool has_zeroed_event(const RawEvent *events, uint32_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        RawKind kind = raw_kind(events[i]);
        if ((kind == RAW_ALLOCATE || kind == RAW_REALLOCATE) && (!raw_value(events[i]) || !events[i].body))
            return true;
        if (kind == RAW_RECORD)
            i += raw_record_span(raw_value(events[i]) >> 8);
    }
    return false;
}

bool chunk_events_read(const LogFile *file, const EventsPlace *place, ChunkScratch *scratch,
                       EventsHeader *start, RawEvent *events)
{
    const RawBuffer *raw = place->has_snapshot ? place->snapshot : NULL;
    size_t size_bytes = place->event_count * sizeof(RawEvent);
    if (!raw && !(place->is_slot ? log_index_load_at : log_index_load)(file, place->offset, scratch->chunk))
        return false;
    raw = raw ? raw : (const RawBuffer *)(const void *)scratch->chunk->data;
    if (raw->chunk.kind == CHUNK_PACKED_EVENTS && !place->has_snapshot) {
        *start = raw->header;
        scratch->decoder = scratch->decoder ? scratch->decoder : decoder_new();
        return raw->header.event_count == place->event_count &&
               decoder_unpack(scratch->decoder, &raw->chunk, &raw->header, (const uint8_t *)raw->events,
                              events);
    }
    if (!place->has_snapshot && sizeof *raw + size_bytes > scratch->chunk->len)
        return false;
    *start = raw->header;
    memcpy(events, raw->events, size_bytes);
    return !has_zeroed_event(events, place->event_count);
}
