/*
 * A shortcut from the companion's packer to its scanner, which wants only the live blocks. Of a chunk's
 * events on one address, only the last decides what is live there afterwards. So the packer leaves a *thin*
 * copy of each chunk, without the earlier ones, and the scanner's reader need neither unpack the chunk nor
 * look at them.
 *
 * It only ever saves work: a chunk that has no copy here is read from the log. Any thread may call it.
 */
#pragma once

#include "preload/format/events.h"

#include <stdbool.h>

typedef struct ThinChunks ThinChunks;

ThinChunks *thin_chunks_new(void);
void thin_chunks_free(ThinChunks *chunks);

enum { THIN_REPEAT_COUNT = (RAW_MAX_EVENTS + 63) / 64 * 64 };

/*
 * `sealed` heads the chunk that was made of `raw`, and `repeats` are the packer's flags. The oldest copies go
 * if all take more than 16 MiB.
 */
void thin_chunks_put(ThinChunks *chunks, const ChunkHeader *sealed, const RawBuffer *raw,
                     const uint8_t repeats[THIN_REPEAT_COUNT]);

typedef struct {
    EventsHeader start; /* of the whole chunk */
    RawEvent *events;   /* the taker frees them */
    uint32_t count;
    uint32_t read_count;    /* of those, that lie before the place where the taker stands */
    uint32_t skipped_calls; /* allocations from that place on that were left out */
} ThinEvents;

/* Takes a chunk's copy out, for a reader that has had so many of its events. False if there is none. */
bool thin_chunks_take(ThinChunks *chunks, const ChunkHeader *sealed, uint32_t read_count, ThinEvents *thin);
