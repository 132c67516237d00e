/* Adds a process's end to its log, as seen from outside, and trims the log. */
#include "analyzer/log/log_finish.h"

#include "analyzer/base/error.h"
#include "analyzer/log/log_index.h"
#include "preload/format/checksum.h"
#include "preload/format/trim.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

typedef struct {
    int fd;
    LogHeader *header; /* mapped, since forked children of the process may still be writing */
    uint32_t process;
} Appender;

static bool may_write_up_to(uint64_t end_offset)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end_offset <= limit.rlim_cur;
}

static void append(const Appender *to, ChunkKind kind, uint64_t monotonic_ns, const void *payload,
                   uint32_t size_bytes)
{
    LogHeader *header = to->header;
    ChunkHeader chunk = {
        .magic = CHUNK_SEALED, .payload_bytes = size_bytes, .kind = kind, .process = to->process};
    chunk.time_ns = monotonic_ns - MIN(monotonic_ns, header->start_monotonic_ns);
    chunk.checksum = chunk_checksum(&chunk, payload);
    uint64_t span_bytes = chunk_span_bytes(size_bytes);
    uint64_t offset = __atomic_load_n(&header->end_offset, __ATOMIC_SEQ_CST);
    do {
        if (offset + span_bytes > header->slots_offset || !may_write_up_to(offset + span_bytes))
            return;
    } while (!__atomic_compare_exchange_n(&header->end_offset, &offset, offset + span_bytes, false,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    if (log_write_at(to->fd, payload, size_bytes, offset + sizeof chunk) &&
        log_write_at(to->fd, &chunk, sizeof chunk, offset))
        __atomic_fetch_add(&header->sealed_chunk_count, 1, __ATOMIC_SEQ_CST);
}

static void append_ending(const Appender *to, const LogEnding *ending, uint64_t last_reading_ns)
{
    ReadingPayload reading = {.flags = READING_FROM_OUTSIDE};
    for (size_t i = 0; i < ending->reading_count; i++) {
        const OutsideReading *seen = &ending->readings[i];
        reading = (ReadingPayload){
            seen->rss_bytes, seen->anonymous_bytes, seen->peak_rss_bytes, 0, READING_FROM_OUTSIDE, 0};
        if (seen->monotonic_ns > to->header->start_monotonic_ns + last_reading_ns)
            append(to, CHUNK_READING, seen->monotonic_ns, &reading, sizeof reading);
    }
    /* Nothing can be read of a dead process but its peak, so the last RSS seen stands for the end. */
    reading.peak_rss_bytes = MAX(reading.peak_rss_bytes, ending->peak_rss_bytes);
    if (ending->peak_rss_bytes)
        append(to, CHUNK_READING, ending->monotonic_ns, &reading, sizeof reading);
    int status = ending->wait_status;
    EndPayload end = WIFSIGNALED(status) ? (EndPayload){LOG_END_SIGNAL, WTERMSIG(status)}
                                         : (EndPayload){LOG_END_EXIT, WEXITSTATUS(status)};
    append(to, CHUNK_END, ending->monotonic_ns, &end, sizeof end);
}

static void add_ending(int fd, const LogFile *file, const LogEnding *ending)
{
    uint32_t position =
        GPOINTER_TO_UINT(g_hash_table_lookup(file->processes_by_pid, GUINT_TO_POINTER(ending->pid)));
    if (!position || file->header.stop ||
        g_array_index(file->info.processes, LogProcess, position - 1).end != LOG_END_NONE)
        return;
    const ProcessIndex *index = g_ptr_array_index(file->process_indices, position - 1);
    const GArray *readings = index->readings;
    Appender to = {fd, mmap(NULL, sizeof(LogHeader), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
                   index->number};
    if (to.header == MAP_FAILED)
        return;
    if (log_lock(fd, F_RDLCK))
        append_ending(&to, ending,
                      readings->len ? g_array_index(readings, ReadingPlace, readings->len - 1).time_ns : 0);
    munmap(to.header, sizeof(LogHeader));
}

static void trim(int fd)
{
    LogHeader header;
    off_t size_bytes = lseek(fd, 0, SEEK_END);
    if (!log_lock(fd, F_WRLCK) || !log_read_at(fd, &header, sizeof header, 0) ||
        header.checksum != log_header_checksum(&header) || header.flags & LOG_FLAG_BUFFERED ||
        header.end_offset >= (uint64_t)size_bytes || !may_write_up_to((uint64_t)size_bytes))
        return;
    g_autofree RawBuffer *scratch = g_malloc(LOG_LARGE_SLOT_BYTES);
    log_trim(fd, &header, scratch);
}

bool log_finish(const char *path, const LogEnding *ending, GError **error)
{
    g_autoptr(LogFile) file = ending ? log_file_open(path, error) : NULL;
    if (ending && !file)
        return false;
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_SYSTEM,
                    "%s: %s; the log is whole, but stays sparse", path, g_strerror(errno));
        return false;
    }
    /* The writers of a plain log keep its header in memory and would write over what we add. */
    if (file && !(file->header.flags & LOG_FLAG_BUFFERED))
        add_ending(fd, file, ending);
    trim(fd);
    close(fd);
    return true;
}
