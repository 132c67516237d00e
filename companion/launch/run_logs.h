/* The logs that one run left in a directory, which may hold those of other runs too. */
#pragma once

#include "companion/remark.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GPtrArray *paths;       /* oldest first */
    unsigned running_count; /* logs that a process, such as a daemon, still writes to */
    uint64_t total_bytes;   /* of the others, less the holes of any that could not be trimmed */
    bool has_filled_memory; /* they are large and on tmpfs, but none was large enough to draw a warning */
} RunLogs;

/* Finds the run's logs, and trims those that have no writer left. */
RunLogs run_logs_finish(const char *directory, uint64_t run_id, RemarkFunction remark);
void run_logs_clear(RunLogs *logs);
