/* Chooses the logs to read from the files and directories that the user named. It holds no file open. */
#pragma once

#include "analyzer/log/log_file.h"

typedef struct {
    char *path;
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
 * Fails if a path is missing, a directory has no log, or no file is a usable log.
 */
LogSet *log_set_choose(const char *const *paths, bool all_runs, GError **error);
void log_set_free(LogSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogSet, log_set_free)
