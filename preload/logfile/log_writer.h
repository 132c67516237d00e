/*
 * Writes the log. The first failure stops the log for good: it is noted in the file
 * and told once. Unless they only read or say otherwise, call these inside deep_run().
 */
#pragma once

#include "preload/logfile/writer_buffers.h"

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
