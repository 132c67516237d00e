/*
 * Decodes a process's larger chunks on a second thread, in order of time and a few ahead of the reader.
 * It only ever saves work: whatever it lacks, the reader decodes itself. Private to this folder.
 */
#pragma once

#include "analyzer/log/chunk_events.h"

typedef struct ReadAhead ReadAhead;

/* NULL if the process is too short to need a thread, or none starts. Do not refresh the file meanwhile. */
ReadAhead *read_ahead_new(const LogFile *file, const ProcessIndex *index);
void read_ahead_free(ReadAhead *ahead);

/*
 * Exchanges the buffer `*events`, of `*capacity`, for one that holds the events of `place` and at most as
 * much room again. Returns false if the thread does not decode that place.
 */
bool read_ahead_take(ReadAhead *ahead, const EventsPlace *place, EventsHeader *start, RawEvent **events,
                     uint32_t *capacity);
