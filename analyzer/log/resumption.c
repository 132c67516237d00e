/* Writes and reads the threads and streams of a past. */
#include "analyzer/log/resumption.h"

#include "analyzer/log/event_index.h"

static void write_thread(Columns *columns, PastThread thread)
{
    columns_put(columns, PAST_THREADS, thread.tid);
    columns_put(columns, PAST_THREADS, thread.starter <= PAST_LAST_THREAD ? thread.starter : 0);
    columns_put(columns, PAST_THREADS, thread.ordinal);
    columns_put_text(columns, PAST_TEXTS, thread.name);
}

static bool has_late_thread(const StreamState *state)
{
    return state->has_thread && state->thread >= PAST_LAST_THREAD;
}

/* Of the later threads, only those that still own a stream stay apart. They follow the one for all others. */
static void write_threads(Columns *columns, const LogReader *reader, const GArray *threads)
{
    StreamState *const *states = (StreamState *const *)reader->streams->pdata;
    uint32_t count = MIN(threads->len, PAST_LAST_THREAD + 1);
    for (guint i = 0; i < reader->streams->len; i++)
        count += has_late_thread(states[i]);
    columns_put(columns, PAST_THREADS, count);
    for (guint i = 0; i < MIN(threads->len, PAST_LAST_THREAD); i++)
        write_thread(columns, g_array_index(threads, PastThread, i));
    if (threads->len > PAST_LAST_THREAD)
        write_thread(columns, (PastThread){.name = "later threads"});
    for (guint i = 0; i < reader->streams->len; i++)
        if (has_late_thread(states[i]))
            write_thread(columns, g_array_index(threads, PastThread, states[i]->thread));
}

static void write_stream(Columns *columns, const StreamState *state, uint32_t thread, bool is_over)
{
    const StackMap *map = &state->stacks;
    uint32_t count = is_over ? 0 : map->count - RAW_STACK_FIRST;
    const uint64_t numbers[] = {state->stream.index->number,
                                stream_state_position(state),
                                state->stream.time_ns,
                                state->tid,
                                state->has_thread ? thread + 1 : 0,
                                state->is_next_short_lived,
                                map->tree,
                                map->is_lost || is_over,
                                count};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        columns_put(columns, PAST_STREAMS, numbers[i]);
    columns_put_text(columns, PAST_TEXTS, state->tag);
    for (uint32_t i = 0; i < count; i++)
        columns_put_step(columns, PAST_STREAM_STACKS, map->ids[RAW_STACK_FIRST + i]);
}

static void write_segment(void *address, void *size_bytes, void *columns)
{
    columns_put(columns, PAST_SEGMENTS, GPOINTER_TO_SIZE(address));
    columns_put(columns, PAST_SEGMENTS, GPOINTER_TO_SIZE(size_bytes));
}

void resumption_write(Columns *columns, const LogReader *reader, const GArray *threads, bool is_over)
{
    write_threads(columns, reader, threads);
    columns_put(columns, PAST_STREAMS, reader->streams->len);
    uint32_t late_thread = PAST_LAST_THREAD;
    for (guint i = 0; i < reader->streams->len; i++) {
        const StreamState *state = reader->streams->pdata[i];
        write_stream(columns, state, has_late_thread(state) ? ++late_thread : state->thread, is_over);
    }
    const GArray *frames = reader->stack_source.frames;
    columns_put(columns, PAST_FRAMES, is_over ? 0 : frames->len);
    for (guint i = 0; !is_over && i < frames->len; i++)
        columns_put(columns, PAST_FRAMES, g_array_index(frames, FrameId, i));
    columns_put(columns, PAST_SEGMENTS, g_hash_table_size(reader->segment_bytes));
    g_hash_table_foreach(reader->segment_bytes, write_segment, columns);
}

static void read_threads(Resumption *resumption)
{
    ColumnReader *columns = &resumption->columns;
    uint32_t count = column_take_count(columns, PAST_THREADS, PAST_THREADS);
    for (uint32_t i = 0; i < count && !columns->is_bad; i++) {
        PastThread thread = {.tid = (uint32_t)column_take(columns, PAST_THREADS)};
        thread.starter = (uint32_t)column_take_below(columns, PAST_THREADS, i + 1);
        thread.ordinal = (uint32_t)column_take(columns, PAST_THREADS);
        thread.name = column_take_text(columns, PAST_TEXTS);
        g_array_append_val(resumption->threads, thread);
    }
}

static void read_stream(LogReader *reader)
{
    Resumption *resumption = &reader->resumption;
    ColumnReader *columns = &resumption->columns;
    uint32_t number = (uint32_t)column_take_below(columns, PAST_STREAMS, LOG_MAX_STREAMS);
    uint32_t position = event_index_stream(reader->index, number)->position;
    reader_add_new_streams(reader);
    StreamState *state = reader->streams->pdata[position];
    state->stream.next_event = column_take_below(columns, PAST_STREAMS, INT64_MAX);
    state->stream.time_ns = column_take(columns, PAST_STREAMS);
    state->tid = (uint32_t)column_take(columns, PAST_STREAMS);
    uint32_t thread = (uint32_t)column_take_below(columns, PAST_STREAMS, resumption->threads->len + 1);
    state->has_thread = thread;
    state->thread = thread - state->has_thread;
    state->is_next_short_lived = column_take(columns, PAST_STREAMS);
    stack_map_start_tree(&state->stacks, (uint32_t)column_take(columns, PAST_STREAMS));
    state->stacks.is_lost = column_take(columns, PAST_STREAMS);
    uint32_t count = column_take_count(columns, PAST_STREAMS, PAST_STREAM_STACKS);
    g_strlcpy(state->tag, column_take_text(columns, PAST_TEXTS), sizeof state->tag);
    for (uint32_t i = 0; i < count; i++)
        stack_map_append(&state->stacks, past_stacks_stack(&resumption->stacks,
                                                           column_take_step(columns, PAST_STREAM_STACKS)));
}

static void read_frames(LogReader *reader)
{
    Resumption *resumption = &reader->resumption;
    GArray *frames = reader->stack_source.frames;
    g_array_set_size(frames, column_take_count(&resumption->columns, PAST_FRAMES, PAST_FRAMES));
    for (guint i = 0; i < frames->len; i++) {
        uint64_t number = column_take(&resumption->columns, PAST_FRAMES);
        g_array_index(frames, FrameId, i) =
            number ? past_stacks_frame(&resumption->stacks, number - 1) + 1 : 0;
    }
}

void resumption_start(LogReader *reader)
{
    Resumption *resumption = &reader->resumption;
    *resumption = (Resumption){column_reader_make(reader->index->past),
                               {.source = &reader->stack_source},
                               g_array_new(FALSE, FALSE, sizeof(PastThread)),
                               NULL};
    ColumnReader *columns = &resumption->columns;
    read_threads(resumption);
    for (uint32_t left = column_take_count(columns, PAST_STREAMS, PAST_STREAMS); left && !columns->is_bad;
         left--)
        read_stream(reader);
    read_frames(reader);
    for (uint32_t left = column_take_count(columns, PAST_SEGMENTS, PAST_SEGMENTS); left; left--) {
        void *address = GSIZE_TO_POINTER(column_take(columns, PAST_SEGMENTS));
        g_hash_table_insert(reader->segment_bytes, address,
                            GSIZE_TO_POINTER(column_take(columns, PAST_SEGMENTS)));
    }
    resumption->batches =
        past_reader_new(columns, &resumption->stacks, resumption->threads->len, reader->start_ns);
}

void resumption_clear(Resumption *resumption)
{
    past_reader_free(resumption->batches);
    id_map_clear(&resumption->stacks.ids);
    g_clear_pointer(&resumption->threads, g_array_unref);
    *resumption = (Resumption){0};
}

uint64_t resumption_next_ns(const LogReader *reader)
{
    const Resumption *resumption = &reader->resumption;
    return reader->thread_count < resumption->threads->len ? reader->start_ns
                                                           : past_reader_next_ns(resumption->batches);
}

bool resumption_read(LogReader *reader, Batch *batch)
{
    Resumption *resumption = &reader->resumption;
    if (reader->thread_count == resumption->threads->len)
        return past_reader_read(resumption->batches, batch);
    reader_add_thread(reader, &g_array_index(resumption->threads, PastThread, reader->thread_count), batch);
    return true;
}
