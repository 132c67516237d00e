/* A thread that works on some logs of the run, round after round, so that the watch is not held up. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct LogChore LogChore;

/* Does one round on the paths, and returns how long to rest. `is_stopping` turns true when it should end. */
typedef gint64 (*ChoreRound)(void *context, const GPtrArray *paths, const gint *is_stopping);

/* The thread takes the caller's signal mask. It starts when there first is a log. */
LogChore *log_chore_new(const char *name, ChoreRound round, void *context);

/* Takes over an array of paths, which holds for the rounds from now on. */
void log_chore_set_logs(LogChore *chore, GPtrArray *paths);

/* Waits for the round that is under way. */
void log_chore_free(LogChore *chore);
