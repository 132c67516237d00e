/*
 * Figures for each stack and thread in each bucket of time, from which those of any run of buckets follow
 * exactly. A replay keeps them only if it is given a Series. Buckets widen as time passes, and when there are
 * too many cells, the lightest stacks are folded into their lines.
 */
#pragma once

#include "analyzer/heap/heap.h"

enum {
    SERIES_BUCKETS = 256,
    SERIES_CELL_LIMIT = 1 << 21,
    /* A process's later threads share this number. */
    SERIES_LAST_THREAD = 255,
};

/* The stack of a track that holds many light stacks of one line. */
#define SERIES_FOLDED ((StackId)UINT32_MAX)

/* The blocks that one thread allocated through one stack, whoever frees them. */
typedef struct {
    StackId stack;
    RowId line;       /* ROW_NONE if it is filtered out */
    uint32_t process; /* counts the processes that reached the range */
    uint32_t thread;  /* within its process */
} Track;

/* What happened to a track within a bucket. */
typedef struct {
    uint32_t track;
    uint16_t bucket;
    uint16_t born; /* if below `bucket`, the cell only counts short-lived blocks from that earlier bucket */
    uint64_t calls;
    uint64_t bytes;
    uint64_t short_lived_calls;
    int64_t live_change_bytes; /* from the bucket's start to its end */
    int64_t peak_change_bytes; /* from its start to the last moment at which the process's heap was largest */
} Cell;

/* The most that a process reached within a bucket, counting what it held at the start. */
typedef struct {
    uint64_t peak_bytes;
    uint64_t rss_bytes;
} Level;

typedef struct {
    uint32_t first_bucket;
    GArray *levels; /* Level, for each bucket from the first on in which it ran */
} SeriesProcess;

/* What it takes to add to a track of the process that is being replayed. */
typedef struct {
    uint32_t cell; /* its latest, plus one */
    uint64_t peak_number;
} OpenTrack;

typedef struct Series {
    uint64_t origin_ns; /* where bucket 0 starts */
    uint64_t bucket_ns;
    size_t cell_limit;
    GArray *tracks;    /* Track, by process */
    GArray *cells;     /* Cell, by process and then by bucket */
    GArray *processes; /* SeriesProcess */

    /* The state of the process that is being replayed. */
    bool is_open;
    uint32_t bucket;
    uint32_t bucket_start; /* the index of the bucket's first cell */
    uint64_t live_bytes;
    uint64_t rss_bytes;
    uint64_t peak_number;
    Level level;
    GArray *open_tracks;      /* OpenTrack, indexed like the tracks */
    GHashTable *track_of_key; /* stack and thread to track, plus one */
    IdMap recent_track;       /* of each stack, plus one; may be stale */
} Series;

/* No time that it is given may lie before `from_ns`. */
Series *series_new(uint64_t from_ns, size_t cell_limit);
void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)

/* The replay's side. A process begins when it reaches the range, with the blocks that are live by then. */
void series_begin_process(Series *series, const Heap *heap, uint64_t time_ns, uint64_t rss_bytes);
void series_advance(Series *series, uint64_t time_ns);
void series_add_rss(Series *series, uint64_t high_bytes, uint64_t rss_bytes);
void series_begin_block(Series *series, const Heap *heap, const Block *block);
void series_end_block(Series *series, const Heap *heap, const Block *block, bool is_short_lived);
void series_end_process(Series *series);

static inline Track *series_track(const Series *series, uint32_t track)
{
    return &g_array_index(series->tracks, Track, track);
}

static inline Cell *series_cell(const Series *series, size_t cell)
{
    return &g_array_index(series->cells, Cell, cell);
}

static inline SeriesProcess *series_process(const Series *series, uint32_t process)
{
    return &g_array_index(series->processes, SeriesProcess, process);
}

static inline void cell_add(Cell *sum, const Cell *cell)
{
    sum->calls += cell->calls;
    sum->bytes += cell->bytes;
    sum->short_lived_calls += cell->short_lived_calls;
    /* A damaged log can overflow any sum. */
    (void)__builtin_add_overflow(sum->live_change_bytes, cell->live_change_bytes, &sum->live_change_bytes);
    (void)__builtin_add_overflow(sum->peak_change_bytes, cell->peak_change_bytes, &sum->peak_change_bytes);
}
