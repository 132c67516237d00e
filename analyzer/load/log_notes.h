/* What logs say is missing from a profile: lost events, unhooked calls, and children that left no log. */
#pragma once

#include "analyzer/load/builder.h"
#include "analyzer/log/log_set.h"

typedef struct LogNotes LogNotes;

/* Starts with the files of `logs` that could not be read, and the runs that were passed over. Borrows the
 * others. */
LogNotes *log_notes_new(GStringChunk *strings, const LogSet *logs);
void log_notes_free(LogNotes *notes);

/* A sentence on why the profile is incomplete. */
void log_notes_add_loss(LogNotes *notes, const char *sentence);

/* For every log, once it can change no more. One with no chosen process only tells of the others' fates. */
void log_notes_add(LogNotes *notes, const LogInfo *log, bool is_chosen);

typedef struct {
    const LogInfo *info;
    bool is_chosen;
} UnfinishedLog;

/* All that was noted, each sentence once, and what some UnfinishedLogs say for now. */
LogGaps log_notes_list(LogNotes *notes, const GArray *unfinished);
