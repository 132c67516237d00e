/* Gathers runs of blocks, defines their stacks on the way, and makes a batch of each record. */
#include "analyzer/log/stream_batches.h"

#include "analyzer/log/image_index.h"

#include <string.h>

enum { PREFETCH_BYTES = 2048 };

static const char *keep_text(LogReader *reader, const void *text, size_t size_bytes)
{
    memcpy(reader->text, text, size_bytes);
    reader->text[size_bytes] = '\0';
    return reader->text;
}

/* `handle` is 0 if unknown. */
static bool start_thread(LogReader *reader, StreamState *state, const ThreadRecord *record, uint64_t handle,
                         Batch *batch)
{
    PastThread thread = {record->tid, number_table_get(reader->starters, handle), 0,
                         keep_text(reader, record->name, sizeof record->name)};
    g_hash_table_remove(reader->starters, GSIZE_TO_POINTER(handle));
    reader_add_thread(reader, &thread, batch);
    *state->tag = '\0';
    state->has_thread = true;
    state->tid = batch->tid;
    state->thread = batch->thread;
    return true;
}

/* A thread that has no events yet reads its own name when it does. */
static bool rename_thread(LogReader *reader, const ThreadRecord *record, Batch *batch)
{
    uint32_t known = number_table_get(reader->threads_by_tid, record->tid);
    batch->kind = BATCH_THREAD_NAME;
    batch->thread = known - 1;
    batch->tid = record->tid;
    batch->text = keep_text(reader, record->name, sizeof record->name);
    return known != 0;
}

static bool read_mapping(LogReader *reader, const StreamState *state, const MappingRecord *record,
                         Batch *batch)
{
    batch->kind = BATCH_MAPPING;
    batch->mapping = (Mapping){
        (MappingKind)record->kind, record->is_allocators, record->address,
        record->size_bytes,        record->detail,        stack_map_find(&state->stacks, record->stack)};
    void *key = GSIZE_TO_POINTER(record->address);
    if (record->kind == MAPPING_SEGMENT)
        g_hash_table_insert(reader->segment_bytes, key, GSIZE_TO_POINTER(record->size_bytes));
    if (record->kind != MAPPING_DETACH)
        return record->kind < MAPPING_DETACH;
    batch->mapping.kind = MAPPING_UNMAP;
    batch->mapping.size_bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(reader->segment_bytes, key));
    return g_hash_table_remove(reader->segment_bytes, key);
}

/* Takes along the copies of the record that follow it, which a loop leaves by the million. */
static bool read_failure(StreamState *state, const FailureRecord *record, Batch *batch)
{
    Stream *stream = &state->stream;
    const RawEvent *first = (const RawEvent *)(const void *)record - 1;
    ptrdiff_t span = stream->cursor - first;
    batch->kind = BATCH_FAILURE;
    batch->failure = (Failure){record->kind == FAILURE_OF_MAPPING ? FAILURE_OF_MAPPING : FAILURE_OF_BLOCK,
                               record->size_bytes, 1, stack_map_find(&state->stacks, record->stack)};
    for (; stream->end - stream->cursor >= span &&
           memcmp(stream->cursor, first, (size_t)span * sizeof *first) == 0;
         stream->cursor += span)
        batch->failure.calls++;
    return true;
}

static bool read_linked_caller(const LogReader *reader, const StreamState *state,
                               const LinkedCallerRecord *record, Batch *batch)
{
    batch->kind = BATCH_LINKED_CALLER;
    batch->stack = stack_map_find(&state->stacks, record->stack);
    batch->text = image_index_find_linked(reader->source.file, record->id);
    return batch->text && batch->stack >= STACK_FIRST;
}

static bool read_record(LogReader *reader, StreamState *state, RawEvent event, Batch *batch)
{
    Stream *stream = &state->stream;
    const void *payload = stream->cursor;
    uint64_t size_bytes = raw_value(event) >> 8;
    RecordType type = event.head & 0xff;
    if (size_bytes > RAW_MAX_RECORD_BYTES ||
        raw_record_span(size_bytes) > (size_t)(stream->end - stream->cursor)) {
        log_index_note_damage(reader->source.file);
        return false;
    }
    stream->cursor += raw_record_span(size_bytes);
    if (type == RECORD_THREAD && size_bytes >= sizeof(ThreadRecord))
        return start_thread(
            reader, state, payload,
            size_bytes >= sizeof(NewThreadRecord) ? ((const NewThreadRecord *)payload)->handle : 0, batch);
    if (type == RECORD_THREAD_NAME && size_bytes >= sizeof(ThreadRecord))
        return rename_thread(reader, payload, batch);
    if (type == RECORD_MAPPING && size_bytes >= sizeof(MappingRecord))
        return read_mapping(reader, state, payload, batch);
    if (type == RECORD_FAILURE && size_bytes >= sizeof(FailureRecord))
        return read_failure(state, payload, batch);
    if (type == RECORD_LINKED_CALLER && size_bytes >= sizeof(LinkedCallerRecord))
        return read_linked_caller(reader, state, payload, batch);
    if (type == RECORD_SPAWN && size_bytes >= sizeof(uint64_t))
        number_table_set(reader->starters, *(const uint64_t *)payload, state->thread + 1);
    if (type == RECORD_TAG)
        g_strlcpy(state->tag, keep_text(reader, payload, size_bytes), sizeof state->tag);
    state->is_next_short_lived |= type == RECORD_SHORT_LIVED;
    batch->kind = BATCH_PHASE;
    batch->text = keep_text(reader, payload, size_bytes);
    return type == RECORD_PHASE;
}

static bool is_alignment(RawEvent event)
{
    return event.head == raw_head(RAW_RECORD, RECORD_ALIGNMENT);
}

static inline Event block_event(const StackMap *stacks, RawEvent raw, uint8_t alignment_shift)
{
    return (Event){raw_value(raw),
                   raw.body & RAW_SIZE_MASK,
                   stack_map_find(stacks, raw.body >> RAW_STACK_SHIFT),
                   raw_kind(raw),
                   false,
                   alignment_shift};
}

/*
 * Returns the first event that is no block's. Most are, and this loop keeps all that it needs in registers.
 */
static const RawEvent *read_run_of_blocks(StackMap stacks, const RawEvent *raw, const RawEvent *end,
                                          Event *event)
{
    for (; raw < end && raw_kind(*raw) <= RAW_REALLOCATE; raw++) {
        /* The events may be in the cache of the core that decoded them. */
        __builtin_prefetch((const void *)((uintptr_t)raw + PREFETCH_BYTES));
        *event++ = block_event(&stacks, *raw, 0);
    }
    return raw;
}

static bool read_blocks(LogReader *reader, StreamState *state, Batch *batch)
{
    const RawEvent *raw = state->stream.cursor;
    const RawEvent *end = MIN(state->stream.end - raw, READER_BATCH_CAPACITY) + raw;
    Event *event = reader->events;
    for (; raw < end; raw++) {
        const RawEvent *first = raw;
        raw = read_run_of_blocks(state->stacks, raw, end, event);
        event += raw - first;
        if (raw == end)
            break;
        RawKind kind = raw_kind(*raw);
        if (kind == RAW_NODE)
            stack_map_define(&state->stacks, &reader->stack_source, *raw);
        else if (kind == RAW_FRAME)
            stack_source_define_frame(&reader->stack_source, *raw);
        else if (!is_alignment(*raw))
            break;
        else if (raw + 1 < state->stream.end && raw_kind(raw[1]) <= RAW_REALLOCATE) {
            *event++ = block_event(&state->stacks, raw[1], raw->body % 64);
            raw++;
        }
    }
    state->stream.cursor = raw;
    if (state->is_next_short_lived && event > reader->events) {
        reader->events[0].is_short_lived = true;
        state->is_next_short_lived = false;
    }
    batch->kind = BATCH_EVENTS;
    batch->events = reader->events;
    batch->event_count = (size_t)(event - reader->events);
    return batch->event_count > 0;
}

static bool needs_no_thread(RawEvent event)
{
    return raw_kind(event) == RAW_TICK ||
           (raw_kind(event) == RAW_RECORD && (event.head & 0xff) == RECORD_THREAD);
}

bool stream_batches_read(LogReader *reader, StreamState *state, Batch *batch)
{
    Stream *stream = &state->stream;
    RawEvent event = *stream->cursor;
    if (!state->has_thread && !needs_no_thread(event))
        return start_thread(reader, state, &(ThreadRecord){.tid = stream->start.tid}, 0, batch);
    batch->thread = state->thread;
    batch->tid = state->tid;
    batch->tag = *state->tag ? state->tag : NULL;
    if (raw_kind(event) <= RAW_FRAME || is_alignment(event))
        return read_blocks(reader, state, batch);
    stream->cursor++;
    switch (raw_kind(event)) {
    case RAW_TICK:
        stream->time_ns = MAX(stream->time_ns, event.body << RAW_TICK_SHIFT);
        return false;
    case RAW_TIMING:
        batch->kind = BATCH_TIMING;
        batch->timing = (Timing){(int64_t)event.body, (uint32_t)raw_value(event)};
        return true;
    case RAW_NEW_TREE:
        stack_map_start_tree(&state->stacks, state->stacks.tree + 1);
        return false;
    case RAW_RECORD:
        return read_record(reader, state, event, batch);
    default:
        log_index_note_damage(reader->source.file);
        return false;
    }
}
