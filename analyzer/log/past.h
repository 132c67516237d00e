/* What is left of a process's folded events, as it goes into a checkpoint. */
#pragma once

#include "analyzer/log/log_reader.h"
#include "preload/format/checkpoint.h"

typedef struct {
    uint32_t tid;
    uint32_t starter; /* plus one */
    uint32_t ordinal;
    const char *name;
} PastThread;

/* The blocks of one stack, thread and tag. */
typedef struct {
    StackId stack;
    uint32_t thread;
    const char *tag; /* may be NULL */
    bool is_reported;
    uint64_t calls;
    const uint8_t *traits;
    uint32_t traits_bytes;
} PastTrack;

/* How a track differs from the waypoint before. The last two wrap around where it has shrunk. */
typedef struct {
    uint32_t track;
    uint64_t calls;
    uint64_t bytes;
    uint64_t short_lived_calls;
    uint64_t live_blocks;
    uint64_t live_bytes;
} PastChange;

/* A moment for which every track's figures are kept. */
typedef struct {
    uint64_t time_ns;
    LiveSpan span;
    GArray *changes;  /* PastChange, by track */
    bool has_reading; /* the log's reading with this time stays too */
    /* The rest says what it is worth, and is not written. */
    bool has_pages;
    bool has_statement;
    bool is_phase;
    bool is_needed;
    uint64_t live_bytes;
    uint64_t rss_bytes;
    uint64_t high_rss_bytes;
} Waypoint;

/* A batch that is no block's. Times never fall. */
typedef struct {
    PastFactKind kind;
    uint32_t thread;
    uint64_t time_ns;
    StackId stack;
    uint64_t numbers[PAST_FACT_NUMBERS];
    const char *text;
} PastFact;

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t age_ticks : 56;
    uint64_t flags : 8; /* as in PAST_BLOCK_FLAGS */
    uint32_t track;
    uint32_t owner : 28; /* the same for the blocks of one thread and tag */
    uint32_t depth : 4;  /* 0 unless it is reported; above those of the blocks around it */
} PastBlock;

typedef struct {
    GArray *threads;   /* PastThread, by the reader's numbers */
    GArray *tracks;    /* PastTrack */
    GArray *waypoints; /* Waypoint; there is at least one, and the last is at the last batch */
    GArray *facts;     /* PastFact */
    GArray *blocks;    /* PastBlock; by depth, and those of an owner together */
    GArray *freed;     /* FreedPlace, with a track for its stack */
} Past;
