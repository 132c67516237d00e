/* A process's memory at one moment, as the kernel gave it. */
#pragma once

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/log/stack_table.h"
#include "preload/format/heap_space.h"

#include <stddef.h>

/* Resident pages in a row, all within one of the kernel's mappings. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    RegionKind region;
} PageRun;

/* The first run that ends above `address`; `count` if there is none. */
static inline size_t page_runs_find(const PageRun *runs, size_t count, uint64_t address)
{
    return FIRST_INDEX(count, runs[at].address + runs[at].size_bytes > address);
}

/* These cut across the parts of RSS, and across each other. */
typedef enum {
    STATE_SHARED, /* shared memory: anonymous, System V, memfd or tmpfs */
    STATE_HUGE,
    STATE_LAZY_FREE, /* given up with MADV_FREE, and not yet taken by the kernel */
    STATE_LOCKED,
    STATE_SWAPPED, /* not in RSS */
    STATE_COUNT,
} PageState;

/* What is known besides RSS. All zeroes say that nothing is. */
typedef struct {
    KnownAmount cpu_ns;     /* of all threads so far, the recorder's work included; it never falls */
    KnownAmount wait_count; /* how often its threads had blocked, at the recorder's last reading */
    KnownAmount states[STATE_COUNT];
    /*
     * How long before this reading the companion last read smaps. Huge and lazily freed pages are as of then.
     * Without it, locked pages are only an upper bound.
     */
    KnownAmount smaps_age_ns;
    KnownAmount memory_file_bytes; /* in memfd and tmpfs files that the process holds open, outside its RSS */
    uint64_t largest_file_bytes;
    char largest_file[96]; /* any bytes */
} MemoryFacts;

/* One of the kernel's mappings that has lazily freed or locked pages. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t resident_bytes;
    uint64_t lazy_free_bytes;
    uint64_t locked_bytes;
} MappingState;

/* Where a module with much static data is loaded. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    ModuleId module;
} ModulePlace;

/* Anonymous pages in a row, of which forked children have other pages at the same addresses. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t copy_count;  /* of each page, besides the parent's */
    uint64_t fork_age_ns; /* how long before the reading the youngest of those children was forked */
} CopyRun;

typedef struct {
    uint32_t child_count;
    uint32_t compared_count; /* the runs tell of only so many children; 0 if none was compared */
    const CopyRun *runs;     /* rising and disjoint */
    size_t run_count;
} ForkComparison;

/* The profiler's own memory is already left out of every figure but `profiler_bytes`. */
typedef struct {
    uint64_t rss_bytes;
    uint64_t anonymous_bytes; /* the part of RSS that is neither a file nor shared memory */
    uint64_t peak_rss_bytes;  /* the most so far, between readings too */
    uint64_t high_rss_bytes;  /* the most since the last reading, as far as the peak shows it */
    uint64_t profiler_bytes;
    uint32_t thread_count; /* 0 if unknown */
    bool is_from_outside;  /* taken by the companion, at a time when the recorder took none */
    bool is_past_recorder; /* from outside, and the log has no later reading of the recorder's */
    bool is_still;  /* from outside, with no event or change of RSS for a while before it, or during it */
    bool is_folded; /* a checkpoint stands for the events before it, so its blocks are unknown */
    bool has_pages;
    bool has_exact_files; /* else a file's pages are listed if they are cached, mapped here or not */
    const PageRun *runs;  /* rising and disjoint; module code and the profiler's pages are not listed */
    size_t run_count;
    const ModulePlace *modules; /* only with pages */
    size_t module_count;
    MemoryFacts facts;
    const MappingState *mapping_states; /* rising and disjoint; as of `facts.smaps_age_ns` */
    size_t mapping_state_count;
    ForkComparison forks;
    HeapSpace heap_space; /* stated since the last reading, if its allocator is set */
} MemoryReading;

/* Whether the pages agree with the events up to the reading, so that blocks may be laid over them. */
static inline bool memory_reading_fits_events(const MemoryReading *reading)
{
    return reading->has_pages && !reading->is_folded && (!reading->is_from_outside || reading->is_still);
}
