/* What logs say is missing from a profile: lost events, unseen allocators, and children that left no log. */
#pragma once

#include "analyzer/load/builder.h"
#include "analyzer/log/log_set.h"

typedef struct LogNotes LogNotes;

LogNotes *log_notes_new(void);
void log_notes_free(LogNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogNotes, log_notes_free)

/* Warns of the files that could not be read, and of the runs that were passed over. */
void log_notes_warn_of_set(ProfileBuilder *builder, const LogSet *logs);

/* For every log that holds a process, chosen or not: it shows that a child was followed. */
void log_notes_add_image(LogNotes *notes, const LogInfo *log);

/* For a log that counts. Unless it `is_final`, its children are forgotten once they have been listed. */
void log_notes_add(LogNotes *notes, ProfileBuilder *builder, const LogInfo *log, bool is_final);

void log_notes_list_unfollowed(LogNotes *notes, Profile *profile);
