/*
 * The process that reads the logs of `heapprof run` while the program runs, and then prints the report. It
 * yields its core to the program, and ends if memory gets short. Whatever ends it early, nothing is lost but
 * time: the caller then reports by itself.
 */
#pragma once

#include "analyzer/diagnose/analysis.h"

#include <sys/types.h>

typedef struct {
    int status;           /* for exit() */
    uint64_t added_bytes; /* what the logs have gained */
} ReportEnd;

/* Set the first three fields, and leave the others zero. */
typedef struct {
    const LoadOptions *options;
    /* Runs in that process. `head_start` has not been concluded, and may be NULL. */
    ReportEnd (*print)(void *context, const LogSet *logs, Loader *head_start);
    void *context;
    pid_t pid;
    int go_fd; /* closing it says that the logs are finished */
    int answer_fd;
} Reporter;

/* Takes NULL for none. Call it while there is one thread, and the program's signals are blocked. */
void reporter_start(Reporter *reporter, const char *directory, uint64_t run_id);

/*
 * Lets it report on the finished logs, and waits. Returns false if it has printed nothing. `*wait_status` is
 * 0, unless it ended in mid-report, as by SIGPIPE or for lack of memory, or could not write.
 */
bool reporter_finish(Reporter *reporter, ReportEnd *end, int *wait_status);

/* Ends it without a report, if it still runs. */
void reporter_cancel(Reporter *reporter);
