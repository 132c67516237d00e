/*
 * The thread that follows the busy processes of a run and scans them, as they grow and when they exit. In a
 * sampled run it also walks glibc's heaps.
 */
#pragma once

#include "analyzer/log/thin_chunks.h"
#include "companion/scan/exit_queue.h"
#include "preload/format/layout.h"

/* A process that is worth following while it runs. */
typedef struct {
    pid_t pid;
    uint32_t own_pid;
    char *log_path;
    uint64_t activity; /* changes when the process has done something */
    uint64_t rss_bytes;
} Subject;

typedef struct {
    char *log_path;
    uint32_t process; /* its number in the log */
    uint64_t time_ns; /* monotonic */
    GBytes *payload;
    ChunkKind kind; /* a scan, or a reading with a walk of glibc's heaps */
} ScanResult;

void scan_result_free(ScanResult *result);

typedef struct {
    ExitQueue *exits; /* borrowed */
    uint64_t run_id;
    const char *root; /* as in FollowerContext */
    bool may_stop;    /* threads, with ptrace */
    ThinChunks *thin; /* borrowed */
} WorkerPlan;

typedef struct ScanWorker ScanWorker;

/* NULL if no thread can be started. */
ScanWorker *scan_worker_start(const WorkerPlan *plan);

/* Takes an array of Subject, which frees their paths, in place of the last. */
void scan_worker_set_subjects(ScanWorker *worker, GArray *subjects);

/* NULL if there is none for now. */
ScanResult *scan_worker_take_result(ScanWorker *worker);

/* Ends the scans of running processes, but waits for those of the processes that have exited. */
void scan_worker_stop(ScanWorker *worker);
void scan_worker_free(ScanWorker *worker);
