/*
 * The chunks that the companion has parked in a plain log; see preload/format/parked.h. A trim can move them
 * at any moment, so they are read from a copy. Private to this folder.
 */
#pragma once

#include "preload/format/layout.h"

#include <glib.h>

/* The copy's chunks are known by offsets from here on, which no file has. */
#define PARKED_FIRST_OFFSET ((uint64_t)1 << 62)

/* Start it zeroed. */
typedef struct {
    GByteArray *copy;
    uint64_t copied_bytes; /* of those that lie in the slots now */
    uint32_t first_number; /* likewise */
    uint32_t last_number;  /* of all that were indexed, parked or not */
} ParkedChunks;

void parked_chunks_clear(ParkedChunks *parked);

/* Copies one more. Returns its offset, or 0 if there is none. */
uint64_t parked_chunks_copy_next(ParkedChunks *parked, int fd, const LogHeader *header);

bool parked_chunks_read(const ParkedChunks *parked, uint64_t offset, void *data, size_t size_bytes);

/* For each chunk that is about to be indexed. Returns false if it has been already. */
bool parked_chunks_note(ParkedChunks *parked, const LogHeader *header, const ChunkHeader *chunk);
