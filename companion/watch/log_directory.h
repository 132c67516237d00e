/* Finds the logs of a run as they appear, and in them the processes. It opens a file only when it must. */
#pragma once

#include "companion/watch/watched_log.h"

typedef struct LogDirectory LogDirectory;

LogDirectory *log_directory_new(const char *path, uint64_t run_id);

/* Writes what still waits, as far as it can. */
void log_directory_close(LogDirectory *directory);

/* Begins a round of questions. Within one, the directory is listed once at most, and so is each log read. */
void log_directory_begin_round(LogDirectory *directory, bool may_wait);

typedef enum {
    LOOK_AT_KNOWN,   /* costs nothing */
    LOOK_BY_NAME,    /* in the logs that are named after the pid, as an exec's is */
    LOOK_EVERYWHERE, /* in all that have a writer, as a fork needs */
} LookUp;

/* The latest process to have joined a log with this pid, or NULL. */
LoggedProcess *log_directory_find_process(LogDirectory *directory, uint32_t pid, LookUp look);

/* The log of the run that a list of mappings names, or NULL. */
WatchedLog *log_directory_find_mapped(LogDirectory *directory, const char *mappings);

/* The log of the run at a path in the directory or in one of its folders, or NULL. */
WatchedLog *log_directory_find_path(LogDirectory *directory, const char *path);

/* Any log of the run, for facts that have no log of their own; or NULL. */
WatchedLog *log_directory_find_any(LogDirectory *directory);
