/* Holds a log to its bound, by folding it when that is due. */
#pragma once

#include "analyzer/log/checkpoint_store.h"

/* A smaller log would be little more than its threads' buffers. */
enum { LEAST_KEEP_BYTES = 1 << 20 };

/* A log's size limit must be so many times its bound. */
enum { LIMIT_PER_KEEP = 4 };
#define MOST_KEEP_BYTES (LOG_MOST_LIMIT_BYTES / LIMIT_PER_KEEP)

typedef struct {
    const char *path;
    uint64_t run_id;
    uint64_t keep_bytes;
    bool is_last_look;       /* if it has no writer, it then becomes an ordinary file with no holes */
    const gint *is_stopping; /* as in a FoldPlan */
} BoundPlan;

/*
 * Returns NULL, or a sentence on why the log is not held to its bound, which the caller frees. It is whole
 * all the same. `*has_failed` says that it could not be folded at all.
 */
char *bound_log(const BoundPlan *plan, bool *has_failed);
