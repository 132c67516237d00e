/* Creates, maps and trims the log file. */
#include "preload/logfile/log_space.h"

#include "preload/sys/amounts.h"
#include "preload/sys/kernel.h"

#define LOG_SYSTEM_CALL KERNEL
#include "preload/format/checksum.h"
#include "preload/format/ring.h"
#include "preload/format/trim.h"
#include "preload/format/writers.h"
#include "preload/logfile/log_path.h"
#include "preload/logfile/memory_limit.h"
#include "preload/logfile/plain_output.h"
#include "preload/sys/clock.h"
#include "preload/sys/deep.h"
#include "preload/sys/pages.h"
#include "preload/sys/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { LEAST_SIZE_BYTES = 4096, SLOT_ALIGNMENT = 64 << 10 };

uint64_t log_space_size_limit(void)
{
    struct rlimit limit = {0};
    for (int tries = 0; tries < 3 && KERNEL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0; tries++)
        continue;
    return limit.rlim_cur;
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
    if (size_bytes >= RING_LEAST_LOG_BYTES) {
        header->flags = LOG_FLAG_MAY_FOLD;
        header->keep_bytes = settings.keep_bytes;
    }
    memcpy(header->magic, LOG_MAGIC, sizeof header->magic);
    uint64_t rest_bytes = size_bytes / 4 - log_slot_offset(header, header->large_slot_count);
    header->small_slot_count = (uint32_t)smaller(rest_bytes / LOG_SMALL_SLOT_BYTES, LOG_MAX_SMALL_SLOTS);
    uint64_t slots_bytes = log_slot_offset(header, header->large_slot_count + header->small_slot_count);
    header->slots_offset = (size_bytes - slots_bytes) & -(uint64_t)(slots_bytes ? SLOT_ALIGNMENT : 8);
    header->checksum = log_header_checksum(header);
}

/* Without MADV_RANDOM the kernel would read ahead and cache holes. Windows made from this one inherit it. */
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

/*
 * The descriptor must hold the shared lock. The window at the end is opened now to learn whether mremap works
 * here.
 */
static LogStop map_file(LogSpace *space, int fd)
{
    LogStop stop = map_page(&space->start, fd, 0) ? window_claim(&space->start, 0, 1) : LOG_STOP_NO_MEMORY;
    if (!stop && !window_open(&space->tail, &space->start, 0, LOG_TAIL_BYTES))
        stop = LOG_STOP_NO_MEMORY;
    if (stop) {
        unmap_all(space);
        return stop;
    }
    LogHeader *header = (LogHeader *)space->start.pages;
    space->tail_claimed_bytes = 0;
    if (header->small_slot_count && space->size_bytes >= log_full_size_bytes(header))
        map_page(&space->slots, fd, header->slots_offset);
    space->header = header;
    return LOG_STOP_NONE;
}

static int start_plain(LogSpace *space, int fd, LogHeader *header)
{
    if (!space->storage.has_holes || space->storage.is_remote)
        header->keep_bytes = header->flags = 0;
    header->flags |= LOG_FLAG_BUFFERED;
    header->checksum = log_header_checksum(header);
    long written = KERNEL(SYS_pwrite64, fd, header, sizeof *header, 0);
    if (written != sizeof *header)
        return written < 0 ? (int)written : -ENOSPC;
    space->header = space->plain_header = pages_map_shared(-1, 0, page_bytes);
    if (!space->header)
        return -ENOMEM;
    *space->header = *header;
    /* A process that can no longer open the file cannot make it longer either. */
    KERNEL(SYS_ftruncate, fd, space->storage.has_holes ? space->size_bytes : LOG_FIRST_CHUNK_OFFSET);
    map_page(&space->start, fd, 0);
    return 0;
}

/* Returns the most that the file may take, and notes what sets that bound. */
static uint64_t choose_size(LogSpace *space, uint64_t file_limit_bytes)
{
    uint64_t size_bytes = settings.max_size_bytes < LEAST_SIZE_BYTES
                              ? LEAST_SIZE_BYTES
                              : smaller(settings.max_size_bytes, LOG_MOST_LIMIT_BYTES);
    space->stop_when_full = file_limit_bytes < size_bytes ? LOG_STOP_FILE_SIZE_LIMIT : LOG_STOP_MAX_SIZE;
    size_bytes = smaller(size_bytes, file_limit_bytes);
    uint64_t room_bytes =
        space->storage.is_memory ? memory_limit_room_for_logs(settings.directory) : UINT64_MAX;
    if (room_bytes < size_bytes)
        space->stop_when_full = LOG_STOP_MEMORY_LIMIT;
    return smaller(size_bytes, room_bytes);
}

static int start_file(LogSpace *space, int fd, uint64_t file_limit_bytes, uint64_t start_monotonic_ns)
{
    space->storage = storage_of(fd, settings.directory);
    uint64_t size_bytes = choose_size(space, file_limit_bytes);
    if (size_bytes < LEAST_SIZE_BYTES)
        return -ENOMEM;
    LogHeader header;
    header_fill(&header, size_bytes, start_monotonic_ns);
    space->size_bytes = log_full_size_bytes(&header);
    bool is_locked = log_lock(fd, F_RDLCK);
    space->storage.keeps_locks &= is_locked;
    if (!space->storage.keeps_locks)
        space->writer = writer_list_start(&header.writers, fd);
    bool is_mapped = is_locked && space->storage.has_safe_stores &&
                     log_write_at(fd, &header, sizeof header, 0) &&
                     KERNEL(SYS_ftruncate, fd, space->size_bytes) == 0 && !map_file(space, fd);
    return is_mapped ? 0 : start_plain(space, fd, &header);
}

int log_space_create(LogSpace *space, const char *program_name, uint64_t start_monotonic_ns)
{
    *space = (LogSpace){0};
    uint64_t file_limit_bytes = log_space_size_limit();
    int fd = file_limit_bytes < LEAST_SIZE_BYTES ? -EFBIG : log_path_create(program_name);
    if (fd < 0)
        return fd;
    int result = start_file(space, fd, file_limit_bytes, start_monotonic_ns);
    KERNEL(SYS_close, fd);
    if (result)
        log_path_remove();
    return result;
}

/* A mapped header is in the file already. */
static void save_header(const LogSpace *space)
{
    if (space->plain_header && log_space_size_limit() >= sizeof(LogHeader))
        plain_output_header(&space->start, space->plain_header);
}

bool log_space_expect_child(LogSpace *space)
{
    if (!space->header || space->writer.state == WRITER_ABSENT)
        return false;
    writer_list_expect_child(&space->header->writers);
    save_header(space);
    return true;
}

void log_space_after_fork(LogSpace *space, uint32_t pid, bool is_expected)
{
    space->tail_claimed_bytes = 0;
    space->writer = writer_list_entry_of_child(space->writer, pid, is_expected);
}

static void trim(const LogSpace *space, int fd)
{
    LogHeader header;
    if (!log_lock_if_abandoned(fd, space->writer.is_same_namespace) ||
        !log_read_at(fd, &header, sizeof header, 0))
        return;
    bool has_busy_slot = log_has_parked(fd, &header);
    for (size_t i = 0; i < COUNT_OF(header.busy_slots); i++)
        has_busy_slot |= header.busy_slots[i] != 0;
    /* Rescued slots make the chunks longer, which a limit set since the start might forbid. */
    if (log_space_size_limit() >= (has_busy_slot ? log_full_size_bytes(&header) : sizeof header) &&
        (long)header.end_offset < KERNEL(SYS_lseek, fd, 0, SEEK_END))
        log_trim(fd, &header, deep_scratch());
    /* What is written after all, as when an exec fails, must go behind the companion's chunks. */
    if (space->plain_header && header.end_offset > space->plain_header->end_offset) {
        space->plain_header->end_offset = header.end_offset;
        space->plain_header->sealed_chunk_count = header.sealed_chunk_count;
    }
}

void log_space_leave(LogSpace *space)
{
    int fd = space->header ? log_path_reopen() : -1;
    if (fd < 0)
        return;
    if (space->writer.state != WRITER_ABSENT) {
        writer_list_leave(&space->header->writers, &space->writer);
        save_header(space);
    }
    unmap_all(space);
    trim(space, fd);
    KERNEL(SYS_close, fd);
}

void log_space_drop(LogSpace *space)
{
    unmap_all(space);
    pages_unmap(space->plain_header, page_bytes);
    space->plain_header = NULL;
}

/* The file may have been trimmed since we had it, so its size is read anew. */
static LogStop open_again(LogSpace *space, int fd, bool is_for_long)
{
    LogHeader header;
    /* Without the lock a trim could be under way, which only a plain log survives. */
    if ((!log_lock(fd, F_RDLCK) && !space->plain_header) || !log_read_at(fd, &header, sizeof header, 0))
        return LOG_STOP_FILE_LOST;
    long size_bytes = KERNEL(SYS_lseek, fd, 0, SEEK_END);
    uint64_t full_bytes = log_full_size_bytes(&header);
    if (is_for_long && space->storage.has_holes && size_bytes < (long)full_bytes &&
        full_bytes <= log_space_size_limit() && KERNEL(SYS_ftruncate, fd, full_bytes) == 0)
        size_bytes = (long)full_bytes;
    space->size_bytes = size_bytes < 0 ? 0 : (uint64_t)size_bytes;
    if (!space->plain_header)
        return map_file(space, fd);
    map_page(&space->start, fd, 0);
    space->header = space->plain_header;
    return LOG_STOP_NONE;
}

static void join_writers(LogSpace *space)
{
    writer_list_join(&space->header->writers, &space->writer);
    save_header(space);
}

LogStop log_space_rejoin(LogSpace *space, bool is_for_long)
{
    if (space->header && space->writer.state == WRITER_EXPECTED)
        join_writers(space);
    bool must_join = !space->storage.keeps_locks && space->writer.state < WRITER_UNLISTED;
    if (space->header && !must_join)
        return LOG_STOP_NONE;
    /* A child that nobody counted has its parent's mappings, of a file that may be shorter by now. */
    int fd = log_path_reopen();
    if (fd < 0)
        return LOG_STOP_FILE_LOST;
    unmap_all(space);
    LogStop stop = open_again(space, fd, is_for_long);
    if (!stop && must_join)
        join_writers(space);
    KERNEL(SYS_close, fd);
    return stop;
}

static void write_stop(LogStop reason, uint64_t time_ns)
{
    int fd = log_space_size_limit() >= sizeof(LogHeader) ? log_path_reopen() : -1;
    uint32_t stop = reason;
    if (fd < 0)
        return;
    log_write_at(fd, &time_ns, sizeof time_ns, offsetof(LogHeader, stop_ns));
    log_write_at(fd, &stop, sizeof stop, offsetof(LogHeader, stop));
    KERNEL(SYS_close, fd);
}

bool log_space_note_stop(LogSpace *space, LogStop reason, uint64_t time_ns)
{
    LogHeader *header = space->plain_header ? space->plain_header : space->header;
    uint32_t earlier = LOG_STOP_NONE;
    if (!header) {
        write_stop(reason, time_ns);
    } else if (__atomic_compare_exchange_n(&header->stop, &earlier, reason, false, __ATOMIC_SEQ_CST,
                                           __ATOMIC_SEQ_CST)) {
        header->stop_ns = time_ns;
        save_header(space);
    }
    return !earlier;
}
