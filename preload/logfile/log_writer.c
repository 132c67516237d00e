/* Writes chunks and hands out raw buffers. */
#include "preload/logfile/log_writer.h"

#include "preload/format/handover.h"
#include "preload/format/ring.h"
#include "preload/logfile/encoder.h"
#include "preload/logfile/log_space.h"
#include "preload/logfile/log_warning.h"
#include "preload/logfile/writer_steps.h"
#include "preload/sys/clock.h"
#include "preload/sys/deep.h"
#include "preload/sys/lock.h"
#include "preload/sys/pages.h"
#include "preload/sys/sandbox.h"

#include <errno.h>
#include <string.h>

enum { IN_PLACE_BYTES = 2048, FIRST_CLAIM_BYTES = 16 << 10, LARGEST_CLAIM_BYTES = 256 << 10 };
enum { FIRST_PRIVATE_BYTES = 16 << 10, LARGEST_PRIVATE_BYTES = 256 << 10, PRIVATE_GROWTH = 4 };

/* A private buffer keeps its events for this share of the log's age, within these bounds. */
enum { SAVES_PER_AGE = 16, SHORTEST_SAVE_PERIOD_NS = 10000000, LONGEST_SAVE_PERIOD_NS = 1000000000 };

enum { SWEEPS_PER_BOUND = 32 };

_Static_assert((int)ENCODER_MEMORY_BYTES <= DEEP_KEPT_BYTES &&
                   (int)ENCODER_SCRATCH_BYTES <= DEEP_SCRATCH_BYTES,
               "a workspace must hold the encoder");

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
    LogStop stop = log_space_reserve(&writer_space, span_bytes, offset);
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
        return writer_leave_with(writer_check(log_space_write(&writer_space, offset, &chunk, payload)));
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
                             log_space_claim_ahead(&writer_space, chunk_span_bytes((uint32_t)payload_bytes)));
}

static uint32_t events_in(uint64_t buffer_bytes)
{
    return (uint32_t)((buffer_bytes - sizeof(RawBuffer)) / sizeof(RawEvent));
}

static bool take_slot(uint32_t first, uint32_t count, uint32_t *slot)
{
    for (*slot = first; *slot < first + count; ++*slot) {
        uint64_t *word = &writer_space.header->busy_slots[*slot / 64];
        uint64_t bit = (uint64_t)1 << *slot % 64;
        if (!(*word & bit) && !(__atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST) & bit))
            return true;
    }
    return false;
}

static void give_slot(uint32_t slot)
{
    __atomic_fetch_and(&writer_space.header->busy_slots[slot / 64], ~((uint64_t)1 << slot % 64),
                       __ATOMIC_SEQ_CST);
}

static bool find_slot(Buffer *buffer, BufferKind wanted)
{
    const LogHeader *header = writer_space.header;
    /* An idle thread would keep a buffer among the chunks open, and a ring from passing it. */
    if (!writer_space.slots.pages || (wanted == BUFFER_IN_PLACE && !header->keep_bytes))
        return false;
    buffer->kind = BUFFER_LARGE_SLOT;
    if (wanted == BUFFER_LARGE_SLOT && take_slot(0, log_usable_large_slots(header), &buffer->slot))
        return true;
    buffer->kind = BUFFER_SMALL_SLOT;
    return take_slot(header->large_slot_count, header->small_slot_count, &buffer->slot);
}

static LogStop map_slot(Buffer *buffer)
{
    uint64_t offset = log_slot_offset(writer_space.header, buffer->slot);
    uint64_t size_bytes = log_slot_bytes(writer_space.header, buffer->slot);
    LogStop stop = window_open(&buffer->window, &writer_space.slots, offset, size_bytes)
                       ? window_claim(&buffer->window, offset, FIRST_CLAIM_BYTES)
                       : LOG_STOP_NO_MEMORY;
    if (stop) {
        give_slot(buffer->slot);
        return stop;
    }
    buffer->raw = window_at(&buffer->window, offset);
    buffer->capacity = events_in(FIRST_CLAIM_BYTES);
    buffer->most = events_in(size_bytes);
    return LOG_STOP_NONE;
}

static LogStop map_in_place(Buffer *buffer)
{
    uint64_t offset = 0;
    LogStop stop = writer_reserve(IN_PLACE_BYTES, &offset);
    if (stop || !window_open(&buffer->window, &writer_space.tail, offset, IN_PLACE_BYTES))
        return stop ? stop : LOG_STOP_NO_MEMORY;
    buffer->kind = BUFFER_IN_PLACE;
    buffer->raw = window_at(&buffer->window, offset);
    buffer->capacity = buffer->most = events_in(IN_PLACE_BYTES);
    return LOG_STOP_NONE;
}

static LogStop map_private(Buffer *buffer)
{
    buffer->window = (Window){pages_map(FIRST_PRIVATE_BYTES), 0, FIRST_PRIVATE_BYTES};
    buffer->kind = BUFFER_PRIVATE;
    buffer->raw = (RawBuffer *)buffer->window.pages;
    buffer->capacity = events_in(FIRST_PRIVATE_BYTES);
    buffer->most = events_in(LARGEST_PRIVATE_BYTES);
    return buffer->raw ? LOG_STOP_NONE : LOG_STOP_NO_MEMORY;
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

static void start_buffer(const Buffer *buffer, const RawBuffer *first)
{
    ChunkHeader chunk = first->chunk;
    chunk.kind = CHUNK_RAW_EVENTS;
    chunk.payload_bytes = (uint32_t)(sizeof(EventsHeader) + buffer->most * sizeof(RawEvent));
    buffer->raw->chunk.checksum = 0;
    writer_open_chunk(&buffer->raw->chunk, &chunk);
    buffer->raw->header = first->header;
    if (buffer->kind != BUFFER_PRIVATE)
        __atomic_fetch_add(&writer_space.header->open_buffer_count, 1, __ATOMIC_SEQ_CST);
}

bool log_writer_open_buffer(Buffer *buffer, BufferKind wanted, const RawBuffer *first)
{
    if (writer_has_left())
        log_writer_note_unsaved();
    if (writer_space.plain_header && first->chunk.stream == 1 && !first->header.first_event)
        log_writer_note_saved(0);
    if (!writer_enter())
        return writer_leave_with(false);
    LogStop stop = writer_space.plain_header   ? map_private(buffer)
                   : find_slot(buffer, wanted) ? map_slot(buffer)
                                               : map_in_place(buffer);
    if (!writer_check(stop)) {
        window_close(&buffer->window);
        return writer_leave_with(false);
    }
    start_buffer(buffer, first);
    return writer_leave_with(true);
}

/* Private buffers start small, so that many idle threads do not use up a limited address space. */
static bool grow_private(Buffer *buffer)
{
    size_t size_bytes = buffer->window.size_bytes * PRIVATE_GROWTH;
    Window larger = {pages_map(size_bytes), 0, size_bytes};
    if (!larger.pages) {
        buffer->most = buffer->capacity;
        return false;
    }
    buffer->raw = memcpy(larger.pages, buffer->raw, buffer->window.size_bytes);
    buffer->capacity = events_in(size_bytes);
    window_replace(&buffer->window, larger);
    return true;
}

bool log_writer_grow_buffer(Buffer *buffer)
{
    if (buffer->kind == BUFFER_PRIVATE)
        return grow_private(buffer);
    uint64_t claimed_bytes = sizeof(RawBuffer) + buffer->capacity * sizeof(RawEvent);
    uint64_t more_bytes = claimed_bytes < LARGEST_CLAIM_BYTES ? claimed_bytes : LARGEST_CLAIM_BYTES;
    LogStop stop = window_claim(&buffer->window, buffer->window.offset + claimed_bytes, more_bytes);
    if (stop)
        log_writer_stop(stop);
    else
        buffer->capacity = events_in(claimed_bytes + more_bytes);
    return !stop;
}

bool log_writer_is_save_due(const Buffer *buffer, uint64_t now_ns)
{
    uint64_t period_ns = SHORTEST_SAVE_PERIOD_NS + now_ns / SAVES_PER_AGE;
    period_ns = period_ns < LONGEST_SAVE_PERIOD_NS ? period_ns : LONGEST_SAVE_PERIOD_NS;
    return buffer->raw->header.event_count && now_ns >= buffer->raw->chunk.time_ns + period_ns;
}

bool log_writer_pack_buffer(const Buffer *buffer)
{
    if (!buffer->raw->header.event_count || raw_buffer_is_packed(buffer->raw))
        return true;
    Packed packed = encoder_pack(deep_kept(), deep_scratch(), buffer->raw);
    ChunkHeader chunk = buffer->raw->chunk;
    chunk.kind = CHUNK_PACKED_EVENTS;
    chunk.payload_bytes = (uint32_t)packed.size_bytes;
    return log_writer_append(chunk, packed.data);
}

void log_writer_restart_buffer(const Buffer *buffer, const RawBuffer *next)
{
    RawBuffer *raw = buffer->raw;
    /* The count is reset first, so a kill at any point leaves the old events or none. */
    __atomic_store_n(&raw->header.event_count, 0, __ATOMIC_RELEASE);
    atomic_thread_fence(memory_order_release);
    raw->chunk.checksum = 0;
    raw->chunk.time_ns = next->chunk.time_ns;
    raw->header = next->header;
}

/* Second slots take only from the upper half, so that they leave as many threads their first. */
static bool open_second_slot(Buffer *buffer, const RawBuffer *first)
{
    uint32_t count = log_usable_large_slots(writer_space.header);
    buffer->kind = BUFFER_LARGE_SLOT;
    if (!writer_space.slots.pages || !pages_can_afford(LOG_LARGE_SLOT_BYTES) ||
        !take_slot(count - count / 2, count / 2, &buffer->slot))
        return false;
    if (map_slot(buffer)) {
        window_close(&buffer->window);
        return false;
    }
    start_buffer(buffer, first);
    return true;
}

bool log_writer_hand_over(Buffer *buffer, Buffer *other, const RawBuffer *next)
{
    if (buffer->kind != BUFFER_LARGE_SLOT || (other->raw && !raw_buffer_is_packed(other->raw)))
        return false;
    /* A log in memory must grow by our own hand, which watches the memory limit. */
    if (!writer_enter() || !writer_space.header->has_packer || writer_space.storage.is_memory)
        return writer_leave_with(false);
    if (other->raw)
        log_writer_restart_buffer(other, next);
    else if (!open_second_slot(other, next))
        return writer_leave_with(false);
    Buffer full = *buffer;
    *buffer = *other;
    *other = full;
    __atomic_fetch_or(&writer_space.header->handed_slots, 1U << full.slot, __ATOMIC_SEQ_CST);
    return writer_leave_with(true);
}

/* The count falls first, so a kill at any point leaves at least as many open buffers as it says. */
static void close_in_file(const Buffer *buffer)
{
    RawBuffer *raw = buffer->raw;
    __atomic_fetch_sub(&writer_space.header->open_buffer_count, 1, __ATOMIC_SEQ_CST);
    if (buffer->kind == BUFFER_IN_PLACE) {
        writer_seal(&raw->chunk, chunk_checksum(&raw->chunk, &raw->header));
    } else {
        __atomic_store_n(&raw->header.event_count, 0, __ATOMIC_RELEASE);
        __atomic_store_n(&raw->chunk.magic, 0, __ATOMIC_RELEASE);
        give_slot(buffer->slot);
    }
}

void log_writer_close_buffer(Buffer *buffer)
{
    bool is_saved =
        buffer->kind == BUFFER_IN_PLACE || (!log_writer_is_stopped() && log_writer_pack_buffer(buffer));
    if (writer_enter() && is_saved && buffer->kind != BUFFER_PRIVATE)
        close_in_file(buffer);
    writer_leave_with(true);
    buffer->raw = NULL;
    buffer->capacity = 0;
    window_close(&buffer->window);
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
