/* What logs say is missing from a profile: lost events, unhooked calls, and children that left no log. */
#pragma once

#include "analyzer/load/family.h"
#include "analyzer/log/log_set.h"

/* All texts lie in `strings`. A sentence may stand more than once. */
typedef struct {
    GStringChunk *strings;
    GPtrArray *losses; /* sentences on why the profile is incomplete */
    GPtrArray *remarks;
    Family *family;
    GPtrArray *names; /* of the first few programs */
    const char *first_failure;
} LogNotes;

/*
 * Starts with the files of `logs` that could not be read, and the runs that were passed over. Borrows the
 * others.
 */
LogNotes *log_notes_new(GStringChunk *strings, const LogSet *logs);
LogNotes *log_notes_copy(const LogNotes *notes);
void log_notes_free(LogNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogNotes, log_notes_free)

/* Why a log gave nothing, which makes the profile incomplete. */
void log_notes_add_failure(LogNotes *notes, const char *sentence);

/* For every log with a process, as soon as it has one. */
void log_notes_add_program(LogNotes *notes, const LogInfo *log);

/* Says why there is no process, or none that is `wanted`. `open_path` is of a log that may grow, or NULL. */
void log_notes_explain_no_process(const LogNotes *notes, const char *wanted, const char *open_path,
                                  GError **error);

/* For every log, once. One with no chosen process only tells of the others' fates. */
void log_notes_add(LogNotes *notes, const LogInfo *log, bool is_chosen);
