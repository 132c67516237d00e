/* Records a process that is already running. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    gint64 duration_us; /* 0 to go on until Ctrl-C, or until the process ends */
    const char *library_path;
    const char *directory; /* absolute */
    uint64_t run_id;
    uint64_t max_size_bytes; /* 0 for the default */
    uint64_t sample_interval_bytes;
    bool is_quiet;
} AttachmentPlan;

/* Attaches, waits and detaches. Returns the directory of the log as we reach it, or NULL if none was begun.
 */
char *attachment_record(const AttachmentPlan *plan, GError **error);
