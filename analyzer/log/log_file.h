/* One log file: a program image and the children that it forked. Opening it decodes no events. */
#pragma once

#include "analyzer/log/log_info.h"

typedef struct LogFile LogFile;

/* Reads only the header: cheap enough to choose a run among thousands of files. */
bool log_file_peek(const char *path, LogSummary *summary, GError **error);

/* Fails only if nothing can be read. Damage gives the sound chunks and an entry in `losses`. */
LogFile *log_file_open(const char *path, GError **error);

/* The same two for any log of a portable file. The first is at 0, and its summary leads to the next. */
bool log_file_peek_at(const char *path, uint64_t file_offset, LogSummary *summary, GError **error);
LogFile *log_file_open_at(const char *path, uint64_t file_offset, GError **error);

/*
 * For a caller that will read all events, and will neither refresh nor copy the log. The packed events of a
 * finished log are then left unread, and damage to them shows in `losses` only once a reader has come to it.
 */
LogFile *log_file_open_to_read(const char *path, uint64_t file_offset, GError **error);

void log_file_close(LogFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogFile, log_file_close)

const LogInfo *log_file_info(const LogFile *file);

/* The distinct Modules that the log has named so far. The caller frees the list, but not its entries. */
GList *log_file_modules(const LogFile *file);

/* Indexes what a running process has written since; the file's readers then go on from where they were. */
void log_file_refresh(LogFile *file);

/* Frees what the index knows of a process's chunks. The process must have no reader, now or later. */
void log_file_forget_process(LogFile *file, uint32_t process);

/* Whether a process has ended, and its readers need no further refresh to get all of its events. */
bool log_file_has_reached_end(const LogFile *file, uint32_t process);

/*
 * Whether a bounded log has been folded past what its readers need, or so far that its index is mostly waste.
 * They then give no more batches. Open it again, and read it from the start.
 */
bool log_file_is_outrun(const LogFile *file);

/* For the holder of a CheckpointStore. NULL if it cannot be read. */
LogFile *log_file_open_to_fold(const char *path);
