/* Starts, stops and leaves the log, and appends chunks to it. */
#include "preload/logfile/log_writer.h"

#include "preload/format/checksum.h"
#include "preload/logfile/log_space.h"
#include "preload/logfile/log_tail.h"
#include "preload/logfile/log_warning.h"
#include "preload/logfile/writer_steps.h"
#include "preload/sys/clock.h"
#include "preload/sys/deep.h"
#include "preload/sys/lock.h"
#include "preload/sys/pages.h"
#include "preload/sys/sandbox.h"

#include <errno.h>
#include <string.h>

enum { SWEEPS_PER_BOUND = 32 };

LogSpace writer_space;

static Lock lock;
static uint32_t process;
static uint64_t start_monotonic_ns;
static atomic_bool is_stopped = true;

static THREAD_LOCAL bool is_child_expected; /* this thread is in a fork, whose child counts as a writer */
static THREAD_LOCAL bool has_left;

/* Of the processes that share the file, the first to stop tells the user. */
bool writer_check(LogStop reason)
{
    if (!reason || atomic_exchange(&is_stopped, true))
        return !reason;
    if (reason >= LOG_STOP_DISK_FULL && reason <= LOG_STOP_SANDBOX && sandbox_has_forbidden())
        reason = LOG_STOP_SANDBOX;
    if (log_space_note_stop(&writer_space, reason, log_writer_now_ns()))
        log_warning_stopped(reason);
    return false;
}

bool writer_enter(void)
{
    lock_take(&lock);
    return !is_stopped && writer_check(log_space_rejoin(&writer_space, false)) &&
           writer_check(writer_space.header->stop);
}

bool writer_leave_with(bool result)
{
    lock_release(&lock);
    return result;
}

bool writer_has_left(void)
{
    return has_left;
}

int log_writer_start(const char *program_name)
{
    start_monotonic_ns = clock_now_ns();
    int result = log_space_create(&writer_space, program_name, start_monotonic_ns);
    is_stopped = result != 0;
    if (result)
        log_warning_not_created(-result,
                                result == -ENOMEM && writer_space.stop_when_full == LOG_STOP_MEMORY_LIMIT);
    return -result;
}

bool log_writer_add_process(uint32_t pid, bool is_fork)
{
    log_writer_rejoin();
    bool is_open = writer_enter();
    if (is_open)
        process = __atomic_fetch_add(&writer_space.header->process_count, 1, __ATOMIC_SEQ_CST);
    ProcessPayload payload = {pid, (uint32_t)KERNEL(SYS_getppid), is_fork};
    ChunkHeader chunk = {
        .kind = CHUNK_PROCESS, .payload_bytes = sizeof payload, .time_ns = log_writer_now_ns()};
    return writer_leave_with(is_open) && log_writer_append(chunk, &payload);
}

static void expect_child(void *unused)
{
    (void)unused;
    lock_take(&lock);
    is_child_expected = log_space_expect_child(&writer_space);
    lock_release(&lock);
}

void log_writer_before_fork(void)
{
    if (!is_stopped && !writer_space.storage.keeps_locks)
        deep_run(expect_child, NULL);
}

void log_writer_after_fork_in_parent(void)
{
    is_child_expected = false;
}

bool log_writer_is_child_expected(void)
{
    return is_child_expected || writer_space.writer.state == WRITER_EXPECTED;
}

void log_writer_after_fork(uint32_t pid)
{
    lock = LOCK_FREE;
    log_space_after_fork(&writer_space, pid, is_child_expected);
    is_child_expected = has_left = false;
}

bool log_writer_is_stopped(void)
{
    return atomic_load_explicit(&is_stopped, memory_order_relaxed);
}

uint64_t log_writer_now_ns(void)
{
    /* A child in another time namespace can see an earlier time. */
    uint64_t now_ns = clock_now_ns();
    return now_ns > start_monotonic_ns ? now_ns - start_monotonic_ns : 0;
}

void log_writer_stop(LogStop reason)
{
    writer_leave_with(writer_enter() && writer_check(reason));
}

void log_writer_stop_silently(void)
{
    if (!atomic_exchange(&is_stopped, true) && writer_space.header) {
        writer_space.header->stop_ns = log_writer_now_ns();
        writer_space.header->stop = LOG_STOP_NO_MEMORY;
    }
}

bool log_writer_has_children(void)
{
    lock_take(&lock);
    return writer_leave_with(writer_space.header && writer_space.header->child_count);
}

uint32_t log_writer_new_module_id(void)
{
    uint32_t id =
        writer_enter() ? __atomic_add_fetch(&writer_space.header->module_count, 1, __ATOMIC_SEQ_CST) : 0;
    lock_release(&lock);
    return id;
}

LogStop writer_reserve(uint64_t span_bytes, uint64_t *offset)
{
    LogStop stop = log_tail_reserve(&writer_space, span_bytes, offset);
    if (!stop && writer_space.storage.is_memory && !writer_space.header->keep_bytes &&
        *offset < LOG_IN_MEMORY_WARNING_BYTES && *offset + span_bytes >= LOG_IN_MEMORY_WARNING_BYTES)
        log_warning_in_memory();
    return stop;
}

void writer_seal(ChunkHeader *chunk, uint32_t checksum)
{
    chunk->checksum = checksum;
    __atomic_store_n(&chunk->magic, CHUNK_SEALED, __ATOMIC_RELEASE);
    __atomic_fetch_add(&writer_space.header->sealed_chunk_count, 1, __ATOMIC_SEQ_CST);
}

/* The magic goes in last, so a reader sees either no chunk or a whole header. */
void writer_open_chunk(ChunkHeader *place, const ChunkHeader *chunk)
{
    size_t skipped = offsetof(ChunkHeader, payload_bytes);
    memcpy((char *)place + skipped, (const char *)chunk + skipped, sizeof *chunk - skipped);
    place->process = process;
    __atomic_store_n(&place->magic, CHUNK_OPEN, __ATOMIC_RELEASE);
}

bool log_writer_append(ChunkHeader chunk, const void *payload)
{
    uint64_t offset = 0;
    chunk.process = process;
    uint32_t checksum = chunk_checksum(&chunk, payload);
    if (!writer_enter() || !writer_check(writer_reserve(chunk_span_bytes(chunk.payload_bytes), &offset)))
        return writer_leave_with(false);
    if (chunk.kind == CHUNK_CHILD)
        __atomic_fetch_add(&writer_space.header->child_count, 1, __ATOMIC_SEQ_CST);
    if (writer_space.plain_header) {
        chunk.magic = CHUNK_SEALED;
        chunk.checksum = checksum;
        return writer_leave_with(writer_check(log_tail_write(&writer_space, offset, &chunk, payload)));
    }
    ChunkHeader *place = window_at(&writer_space.tail, offset);
    writer_open_chunk(place, &chunk);
    memcpy(place + 1, payload, chunk.payload_bytes);
    writer_seal(place, checksum);
    return writer_leave_with(true);
}

bool log_writer_prepare_append(size_t payload_bytes)
{
    return writer_leave_with(writer_enter() &&
                             log_tail_claim_ahead(&writer_space, chunk_span_bytes((uint32_t)payload_bytes)));
}

void log_writer_note_unsaved(void)
{
    if (writer_space.plain_header)
        log_writer_append((ChunkHeader){.kind = CHUNK_UNSAVED, .time_ns = log_writer_now_ns()}, "");
}

void log_writer_note_saved(uint64_t time_ns)
{
    log_writer_append((ChunkHeader){.kind = CHUNK_SAVED, .time_ns = time_ns}, "");
}

bool log_writer_is_sweep_due(uint64_t *swept_offset)
{
    const LogHeader *header = writer_space.plain_header;
    if (!header || !header->keep_bytes ||
        header->end_offset - *swept_offset < header->keep_bytes / SWEEPS_PER_BOUND)
        return false;
    *swept_offset = header->end_offset;
    return true;
}

void log_writer_leave(void)
{
    lock_take(&lock);
    log_space_leave(&writer_space);
    has_left = true;
    lock_release(&lock);
}

void log_writer_close(void)
{
    lock_take(&lock);
    is_stopped = true;
    log_space_drop(&writer_space);
    has_left = false;
    lock_release(&lock);
}

void log_writer_rejoin(void)
{
    lock_take(&lock);
    has_left = false;
    writer_leave_with(!is_stopped && writer_check(log_space_rejoin(&writer_space, true)));
}

bool log_writer_is_in_memory(void)
{
    return writer_space.storage.is_memory;
}

uint64_t log_writer_mapped_bytes(void)
{
    return writer_space.header && !writer_space.plain_header ? page_bytes + writer_space.tail_claimed_bytes
                                                             : 0;
}
