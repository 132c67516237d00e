/* Pairs readings with their details, and orders those of the recorder and the companion by time. */
#include "analyzer/log/reading_index.h"

#include "analyzer/base/amounts.h"

#include <stdlib.h>

void reading_index_add(ReadingIndex *index, uint64_t offset, const ChunkHeader *chunk, const void *payload)
{
    ReadingPlace place = {.offset = offset, .time_ns = chunk->time_ns};
    if (chunk->kind == CHUNK_DETAILS) {
        index->details_offset = offset;
        index->details_ns = chunk->time_ns;
        return;
    }
    const ReadingPayload *reading = payload;
    place.profiler_bytes = reading->profiler_bytes & INT64_MAX;
    place.is_from_outside = (reading->flags & READING_FROM_OUTSIDE) != 0;
    if (!place.is_from_outside && index->details_ns == place.time_ns)
        place.details_offset = index->details_offset;
    g_array_append_val(index->places, place);
}

static int compare_places(const void *first, const void *second)
{
    const ReadingPlace *a = first;
    const ReadingPlace *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->offset, b->offset);
}

void reading_index_settle(ReadingIndex *index)
{
    guint first = index->settled_count;
    if (first == index->places->len)
        return;
    ReadingPlace *places = &g_array_index(index->places, ReadingPlace, 0);
    qsort(places + first, index->places->len - first, sizeof *places, compare_places);
    for (guint i = MAX(first, 1); i < index->places->len; i++)
        places[i].time_ns = MAX(places[i].time_ns, places[i - 1].time_ns);
    index->settled_count = index->places->len;
}
