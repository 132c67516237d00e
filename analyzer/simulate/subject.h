/* The process to replay, and what its profile says that the events do not. Times count as in its log. */
#pragma once

#include "analyzer/diagnose/analysis.h"
#include "analyzer/log/log_set.h"

/* A time at which the player measures itself. */
typedef struct {
    uint64_t time_ns;
    uint64_t outside_bytes; /* resident, and no part of the heap that is replayed */
    bool is_late;
} Checkpoint;

typedef struct {
    const Profile *profile;
    const Allocator *allocator; /* the one that gave the most bytes */
    const RssPoint *moment;     /* of the diagnosis */
    LogFile *file;
    uint32_t process; /* indexes the file's processes */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t late_ns;
    uint64_t late_rss_bytes; /* as recorded */
    GArray *checkpoints;     /* Checkpoint, by time; exactly one is late */
    GArray *thread_ends;     /* ThreadEnd */
    GPtrArray *caveats;      /* sentences on what this log lacks */
} Subject;

/* Fails, and says what to record instead, if the logs are sampled. It reads nothing but their headers. */
bool subject_check_logs(const LogSet *logs, GError **error);

/* Takes the lead process, and borrows the analysis. Fails if its calls cannot be replayed. */
Subject *subject_new(const LogSet *logs, const Analysis *analysis, GError **error);
void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)
