/* Sorts another process's mappings by purpose, as the recorder does for its own, and sums their amounts. */
#pragma once

#include "companion/watch/smaps.h"
#include "preload/format/layout.h"

#include <sys/types.h>

/* A mapping, or the part of one that lies within a module or beyond it. */
typedef struct {
    uint64_t start;
    uint64_t end;
    RegionKind kind;
    bool is_profilers;
    bool is_listed; /* a reading lists its pages: it is neither the profiler's nor code */
    const SmapsEntry *entry;
    const SmapsEntry *module; /* the first mapping of its module, or NULL */
    uint64_t module_end;
} Region;

/* Returns Region, rising. They point into `smaps`. It reads the headers of the files that `pid` loaded. */
GArray *regions_find(pid_t pid, const Smaps *smaps);

typedef struct {
    uint64_t pss_bytes; /* these five are the program's */
    uint64_t huge_bytes;
    uint64_t lazy_free_bytes;
    uint64_t locked_bytes;
    uint64_t swapped_bytes;
    uint64_t profiler_bytes;
    uint64_t profiler_anonymous_bytes;
    const SmapsEntry *log; /* one mapping of the recorder's log, or NULL */
    uint64_t log_bytes;
} RegionSums;

RegionSums regions_sum(const GArray *regions);
