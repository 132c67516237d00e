/* Finds room for raw buffers, and packs them or hands them to the companion. */
#include "preload/logfile/writer_buffers.h"

#include "preload/format/handover.h"
#include "preload/format/ring.h"
#include "preload/logfile/encoder.h"
#include "preload/logfile/log_writer.h"
#include "preload/logfile/writer_steps.h"
#include "preload/sys/deep.h"
#include "preload/sys/pages.h"

#include <stdatomic.h>
#include <string.h>

enum { IN_PLACE_BYTES = 2048, FIRST_CLAIM_BYTES = 16 << 10, LARGEST_CLAIM_BYTES = 256 << 10 };
enum { FIRST_PRIVATE_BYTES = 16 << 10, LARGEST_PRIVATE_BYTES = 256 << 10, PRIVATE_GROWTH = 4 };

/* A private buffer keeps its events for this share of the log's age, within these bounds. */
enum { SAVES_PER_AGE = 16, SHORTEST_SAVE_PERIOD_NS = 10000000, LONGEST_SAVE_PERIOD_NS = 1000000000 };

_Static_assert((int)ENCODER_MEMORY_BYTES <= DEEP_KEPT_BYTES &&
                   (int)ENCODER_SCRATCH_BYTES <= DEEP_SCRATCH_BYTES,
               "a workspace must hold the encoder");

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
