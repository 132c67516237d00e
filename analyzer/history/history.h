/*
 * One process over time: its levels in each bucket and, if asked for, cells that split them by stack and
 * thread. The sparklines, the page and the exports all draw from this.
 */
#pragma once

#include "analyzer/history/time_axis.h"
#include "analyzer/symbols/row_index.h"

typedef enum {
    CELLS_NONE,
    /* What each track did in each bucket. The figures of any run of buckets follow from these exactly. */
    CELLS_OF_CHANGES,
    /* Each block's calls and bytes, in the cell of the buckets in which it was born and in which it ended. */
    CELLS_OF_LIFETIMES,
} CellKind;

/* The most that a process reached within a bucket, counting what it held at the start. */
typedef struct {
    uint64_t live_bytes;
    uint64_t rss_bytes;
} Level;

/* The stack of a track that holds many light stacks of one line. */
#define STACK_LUMPED ((StackId)UINT32_MAX)

/* In cells of changes, a process's later threads share one number, and so do the run's later tags. */
enum { HISTORY_LAST_THREAD = 255, HISTORY_LAST_TAG = 255 };

/* The blocks that one thread allocated through one stack, whoever frees them. */
typedef struct {
    StackId stack;
    RowId line;
    uint32_t thread;
    RowId tag; /* ROW_NONE unless tags were asked for */
} Track;

/* Tells apart the tracks of one stack or line. Threads are few wherever there are tags. */
static inline uint32_t track_owner(Track track)
{
    return track.thread | track.tag << 16;
}

/* The `bucket` of blocks that are live at the end. */
enum { BUCKET_NEVER = UINT16_MAX };

/* Its buckets index the levels. A cell of changes with `born` below `bucket` has only short-lived calls. */
typedef struct {
    uint32_t track;
    uint16_t bucket;
    uint16_t born;
    uint64_t calls;
    uint64_t bytes;
    uint64_t short_lived_calls;
    int64_t live_change_bytes; /* from the bucket's start to its end */
    int64_t peak_change_bytes; /* from its start to the last moment at which the process's heap was largest */
} Cell;

typedef struct {
    TimeAxis axis;
    uint64_t first_bucket; /* on the axis, of the first level */
    GArray *levels;        /* Level; from 1 to AXIS_BUCKETS */
    Level last;            /* not the most, but what it held at the end */
    GArray *tracks;        /* Track */
    GArray *cells;         /* Cell, by bucket */
} History;

/* With no levels yet. */
History *history_new(TimeAxis axis, uint64_t first_bucket);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* A copy with wider buckets, or with the same if `shift` is no higher than the history's. Sums are kept. */
History *history_coarsen(const History *history, unsigned shift);

/*
 * A copy of cells of changes, in which the heaviest tracks that fit in `most_cells` stay apart, and the
 * others are lumped into their lines. `renumbered`, if not NULL, gets each track's new index.
 */
History *history_lump(const History *history, size_t most_cells, uint32_t *renumbered);

/*
 * How much each track of some histories matters, one history after another. A weight is the track's shares of
 * all calls, of all bytes, of the memory held over time and of each bucket's calls, summed, so a stack that
 * rules a quiet stretch has weight too. The histories are on one axis. The caller frees the array.
 */
double *history_weigh_tracks(const History *const *histories, size_t count);

static inline Level *history_level(const History *history, uint32_t index)
{
    return &g_array_index(history->levels, Level, index);
}

static inline const Track *history_track(const History *history, uint32_t track)
{
    return &g_array_index(history->tracks, Track, track);
}

static inline Cell *history_cell(const History *history, size_t cell)
{
    return &g_array_index(history->cells, Cell, cell);
}

/* When the bucket of a level starts. */
static inline uint64_t history_time_ns(const History *history, uint32_t index)
{
    return time_axis_start_ns(history->axis, history->first_bucket + index);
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
