/* Chooses the logs to read from the files and directories that the user named. It holds no file open. */
#pragma once

#include "analyzer/log/log_file.h"

typedef struct {
    char *path;
    uint64_t file_offset; /* 0 but for the later logs of a portable file */
    LogSummary summary;
    uint64_t offset_ns; /* from the start of its run */
} LogEntry;

typedef struct {
    GArray *entries;       /* LogEntry, by run and then by start; never empty */
    GPtrArray *unreadable; /* a sentence for each file that may belong to the set, but is no usable log */
    GPtrArray *notes;      /* sentences on runs that were passed over */
} LogSet;

/*
 * A file counts as named. A directory gives the logs of its newest run, or of all with `all_runs`.
 * A log and its portable copy count once. Fails if a path is missing, a directory has no log, or no file is a
 * usable log.
 */
LogSet *log_set_choose(const char *const *paths, bool all_runs, GError **error);

/* The logs of one run in a directory, oldest first; NULL if there is none. */
LogSet *log_set_of_run(const char *directory, uint64_t run_id);

/* What a log shares with its copies alone. The caller frees it. */
char *log_entry_identity(const LogEntry *entry);

void log_set_free(LogSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogSet, log_set_free)
