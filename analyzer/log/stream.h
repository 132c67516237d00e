/* Steps through one stream's raw events, a chunk at a time. Private to this folder. */
#pragma once

#include "analyzer/log/read_ahead.h"
#include "analyzer/log/thin_chunks.h"

/* What the streams of one reader share. */
typedef struct {
    LogFile *file;
    ChunkScratch scratch;
    ReadAhead *ahead;     /* may be NULL */
    uint64_t held_events; /* in all the streams' memory */
    ThinChunks *thin;     /* may be NULL */
    uint64_t skipped_calls;
} StreamSource;

typedef struct {
    const StreamIndex *index;
    const RawEvent *cursor;
    const RawEvent *end;
    RawEvent *events;
    uint32_t capacity;
    uint64_t next_event; /* the one after `end` */
    uint64_t time_ns;
    bool has_gap;       /* events were lost just before these; `start` says where the stream now stands */
    EventsHeader start; /* of the loaded chunk */
} Stream;

/* Moves the stream's time up to that of its next chunk. Returns false if it has none. */
bool stream_peek(Stream *stream);

/* Loads the next chunk. If that is damaged, it notes the loss and leaves the stream empty. */
void stream_load(Stream *stream, StreamSource *source);

void stream_release(Stream *stream, StreamSource *source);
