/* A process's memory at one moment, as the kernel gave it. */
#pragma once

#include "preload/format/layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Resident pages in a row, all within one of the kernel's mappings. */
typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    RegionKind region;
} PageRun;

/* The profiler's own memory is already left out of every figure but `profiler_bytes`. */
typedef struct {
    uint64_t rss_bytes;
    uint64_t anonymous_bytes; /* the part of RSS that is neither a file nor shared memory */
    uint64_t peak_rss_bytes;  /* the most so far, between readings too */
    uint64_t high_rss_bytes;  /* the most since the last reading, as far as the peak shows it */
    uint64_t profiler_bytes;
    uint32_t thread_count; /* 0 if unknown */
    bool is_from_outside;  /* taken by `heapprof record`; lists no pages */
    bool has_pages;
    const PageRun *runs; /* rising and disjoint; module code and the profiler's pages are not listed */
    size_t run_count;
} MemoryReading;
