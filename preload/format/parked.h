/*
 * The writers of a plain log keep its header in their own memory, where the companion cannot reserve room. So
 * it parks its chunks in the unused slots, one after another, until a trim moves them to the end of the
 * others. It gives them rising numbers in their `stream`, so that a reader who meets one twice can tell.
 */
#pragma once

#include "preload/format/file_io.h"
#include "preload/format/ring.h"

/* Numbers go round, past 0, which stands for none. */
static inline bool parked_number_is_after(uint32_t number, uint32_t other)
{
    return number && (!other || (int32_t)(number - other) > 0);
}

static inline uint64_t log_parking_bytes(const LogHeader *header)
{
    if (!(header->flags & LOG_FLAG_BUFFERED) ||
        (header->end_offset > header->slots_offset && !ring_is_in_use(header)))
        return 0;
    return log_full_size_bytes(header) - header->slots_offset;
}

/*
 * Reads the header of the whole chunk that is parked so far into the slots. Returns its span, or 0 if none
 * is.
 */
static inline uint64_t log_read_parked(int fd, const LogHeader *header, uint64_t parked_bytes,
                                       ChunkHeader *chunk)
{
    uint64_t room_bytes = log_parking_bytes(header);
    if (parked_bytes >= room_bytes ||
        !log_read_at(fd, chunk, sizeof *chunk, header->slots_offset + parked_bytes) ||
        chunk->magic != CHUNK_SEALED || chunk_span_bytes(chunk->payload_bytes) > room_bytes - parked_bytes)
        return 0;
    return chunk_span_bytes(chunk->payload_bytes);
}

static inline bool log_has_parked(int fd, const LogHeader *header)
{
    ChunkHeader first = {0};
    return log_read_parked(fd, header, 0, &first) > 0;
}
