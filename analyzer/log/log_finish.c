/* Appends to a log from outside, and trims it. */
#include "analyzer/log/log_finish.h"

#include "analyzer/base/error.h"
#include "analyzer/log/log_header.h"
#include "preload/format/checksum.h"
#include "preload/format/ring.h"
#include "preload/format/trim.h"
#include "preload/format/writers.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

static int open_for_writing(const char *path)
{
    return open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
}

static bool read_header(int fd, LogHeader *header)
{
    return log_read_at(fd, header, sizeof *header, 0) && log_header_is_sound(header) &&
           !(header->flags & LOG_FLAG_PORTABLE);
}

int log_open_to_append(const char *path, LogHeader *header)
{
    int fd = open_for_writing(path);
    if (fd < 0 || read_header(fd, header))
        return fd;
    close(fd);
    return -1;
}

GBytes *log_chunk_new(ChunkHeader header, const void *payload, size_t size_bytes)
{
    header.magic = CHUNK_SEALED;
    header.payload_bytes = (uint32_t)size_bytes;
    header.checksum = chunk_checksum(&header, payload);
    char *chunk = g_malloc0(chunk_span_bytes(size_bytes));
    memcpy(chunk, &header, sizeof header);
    memcpy(chunk + sizeof header, payload, size_bytes);
    return g_bytes_new_take(chunk, chunk_span_bytes(size_bytes));
}

uint64_t log_file_size_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

/* A reader, or a kill, may come between any two writes. Neither must find what looks like damage. */
static bool write_chunk(int fd, GBytes *bytes, uint64_t offset)
{
    static const uint32_t open_magic = CHUNK_OPEN;
    size_t size_bytes = 0;
    const char *chunk = g_bytes_get_data(bytes, &size_bytes);
    return log_write_at(fd, chunk + sizeof open_magic, sizeof(ChunkHeader) - sizeof open_magic,
                        offset + sizeof open_magic) &&
           log_write_at(fd, &open_magic, sizeof open_magic, offset) &&
           log_write_at(fd, chunk + sizeof(ChunkHeader), size_bytes - sizeof(ChunkHeader),
                        offset + sizeof(ChunkHeader)) &&
           log_write_at(fd, chunk, sizeof open_magic, offset);
}

/*
 * The space is claimed first, so that neither a full disk nor a kill leaves the end offset past the file's
 * end. That changes no byte of a writer who gets there before us.
 */
static bool reserve(int fd, LogHeader *header, uint64_t span_bytes, bool may_take_slots, uint64_t *place)
{
    uint64_t offset = __atomic_load_n(&header->end_offset, __ATOMIC_SEQ_CST);
    do {
        if (offset > INT64_MAX || !(may_take_slots ? offset + span_bytes <= log_full_size_bytes(header)
                                                   : log_has_room(header, offset, span_bytes)))
            return false;
        *place = log_place(header, offset);
        if (*place + span_bytes > log_file_size_limit() ||
            (fallocate(fd, 0, (off_t)*place, (off_t)span_bytes) != 0 && (errno == ENOSPC || errno == EDQUOT)))
            return false;
    } while (!__atomic_compare_exchange_n(&header->end_offset, &offset, offset + span_bytes, false,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    return true;
}

/* Returns whether all were written. */
static bool append_at_end(int fd, LogHeader *header, GQueue *chunks, bool may_take_slots)
{
    uint64_t place = 0;
    while (chunks->head &&
           reserve(fd, header, g_bytes_get_size(chunks->head->data), may_take_slots, &place)) {
        g_autoptr(GBytes) chunk = g_queue_pop_head(chunks);
        if (!write_chunk(fd, chunk, place))
            return false;
        __atomic_fetch_add(&header->sealed_chunk_count, 1, __ATOMIC_SEQ_CST);
    }
    return !chunks->head;
}

LogHeader *log_map_header(int fd)
{
    LogHeader *header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return NULL;
    madvise(header, sizeof *header, MADV_RANDOM);
    return header;
}

void log_unmap_header(LogHeader *header)
{
    munmap(header, sizeof *header);
}

bool log_append_to_mapped(int fd, GQueue *chunks)
{
    LogHeader *header = log_map_header(fd);
    if (!header)
        return false;
    bool is_written = append_at_end(fd, header, chunks, false);
    log_unmap_header(header);
    return is_written;
}

bool log_take_over(int fd, LogHeader *header)
{
    return read_header(fd, header) &&
           log_lock_if_abandoned(fd, log_writers_share_namespace(&header->writers)) &&
           read_header(fd, header);
}

/* Returns whether the file now ends with its chunks. */
static bool trim(int fd, LogHeader *header)
{
    uint64_t size_bytes = (uint64_t)MAX(lseek(fd, 0, SEEK_END), 0);
    if (header->end_offset >= size_bytes && !header->checkpoint_number)
        return header->end_offset == size_bytes;
    g_autofree RawBuffer *scratch = g_malloc(LOG_LARGE_SLOT_BYTES);
    return size_bytes <= log_file_size_limit() && log_trim(fd, header, scratch);
}

/*
 * A log that was cut is full up to its slots. Once those are gone, their space can take its processes' ends.
 */
static void append_alone(int fd, LogHeader *header, GQueue *chunks)
{
    bool is_trimmed = trim(fd, header);
    if (!chunks->head)
        return;
    append_at_end(fd, header, chunks, is_trimmed && header->stop);
    if (log_file_size_limit() >= sizeof *header)
        log_write_at(fd, header, sizeof *header, 0);
}

/* A file that is short has been trimmed, or lies where a hole would take space. */
static void park(int fd, const LogHeader *header, GQueue *chunks, uint64_t *parked_bytes)
{
    if (lseek(fd, 0, SEEK_END) < (off_t)log_full_size_bytes(header) ||
        log_file_size_limit() < log_full_size_bytes(header))
        return;
    /* A fold takes in all that is parked, and then clears the place. */
    if (header->keep_bytes && flock(fd, LOCK_EX | LOCK_NB) != 0)
        return;
    if (!log_has_parked(fd, header))
        *parked_bytes = 0;
    /* Those of an earlier companion stay. */
    ChunkHeader known;
    for (uint64_t span_bytes; (span_bytes = log_read_parked(fd, header, *parked_bytes, &known));)
        *parked_bytes += span_bytes;
    while (chunks->head &&
           *parked_bytes + g_bytes_get_size(chunks->head->data) <= log_parking_bytes(header) &&
           write_chunk(fd, chunks->head->data, header->slots_offset + *parked_bytes)) {
        g_autoptr(GBytes) chunk = g_queue_pop_head(chunks);
        *parked_bytes += g_bytes_get_size(chunk);
    }
}

void log_append(int fd, GQueue *chunks, bool may_be_last, uint64_t *parked_bytes)
{
    LogHeader header;
    /* What is parked in a folded log is never moved, and must not be overtaken. */
    if (may_be_last && log_take_over(fd, &header) &&
        !(header.checkpoint_number && header.flags & LOG_FLAG_BUFFERED)) {
        append_alone(fd, &header, chunks);
        return;
    }
    /* The shared lock keeps the file from being trimmed meanwhile. */
    if (!chunks->head || fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}) != 0 ||
        !read_header(fd, &header))
        return;
    if (!(header.flags & LOG_FLAG_BUFFERED))
        log_append_to_mapped(fd, chunks);
    else if (parked_bytes)
        park(fd, &header, chunks, parked_bytes);
}

bool log_finish(const char *path, GError **error)
{
    int fd = open_for_writing(path);
    if (fd < 0)
        return FAIL(error, SYSTEM, "%s: %s; the log is whole, but stays sparse", path, g_strerror(errno));
    LogHeader header;
    if (log_take_over(fd, &header))
        trim(fd, &header);
    close(fd);
    return true;
}
