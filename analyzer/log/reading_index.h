/* Where the readings of one process lie in its log. Private to this folder. */
#pragma once

#include "preload/format/layout.h"

#include <glib.h>

typedef struct {
    uint64_t offset;
    uint64_t details_offset; /* of its CHUNK_DETAILS; 0 if it has none */
    uint64_t time_ns;
    uint64_t profiler_bytes : 63;
    uint64_t is_from_outside : 1;
} ReadingPlace;

/* Set the places, and leave the rest zero. */
typedef struct {
    GArray *places;          /* ReadingPlace, by time once settled */
    guint settled_count;     /* these keep their positions, since a reader may have passed them */
    uint64_t details_offset; /* these two are of the last CHUNK_DETAILS */
    uint64_t details_ns;
} ReadingIndex;

/* Takes a chunk that is a reading or its details, with a payload of the least size for its kind. */
void reading_index_add(ReadingIndex *index, uint64_t offset, const ChunkHeader *chunk, const void *payload);

/* Call it after each scan. */
void reading_index_settle(ReadingIndex *index);
