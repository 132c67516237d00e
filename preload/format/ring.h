/*
 * Where the chunks of a bounded log lie. Offsets rise for ever. Once the companion has folded old chunks
 * away, their space is used again, lap after lap. A chunk is never split: one that starts before the end of a
 * lap runs on into the spare room behind it.
 *
 *   | header | first lap only | ring | spare | slots | checkpoint, even | checkpoint, odd |
 */
#pragma once

#include "preload/format/layout.h"

enum {
    RING_UNIT_BYTES = 64 << 10, /* space is given back in these, which no page exceeds */
    RING_SPARE_BYTES = LOG_MAX_PAYLOAD_BYTES + RING_UNIT_BYTES,
    RING_LEAST_LOG_BYTES = 32 << 20, /* a log with a lower size limit cannot be bounded */
};

static inline uint64_t ring_end(const LogHeader *header)
{
    return (header->slots_offset - RING_SPARE_BYTES) & -(uint64_t)RING_UNIT_BYTES;
}

/* The fields of the ring mean nothing before this holds. */
static inline bool ring_is_in_use(const LogHeader *header)
{
    return __atomic_load_n(&header->reusable_offset, __ATOMIC_ACQUIRE) != 0;
}

static inline uint64_t ring_lap_bytes(const LogHeader *header)
{
    return ring_end(header) - header->ring_start;
}

/* The place in the file of the chunk that starts at this offset. */
static inline uint64_t log_place(const LogHeader *header, uint64_t offset)
{
    if (!ring_is_in_use(header) || offset < ring_end(header))
        return offset;
    return header->ring_start + (offset - header->ring_start) % ring_lap_bytes(header);
}

/* How far from an offset the places of chunks follow one another. */
static inline uint64_t log_bytes_to_lap_end(const LogHeader *header, uint64_t offset)
{
    return ring_is_in_use(header) ? ring_end(header) - log_place(header, offset) : UINT64_MAX;
}

static inline bool log_has_room(const LogHeader *header, uint64_t offset, uint64_t span_bytes)
{
    if (ring_is_in_use(header))
        return offset + span_bytes <= header->reusable_offset + ring_lap_bytes(header);
    return offset + span_bytes <= (header->keep_bytes ? ring_end(header) : header->slots_offset);
}

/* Large slots take at most a quarter of a bounded log. */
static inline uint32_t log_usable_large_slots(const LogHeader *header)
{
    uint64_t most = header->keep_bytes / 4 / LOG_LARGE_SLOT_BYTES;
    return header->keep_bytes && most < header->large_slot_count ? (uint32_t)most : header->large_slot_count;
}

/*
 * Two areas take turns, so a new checkpoint is whole before the last one goes. Each is as long as the ring.
 */
static inline uint64_t log_checkpoint_place(const LogHeader *header, uint64_t number)
{
    return log_full_size_bytes(header) + number % 2 * header->slots_offset;
}
