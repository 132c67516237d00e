/*
 * While a companion offers to, it packs the large slots, and a busy thread takes turns with two of them.
 *
 * The thread sets a full slot's bit in `handed_slots`, and leaves the slot as it is. The companion appends
 * its events as a chunk, and then writes a receipt into the place of its checksum. Only with that receipt
 * does the thread fill the slot again. Without one it packs for itself, so it never waits.
 */
#pragma once

#include "preload/format/checksum.h"
#include "preload/format/events.h"

_Static_assert(LOG_MAX_LARGE_SLOTS <= 32, "each large slot needs a bit");

/* It names these very events, so one that is left over from the slot's earlier ones does no harm. */
static inline uint32_t raw_buffer_receipt(const RawBuffer *buffer)
{
    const uint64_t identity[] = {(uint64_t)buffer->chunk.process << 32 | buffer->chunk.stream,
                                 buffer->header.first_event, buffer->header.event_count};
    return (uint32_t)XXH3_64bits(identity, sizeof identity) | 1;
}

static inline bool raw_buffer_is_packed(const RawBuffer *buffer)
{
    return __atomic_load_n(&buffer->chunk.checksum, __ATOMIC_ACQUIRE) == raw_buffer_receipt(buffer);
}
