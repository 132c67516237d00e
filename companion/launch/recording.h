/* Records a command from start to end: what `heapprof record` and `heapprof run` share. */
#pragma once

#include "companion/launch/run_logs.h"

#include <argp.h>
#include <stdbool.h>

typedef struct {
    const char *directory; /* NULL for HEAPPROF_DIR, or else the current one */
    const char *max_size;
    const char *sample_interval; /* NULL leaves it to HEAPPROF_SAMPLE */
    bool is_quiet;
    char **command; /* NULL if `pid` is set */
    pid_t pid;
    double duration_s; /* of an attach; 0 for no limit */
} RecordingOptions;

/*
 * Fills in a RecordingOptions. Parse with ARGP_IN_ORDER: the first word that is no option starts the command,
 * and all that follows is the command's.
 */
extern const struct argp recording_argp;

typedef struct {
    RunLogs logs;
    char *directory; /* as the user named it */
    bool is_quiet;
    int wait_status; /* the program's own; a failure if it did not start, or succeeded with nothing recorded
                      */
} Recording;

/* Runs the command and says what went wrong, if anything did. Returns whether there is a log. */
bool recording_make(const RecordingOptions *options, Recording *recording);

/* Says where the logs are and how to read them. */
void recording_print_closing_line(const Recording *recording);

/* Frees the recording and passes on its status, which ends this process if a signal ended the program. */
int recording_end(Recording *recording);
