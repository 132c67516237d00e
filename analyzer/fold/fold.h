/* Folds the old chunks of a log into a checkpoint. */
#pragma once

#include "analyzer/log/checkpoint_writer.h"

typedef struct {
    uint64_t end_offset;     /* the chunks that end by here go */
    uint64_t history_bytes;  /* that the waypoints of all processes should take at most */
    const gint *is_stopping; /* another thread may set it, to end the work; or NULL */
} FoldPlan;

/* NULL if it was stopped, or if the log could not be read. The file is of no further use. */
Checkpoint *fold_log(LogFile *file, const FoldPlan *plan);
