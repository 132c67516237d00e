/* Keeps each stream's places in order, and checks those that could mislead a reader. */
#include "analyzer/log/event_index.h"

#include "analyzer/base/arrays.h"

static void place_clear(void *data)
{
    if (((EventsPlace *)data)->has_snapshot)
        g_free(((EventsPlace *)data)->snapshot);
}

/* Most processes have one stream, and a hash table for each would outweigh the rest of their index. */
StreamIndex *event_index_stream(ProcessIndex *index, uint32_t number)
{
    StreamIndex *first = index->streams->len ? index->streams->pdata[0] : NULL;
    if (first && first->number == number)
        return first;
    if (first && !index->streams_by_number)
        index->streams_by_number = g_hash_table_new(NULL, NULL);
    StreamIndex *stream =
        first ? g_hash_table_lookup(index->streams_by_number, GUINT_TO_POINTER(number)) : NULL;
    if (stream)
        return stream;
    stream = g_new(StreamIndex, 1);
    *stream = (StreamIndex){number, index->streams->len, array_of(sizeof(EventsPlace), place_clear)};
    g_ptr_array_add(index->streams, stream);
    if (first)
        g_hash_table_insert(index->streams_by_number, GUINT_TO_POINTER(number), stream);
    return stream;
}

void event_index_forget_streams(ProcessIndex *index)
{
    g_clear_pointer(&index->streams_by_number, g_hash_table_unref);
    while (index->streams->len) {
        g_autofree StreamIndex *stream = g_ptr_array_steal_index(index->streams, index->streams->len - 1);
        g_array_unref(stream->places);
    }
}

void event_index_forget_open(LogFile *file)
{
    file->open_buffer_count = 0;
    for (uint32_t position = 0; position < file->process_indices->len; position++) {
        const ProcessIndex *index = g_ptr_array_index(file->process_indices, position);
        for (uint32_t i = 0; i < index->streams->len; i++) {
            GArray *places = ((StreamIndex *)g_ptr_array_index(index->streams, i))->places;
            for (uint32_t at = places->len; at--;)
                if (g_array_index(places, EventsPlace, at).is_open)
                    g_array_remove_index_fast(places, at);
        }
    }
}

static int compare_places(const void *one_data, const void *other_data)
{
    const EventsPlace *one = one_data;
    const EventsPlace *other = other_data;
    return COMPARE(one->first_event, other->first_event) ?: COMPARE(one->event_count, other->event_count);
}

/*
 * A header that leads straight to the next chunk of its stream can do no harm before a reader checks it. The
 * others are checked now. The last is always one of those, and tells how long the stream went on.
 */
static void check_loose_ends(LogFile *file, LogProcess *process, const GArray *places, GByteArray *scratch)
{
    for (guint i = 0; i < places->len; i++) {
        const EventsPlace *place = &g_array_index(places, EventsPlace, i);
        bool leads_on = i + 1 < places->len && place->time_ns <= place[1].time_ns &&
                        place->first_event + place->event_count == place[1].first_event;
        if (!place->is_unchecked || leads_on)
            continue;
        if (log_index_load(file, place->offset, scratch))
            process->end_ns =
                MAX(process->end_ns, ((const RawBuffer *)(const void *)scratch->data)->header.last_ns);
        else
            log_index_note_damage(file);
    }
}

void event_index_settle(LogFile *file, const ProcessIndex *index, LogProcess *process, GByteArray *scratch)
{
    process->event_count = 0;
    for (uint32_t i = 0; i < index->streams->len; i++) {
        GArray *places = ((StreamIndex *)g_ptr_array_index(index->streams, i))->places;
        g_array_sort(places, compare_places);
        check_loose_ends(file, process, places, scratch);
        for (uint32_t at = 0; at < places->len; at++)
            process->event_count += g_array_index(places, EventsPlace, at).event_count;
    }
}
