/*
 * Who still writes to a log, and cutting off its unused space when nobody does. A writer's shared lock
 * belongs to the open file, which its mappings keep alive, so it needs no descriptor and passes to forks.
 */
#pragma once

#include "preload/format/events.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The recorder makes its system calls in a way of its own. */
#ifndef LOG_SYSTEM_CALL
#define LOG_SYSTEM_CALL syscall
#endif

/* `type` is F_RDLCK for a writer, which waits for a trim to end, or F_WRLCK for a trim, which never waits. */
static inline bool log_lock(int fd, short type)
{
    struct flock lock = {.l_type = type};
    return LOG_SYSTEM_CALL(SYS_fcntl, fd, type == F_RDLCK ? F_OFD_SETLKW : F_OFD_SETLK, &lock) == 0;
}

static inline bool log_has_writer(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return LOG_SYSTEM_CALL(SYS_fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
}

static inline bool log_read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
    return LOG_SYSTEM_CALL(SYS_pread64, fd, data, bytes, offset) == (long)bytes;
}

static inline bool log_write_at(int fd, const void *data, size_t bytes, uint64_t offset)
{
    return LOG_SYSTEM_CALL(SYS_pwrite64, fd, data, bytes, offset) == (long)bytes;
}

static inline bool log_slot_is_busy(const LogHeader *header, uint32_t slot)
{
    return header->busy_slots[slot / 64] >> slot % 64 & 1;
}

/* Copies the events that a dead process left in a slot to the end of the chunks. */
static inline bool log_rescue_slot(int fd, LogHeader *header, uint32_t slot, RawBuffer *scratch)
{
    uint64_t offset = log_slot_offset(header, slot);
    if (!log_read_at(fd, scratch, sizeof *scratch, offset))
        return false;
    size_t bytes = sizeof *scratch + scratch->header.event_count * sizeof(RawEvent);
    if (scratch->chunk.magic != CHUNK_OPEN || !scratch->header.event_count)
        return true;
    if (bytes > log_slot_bytes(header, slot) || !log_read_at(fd, scratch, bytes, offset))
        return false;
    scratch->chunk.payload_bytes = (uint32_t)(bytes - sizeof scratch->chunk);
    if (!log_write_at(fd, scratch, bytes, header->end_offset))
        return false;
    header->end_offset += bytes;
    header->busy_slots[slot / 64] &= ~((uint64_t)1 << slot % 64);
    return log_write_at(fd, header, sizeof *header, 0);
}

/*
 * Needs the F_WRLCK lock, the file's current header and LOG_LARGE_SLOT_BYTES of scratch.
 * On failure the file is still a whole log.
 */
static inline bool log_trim(int fd, LogHeader *header, RawBuffer *scratch)
{
    for (uint32_t slot = 0; slot < LOG_MAX_SLOTS; slot++)
        if (log_slot_is_busy(header, slot) && !log_rescue_slot(fd, header, slot, scratch))
            return false;
    for (size_t i = 0; i < LOG_MAX_SLOTS / 64; i++)
        header->busy_slots[i] = 0;
    return log_write_at(fd, header, sizeof *header, 0) &&
           LOG_SYSTEM_CALL(SYS_ftruncate, fd, header->end_offset) == 0;
}
