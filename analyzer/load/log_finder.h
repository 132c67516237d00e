/* Tells the logs that are new from those that were met before, and places each in the time of its run. */
#pragma once

#include "analyzer/log/log_set.h"

typedef struct {
    GHashTable *paths;      /* of every log met, and its identity too */
    GHashTable *run_starts; /* run id to the monotonic time of its first log */
} LogFinder;

LogFinder log_finder_make(void);
void log_finder_clear(LogFinder *finder);

/* Appends an OpenLog for each new log. Unless it takes any run, that must be of a run that it knows. */
void log_finder_add_new(LogFinder *finder, const LogSet *logs, bool takes_any_run, GQueue *queue);
