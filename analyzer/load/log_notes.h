/* What logs say is missing from a profile: lost events, unhooked calls, and children that left no log. */
#pragma once

#include "analyzer/load/builder.h"
#include "analyzer/log/log_set.h"

typedef struct LogNotes LogNotes;

/* Starts with the files of `logs` that could not be read, and the runs that were passed over. Borrows the
 * others. */
LogNotes *log_notes_new(GStringChunk *strings, const LogSet *logs);
void log_notes_free(LogNotes *notes);

/* Why a log gave nothing, which makes the profile incomplete. Takes over the error. */
void log_notes_add_failure(LogNotes *notes, GError *error);

/* For every log with a process, as soon as it has one. */
void log_notes_add_program(LogNotes *notes, const LogInfo *log);

/* Says why there is no process, or none that is `wanted`. `open_path` is of a log that may grow, or NULL. */
void log_notes_explain_no_process(const LogNotes *notes, const char *wanted, const char *open_path,
                                  GError **error);

/* For every log, once it can change no more. One with no chosen process only tells of the others' fates. */
void log_notes_add(LogNotes *notes, const LogInfo *log, bool is_chosen);

typedef struct {
    const LogInfo *info;
    bool is_chosen;
} UnfinishedLog;

/* All that was noted, each sentence once, and what some UnfinishedLogs say for now. */
LogGaps log_notes_list(LogNotes *notes, const GArray *unfinished);
