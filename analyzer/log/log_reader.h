/*
 * The events of one process, with its threads merged by time. Each thread's order and each address's order
 * are exact. Ids are always in range, but a damaged log can hold any address, size or sequence of events.
 */
#pragma once

#include "analyzer/log/log_file.h"
#include "analyzer/log/memory_reading.h"
#include "analyzer/log/stack_table.h"
#include "analyzer/log/thin_chunks.h"
#include "preload/format/events.h"

typedef struct {
    uint64_t address;
    uint64_t size_bytes; /* only for RAW_ALLOCATE and RAW_REALLOCATE, like the stack */
    StackId stack;
    uint16_t kind;           /* a RawKind, up to RAW_REALLOCATE */
    bool is_short_lived;     /* of a free in a sampled log: the recorder found the block short-lived */
    uint8_t alignment_shift; /* the call asked for a multiple of 2 ^ this, below 64; 0 for a plain call */
} Event;

typedef struct {
    MappingKind kind;   /* never MAPPING_DETACH, which comes as the MAPPING_UNMAP of its segment */
    bool is_allocators; /* made by the allocator, not the program; glibc's own are never seen */
    uint64_t address;
    uint64_t size_bytes;
    uint64_t detail; /* see MappingKind */
    StackId stack;
} Mapping;

/* Whether it is new memory that the program itself asked for. */
static inline bool mapping_has_line(const Mapping *mapping)
{
    return !mapping->is_allocators && mapping->kind != MAPPING_UNMAP && mapping->kind != MAPPING_ADVISE;
}

/* Calls in a row that gave no memory. They are counted exactly, even in a sampled log. */
typedef struct {
    FailureKind kind;
    uint64_t size_bytes; /* see FailureRecord */
    uint64_t calls;
    StackId stack;
} Failure;

/* One of a random few calls that were timed. It follows the event that it describes, on the same thread. */
typedef struct {
    int64_t duration_ns; /* less the clock's own cost, so it can be negative; a preemption can inflate it */
    uint32_t weight;     /* how many calls of the thread, frees included, this one stands for */
} Timing;

/* What the blocks of one stack, thread and tag did between two waypoints of a checkpoint. */
typedef struct {
    uint32_t track; /* dense from 0; the same for all turnovers of those blocks */
    StackId stack;
    uint32_t thread;
    uint32_t traits_bytes;
    const char *tag; /* may be NULL. It lasts as long as the reader, as do the traits */
    bool is_reported;
    bool is_handover; /* no block ends: the amounts leave because the blocks themselves follow */
    uint64_t calls;
    uint64_t bytes;
    uint64_t short_lived_calls;
    int64_t block_change; /* of what is live; neither sum ever falls below zero */
    int64_t byte_change;
    uint64_t earlier_calls; /* these two are the track's: before this turnover, and in all */
    uint64_t all_calls;
    const uint8_t *traits; /* of all its calls; see heap/traits.h */
} Turnover;

/* The least and the most that a process had live between two waypoints. */
typedef struct {
    uint64_t low_bytes;
    uint64_t high_bytes;
} LiveSpan;

/* What a checkpoint knows of a live block besides its Event. */
typedef struct {
    uint64_t age_ticks;
    uint8_t ordinal; /* these three are as in a Block */
    bool is_recent;
    bool is_grown;
} OldBlock;

/*
 * Addresses where a freed block was the last to lie. With no span, the largest freed block that was mapped.
 */
typedef struct {
    uint64_t address;
    uint64_t span_bytes;
    uint64_t size_bytes;
    StackId stack;
} FreedPlace;

typedef struct {
    uint64_t calls;
    uint64_t bytes;
} GoneMappings;

typedef enum {
    BATCH_EVENTS,
    BATCH_THREAD,      /* comes before a thread's first event; gives `tid`, and `text` is its name */
    BATCH_THREAD_NAME, /* `thread` is now called `text` */
    BATCH_TIMING,
    BATCH_MAPPING,
    BATCH_FAILURE,
    BATCH_READING,       /* belongs to no thread */
    BATCH_PHASE,         /* the program named a phase, `text`, through heapprof.h */
    BATCH_FORKS,         /* only `reading.forks`, of a reading from outside that adds nothing else */
    BATCH_LINKED_CALLER, /* the innermost frame of `stack` calls the linked-in allocator named `text` */

    /*
     * A checkpoint stands for a process's first events. It gives their sums up to each waypoint, among its
     * threads, mappings and the like, and then the blocks that are live at the last waypoint.
     */
    BATCH_TURNOVER,      /* `event_count` turnovers, of any threads */
    BATCH_WAYPOINT,      /* the turnovers up to now are over; gives `span` */
    BATCH_GONE_MAPPINGS, /* of `stack`: made and ended since the last waypoint */
    BATCH_OLD_BLOCKS,    /* `events` as they began, each with its entry of `old_blocks`; they are no calls */
    BATCH_FREED,         /* `event_count` freed places */
} BatchKind;

/* Pointers in a batch last until the reader's next call. */
typedef struct {
    BatchKind kind;
    uint64_t time_ns; /* never falls; events are stamped about every 100 µs */
    uint32_t thread;  /* dense from 0, in order of first event */
    uint32_t tid;
    const char *tag;  /* that the program has given the thread's calls, or NULL */
    bool has_starter; /* only BATCH_THREAD has these three */
    uint32_t starter; /* the thread that created it */
    uint32_t ordinal; /* as far as a checkpoint has counted its calls */
    bool is_folded;   /* it comes from a checkpoint, whose last waypoint so far is at the next time */
    uint64_t waypoint_ns;
    const Event *events;
    size_t event_count;
    const char *text;
    StackId stack;
    Timing timing;
    Mapping mapping;
    Failure failure;
    MemoryReading reading;
    const Turnover *turnovers;
    const OldBlock *old_blocks;
    const FreedPlace *freed;
    LiveSpan span;
    GoneMappings gone;
} Batch;

/* Whether its events bring blocks into the heap, or take them out. */
static inline bool batch_has_events(const Batch *batch)
{
    return batch->kind == BATCH_EVENTS || batch->kind == BATCH_OLD_BLOCKS;
}

typedef struct LogReader LogReader;

/* `process` indexes the file's processes. Stacks are added to `stacks` as they appear. Both are borrowed. */
LogReader *log_reader_new(LogFile *file, uint32_t process, StackTable *stacks);
void log_reader_free(LogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogReader, log_reader_free)

/*
 * Lets a second thread decode a long process. Call it at any point; until the reader is freed,
 * neither refresh the file nor fork.
 */
void log_reader_read_ahead(LogReader *reader);

/*
 * For a reader that wants only the live blocks, which are right whenever it has come to the end. It may then
 * leave out events, and counts the allocations among those. `thin` is borrowed, and may be NULL.
 */
void log_reader_use_thin_chunks(LogReader *reader, ThinChunks *thin);
uint64_t log_reader_skipped_calls(const LogReader *reader);

/* Marks the modules that it adds as `is_beside_user_code`. Call it before reading. */
void log_reader_note_user_code(LogReader *reader);

/* Whether the next batch must wait for a chunk to be decoded. */
bool log_reader_is_between_chunks(const LogReader *reader);

/* Returns false at the end. After log_file_refresh() there can be more; see log_file_is_outrun() too. */
bool log_reader_next(LogReader *reader, Batch *batch);
