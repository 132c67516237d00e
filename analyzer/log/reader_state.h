/* What a log reader keeps between batches. Private to this folder. */
#pragma once

#include "analyzer/log/memory_reader.h"
#include "analyzer/log/past.h"
#include "analyzer/log/past_reader.h"
#include "analyzer/log/stream.h"

enum { READER_BATCH_CAPACITY = 512 };

/* A stream, and what its events so far have said. */
typedef struct {
    Stream stream;
    StackMap stacks;
    uint32_t tid;
    uint32_t thread;
    bool has_thread;
    bool is_next_short_lived;
    char tag[RAW_TAG_BYTES];
} StreamState;

/* The reading of a process's past. */
typedef struct {
    ColumnReader columns;
    PastStacks stacks;
    GArray *threads; /* PastThread */
    PastReader *batches;
} Resumption;

struct LogReader {
    ProcessIndex *index;
    StreamSource source;
    StackSource stack_source;
    MemoryReader readings;
    GPtrArray *streams; /* StreamState, parallel to the index's */
    StreamState **heap; /* those with events left, the earliest first */
    size_t heap_count;
    uint32_t refresh_count;
    uint64_t start_ns;
    uint64_t last_event_ns; /* later events are left unread, though readings go on */
    uint64_t time_ns;
    uint64_t event_ns;          /* of the last batch of a thread */
    GHashTable *threads_by_tid; /* to the latest such thread, plus one */
    GHashTable *segment_bytes;  /* of the attached System V segments, by address */
    GHashTable *starters;       /* the handle of a thread with no events yet, to its creator plus one */
    uint32_t thread_count;
    bool may_read_ahead;
    bool is_in_past;
    Resumption resumption;
    char text[RAW_MAX_RECORD_BYTES + 1];
    Event events[READER_BATCH_CAPACITY];
};

/* Gives a state to each stream of the index that has none. */
static inline void reader_add_new_streams(LogReader *reader)
{
    while (reader->streams->len < reader->index->streams->len) {
        StreamState *state = g_new0(StreamState, 1);
        state->stream.index = g_ptr_array_index(reader->index->streams, reader->streams->len);
        stack_map_start_tree(&state->stacks, 0);
        g_ptr_array_add(reader->streams, state);
    }
}

/* Numbers a thread, and makes its BATCH_THREAD. */
static inline void reader_add_thread(LogReader *reader, const PastThread *thread, Batch *batch)
{
    batch->kind = BATCH_THREAD;
    batch->thread = reader->thread_count++;
    batch->tid = thread->tid;
    batch->tag = NULL;
    batch->has_starter = thread->starter;
    batch->starter = thread->starter - 1;
    batch->ordinal = thread->ordinal;
    batch->text = thread->name;
    number_table_set(reader->threads_by_tid, thread->tid, reader->thread_count);
}

/* How many of a stream's events have been read. */
static inline uint64_t stream_state_position(const StreamState *state)
{
    const Stream *stream = &state->stream;
    return stream->next_event - (stream->cursor ? (uint64_t)(stream->end - stream->cursor) : 0);
}
