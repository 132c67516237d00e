/* Merges a process's streams and readings by time, and turns raw events into batches. */
#include "analyzer/log/log_reader.h"

#include "analyzer/log/linked_index.h"
#include "analyzer/log/resumption.h"

#include <string.h>

enum { PREFETCH_BYTES = 2048 };

LogReader *log_reader_new(LogFile *file, uint32_t process, StackTable *stacks)
{
    LogReader *reader = g_new0(LogReader, 1);
    reader->index = g_ptr_array_index(file->process_indices, process);
    reader->source = (StreamSource){.file = file, .scratch.chunk = g_byte_array_new()};
    stack_source_init(&reader->stack_source, file, stacks);
    reader->start_ns = g_array_index(file->info.processes, LogProcess, process).start_ns;
    reader->readings = memory_reader_make(reader->index->readings.places, reader->start_ns);
    reader->streams = g_ptr_array_new_with_free_func(g_free);
    reader->threads_by_tid = g_hash_table_new(NULL, NULL);
    reader->segment_bytes = g_hash_table_new(NULL, NULL);
    reader->starters = g_hash_table_new(NULL, NULL);
    reader->is_in_past = reader->index->past;
    reader->last_event_ns = UINT64_MAX;
    return reader;
}

void log_reader_read_ahead(LogReader *reader)
{
    if (!reader->may_read_ahead)
        reader->source.ahead = read_ahead_new(reader->source.file, reader->index);
    reader->may_read_ahead = true;
}

void log_reader_use_thin_chunks(LogReader *reader, ThinChunks *thin)
{
    reader->source.thin = thin;
}

uint64_t log_reader_skipped_calls(const LogReader *reader)
{
    return reader->source.skipped_calls;
}

void log_reader_note_user_code(LogReader *reader)
{
    reader->stack_source.has_user_code = true;
}

void log_reader_free(LogReader *reader)
{
    if (!reader)
        return;
    for (uint32_t i = 0; i < reader->streams->len; i++) {
        StreamState *state = g_ptr_array_index(reader->streams, i);
        stream_release(&state->stream, &reader->source);
        g_free(state->stacks.ids);
    }
    resumption_clear(&reader->resumption);
    read_ahead_free(reader->source.ahead);
    chunk_scratch_clear(&reader->source.scratch);
    stack_source_clear(&reader->stack_source);
    memory_reader_clear(&reader->readings);
    g_ptr_array_unref(reader->streams);
    g_hash_table_unref(reader->threads_by_tid);
    g_hash_table_unref(reader->segment_bytes);
    g_hash_table_unref(reader->starters);
    g_free(reader->heap);
    g_free(reader);
}

/* The recorder's stamps break ties in the same way. */
static bool comes_before(const StreamState *one, const StreamState *other)
{
    return one->stream.time_ns != other->stream.time_ns
               ? one->stream.time_ns < other->stream.time_ns
               : one->stream.index->number < other->stream.index->number;
}

static void heap_sink(LogReader *reader, size_t at)
{
    StreamState **heap = reader->heap;
    for (size_t child = 0; (child = 2 * at + 1) < reader->heap_count; at = child) {
        child += child + 1 < reader->heap_count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], heap[at]))
            break;
        StreamState *earlier = heap[child];
        heap[child] = heap[at];
        heap[at] = earlier;
    }
}

static void heap_rebuild(LogReader *reader)
{
    const GPtrArray *streams = reader->index->streams;
    reader_add_new_streams(reader);
    reader->heap = g_renew(StreamState *, reader->heap, streams->len);
    reader->heap_count = 0;
    for (uint32_t i = 0; i < streams->len; i++) {
        StreamState *state = g_ptr_array_index(reader->streams, i);
        if (state->stream.cursor != state->stream.end || stream_peek(&state->stream))
            reader->heap[reader->heap_count++] = state;
    }
    for (size_t at = reader->heap_count / 2; at--;)
        heap_sink(reader, at);
    reader->refresh_count = reader->source.file->refresh_count;
}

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
    void *starter = NULL;
    batch->has_starter =
        g_hash_table_steal_extended(reader->starters, GSIZE_TO_POINTER(handle), NULL, &starter);
    batch->starter = GPOINTER_TO_UINT(starter) - 1;
    batch->ordinal = 0;
    *state->tag = '\0';
    state->has_thread = true;
    batch->tid = state->tid = record->tid;
    batch->thread = state->thread = reader->thread_count++;
    g_hash_table_insert(reader->threads_by_tid, GUINT_TO_POINTER(record->tid),
                        GUINT_TO_POINTER(state->thread + 1));
    batch->kind = BATCH_THREAD;
    batch->text = keep_text(reader, record->name, sizeof record->name);
    return true;
}

/* A thread that has no events yet reads its own name when it does. */
static bool rename_thread(LogReader *reader, const ThreadRecord *record, Batch *batch)
{
    uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(reader->threads_by_tid, GUINT_TO_POINTER(record->tid)));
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
    batch->text = linked_index_find(reader->source.file, record->id);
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
        g_hash_table_insert(reader->starters, GSIZE_TO_POINTER(*(const uint64_t *)payload),
                            GUINT_TO_POINTER(state->thread + 1));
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

/* Returns the first event that is no block's. Most are, and this loop keeps all that it needs in registers.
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

/* Reads the next of a stream's loaded events. Returns whether they made a batch. */
static bool read_stream(LogReader *reader, StreamState *state, Batch *batch)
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
        heap_sink(reader, 0);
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

/*
 * For the first stream of the heap, when its events have run out. A chunk is loaded only when its time comes.
 */
static void refill(LogReader *reader, StreamState *state)
{
    Stream *stream = &state->stream;
    uint64_t before_ns = stream->time_ns;
    if (!stream_peek(stream)) {
        stream_release(stream, &reader->source);
        reader->heap[0] = reader->heap[--reader->heap_count];
        /* The reader may be kept long after its last event. */
        if (!reader->heap_count)
            g_clear_pointer(&reader->source.scratch.decoder, decoder_free);
    } else if (stream->time_ns == before_ns) {
        stream_load(stream, &reader->source);
        if (stream->has_gap && stream->cursor) {
            stack_map_skip_to(&state->stacks, &reader->stack_source, &stream->start);
            state->has_thread = state->has_thread && state->tid == stream->start.tid;
            *state->tag = '\0';
            stream->has_gap = false;
        }
    }
    heap_sink(reader, 0);
}

/* `next` is the stream with the next event, or NULL. */
static bool read_memory(LogReader *reader, const StreamState *next, Batch *batch)
{
    LogFile *file = reader->source.file;
    EventGap gap = {reader->event_ns, next ? next->stream.time_ns : file->horizon_ns};
    /* Where the last events may be missing, their absence shows nothing. */
    if (file->header.stop || file->has_unsaved_events || (!next && file->header.flags & LOG_FLAG_BUFFERED))
        gap.after_ns = 0;
    ReadingYield yield = memory_reader_read(&reader->readings, &reader->stack_source,
                                            reader->source.scratch.chunk, gap, &batch->reading);
    if (yield == YIELD_DAMAGE)
        log_index_note_damage(file);
    batch->kind = yield == YIELD_FORKS ? BATCH_FORKS : BATCH_READING;
    return yield == YIELD_READING || yield == YIELD_FORKS;
}

/* Returns false once the past is over. Its readings cannot be laid over blocks, since it has none yet. */
static bool read_past(LogReader *reader, Batch *batch)
{
    if (!reader->resumption.batches)
        resumption_start(reader);
    for (uint64_t past_ns; (past_ns = resumption_next_ns(reader)) != UINT64_MAX;) {
        uint64_t reading_ns = memory_reader_next_ns(&reader->readings);
        batch->time_ns = reader->time_ns = MAX(reader->time_ns, MIN(reading_ns, past_ns));
        batch->waypoint_ns = past_reader_waypoint_ns(reader->resumption.batches);
        if (reading_ns >= past_ns && resumption_read(reader, batch))
            return true;
        if (reading_ns < past_ns && read_memory(reader, NULL, batch) && batch->kind == BATCH_READING) {
            batch->reading.is_folded = true;
            batch->reading.forks = (ForkComparison){0};
            return true;
        }
    }
    if (reader->resumption.columns.is_bad)
        log_index_note_damage(reader->source.file);
    reader->event_ns = reader->time_ns;
    resumption_clear(&reader->resumption);
    return false;
}

bool log_reader_is_between_chunks(const LogReader *reader)
{
    return reader->heap_count && reader->heap[0]->stream.cursor == reader->heap[0]->stream.end;
}

bool log_reader_next(LogReader *reader, Batch *batch)
{
    LogFile *file = reader->source.file;
    batch->is_folded = reader->is_in_past = reader->is_in_past && read_past(reader, batch);
    if (batch->is_folded)
        return true;
    if (reader->refresh_count != file->refresh_count)
        heap_rebuild(reader);
    while (!file->is_outrun) {
        StreamState *state = reader->heap_count && reader->heap[0]->stream.time_ns <= reader->last_event_ns
                                 ? reader->heap[0]
                                 : NULL;
        uint64_t reading_ns = memory_reader_next_ns(&reader->readings);
        bool is_reading = reading_ns != UINT64_MAX && (!state || reading_ns < state->stream.time_ns);
        uint64_t time_ns = is_reading || !state ? reading_ns : state->stream.time_ns;
        if ((!is_reading && !state) || time_ns > file->horizon_ns)
            return false;
        batch->time_ns = reader->time_ns = MAX(reader->time_ns, time_ns);
        if (is_reading) {
            if (read_memory(reader, state, batch))
                return true;
        } else if (state->stream.cursor == state->stream.end) {
            refill(reader, state);
        } else if (read_stream(reader, state, batch)) {
            reader->event_ns = reader->time_ns;
            return true;
        }
    }
    return false;
}
