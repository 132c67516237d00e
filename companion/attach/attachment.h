/* Records a process that is already running. */
#pragma once

#include "companion/remark.h"
#include "companion/watch/stay.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    bool has_children; /* its descendants are recorded too, present and future */
    Stay stay;
    const char *library_path;
    const char *directory; /* absolute */
    uint64_t run_id;
    uint64_t max_size_bytes; /* 0 for the default */
    uint64_t sample_interval_bytes;
    KeepPlan keep;
    bool is_quiet; /* leaves out the remarks on how the recording begins and ends */
    RemarkFunction remark;
} AttachmentPlan;

/* Attaches, waits and detaches. Returns our path to the log's directory, or NULL if no log was begun. */
char *attachment_record(const AttachmentPlan *plan, GError **error);
