/*
 * Records a command or a running process from start to end: what `heapprof record` and `heapprof run` share.
 */
#pragma once

#include "companion/launch/listener.h"
#include "companion/launch/reporter.h"
#include "companion/launch/run_logs.h"
#include "companion/remark.h"

#include <stdbool.h>

typedef struct {
    const char *directory;
    const char *max_size;        /* as typed; NULL leaves it to HEAPPROF_MAX_SIZE */
    uint64_t keep_bytes;         /* 0 for no bound */
    const char *sample_interval; /* as typed; NULL leaves it to HEAPPROF_SAMPLE */
    char **command;              /* NULL if `pid` is set */
    pid_t pid;
    bool has_children;    /* an attach takes in the descendants of `pid` */
    uint64_t duration_ns; /* of an attach; 0 for no limit */
    ListenAddress listen; /* its port is "" for none */
    bool avoids_scans;    /* the program's memory is not to be read */
    bool is_quiet;        /* silences the recorder, and leaves only the remarks that ask the user to act */
    RemarkFunction remark;
    Reporter *reporter; /* to start beside a command; may be NULL */
} RecordingPlan;

typedef struct {
    RunLogs logs;
    char *directory; /* as the plan names it, or the way to it inside an attached process's container */
    int wait_status; /* the program's own, a shell's for one that did not start, or else 0 */
} Recording;

/* Fails if there is no log. Either way it fills `recording`, which needs recording_end(). */
bool recording_make(const RecordingPlan *plan, Recording *recording, GError **error);

/*
 * Frees the recording and returns its exit status. If a signal ended the program, it ends this process too.
 */
int recording_end(Recording *recording);
