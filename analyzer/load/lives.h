/* A life is one program in one process. This joins what several sources say of the same one. */
#pragma once

#include "preload/format/outside.h"

#include <glib.h>

/* Times here are of the monotonic clock. */
typedef struct {
    uint64_t run_id;
    uint32_t pid; /* 0 if unknown */
    uint64_t time_ns;
} LifeKey;

typedef enum {
    LIFE_RECORDED,         /* it has a log */
    LIFE_STARTED,          /* a recorded process started it, or became it */
    LIFE_WATCHED,          /* the companion saw it, and no log for it */
    LIFE_WATCHED_PAST_LOG, /* the companion saw it after its log was cut */
} LifeSource;

typedef struct {
    LifeKey key; /* with the time at which its source first knew of it */
    LifeSource source;
    uint32_t parent_pid;   /* 0 if unknown */
    const char *path;      /* interned */
    uint64_t log_start_ns; /* of the log that records or starts it */
    uint64_t end_ns;       /* of a recorded one; UINT64_MAX if its log has no end */
    EndPayload end;
    uint64_t peak_bytes; /* of RSS, with the profiler's share; 0 if unknown */
    bool is_peak_exact;  /* else it may have been higher */
    bool has_later_peak; /* it rose after the last reading in its log */
    bool is_fork;
    bool has_preload;
    bool is_running;
    bool is_listed; /* as an unfollowed child */
} Life;

typedef struct {
    LifeKey key; /* with the time at which the wait returned */
    ReapedPayload said;
} WaitReport;

/* Sorts the Lives by key, and leaves one for each program: the recorded one, if it has a log. */
void lives_merge(GArray *lives);

/* Gives merged Lives their ends, and each peak that can be no other program's. Sorts the WaitReports. */
void lives_apply_reports(GArray *lives, GArray *reports);

/* Of merged Lives, the last with this pid that began by this time; or NULL. */
Life *lives_find(GArray *lives, LifeKey key);
