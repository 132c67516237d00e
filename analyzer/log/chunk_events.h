/* Reads the events of one chunk or slot into memory. Private to this folder. */
#pragma once

#include "analyzer/log/decoder.h"
#include "analyzer/log/log_index.h"

/* Working memory. Each thread that reads chunks needs its own. */
typedef struct {
    Decoder *decoder; /* made on demand */
    GByteArray *chunk;
} ChunkScratch;

void chunk_scratch_clear(ChunkScratch *scratch);

/* Fills `start` and `place->event_count` events; false for damage. Two threads may call it at once. */
bool chunk_events_read(const LogFile *file, const EventsPlace *place, ChunkScratch *scratch,
                       EventsHeader *start, RawEvent *events);
