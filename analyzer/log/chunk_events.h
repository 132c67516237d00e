/* Reads the events of one chunk or slot into memory. Private to this folder. */
#pragma once

#include "analyzer/log/decoder.h"
#include "analyzer/log/log_index.h"

/* What one thread needs for it. */
typedef struct {
    Decoder *decoder; /* made on demand */
    GByteArray *chunk;
} ChunkScratch;

void chunk_scratch_clear(ChunkScratch *scratch);

/* Fills `start` and the place's count of `events`, or returns false for damage. It changes nothing in `file`.
 */
bool chunk_events_read(const LogFile *file, const EventsPlace *place, ChunkScratch *scratch,
                       EventsHeader *start, RawEvent *events);
