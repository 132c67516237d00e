/*
 * Writes chunks and hands out raw buffers. The first failure stops the log for good: it is noted in the file
 * and told once. Unless they only read or say otherwise, call these inside deep_run().
 */
#pragma once

#include "preload/format/events.h"
#include "preload/logfile/file_window.h"

typedef enum {
    BUFFER_IN_PLACE, /* a small raw chunk, which is sealed where it lies */
    BUFFER_SMALL_SLOT,
    BUFFER_LARGE_SLOT,
    BUFFER_PRIVATE, /* for a file that cannot be mapped */
} BufferKind;

typedef struct {
    RawBuffer *raw;    /* NULL if closed */
    uint32_t capacity; /* the events that have disk space */
    uint32_t most;     /* the events that it can hold in the end */
    uint32_t slot;
    BufferKind kind;
    Window window;
} Buffer;

/* Creates the log, and returns 0; or warns and returns an errno value. */
int log_writer_start(const char *program_name);

/* Gives this process its number in the file; a forked child needs a new one. */
bool log_writer_add_process(uint32_t pid, bool is_fork);

/* In a forked child, before anything else here. */
void log_writer_after_fork(void);

bool log_writer_is_stopped(void);
uint64_t log_writer_now_ns(void);

void log_writer_stop(LogStop reason);

/* For when deep_run() has failed for want of memory. */
void log_writer_stop_silently(void);

/* Whether any process of this file has started another program. */
bool log_writer_has_children(void);

/* Returns an id for a module, or 0 once the log has stopped. */
uint32_t log_writer_new_module_id(void);

/* Fills in the chunk's magic, checksum and process. */
bool log_writer_append(ChunkHeader chunk, const void *payload);

/* Opens a buffer of the wanted kind, or else of a lesser one, that starts as `first` says. */
bool log_writer_open_buffer(Buffer *buffer, BufferKind wanted, const RawBuffer *first);

bool log_writer_grow_buffer(Buffer *buffer);

/* Packs the events of a slot or a private buffer into a chunk. */
bool log_writer_pack_buffer(const Buffer *buffer);

/* Saves the buffer's events and gives it up. If they cannot be saved, they stay in the slot. */
void log_writer_close_buffer(Buffer *buffer);

/* Lets go of the file, which the last process to do so trims. A later write takes it up again. */
void log_writer_leave(void);

/* Lets go of the file for good, and writes no more until the next log_writer_start(). */
void log_writer_close(void);

/* After a leave that turned out not to be the end. */
void log_writer_rejoin(void);

/* The resident pages of the file in this process, other than those of the buffers. */
uint64_t log_writer_mapped_bytes(void);
