/*
 * Plays the batches of one process at a time into its parts: the heap, RSS over time, threads and phases.
 * It never ends by itself, so others may read the fields between any two batches and then feed it more.
 */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/history/series.h"
#include "analyzer/history/timeline.h"
#include "analyzer/rss/memory_tracker.h"

/* One end of a range: a time since the start of the run or, if `phase` is set, a phase of each process. */
typedef struct {
    uint64_t time_ns;
    const char *phase;
} Moment;

/* From `from` up to but not including `to`. A phase starts a range with its start and ends one with its end.
 */
typedef struct {
    Moment from;
    Moment to;
} Range;

#define RANGE_WHOLE ((Range){.to.time_ns = UINT64_MAX})

typedef struct {
    uint32_t tid;
    char *name; /* any bytes; NULL if it has none */
} ReplayThread;

typedef struct {
    uint64_t time_ns;
    char *name; /* any bytes */
} Phase;

typedef enum { REPLAY_BEFORE_RANGE, REPLAY_IN_RANGE, REPLAY_AFTER_RANGE } ReplayStage;

/* Times here count from the start of the run. */
typedef struct {
    Range range;
    ReplayStage stage;
    bool is_in_last_phase;
    uint64_t offset_ns; /* of the log's start */
    uint64_t start_ns;  /* of the part of the range in which the process ran */
    uint64_t time_ns;
    Heap heap; /* has counted nothing unless the process reached the range: see heap.is_counting */
    Timeline timeline;
    MemoryTracker *memory; /* NULL unless replay_track_memory() was called for this process */
    Series *series; /* borrowed; may be NULL. Whoever sets it ends each process that reached the range */
    uint64_t rss_bytes;
    uint64_t high_water_bytes; /* the most RSS since the process started */
    uint64_t peak_rss_bytes;   /* the most within the range */
    uint64_t profiler_bytes;
    bool has_outside_reading;
    GArray *threads; /* ReplayThread */
    GArray *phases;  /* Phase */
} Replay;

/* Borrows the names of the range's phases. */
Replay *replay_new(const HeapGrouping *grouping, Range range);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* Forgets the last process and starts on one that began `start_ns` into a log that began at `offset_ns`. */
void replay_begin(Replay *replay, uint64_t offset_ns, uint64_t start_ns, uint64_t sample_interval_bytes);

/* Also explains the RSS of the process that has just begun. */
void replay_track_memory(Replay *replay, const LogInfo *log, const LogProcess *process);

/* Returns false once the range has ended. */
bool replay_feed(Replay *replay, const Batch *batch);

/* Lets time pass up to `time_ns` of the log, as when a process is quiet until it ends. */
void replay_advance(Replay *replay, uint64_t time_ns);
