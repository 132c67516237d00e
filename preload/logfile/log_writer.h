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

/* Creates the log, and returns 0; or warns and returns an errno value. */
int log_writer_start(const char *program_name);

/* Gives this process its number in the file; a forked child needs a new one. */
bool log_writer_add_process(uint32_t pid, bool is_fork);

/* Around a fork, outside deep_run(): they keep the file from being trimmed before the child has first run. */
void log_writer_before_fork(void);
void log_writer_after_fork_in_parent(void);

/* In a forked child: whether it should call log_writer_rejoin() now, to give the file its pid. */
bool log_writer_is_child_expected(void);

/* In a forked child, outside deep_run(), before anything that writes. */
void log_writer_after_fork(uint32_t pid);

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

/* Does a small part of the work of appending a long chunk ahead. Returns whether there is more of it. */
bool log_writer_prepare_append(size_t payload_bytes);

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

/* For a process that ends without closing its buffers: if they are private, marks the log as incomplete. */
void log_writer_note_unsaved(void);

/* For a plain log: notes that the events of all threads up to this time are in it. */
void log_writer_note_saved(uint64_t time_ns);

/*
 * Outside deep_run(): whether a bounded plain log has grown enough since `*swept_offset`, which it then
 * moves.
 */
bool log_writer_is_sweep_due(uint64_t *swept_offset);

/* Unmaps the file, and trims it if this is its last writer. A later write maps it again. */
void log_writer_leave(void);

/* Unmaps the file for good, and writes no more until the next log_writer_start(). */
void log_writer_close(void);

/* Maps the file again at its full size: after an exec that failed, or after a fork. */
void log_writer_rejoin(void);

/* The resident pages of the file in this process, other than those of the buffers. */
uint64_t log_writer_mapped_bytes(void);

/* Whether the log is on tmpfs, where the kernel counts its pages as shared memory. */
bool log_writer_is_in_memory(void);
