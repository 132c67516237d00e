/* Opens a log, checks its header and says what it lacks. */
#include "analyzer/log/log_file.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/error.h"
#include "analyzer/log/archive.h"
#include "analyzer/log/checkpoint_index.h"
#include "analyzer/log/event_index.h"
#include "analyzer/log/log_activity.h"
#include "analyzer/log/log_header.h"
#include "analyzer/log/log_scan.h"
#include "analyzer/log/past_stacks.h"
#include "preload/format/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A thread stamps its events with a tick that can be 0.1 ms old, so a reader waits this long for them. */
enum { SETTLING_US = 500 };

enum {
    /* The oldest chunks of a running bounded log are copied as it is opened, which gives a reader a lead. */
    LEAD_BYTES = 256 << 20,
    OPENING_TRIES = 16,
    /* An index that lists so many chunks after so many folds is mostly waste, and is better made anew. */
    BLOATED_CHUNKS = 1 << 14,
    BLOATED_FOLDS = 16,
};

static bool refuse_other_file(const char *path, const void *start, ssize_t start_bytes, GError **error)
{
    g_autofree char *advice = archive_explain(path, start, (size_t)MAX(start_bytes, 0));
    if (advice)
        return FAIL(error, BAD_LOG, "%s: %s", path, advice);
    return FAIL(error, BAD_LOG, "%s: not a heapprof log%s; make one with 'heapprof record'", path,
                start_bytes ? "" : " (it is empty)");
}

static bool check_header(int fd, const char *path, LogHeader *header, GError **error)
{
    struct stat status;
    *header = (LogHeader){0};
    ssize_t count =
        fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? pread(fd, header, sizeof *header, 0) : -1;
    if (count < (ssize_t)sizeof header->magic || memcmp(header->magic, LOG_MAGIC, sizeof header->magic) != 0)
        return refuse_other_file(path, header, count, error);
    if (header->version > LOG_FOLDED_VERSION)
        return FAIL(
            error, BAD_LOG,
            "%s: log format %u is newer than this heapprof, which reads up to format %d; upgrade heapprof",
            path, header->version, LOG_FOLDED_VERSION);
    return count == (ssize_t)sizeof *header ||
           FAIL(error, BAD_LOG, "%s: the log is cut short inside its header; copy or record it again", path);
}

static bool check_later_header(int fd, const char *path, uint64_t file_offset, LogHeader *header,
                               GError **error)
{
    return (log_read_at(fd, header, sizeof *header, file_offset) && log_header_is_sound(header)) ||
           FAIL(error, BAD_LOG,
                "%s: the file is cut short or damaged, and its last processes are missing; copy it again in "
                "full",
                path);
}

/* Returns a descriptor, or -1. */
static int open_log(const char *path, uint64_t file_offset, LogHeader *header, GError **error)
{
    /* Without O_NONBLOCK, a FIFO would wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG, "%s: %s; %s", path, g_strerror(errno),
                    errno == EACCES ? "a log is private to the user who recorded it" : "check the path");
        return -1;
    }
    if (file_offset ? check_later_header(fd, path, file_offset, header, error)
                    : check_header(fd, path, header, error))
        return fd;
    close(fd);
    return -1;
}

static LogSummary summary_of(const LogHeader *header, int fd, uint64_t file_offset)
{
    uint32_t flags = log_header_is_sound(header) ? header->flags : 0;
    return (LogSummary){
        .run_id = header->run_id,
        .start_monotonic_ns = header->start_monotonic_ns,
        .start_unix_ns = header->start_unix_ns,
        .sample_interval_bytes = header->sample_interval_bytes,
        .keep_bytes = flags & LOG_FLAG_MAY_FOLD ? header->keep_bytes : 0,
        .page_bytes = log_header_is_sound(header) ? header->page_bytes : 4096,
        .is_running = flags & LOG_FLAG_PORTABLE ? flags & LOG_FLAG_SNAPSHOT : log_activity_of(fd).is_running,
        .is_portable = flags & LOG_FLAG_PORTABLE,
        /* A portable log has no slots, and their offset, unlike its end's, is under the checksum. */
        .next_offset =
            flags & LOG_FLAG_CONTINUED ? file_offset + MAX(header->slots_offset, LOG_FIRST_CHUNK_OFFSET) : 0,
    };
}

bool log_file_peek_at(const char *path, uint64_t file_offset, LogSummary *summary, GError **error)
{
    LogHeader header;
    int fd = open_log(path, file_offset, &header, error);
    if (fd < 0)
        return false;
    *summary = summary_of(&header, fd, file_offset);
    close(fd);
    return true;
}

bool log_file_peek(const char *path, LogSummary *summary, GError **error)
{
    return log_file_peek_at(path, 0, summary, error);
}

/* With a damaged header, all of the file is searched for chunks. */
static void reread_header(LogFile *file)
{
    struct stat status;
    bool is_sound = false;
    /* The first fold changes the version and the checksum, perhaps while we copy them. */
    for (int tries = 0; tries < 2 && !is_sound; tries++)
        is_sound =
            log_index_read(file, 0, &file->header, sizeof file->header) && log_header_is_sound(&file->header);
    file->size_bytes =
        fstat(file->fd, &status) == 0 ? amount_less((uint64_t)status.st_size, file->file_offset) : 0;
    if (is_sound && file->header.flags & LOG_FLAG_PORTABLE)
        file->size_bytes = MIN(file->size_bytes, file->header.slots_offset);
    if (!is_sound) {
        file->header = (LogHeader){.slots_offset = file->size_bytes, .end_offset = file->size_bytes};
        log_index_note_damage(file);
    }
}

static void note_stop(LogFile *file)
{
    static const char *const reasons[] = {
        [LOG_STOP_MAX_SIZE] =
            "it reached HEAPPROF_MAX_SIZE; raise that, or record with --keep SIZE or --sample",
        [LOG_STOP_FILE_SIZE_LIMIT] = "it reached the file size limit; raise 'ulimit -f'",
        [LOG_STOP_DISK_FULL] = "the disk was full; free some space or set HEAPPROF_DIR",
        [LOG_STOP_NO_MEMORY] = "there was no memory for the recorder; see 'ulimit -v'",
        [LOG_STOP_FILE_LOST] =
            "the recorder could no longer open it; leave it in place while the program runs",
        [LOG_STOP_TOO_MANY_THREADS] = "more than 32,768 threads were alive at once",
        [LOG_STOP_SANDBOX] =
            "its seccomp sandbox forbade what the recorder needs; run it without the sandbox",
        [LOG_STOP_MEMORY_LIMIT] =
            "tmpfs counts against the program's memory limit; set HEAPPROF_DIR to a directory on disk",
    };
    uint32_t stop = file->header.stop;
    g_autofree char *sentence = g_strdup_printf(
        "the log stops at %.3f s, before the program did: %s", (double)file->header.stop_ns / 1e9,
        stop < G_N_ELEMENTS(reasons) ? reasons[stop] : "the recorder gave up");
    log_index_note_loss(file, sentence);
}

static bool has_process_without_end(const LogFile *file)
{
    for (uint32_t i = 0; i < file->info.processes->len; i++)
        if (g_array_index(file->info.processes, LogProcess, i).end == LOG_END_NONE &&
            !g_array_index(file->info.processes, LogProcess, i).is_silent)
            return true;
    return false;
}

static void note_unsaved_events(LogFile *file)
{
    g_autofree char *sentence = g_strdup_printf(
        "each thread's last events are missing: on this file system they wait in the program's memory, and "
        "%s; a log on ext4 or tmpfs has every call at once",
        file->info.summary.is_running
            ? "it was read while the program ran"
            : "a signal such as SIGKILL, a sandbox or a full disk kept them from being written");
    log_index_note_loss(file, sentence);
}

/* The count wraps around in a log that is bounded. */
static bool lacks_chunks(const LogFile *file)
{
    uint32_t count = file->header.sealed_chunk_count;
    return file->checkpoint.number ? (int32_t)(count - file->sealed_count) > 0 : file->sealed_count < count;
}

static void note_losses(LogFile *file)
{
    const LogHeader *header = &file->header;
    file->info.is_buffered = header->flags & LOG_FLAG_BUFFERED;
    if (header->stop) {
        file->info.is_cut = true;
        note_stop(file);
        return;
    }
    if (file->has_unsaved_events || (header->flags & LOG_FLAG_BUFFERED && has_process_without_end(file)))
        note_unsaved_events(file);
    if (file->info.summary.is_running && !file->info.summary.is_portable)
        return;
    if (header->end_offset > file->size_bytes && !ring_is_in_use(header))
        log_index_note_loss(file,
                            "the log is cut short, and its last events are missing; copy it again in full");
    else if (lacks_chunks(file) || file->open_buffer_count < header->open_buffer_count)
        log_index_note_damage(file);
    else if (!file->info.processes->len)
        log_index_note_loss(file, "the log ends before the program's first event; record it again");
}

/* Only a damaged header has space reused beyond what we still have to read, unless we are outrun. */
static uint64_t end_of_chunks(const LogFile *file)
{
    const LogHeader *header = &file->header;
    uint64_t lap_offset = MIN(header->reusable_offset, file->scanned_offset);
    return MIN(header->end_offset,
               ring_is_in_use(header) ? lap_offset + ring_lap_bytes(header) : file->size_bytes);
}

static void start_index(LogFile *file)
{
    checkpoint_index_open(file);
    if (file->header.keep_bytes && file->info.summary.is_running && !file->is_being_folded)
        file->copying_end_offset = file->scanned_offset + LEAD_BYTES;
}

static gboolean is_of_lead(void *offset, void *chunk G_GNUC_UNUSED, void *unused G_GNUC_UNUSED)
{
    return GPOINTER_TO_SIZE(offset) < COPIES_FIRST_OFFSET;
}

static void scan_new_chunks(LogFile *file)
{
    uint64_t start_offset = file->scanned_offset;
    file->is_outrun |= log_index_is_dropped(file, start_offset);
    if (!file->is_outrun)
        log_scan_chunks(file, end_of_chunks(file));
    file->copying_end_offset = 0;
    file->is_outrun |= log_index_is_dropped(file, start_offset) || checkpoint_index_has_taken_parked(file) ||
                       (file->sealed->len > BLOATED_CHUNKS &&
                        file->header.checkpoint_number > file->checkpoint.number + BLOATED_FOLDS);
}

/* Slots come first: events that leave one while we read are then found among the chunks. */
void log_file_refresh(LogFile *file)
{
    LogSummary *summary = &file->info.summary;
    uint64_t now_ns = (uint64_t)(g_get_monotonic_time() + 1) * 1000;
    LogActivity activity =
        summary->is_portable ? (LogActivity){summary->is_running, false} : log_activity_of(file->fd);
    summary->is_running = activity.is_running;
    file->horizon_ns = UINT64_MAX;
    if (summary->is_running && !summary->is_portable && now_ns > summary->start_monotonic_ns) {
        file->horizon_ns = now_ns - summary->start_monotonic_ns;
        g_usleep(SETTLING_US);
    }
    event_index_forget_open(file);
    reread_header(file);
    if (!file->refresh_count)
        start_index(file);
    else if (file->header.keep_bytes)
        g_hash_table_foreach_remove(file->copies, is_of_lead, NULL);
    log_scan_slots(file);
    reread_header(file);
    scan_new_chunks(file);
    /* The end offset has no checksum, so if chunks are missing it may be what is wrong. */
    if (!summary->is_running && lacks_chunks(file) && !file->header.checkpoint_number) {
        event_index_forget_open(file);
        log_scan_slots(file);
        log_scan_chunks(file, MIN(file->header.slots_offset, file->size_bytes));
    }
    log_scan_parked(file);
    if (summary->is_running && summary->is_portable && !file->header.stop)
        file->horizon_ns = file->header.stop_ns;
    log_index_settle(file);
    past_stacks_parse(file);
    note_losses(file);
    file->info.is_running_a_guess = activity.is_guess && has_process_without_end(file);
    file->refresh_count++;
}

void log_file_forget_process(LogFile *file, uint32_t process)
{
    ProcessIndex *index = g_ptr_array_index(file->process_indices, process);
    event_index_forget_streams(index);
    g_free(g_array_steal(index->readings.places, NULL));
    index->readings = (ReadingIndex){.places = index->readings.places};
}

bool log_file_has_reached_end(const LogFile *file, uint32_t process)
{
    const LogProcess *known = &g_array_index(file->info.processes, LogProcess, process);
    return known->end == LOG_END_EXIT && known->end_ns < file->horizon_ns;
}

typedef enum { TO_ANY_END, TO_READ, TO_FOLD } Purpose;

static LogFile *open_once(const char *path, uint64_t file_offset, Purpose purpose, GError **error)
{
    LogHeader header;
    int fd = open_log(path, file_offset, &header, error);
    if (fd < 0)
        return NULL;
    LogFile *file = g_new0(LogFile, 1);
    file->fd = fd;
    file->file_offset = file_offset;
    file->is_being_folded = purpose == TO_FOLD;
    file->scanned_offset = LOG_FIRST_CHUNK_OFFSET;
    file->info.summary = summary_of(&header, fd, file_offset);
    file->defers_checks =
        purpose == TO_READ && !file->info.summary.is_running && !file->info.summary.keep_bytes;
    log_index_init(file);
    file->info.path = g_string_chunk_insert(file->strings, path);
    log_file_refresh(file);
    return file;
}

LogFile *log_file_open_at(const char *path, uint64_t file_offset, GError **error)
{
    for (int tries = 0; tries < OPENING_TRIES; tries++) {
        LogFile *file = open_once(path, file_offset, TO_ANY_END, error);
        if (!file || !file->is_outrun)
            return file;
        log_file_close(file);
    }
    return FAIL_NULL(
        error, BAD_LOG,
        "%s: its events are folded away faster than they can be read; try again, or record with a "
        "larger --keep",
        path);
}

/* A loss may come of a false header, which can also have misled the scan. */
LogFile *log_file_open_to_read(const char *path, uint64_t file_offset, GError **error)
{
    LogFile *file = open_once(path, file_offset, TO_READ, error);
    if (!file || !(file->is_outrun || (file->defers_checks && file->info.losses->len)))
        return file;
    log_file_close(file);
    return log_file_open_at(path, file_offset, error);
}

LogFile *log_file_open_to_fold(const char *path)
{
    return open_once(path, 0, TO_FOLD, NULL);
}

bool log_file_is_outrun(const LogFile *file)
{
    return file->is_outrun;
}

LogFile *log_file_open(const char *path, GError **error)
{
    return log_file_open_at(path, 0, error);
}

void log_file_close(LogFile *file)
{
    if (!file)
        return;
    close(file->fd);
    log_index_clear(file);
    g_free(file);
}

GList *log_file_modules(const LogFile *file)
{
    return g_hash_table_get_keys(file->distinct_modules);
}

const LogInfo *log_file_info(const LogFile *file)
{
    return &file->info;
}
