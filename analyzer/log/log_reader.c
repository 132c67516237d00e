/* Merges a process's streams and readings by time. */
#include "analyzer/log/log_reader.h"

#include "analyzer/log/resumption.h"
#include "analyzer/log/stream_batches.h"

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
        } else if (stream_batches_read(reader, state, batch)) {
            reader->event_ns = reader->time_ns;
            return true;
        } else {
            heap_sink(reader, 0);
        }
    }
    return false;
}
