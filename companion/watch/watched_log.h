/* One log of the run, as the companion writes to it. No descriptor stays open between calls. */
#pragma once

#include "analyzer/log/log_tail.h"

#include <glib.h>

typedef struct WatchedLog WatchedLog;

/* A process that has joined a log. It is a g_rc_box. Times here are of the monotonic clock. */
typedef struct {
    WatchedLog *log;
    uint32_t number;
    uint32_t pid; /* in its own namespace */
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t found_ns;
    LogEnd end;
    bool is_fork;
    bool is_claimed; /* by a process that we watch */
} LoggedProcess;

struct WatchedLog {
    char *path;
    uint64_t run_id;
    GHashTable *newest_by_pid; /* borrowed: the LoggedProcesses of the whole run, which this adds to */
    GHashTable *by_number;     /* its own LoggedProcesses; NULL until it has any */
    LogTail tail;
    uint64_t start_ns; /* 0 until its header has been read */
    uint64_t capacity_bytes;
    uint64_t spent_bytes;
    GQueue waiting; /* GBytes: chunks that could not be written yet */
    uint64_t waiting_bytes;
    uint64_t parked_bytes; /* these two are of a plain log */
    uint32_t chunk_number;
    uint32_t entered_count; /* of the silent forks that we have added */
    unsigned user_count;    /* living processes that we watch */
    bool is_foreign;        /* of another run */
    bool is_plain;
    bool is_cut;
    bool is_bounded;
};

/* What a chunk is worth. Each may use more of the companion's part of the log than the one before. */
typedef enum { WORTH_ROUTINE, WORTH_CHANGE, WORTH_FACT, WORTH_ENDING } ChunkWorth;

WatchedLog *watched_log_new(const char *path, uint64_t run_id, GHashTable *newest_by_pid);
void watched_log_free(WatchedLog *log);

/* Reads who has joined and left. Returns false if the file is not a log of the run, or not yet. */
bool watched_log_refresh(WatchedLog *log, bool may_wait);

/* Reads only the header. A log that is still being made counts as running. */
bool watched_log_may_be_running(WatchedLog *log);

/* Forgets the processes that nobody holds, and that were found before this time. */
void watched_log_forget(WatchedLog *log, uint64_t before_ns);

/* Whether the companion's part of the log has room for so much by this time. */
bool watched_log_has_room(const WatchedLog *log, ChunkWorth worth, uint64_t size_bytes, uint64_t time_ns);

typedef struct {
    ChunkKind kind;
    ChunkWorth worth;
    uint32_t process;
    uint64_t time_ns;
    const void *payload;
    size_t size_bytes;
} OutsideChunk;

/* Returns false if it was dropped for lack of room. It is written by the next flush that can. */
bool watched_log_queue(WatchedLog *log, OutsideChunk chunk);
void watched_log_flush(WatchedLog *log);

static inline bool watched_log_put(WatchedLog *log, OutsideChunk chunk)
{
    bool is_queued = watched_log_queue(log, chunk);
    if (is_queued)
        watched_log_flush(log);
    return is_queued;
}
