/* Adds a process's end to its log, as seen from outside, and trims the log. */
#include "analyzer/log/log_finish.h"

#include "analyzer/base/error.h"
#include "analyzer/log/log_file.h"
#include "analyzer/log/log_index.h"
#include "preload/format/checksum.h"
#include "preload/format/trim.h"
#include "preload/format/writers.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

typedef struct {
    int fd;
    LogHeader *header;
    uint32_t process;
    uint64_t last_reading_ns;
} Appender;

static bool may_write_up_to(uint64_t end_offset)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end_offset <= limit.rlim_cur;
}

static bool append(const Appender *to, ChunkKind kind, uint64_t monotonic_ns, const void *payload,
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
            return false;
    } while (!__atomic_compare_exchange_n(&header->end_offset, &offset, offset + span_bytes, false,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    if (!log_write_at(to->fd, payload, size_bytes, offset + sizeof chunk) ||
        !log_write_at(to->fd, &chunk, sizeof chunk, offset))
        return false;
    __atomic_fetch_add(&header->sealed_chunk_count, 1, __ATOMIC_SEQ_CST);
    return true;
}

static void append_ending(const Appender *to, const LogEnding *ending)
{
    ReadingPayload reading = {.flags = READING_FROM_OUTSIDE};
    for (size_t i = 0; i < ending->reading_count; i++) {
        const OutsideReading *seen = &ending->readings[i];
        reading = (ReadingPayload){
            seen->rss_bytes, seen->anonymous_bytes, seen->peak_rss_bytes, 0, READING_FROM_OUTSIDE, 0};
        if (seen->monotonic_ns > to->header->start_monotonic_ns + to->last_reading_ns)
            append(to, CHUNK_READING, seen->monotonic_ns, &reading, sizeof reading);
    }
    /* The kernel gives only the peak of a dead process, so the final reading repeats the last RSS. */
    reading.peak_rss_bytes = MAX(reading.peak_rss_bytes, ending->peak_rss_bytes);
    if (ending->peak_rss_bytes)
        append(to, CHUNK_READING, ending->monotonic_ns, &reading, sizeof reading);
    int status = ending->wait_status;
    EndPayload end = WIFSIGNALED(status) ? (EndPayload){LOG_END_SIGNAL, WTERMSIG(status)}
                                         : (EndPayload){LOG_END_EXIT, WEXITSTATUS(status)};
    append(to, CHUNK_END, ending->monotonic_ns, &end, sizeof end);
}

/* Forked children may still be writing, so the header is changed as they change it, through a mapping. */
static void end_mapped_log(Appender to, const LogEnding *ending)
{
    to.header = mmap(NULL, sizeof(LogHeader), PROT_READ | PROT_WRITE, MAP_SHARED, to.fd, 0);
    if (to.header == MAP_FAILED)
        return;
    if (log_lock(to.fd, F_RDLCK))
        append_ending(&to, ending);
    munmap(to.header, sizeof(LogHeader));
}

/* Returns whether the log has no writer and a sound header, which it then reads under the exclusive lock. */
static bool take_over(int fd, LogHeader *header)
{
    return log_read_at(fd, header, sizeof *header, 0) &&
           log_lock_if_abandoned(fd, log_writers_share_namespace(&header->writers)) &&
           log_read_at(fd, header, sizeof *header, 0) && header->checksum == log_header_checksum(header);
}

/* Adds nothing while a plain log has a writer, whose copy of the header would overwrite ours. */
static void end_plain_log(Appender to, const LogEnding *ending)
{
    LogHeader header;
    to.header = &header;
    if (!take_over(to.fd, &header) || !append(&to, CHUNK_UNSAVED, ending->monotonic_ns, "", 0))
        return;
    append_ending(&to, ending);
    log_write_at(to.fd, &header, sizeof header, 0);
}

static void add_ending(int fd, const LogFile *file, const LogEnding *ending)
{
    uint32_t position =
        GPOINTER_TO_UINT(g_hash_table_lookup(file->processes_by_pid, GUINT_TO_POINTER(ending->pid)));
    if (!position || file->header.stop ||
        g_array_index(file->info.processes, LogProcess, position - 1).end != LOG_END_NONE)
        return;
    const ProcessIndex *index = g_ptr_array_index(file->process_indices, position - 1);
    const GArray *readings = index->readings.places;
    Appender to = {.fd = fd, .process = index->number};
    if (readings->len)
        to.last_reading_ns = g_array_index(readings, ReadingPlace, readings->len - 1).time_ns;
    if (file->header.flags & LOG_FLAG_BUFFERED)
        end_plain_log(to, ending);
    else
        end_mapped_log(to, ending);
}

static void trim(int fd)
{
    LogHeader header;
    if (!take_over(fd, &header))
        return;
    uint64_t size_bytes = (uint64_t)MAX(lseek(fd, 0, SEEK_END), 0);
    if (header.end_offset >= size_bytes || !may_write_up_to(size_bytes))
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
    if (fd < 0)
        return FAIL(error, SYSTEM, "%s: %s; the log is whole, but stays sparse", path, g_strerror(errno));
    if (file)
        add_ending(fd, file, ending);
    trim(fd);
    close(fd);
    return true;
}
