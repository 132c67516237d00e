/* Steps through one stream's raw events. */
#include "analyzer/log/stream.h"

#include "analyzer/base/arrays.h"

/* A recorder never has more than this in its buffers at once, so only a damaged log asks for more. */
enum { MAX_HELD_EVENTS = 24 << 20 };

/* A slot's events can also be in the chunk that was made of them; the longer of the two is taken. */
static const EventsPlace *next_place(const Stream *stream)
{
    const GArray *places = stream->index->places;
    const EventsPlace *first = (const EventsPlace *)(const void *)places->data;
    size_t low = FIRST_INDEX(places->len, first[at].first_event > stream->next_event);
    if (low && first[low - 1].first_event + first[low - 1].event_count > stream->next_event)
        return &first[low - 1];
    return low < places->len ? &first[low] : NULL;
}

bool stream_peek(Stream *stream)
{
    const EventsPlace *place = next_place(stream);
    if (place)
        stream->time_ns = MAX(stream->time_ns, place->time_ns);
    return place != NULL;
}

void stream_release(Stream *stream, StreamSource *source)
{
    source->held_events -= stream->capacity;
    g_clear_pointer(&stream->events, g_free);
    stream->capacity = 0;
    stream->cursor = stream->end = NULL;
}

static bool make_room(Stream *stream, StreamSource *source, uint32_t count)
{
    if (count <= stream->capacity && count >= stream->capacity / 2)
        return true;
    stream_release(stream, source);
    if (source->held_events + count > MAX_HELD_EVENTS)
        return false;
    stream->events = g_new(RawEvent, count);
    stream->capacity = count;
    source->held_events += count;
    return true;
}

static bool read_events(Stream *stream, StreamSource *source, const EventsPlace *place)
{
    uint32_t old_capacity = stream->capacity;
    if (source->ahead &&
        read_ahead_take(source->ahead, place, &stream->start, &stream->events, &stream->capacity)) {
        source->held_events = source->held_events - old_capacity + stream->capacity;
        return true;
    }
    return chunk_events_read(source->file, place, &source->scratch, &stream->start, stream->events);
}

/* A thin copy is right only for a reader that gets to its end. */
static bool load_thin(Stream *stream, StreamSource *source, const EventsPlace *place)
{
    if (!source->thin || place->is_open || place->first_event > stream->next_event)
        return false;
    ChunkHeader sealed = log_index_peek(source->file, place->offset);
    ThinEvents thin;
    if (!thin_chunks_take(source->thin, &sealed, (uint32_t)(stream->next_event - place->first_event), &thin))
        return false;
    if (thin.start.last_ns > source->file->horizon_ns) {
        g_free(thin.events);
        return false;
    }
    stream_release(stream, source);
    source->held_events += stream->capacity = thin.count;
    source->skipped_calls += thin.skipped_calls;
    stream->start = thin.start;
    stream->events = thin.events;
    stream->cursor = thin.events + thin.read_count;
    stream->end = thin.events + thin.count;
    stream->next_event = place->first_event + place->event_count;
    return true;
}

void stream_load(Stream *stream, StreamSource *source)
{
    const EventsPlace *place = next_place(stream);
    if (load_thin(stream, source, place))
        return;
    bool is_read = make_room(stream, source, place->event_count) && read_events(stream, source, place);
    stream->has_gap |= !is_read || place->first_event > stream->next_event;
    if (stream->has_gap)
        log_index_note_damage(source->file);
    stream->cursor = stream->end = NULL;
    if (is_read) {
        stream->cursor = stream->events + (MAX(stream->next_event, place->first_event) - place->first_event);
        stream->end = stream->events + place->event_count;
    }
    stream->next_event = place->first_event + place->event_count;
}
