/*
 * The events of one process, with its threads merged by time. Each thread's order and each address's order
 * are exact. Ids are always in range, but a damaged log can hold any address, size or sequence of events.
 */
#pragma once

#include "analyzer/log/log_file.h"
#include "analyzer/log/memory_reading.h"
#include "analyzer/log/stack_table.h"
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
} BatchKind;

/* Pointers in a batch last until the reader's next call. */
typedef struct {
    BatchKind kind;
    uint64_t time_ns; /* never falls; events are stamped about every 100 µs */
    uint32_t thread;  /* dense from 0, in order of first event */
    uint32_t tid;
    const char *tag;  /* that the program has given the thread's calls, or NULL */
    bool has_starter; /* only BATCH_THREAD has these two */
    uint32_t starter; /* the thread that created it */
    const Event *events;
    size_t event_count;
    const char *text;
    StackId stack;
    Timing timing;
    Mapping mapping;
    Failure failure;
    MemoryReading reading;
} Batch;

typedef struct LogReader LogReader;

/* `process` indexes the file's processes. Stacks are added to `stacks` as they appear. Both are borrowed. */
LogReader *log_reader_new(LogFile *file, uint32_t process, StackTable *stacks);
void log_reader_free(LogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogReader, log_reader_free)

/*
 * Lets a second thread decode a long process. Call it once, before reading; until the reader is freed,
 * neither refresh the file nor fork.
 */
void log_reader_read_ahead(LogReader *reader);

/* Marks the modules that it adds as `is_beside_user_code`. Call it before reading. */
void log_reader_note_user_code(LogReader *reader);

/* Returns false at the end. After log_file_refresh() there can be more. */
bool log_reader_next(LogReader *reader, Batch *batch);
