/*
 * The log writer's raw buffers, which events are stored in. Unless they say otherwise, call these inside
 * deep_run().
 */
#pragma once

#include "preload/format/events.h"
#include "preload/logfile/file_window.h"

typedef enum {
    BUFFER_IN_PLACE, /* a small raw chunk, which is sealed where it lies */
    BUFFER_SMALL_SLOT,
    BUFFER_LARGE_SLOT,
    BUFFER_PRIVATE, /* in the process's own memory, for a log that is written plainly */
} BufferKind;

typedef struct {
    RawBuffer *raw;    /* NULL if closed */
    uint32_t capacity; /* the events that it has room for now */
    uint32_t most;     /* the events that it can hold in the end */
    uint32_t slot;
    BufferKind kind;
    Window window;
} Buffer;

/* Opens a buffer of the wanted kind, or else a smaller one, that starts as `first` says. */
bool log_writer_open_buffer(Buffer *buffer, BufferKind wanted, const RawBuffer *first);

/* Raises the capacity towards `most`, which may move `raw`. */
bool log_writer_grow_buffer(Buffer *buffer);

/* For a private buffer, outside deep_run(): whether its events should be packed though it is not full. */
bool log_writer_is_save_due(const Buffer *buffer, uint64_t now_ns);

/* Packs the events of a slot or a private buffer into a chunk. */
bool log_writer_pack_buffer(const Buffer *buffer);

/* Empties a buffer whose events are packed, and starts it as `next` says. */
void log_writer_restart_buffer(const Buffer *buffer, const RawBuffer *next);

/*
 * For a full large slot: if the companion offers to pack it, swaps it with `other`, which is closed or was
 * handed over earlier, and starts that as `next` says. Returns false if the caller must pack it after all.
 */
bool log_writer_hand_over(Buffer *buffer, Buffer *other, const RawBuffer *next);

/* Saves the buffer's events and gives it up. If they cannot be saved, they stay in the slot. */
void log_writer_close_buffer(Buffer *buffer);
