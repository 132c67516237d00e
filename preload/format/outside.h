/* The payloads that tell of a process from outside: what its parent and the companion saw. */
#pragma once

#include "preload/format/layout.h"

#include <sys/wait.h>

/*
 * A child whose end a wait returned. The kernel's peak is the highest of all programs that the child ever
 * was, the copy of its parent included, and of the children that it waited for.
 */
typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    EndPayload end;
    uint64_t lifetime_peak_bytes; /* 0 if unknown */
    uint64_t earlier_peak_bytes;  /* the most that it can have had before its first exec */
} ReapedPayload;

enum {
    WATCHED_HAS_LOG = 1,     /* it is a process of this log, which was cut and takes no readings */
    WATCHED_HAS_ENDED = 2,   /* even if `end` does not say how */
    WATCHED_HAS_PRELOAD = 4, /* its environment names our library */
    WATCHED_IS_FORK = 8,
};

/*
 * Then the path. One program of one process, which the companion could give no readings. A later chunk with
 * the same pid and start replaces an earlier one.
 */
typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    EndPayload end;
    uint64_t first_seen_monotonic_ns; /* with WATCHED_HAS_LOG, when it joined the log */
    uint64_t peak_rss_bytes;          /* the kernel's, when it was last read */
    uint32_t flags;
    uint32_t unused;
} WatchedPayload;

enum {
    RUN_HAS_GROUP = 1,
    RUN_HAS_KILL_COUNT = 2,
    RUN_LACKS_PROCESS =
        4, /* the sum is far too low: a large PSS was hidden, or most processes were in no sum */
};

/* The highest figures so far of the whole run. They may stand in any of its logs, and the latest count. */
typedef struct {
    uint64_t peak_bytes; /* of the sum of PSS; 0 if unknown */
    uint64_t peak_monotonic_ns;
    uint64_t most_shared_bytes; /* the most by which a process's RSS then exceeded its PSS */
    uint64_t group_peak_bytes;  /* of what its control group used, less the caches that the kernel can drop */
    uint64_t group_limit_bytes; /* 0 for none */
    uint32_t group_kill_count;  /* for lack of memory, since the run began */
    uint32_t flags;
    uint32_t process_count; /* in the highest sum */
    uint32_t unused;
} RunPayload;

static inline EndPayload end_of_wait_status(int status)
{
    return WIFSIGNALED(status) ? (EndPayload){LOG_END_SIGNAL, WTERMSIG(status)}
                               : (EndPayload){LOG_END_EXIT, WEXITSTATUS(status)};
}
