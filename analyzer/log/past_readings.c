/* Walks back from each waypoint through the readings that go, to find the latest detail of each kind. */
#include "analyzer/log/past_readings.h"

#include "analyzer/log/past.h"
#include "preload/format/details.h"

static const ChunkHeader *header_of(const GByteArray *chunk)
{
    return (const ChunkHeader *)(const void *)chunk->data;
}

bool past_readings_add_whole(Bundler *bundler, const LogFile *file, const ReadingPlace *place)
{
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    const uint64_t offsets[] = {place->details_offset, place->offset};
    for (size_t i = !place->details_offset; i < G_N_ELEMENTS(offsets); i++) {
        if (!log_index_load(file, offsets[i], chunk))
            return false;
        bundler_add(bundler, *header_of(chunk), header_of(chunk) + 1);
    }
    return true;
}

/* Cuts the pages off a reading from outside, and returns a bit for each kind of detail that it has. */
static uint64_t reduce_to_details(GByteArray *chunk)
{
    ChunkHeader *header = (ChunkHeader *)(void *)chunk->data;
    ReadingPayload *totals = (ReadingPayload *)(header + 1);
    const uint8_t *cursor = (const uint8_t *)(totals + 1);
    uint64_t kinds = 0;
    for (Detail detail; totals->flags & READING_HAS_DETAILS &&
                        detail_read(&cursor, chunk->data + chunk->len, &detail) && detail.kind != DETAIL_END;)
        kinds |= (uint64_t)1 << detail.kind % 64;
    totals->flags = (totals->flags & ~(uint32_t)READING_HAS_PAGES) | READING_ONLY_FOR_DETAILS;
    header->payload_bytes = (uint32_t)(cursor - (const uint8_t *)totals);
    return kinds;
}

/* `kept` is the waypoint's own reading, or NULL. The others run from `first` to before `end`. */
static bool add_details(Bundler *bundler, const LogFile *file, const ReadingPlace *first,
                        const ReadingPlace *end, const ReadingPlace *kept)
{
    uint64_t known_kinds = 0;
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    for (const ReadingPlace *place = end; place-- > first;) {
        if (!place->is_from_outside)
            continue;
        if (!log_index_load(file, place->offset, chunk))
            return false;
        uint64_t kinds = reduce_to_details(chunk);
        if (place != kept && kinds & ~known_kinds)
            bundler_add(bundler, *header_of(chunk), header_of(chunk) + 1);
        known_kinds |= kinds;
    }
    return !kept || past_readings_add_whole(bundler, file, kept);
}

bool past_readings_add(Bundler *bundler, const LogFile *file, const ProcessIndex *index,
                       const GArray *waypoints)
{
    const GArray *places = index->readings.places;
    if (!places->len)
        return true;
    const ReadingPlace *first = &g_array_index(places, ReadingPlace, 0);
    const ReadingPlace *all_end = first + places->len;
    for (guint i = 0; i <= waypoints->len; i++) {
        const Waypoint *waypoint = i < waypoints->len ? &g_array_index(waypoints, Waypoint, i) : NULL;
        if (waypoint && !waypoint->has_reading)
            continue;
        const ReadingPlace *end = first;
        while (end < all_end && end->time_ns <= (waypoint ? waypoint->time_ns : file->horizon_ns))
            end++;
        if (!add_details(bundler, file, first, end, waypoint && end > first ? end - 1 : NULL))
            return false;
        first = end;
    }
    return true;
}
