/* Reserves, maps and claims the room at the log's end. */
#include "preload/logfile/log_tail.h"

#include "preload/sys/amounts.h"
#include "preload/sys/kernel.h"

#define LOG_SYSTEM_CALL KERNEL
#include "preload/format/file_io.h"
#include "preload/format/ring.h"
#include "preload/logfile/log_path.h"
#include "preload/logfile/memory_limit.h"
#include "preload/logfile/plain_output.h"
#include "preload/sys/pages.h"
#include "preload/sys/settings.h"

enum { CLAIM_PIECE_BYTES = 32 << 10 };

/* How often a log in memory looks at the memory limit as it grows. */
enum { LIMIT_CHECKS_PER_LOG = 32, LONGEST_LIMIT_STEP_BYTES = 4 << 20 };

/* Writes the last byte of our own range, since setting the size could undo another process's growth. */
static LogStop grow_trimmed(LogSpace *space, uint64_t end_offset)
{
    if (end_offset > log_space_size_limit())
        return LOG_STOP_FILE_SIZE_LIMIT;
    int fd = log_path_reopen();
    if (fd < 0)
        return LOG_STOP_FILE_LOST;
    bool has_grown = log_write_at(fd, "", 1, end_offset - 1);
    KERNEL(SYS_close, fd);
    space->size_bytes = has_grown ? end_offset : space->size_bytes;
    return has_grown ? LOG_STOP_NONE : LOG_STOP_DISK_FULL;
}

/*
 * Makes a trimmed file longer before end_offset moves. An exit or an exec can end this thread between the two
 * steps, and a file that is shorter than end_offset would be reported as cut short.
 */
static void grow_ahead(LogSpace *space, uint64_t offset, uint64_t span_bytes)
{
    int fd = offset + span_bytes <= log_space_size_limit() ? log_path_reopen() : -1;
    if (fd < 0)
        return;
    if (KERNEL(SYS_fallocate, fd, 0, offset, span_bytes) == 0)
        space->size_bytes = offset + span_bytes;
    KERNEL(SYS_close, fd);
}

/* The program and its other logs take memory too, so the room that there was at the start may be gone. */
static bool is_near_memory_limit(const LogSpace *space, uint64_t span_bytes)
{
    uint64_t offset = __atomic_load_n(&space->header->end_offset, __ATOMIC_RELAXED);
    uint64_t step_bytes =
        pages_round_up(smaller(space->header->slots_offset / LIMIT_CHECKS_PER_LOG, LONGEST_LIMIT_STEP_BYTES));
    return (offset + span_bytes) / step_bytes != offset / step_bytes &&
           memory_limit_room_for_logs(settings.directory) < span_bytes;
}

/* `lap_offset` tells the laps of a ring apart: a page that was claimed in an earlier one is a hole by now. */
static bool map_tail(LogSpace *space, uint64_t place, uint64_t span_bytes, uint64_t lap_offset)
{
    Window *tail = &space->tail;
    if (window_holds(tail, place, span_bytes) && lap_offset == space->tail_lap_offset)
        return true;
    const Window *from = tail->pages && tail->offset <= place ? tail : &space->start;
    if (!window_open(tail, from, place, span_bytes + LOG_TAIL_BYTES))
        return false;
    space->tail_claimed_bytes = 0;
    space->tail_lap_offset = lap_offset;
    return true;
}

/* Most small chunks end on a page that the last one claimed. */
static uint64_t first_unclaimed(const LogSpace *space, uint64_t place)
{
    return larger(place, space->tail.offset + space->tail_claimed_bytes);
}

static LogStop claim_tail(LogSpace *space, uint64_t place, uint64_t end)
{
    uint64_t start = first_unclaimed(space, place);
    LogStop stop = start < end ? window_claim(&space->tail, start, end - start) : LOG_STOP_NONE;
    if (start < end && !stop)
        space->tail_claimed_bytes = pages_round_up(end) - space->tail.offset;
    return stop;
}

bool log_tail_claim_ahead(LogSpace *space, uint64_t span_bytes)
{
    const LogHeader *header = space->header;
    uint64_t offset = __atomic_load_n(&header->end_offset, __ATOMIC_RELAXED);
    uint64_t place = log_place(header, offset);
    uint64_t end = place + span_bytes;
    if (space->plain_header || space->storage.is_memory || end > space->size_bytes ||
        !log_has_room(header, offset, span_bytes) || span_bytes > log_bytes_to_lap_end(header, offset) ||
        !map_tail(space, place, span_bytes, offset - place))
        return false;
    uint64_t piece_end = smaller(first_unclaimed(space, place) + CLAIM_PIECE_BYTES, end);
    return !claim_tail(space, place, piece_end) && piece_end < end;
}

LogStop log_tail_reserve(LogSpace *space, uint64_t span_bytes, uint64_t *place)
{
    LogHeader *header = space->header;
    if (space->storage.is_memory && is_near_memory_limit(space, span_bytes))
        return LOG_STOP_MEMORY_LIMIT;
    uint64_t offset = __atomic_load_n(&header->end_offset, __ATOMIC_RELAXED);
    do {
        if (!log_has_room(header, offset, span_bytes))
            return space->stop_when_full;
        *place = log_place(header, offset);
        if (!space->plain_header && *place + span_bytes > space->size_bytes)
            grow_ahead(space, *place, span_bytes);
    } while (!__atomic_compare_exchange_n(&header->end_offset, &offset, offset + span_bytes, false,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    if (space->plain_header)
        return LOG_STOP_NONE;
    uint64_t end = *place + span_bytes;
    LogStop stop = end > space->size_bytes ? grow_trimmed(space, end) : LOG_STOP_NONE;
    if (stop)
        return stop;
    return map_tail(space, *place, span_bytes, offset - *place) ? claim_tail(space, *place, end)
                                                                : LOG_STOP_NO_MEMORY;
}

LogStop log_tail_write(LogSpace *space, uint64_t offset, const ChunkHeader *chunk, const void *payload)
{
    if (offset + chunk_span_bytes(chunk->payload_bytes) > log_space_size_limit())
        return LOG_STOP_FILE_SIZE_LIMIT;
    return plain_output_chunk(&space->start, space->header, offset, chunk, payload);
}
