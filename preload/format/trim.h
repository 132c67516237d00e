/* Cuts off the unused space and the slots of a log that has no writer left. */
#pragma once

#include "preload/format/handover.h"
#include "preload/format/parked.h"

/* Turns the events that a dead process left in a slot into a sealed chunk, and frees the slot in `header`. */
static inline bool log_rescue_slot(int fd, LogHeader *header, uint32_t slot, RawBuffer *scratch)
{
    uint64_t offset = log_slot_offset(header, slot);
    if (!log_read_at(fd, scratch, sizeof *scratch, offset))
        return false;
    size_t bytes = sizeof *scratch + scratch->header.event_count * sizeof(RawEvent);
    bool is_open = raw_buffer_is_open(&scratch->chunk, &scratch->header);
    if (is_open && scratch->header.event_count && !raw_buffer_is_packed(scratch)) {
        if (bytes > log_slot_bytes(header, slot) || !log_read_at(fd, scratch, bytes, offset))
            return false;
        scratch->chunk.magic = CHUNK_SEALED;
        scratch->chunk.payload_bytes = (uint32_t)(bytes - sizeof scratch->chunk);
        scratch->chunk.checksum = chunk_checksum(&scratch->chunk, &scratch->header);
        if (!log_write_at(fd, scratch, bytes, header->end_offset))
            return false;
        header->end_offset += bytes;
        header->sealed_chunk_count++;
    }
    header->open_buffer_count -= is_open && header->open_buffer_count;
    header->busy_slots[slot / 64] &= ~((uint64_t)1 << slot % 64);
    return log_write_at(fd, header, sizeof *header, 0);
}

static inline bool log_rescue_parked(int fd, LogHeader *header, void *scratch)
{
    ChunkHeader chunk = {0};
    uint64_t all_bytes = 0;
    uint32_t count = 0;
    for (uint64_t span_bytes; (span_bytes = log_read_parked(fd, header, all_bytes, &chunk)); count++)
        all_bytes += span_bytes;
    for (uint64_t moved = 0; moved < all_bytes; moved += LOG_LARGE_SLOT_BYTES) {
        size_t bytes = all_bytes - moved < LOG_LARGE_SLOT_BYTES ? all_bytes - moved : LOG_LARGE_SLOT_BYTES;
        if (!log_read_at(fd, scratch, bytes, header->slots_offset + moved) ||
            !log_write_at(fd, scratch, bytes, header->end_offset + moved))
            return false;
    }
    header->end_offset += all_bytes;
    header->sealed_chunk_count += count;
    return !count || log_write_at(fd, header, sizeof *header, 0);
}

/*
 * Call it once log_lock_if_abandoned() has succeeded, with the header as read after that and
 * LOG_LARGE_SLOT_BYTES of scratch. If it fails, the file stays long and is still a whole log. So does one
 * with a checkpoint, which lies at the far end.
 */
static inline bool log_trim(int fd, LogHeader *header, RawBuffer *scratch)
{
    if (header->checkpoint_number)
        return false;
    for (uint32_t slot = 0; slot < LOG_MAX_SLOTS; slot++)
        if (log_slot_is_busy(header, slot) && !log_rescue_slot(fd, header, slot, scratch))
            return false;
    return log_rescue_parked(fd, header, scratch) &&
           LOG_SYSTEM_CALL(SYS_ftruncate, fd, header->end_offset) == 0;
}
