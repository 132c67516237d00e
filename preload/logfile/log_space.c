/* The log file as space. */
#include "preload/logfile/log_space.h"

#include "preload/sys/kernel.h"

#define LOG_SYSTEM_CALL KERNEL
#include "preload/format/checksum.h"
#include "preload/format/trim.h"
#include "preload/logfile/log_path.h"
#include "preload/sys/clock.h"
#include "preload/sys/deep.h"
#include "preload/sys/pages.h"
#include "preload/sys/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { LEAST_SIZE_BYTES = 4096, TAIL_BYTES = 128 << 10, SLOT_ALIGNMENT = 64 << 10 };

#define MOST_SIZE_BYTES ((uint64_t)1 << 40)

/* Going past this limit would raise SIGXFSZ. */
static uint64_t file_size_limit(void)
{
    struct rlimit limit = {0};
    for (int tries = 0; tries < 3 && KERNEL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0; tries++)
        continue;
    return limit.rlim_cur;
}

static uint64_t smaller(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* Up to a quarter of the file is slots, and up to half of that is large ones. */
static void header_fill(LogHeader *header, uint64_t size_bytes, uint64_t start_monotonic_ns)
{
    *header = (LogHeader){
        .version = LOG_VERSION,
        .page_bytes = (uint32_t)page_bytes,
        .run_id = settings.run_id,
        .start_monotonic_ns = start_monotonic_ns,
        .start_unix_ns = clock_read_ns(CLOCK_REALTIME),
        .sample_interval_bytes = settings.sample_interval_bytes,
        .large_slot_count = (uint32_t)smaller(size_bytes / 8 / LOG_LARGE_SLOT_BYTES, LOG_MAX_LARGE_SLOTS),
        .end_offset = LOG_FIRST_CHUNK_OFFSET,
    };
    memcpy(header->magic, LOG_MAGIC, sizeof header->magic);
    uint64_t rest_bytes = size_bytes / 4 - log_slot_offset(header, header->large_slot_count);
    header->small_slot_count = (uint32_t)smaller(rest_bytes / LOG_SMALL_SLOT_BYTES, LOG_MAX_SMALL_SLOTS);
    uint64_t slots_bytes = log_slot_offset(header, header->large_slot_count + header->small_slot_count);
    header->slots_offset = (size_bytes - slots_bytes) & -(uint64_t)(slots_bytes ? SLOT_ALIGNMENT : 8);
    header->checksum = log_header_checksum(header);
}

static uint64_t full_size_bytes(const LogHeader *header)
{
    return log_slot_offset(header, header->large_slot_count + header->small_slot_count);
}

/* Copies of the mapping inherit the advice; reading ahead would fill the page cache with holes. */
static bool map_page(Window *window, int fd, uint64_t offset)
{
    *window = (Window){pages_map_shared(fd, offset, page_bytes), offset, page_bytes};
    if (window->pages)
        KERNEL(SYS_madvise, window->pages, page_bytes, MADV_RANDOM);
    return window->pages != NULL;
}

static void unmap_all(LogSpace *space)
{
    space->header = NULL;
    window_close(&space->start);
    window_close(&space->tail);
    window_close(&space->slots);
}

/* The descriptor must hold the shared lock. Opening the tail proves that windows work here. */
static LogStop map_file(LogSpace *space, int fd)
{
    LogStop stop = map_page(&space->start, fd, 0) ? window_claim(&space->start, 0, 1) : LOG_STOP_NO_MEMORY;
    if (!stop && !window_open(&space->tail, &space->start, 0, TAIL_BYTES))
        stop = LOG_STOP_NO_MEMORY;
    if (stop) {
        unmap_all(space);
        return stop;
    }
    LogHeader *header = (LogHeader *)space->start.pages;
    space->tail_claimed_bytes = 0;
    if (header->small_slot_count && space->size_bytes >= full_size_bytes(header))
        map_page(&space->slots, fd, header->slots_offset);
    space->header = header;
    return LOG_STOP_NONE;
}

static int fall_back_to_plain(LogSpace *space, int fd, LogHeader *header)
{
    header->flags |= LOG_FLAG_BUFFERED;
    header->checksum = log_header_checksum(header);
    KERNEL(SYS_ftruncate, fd, LOG_FIRST_CHUNK_OFFSET);
    long written = KERNEL(SYS_pwrite64, fd, header, sizeof *header, 0);
    if (written != sizeof *header)
        return written < 0 ? (int)written : -ENOSPC;
    space->is_plain = true;
    space->header = pages_map_shared(-1, 0, page_bytes);
    if (!space->header)
        return -ENOMEM;
    *space->header = *header;
    return 0;
}

int log_space_create(LogSpace *space, const char *program_name, uint64_t start_monotonic_ns)
{
    uint64_t wanted_bytes =
        settings.max_size_bytes < LEAST_SIZE_BYTES ? LEAST_SIZE_BYTES : settings.max_size_bytes;
    uint64_t limit_bytes = file_size_limit();
    if (limit_bytes < LEAST_SIZE_BYTES)
        return -EFBIG;
    int fd = log_path_create(program_name);
    if (fd < 0)
        return fd;
    LogHeader header;
    header_fill(&header, smaller(smaller(wanted_bytes, limit_bytes), MOST_SIZE_BYTES), start_monotonic_ns);
    *space = (LogSpace){
        .size_bytes = full_size_bytes(&header),
        .stop_when_full = limit_bytes < wanted_bytes ? LOG_STOP_FILE_SIZE_LIMIT : LOG_STOP_MAX_SIZE,
    };
    bool is_mapped = log_lock(fd, F_RDLCK) && log_write_at(fd, &header, sizeof header, 0) &&
                     KERNEL(SYS_ftruncate, fd, space->size_bytes) == 0 && !map_file(space, fd);
    int result = is_mapped ? 0 : fall_back_to_plain(space, fd, &header);
    KERNEL(SYS_close, fd);
    if (result)
        log_path_remove();
    return result;
}

/* Writes the last byte of our own range, since setting the size could undo another process's growth. */
static LogStop grow_trimmed(LogSpace *space, uint64_t end_offset)
{
    if (end_offset > file_size_limit())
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
 * An exit or an exec can end this thread at any moment, and a file that is shorter than its chunks reads as
 * cut. So it grows before they do, where the file system can do that without writing.
 */
static void grow_ahead(LogSpace *space, uint64_t offset, uint64_t span_bytes)
{
    int fd = offset + span_bytes <= file_size_limit() ? log_path_reopen() : -1;
    if (fd < 0)
        return;
    if (KERNEL(SYS_fallocate, fd, 0, offset, span_bytes) == 0)
        space->size_bytes = offset + span_bytes;
    KERNEL(SYS_close, fd);
}

LogStop log_space_reserve(LogSpace *space, uint64_t span_bytes, uint64_t *offset)
{
    LogHeader *header = space->header;
    *offset = __atomic_load_n(&header->end_offset, __ATOMIC_RELAXED);
    do {
        if (*offset + span_bytes > header->slots_offset)
            return space->stop_when_full;
        if (!space->is_plain && *offset + span_bytes > space->size_bytes)
            grow_ahead(space, *offset, span_bytes);
    } while (!__atomic_compare_exchange_n(&header->end_offset, offset, *offset + span_bytes, false,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    if (space->is_plain)
        return LOG_STOP_NONE;
    uint64_t end_offset = *offset + span_bytes;
    LogStop stop = end_offset > space->size_bytes ? grow_trimmed(space, end_offset) : LOG_STOP_NONE;
    if (stop)
        return stop;
    Window *tail = &space->tail;
    if (!window_holds(tail, *offset, span_bytes)) {
        if (!window_open(tail, tail->pages ? tail : &space->start, *offset, span_bytes + TAIL_BYTES))
            return LOG_STOP_NO_MEMORY;
        space->tail_claimed_bytes = 0;
    }
    /* Most small chunks end on a page that the last one claimed. */
    uint64_t claimed_bytes = pages_round_up(end_offset) - tail->offset;
    if (claimed_bytes > space->tail_claimed_bytes)
        stop = window_claim(tail, *offset, span_bytes);
    space->tail_claimed_bytes = stop ? space->tail_claimed_bytes : claimed_bytes;
    return stop;
}

LogStop log_space_write(LogSpace *space, uint64_t offset, const ChunkHeader *chunk, const void *payload)
{
    uint64_t end_offset = offset + chunk_span_bytes(chunk->payload_bytes);
    if (end_offset > file_size_limit())
        return LOG_STOP_FILE_SIZE_LIMIT;
    int fd = log_path_reopen();
    if (fd < 0)
        return LOG_STOP_FILE_LOST;
    bool is_written = log_write_at(fd, "", 1, end_offset - 1) &&
                      log_write_at(fd, payload, chunk->payload_bytes, offset + sizeof *chunk) &&
                      log_write_at(fd, chunk, sizeof *chunk, offset) &&
                      log_write_at(fd, space->header, sizeof *space->header, 0);
    KERNEL(SYS_close, fd);
    return is_written ? LOG_STOP_NONE : LOG_STOP_DISK_FULL;
}

void log_space_leave(LogSpace *space)
{
    int fd = space->header && !space->is_plain ? log_path_reopen() : -1;
    if (fd < 0)
        return;
    unmap_all(space);
    LogHeader header;
    /* Rescued slots make the chunks longer, which a limit set since the start might forbid. */
    if (log_lock(fd, F_WRLCK) && log_read_at(fd, &header, sizeof header, 0)) {
        bool has_busy_slot = false;
        for (size_t i = 0; i < COUNT_OF(header.busy_slots); i++)
            has_busy_slot |= header.busy_slots[i] != 0;
        if (file_size_limit() >= (has_busy_slot ? full_size_bytes(&header) : sizeof header) &&
            header.end_offset <= (uint64_t)KERNEL(SYS_lseek, fd, 0, SEEK_END))
            log_trim(fd, &header, deep_scratch());
    }
    KERNEL(SYS_close, fd);
}

void log_space_drop(LogSpace *space)
{
    LogHeader *header = space->header;
    unmap_all(space);
    if (space->is_plain)
        pages_unmap(header, page_bytes);
}

LogStop log_space_rejoin(LogSpace *space, bool is_for_long)
{
    if (space->header)
        return LOG_STOP_NONE;
    int fd = log_path_reopen();
    if (fd < 0)
        return LOG_STOP_FILE_LOST;
    LogHeader header;
    LogStop stop = LOG_STOP_FILE_LOST;
    if (log_lock(fd, F_RDLCK) && log_read_at(fd, &header, sizeof header, 0)) {
        if (is_for_long && full_size_bytes(&header) <= file_size_limit())
            KERNEL(SYS_ftruncate, fd, full_size_bytes(&header));
        long size_bytes = KERNEL(SYS_lseek, fd, 0, SEEK_END);
        space->size_bytes = size_bytes < 0 ? 0 : (uint64_t)size_bytes;
        stop = map_file(space, fd);
    }
    KERNEL(SYS_close, fd);
    return stop;
}

void log_space_note_stop(LogStop reason, uint64_t time_ns)
{
    int fd = file_size_limit() >= sizeof(LogHeader) ? log_path_reopen() : -1;
    uint32_t stop = reason;
    if (fd < 0)
        return;
    log_write_at(fd, &time_ns, sizeof time_ns, offsetof(LogHeader, stop_ns));
    log_write_at(fd, &stop, sizeof stop, offsetof(LogHeader, stop));
    KERNEL(SYS_close, fd);
}
