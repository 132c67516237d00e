/*
 * What the companion does to a log: it adds chunks beside the recorder's, and trims a log that is left long.
 */
#pragma once

#include "preload/format/layout.h"

#include <glib.h>

/*
 * Opens a log for the functions below and reads its header. Returns -1 if it is no sound log, not yet, or a
 * portable one.
 */
int log_open_to_append(const char *path, LogHeader *header);

/* A sealed chunk as it lies in a file. The header needs only its kind, process, stream and time. */
GBytes *log_chunk_new(ChunkHeader header, const void *payload, size_t size_bytes);

/*
 * Appends the chunks (GBytes) in order, and takes them off the queue. Those stay that cannot be written now:
 * the log is full or being trimmed, or the disk is full. It never waits, and never stops the log.
 *
 * `may_be_last` says that no process of the log is known to live. If there is indeed no writer, the log is
 * then trimmed too. The descriptor holds a lock afterwards, so close it at once. `parked_bytes` starts
 * at 0, and is kept from one call on a log to the next. If it is NULL, a plain log takes nothing while it has
 * a writer.
 */
void log_append(int fd, GQueue *chunks, bool may_be_last, uint64_t *parked_bytes);

/* The same for a log that is not plain, by one who holds its shared lock. Returns whether all are in it. */
bool log_append_to_mapped(int fd, GQueue *chunks);

/* A write past this offset would raise SIGXFSZ. */
uint64_t log_file_size_limit(void);

/* The header of a log that is not plain, to be changed as its recorders change it. NULL if that fails. */
LogHeader *log_map_header(int fd);
void log_unmap_header(LogHeader *header);

/* Returns whether the log has no writer and a sound header, which it then reads under the exclusive lock. */
bool log_take_over(int fd, LogHeader *header);

/* Trims a log, unless a process still writes to it. */
bool log_finish(const char *path, GError **error);
