/*
 * One pass over the batches of one process: it keeps them within the range, and hands them to the heap and
 * its observers. It never ends by itself, so its fields may be read between any two batches, and more may
 * follow.
 */
#pragma once

#include "analyzer/history/history_tracker.h"
#include "analyzer/load/allocator_use.h"
#include "analyzer/load/unseen_heaps.h"
#include "analyzer/profile/profile.h"
#include "analyzer/profile/selection_tracker.h"
#include "analyzer/rss/rss_tracker.h"

/* A time since the start of the run or, if `phase` is set, a phase of each process. */
typedef struct {
    uint64_t time_ns;
    const char *phase;
} RangeEnd;

/*
 * From `from` up to but not including `to`. A phase starts a range with its start and ends one with its end.
 */
typedef struct {
    RangeEnd from;
    RangeEnd to;
} TimeRange;

#define RANGE_WHOLE ((TimeRange){.to.time_ns = UINT64_MAX})

static inline bool time_range_is_whole(const TimeRange *range)
{
    return !range->from.time_ns && !range->from.phase && !range->to.phase && range->to.time_ns == UINT64_MAX;
}

/* What the passes of one profile share. They borrow it, and need the turn to use it: see base/turns.h. */
typedef struct {
    TimeRange range;
    CellKind cells;
    size_t most_cells;
    StackTable *stacks;
    Symbolizer *symbolizer;
    Selection *selection;
    RowIndex lines;
    ForkTree *forks;
    GStringChunk *strings;
    GArray *fingerprints; /* for stack_fingerprint() */
    UnseenHeaps *unseen_heaps;
    Heap *spare_heap; /* of a pass that has ended, since its tables cost as much as all the stacks; may be
                         NULL */
} PassContext;

typedef struct {
    uint32_t tid;
    const char *name; /* any bytes; NULL if it has none */
} PassThread;

typedef enum { PASS_BEFORE_RANGE, PASS_IN_RANGE, PASS_AFTER_RANGE } PassStage;

/* Times here count from the start of the run. */
typedef struct {
    PassContext *context;
    AllocatorUse allocators;
    MappingSigns mapping_signs;
    PassStage stage;
    bool is_in_last_phase;
    uint64_t offset_ns; /* of the log's start */
    uint64_t start_ns;  /* of the part of the range in which the process ran */
    uint64_t time_ns;
    Heap *heap; /* has counted nothing unless the process reached the range: see is_counting */
    ForkNode *node;
    RssTracker *rss;
    FailureTracker *failures;
    MappingTracker *mappings;
    HistoryTracker *history; /* NULL before the range */
    LabelTracker *labels;
    SelectionTracker *selected; /* likewise, and if the selection needs none */
    uint64_t rss_bytes;
    uint64_t peak_rss_bytes; /* within the range */
    uint64_t profiler_bytes;
    uint64_t reading_ns;       /* of the last reading */
    uint64_t last_waypoint_ns; /* of those of a checkpoint, in the range */
    ReadingGap longest_gap;
    bool has_outside_reading;
    GArray *threads;       /* PassThread */
    GArray *phases;        /* Phase */
    GArray *origins;       /* StackOrigin: those that were foreseen; NULL for none */
    IdMap origin_of_stack; /* plus one */
    bool is_over;          /* the builder may take it apart */
    bool is_heap_gone;     /* its blocks are to count as live no more */
} Pass;

/* Starts on a process of a log that began `offset_ns` into its run. */
Pass *pass_new(PassContext *context, const LogInfo *log, const LogProcess *process, uint64_t offset_ns);
void pass_free(Pass *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pass, pass_free)

/* Returns false once the range has ended. */
bool pass_feed(Pass *pass, const Batch *batch);

/*
 * Asks now what a batch of events will make it ask of the context. No other kind of batch may come between.
 */
void pass_foresee(Pass *pass, const Batch *batch);

/* Lets time pass up to `time_ns` of the log, as when a process is quiet until it ends. */
void pass_advance(Pass *pass, uint64_t time_ns);

/* Makes what passes share, with an empty stack table. It borrows the texts of the range and the selection. */
PassContext *pass_context_new(const SymbolOptions *symbols, TimeRange range,
                              const SelectionOptions *selection, CellKind cells);
void pass_context_free(PassContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PassContext, pass_context_free)
