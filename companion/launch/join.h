/* Becomes the companion of a process that was started with the preload alone. */
#pragma once

#include "analyzer/log/log_info.h"
#include "companion/watch/stay.h"

typedef struct {
    pid_t pid;
    ProcessStat stat;
    char *directory; /* our way to its logs */
    LogSummary log;
} Join;

/* Returns false unless the process has been recorded since its start, and its log can be opened. */
bool join_find(pid_t pid, Join *join);

/* Watches it and its descendants for the stay. */
void join_keep(const Join *join, const Stay *stay, KeepPlan keep);

/* The way to a process's root directory, or NULL if that is ours too. */
char *join_root_of(pid_t pid);
