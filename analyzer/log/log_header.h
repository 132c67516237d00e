/* Whether a log's header can be trusted. Private to this folder. */
#pragma once

#include "preload/format/checksum.h"
#include "preload/format/ring.h"

/* The fields of a ring have no checksum, so they are held to what a ring can be. */
static inline bool log_ring_is_sound(const LogHeader *header)
{
    if (!header->keep_bytes && !header->checkpoint_number && !ring_is_in_use(header))
        return true;
    return header->flags & LOG_FLAG_MAY_FOLD && header->slots_offset >= RING_LEAST_LOG_BYTES / 2 &&
           header->ring_start < ring_end(header) && header->reusable_offset < (uint64_t)1 << 60;
}

static inline bool log_header_is_sound(const LogHeader *header)
{
    return header->checksum == log_header_checksum(header) && header->page_bytes >= 4096 &&
           header->page_bytes <= 1 << 20 && !(header->page_bytes & (header->page_bytes - 1)) &&
           header->large_slot_count <= LOG_MAX_LARGE_SLOTS &&
           header->small_slot_count <= LOG_MAX_SMALL_SLOTS && header->slots_offset <= (uint64_t)1 << 60 &&
           log_ring_is_sound(header);
}
