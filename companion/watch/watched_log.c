/* Follows a log's processes, and rations and queues what the companion adds to it. */
#include "companion/watch/watched_log.h"

#include "analyzer/base/amounts.h"
#include "analyzer/log/log_activity.h"
#include "analyzer/log/log_finish.h"
#include "companion/watch/cpu_budget.h"
#include "preload/format/parked.h"

#include <unistd.h>

enum {
    CAPACITY_PER_SHARE = 16,
    /* Readings get an equal part of our share each time the log's age doubles, from 1 ms to 35 years. */
    DOUBLINGS = 40,
    MOST_WAITING_BYTES = 2 << 20,
    /* A bounded log gives old readings' space back, so they also get a steady rate. */
    STEADY_BYTES_PER_MS = 2,
    /* Parked chunks' numbers also rise with time, so a later companion's follow an earlier one's. */
    NS_PER_NUMBER = 10000000,
};

WatchedLog *watched_log_new(const char *path, uint64_t run_id, GHashTable *newest_by_pid)
{
    WatchedLog *log = g_new(WatchedLog, 1);
    *log = (WatchedLog){g_strdup(path), run_id, .newest_by_pid = newest_by_pid};
    return log;
}

void watched_log_free(WatchedLog *log)
{
    g_queue_clear_full(&log->waiting, (GDestroyNotify)g_bytes_unref);
    g_clear_pointer(&log->by_number, g_hash_table_unref);
    g_free(log->path);
    g_free(log);
}

/* Returns -1 also if another file has taken the log's name. */
static int open_log(WatchedLog *log, LogHeader *header)
{
    int fd = log->is_foreign ? -1 : log_open_to_append(log->path, header);
    if (fd < 0)
        return -1;
    if (header->run_id != log->run_id || (log->start_ns && header->start_monotonic_ns != log->start_ns)) {
        log->is_foreign = true;
        close(fd);
        return -1;
    }
    log->start_ns = header->start_monotonic_ns;
    log->capacity_bytes = header->slots_offset;
    log->is_plain = header->flags & LOG_FLAG_BUFFERED;
    log->is_cut = header->stop;
    log->is_bounded = header->keep_bytes;
    return fd;
}

static void note_process(WatchedLog *log, const ChunkHeader *chunk, const ProcessPayload *payload)
{
    LoggedProcess *process = g_rc_box_new(LoggedProcess);
    *process = (LoggedProcess){log,
                               chunk->process,
                               payload->pid,
                               log->start_ns + chunk->time_ns,
                               .found_ns = clock_now_ns(),
                               .is_fork = payload->is_fork};
    if (!log->by_number)
        log->by_number = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release);
    g_hash_table_insert(log->by_number, GUINT_TO_POINTER(chunk->process), process);
    const LoggedProcess *known = g_hash_table_lookup(log->newest_by_pid, GUINT_TO_POINTER(process->pid));
    if (!known || known->start_ns < process->start_ns)
        g_hash_table_insert(log->newest_by_pid, GUINT_TO_POINTER(process->pid), g_rc_box_acquire(process));
}

static void note_chunk(const ChunkHeader *chunk, const void *payload, void *context)
{
    WatchedLog *log = context;
    LoggedProcess *process =
        log->by_number ? g_hash_table_lookup(log->by_number, GUINT_TO_POINTER(chunk->process)) : NULL;
    const ChildPayload *child = payload;
    if (chunk->kind == CHUNK_PROCESS && ((const ProcessPayload *)payload)->is_fork != PROCESS_SILENT_FORK) {
        if (!process)
            note_process(log, chunk, payload);
    } else if (process && chunk->kind == CHUNK_END) {
        process->end = (LogEnd)((const EndPayload *)payload)->how;
        process->end_ns = log->start_ns + chunk->time_ns;
    } else if (process && chunk->kind == CHUNK_CHILD && child->flags & CHILD_FAILED &&
               child->pid == process->pid) {
        process->end = LOG_END_NONE;
    }
}

bool watched_log_refresh(WatchedLog *log, bool may_wait)
{
    LogHeader header;
    int fd = open_log(log, &header);
    if (fd < 0)
        return false;
    log_tail_read(&log->tail, log->path, fd, &header, may_wait, note_chunk, log);
    close(fd);
    return true;
}

bool watched_log_may_be_running(WatchedLog *log)
{
    LogHeader header;
    int fd = open_log(log, &header);
    if (fd < 0)
        return !log->is_foreign && !log->start_ns && access(log->path, R_OK | W_OK) == 0;
    bool is_running = log_activity_of(fd).is_running;
    close(fd);
    return is_running;
}

void watched_log_forget(WatchedLog *log, uint64_t before_ns)
{
    if (!log->by_number)
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, log->by_number);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const LoggedProcess *process = value;
        if (process->is_claimed || process->found_ns >= before_ns)
            continue;
        if (g_hash_table_lookup(log->newest_by_pid, GUINT_TO_POINTER(process->pid)) == process)
            g_hash_table_remove(log->newest_by_pid, GUINT_TO_POINTER(process->pid));
        g_hash_table_iter_remove(&iterator);
    }
    if (!g_hash_table_size(log->by_number))
        g_clear_pointer(&log->by_number, g_hash_table_unref);
}

/* The number of doublings since 1 ms, which rises evenly between one and the next. */
static double doublings_of(uint64_t age_ns)
{
    uint64_t age_ms = age_ns / MS_NS + 1;
    guint whole = g_bit_storage(age_ms) - 1;
    return whole + (double)age_ms / (double)((uint64_t)1 << whole) - 1;
}

bool watched_log_has_room(const WatchedLog *log, ChunkWorth worth, uint64_t size_bytes, uint64_t time_ns)
{
    uint64_t age_ns = amount_less(time_ns, log->start_ns);
    uint64_t steady_bytes = log->is_bounded ? age_ns / MS_NS * STEADY_BYTES_PER_MS : 0;
    uint64_t share_bytes = log->capacity_bytes / CAPACITY_PER_SHARE;
    uint64_t due_bytes = amount_scaled(share_bytes, doublings_of(age_ns) / DOUBLINGS) + steady_bytes;
    const uint64_t most_bytes[] = {[WORTH_ROUTINE] = due_bytes / 2,
                                   [WORTH_CHANGE] = due_bytes,
                                   [WORTH_FACT] = share_bytes + steady_bytes,
                                   [WORTH_ENDING] = UINT64_MAX};
    return log->spent_bytes + chunk_span_bytes(size_bytes) <= most_bytes[worth];
}

static bool is_reading(GBytes *chunk)
{
    return ((const ChunkHeader *)g_bytes_get_data(chunk, NULL))->kind == CHUNK_OUTSIDE_READING;
}

/* Drops every other reading. */
static void thin_waiting(WatchedLog *log)
{
    bool is_dropping = false;
    for (GList *link = log->waiting.head, *next = NULL; link; link = next) {
        next = link->next;
        if (!is_reading(link->data))
            continue;
        if (is_dropping) {
            log->waiting_bytes -= g_bytes_get_size(link->data);
            log->spent_bytes -= g_bytes_get_size(link->data);
            g_bytes_unref(link->data);
            g_queue_delete_link(&log->waiting, link);
        }
        is_dropping = !is_dropping;
    }
}

static uint32_t next_number(WatchedLog *log, uint64_t age_ns)
{
    uint32_t by_time = (uint32_t)(age_ns / NS_PER_NUMBER);
    log->chunk_number =
        parked_number_is_after(by_time, log->chunk_number) ? by_time : MAX(log->chunk_number + 1, 1);
    return log->chunk_number;
}

bool watched_log_queue(WatchedLog *log, OutsideChunk chunk)
{
    if (log->is_foreign || chunk.size_bytes > LOG_MAX_PAYLOAD_BYTES ||
        !watched_log_has_room(log, chunk.worth, chunk.size_bytes, chunk.time_ns))
        return false;
    if (log->waiting_bytes > MOST_WAITING_BYTES)
        thin_waiting(log);
    if (log->waiting_bytes > MOST_WAITING_BYTES && chunk.worth < WORTH_ENDING)
        return false;
    ChunkHeader header = {
        .kind = chunk.kind, .process = chunk.process, .time_ns = amount_less(chunk.time_ns, log->start_ns)};
    if (log->is_plain)
        header.stream = next_number(log, header.time_ns);
    g_queue_push_tail(&log->waiting, log_chunk_new(header, chunk.payload, chunk.size_bytes));
    log->waiting_bytes += chunk_span_bytes(chunk.size_bytes);
    log->spent_bytes += chunk_span_bytes(chunk.size_bytes);
    return true;
}

/* With no user left it also trims, since our lock may have kept the last writer from doing that. */
void watched_log_flush(WatchedLog *log)
{
    LogHeader header;
    int fd = log->waiting.length || (log->spent_bytes && !log->user_count) ? open_log(log, &header) : -1;
    if (fd < 0)
        return;
    guint count = log->waiting.length;
    log_append(fd, &log->waiting, !log->user_count, &log->parked_bytes);
    close(fd);
    if (log->waiting.length == count)
        return;
    log->waiting_bytes = 0;
    for (const GList *link = log->waiting.head; link; link = link->next)
        log->waiting_bytes += g_bytes_get_size(link->data);
}
