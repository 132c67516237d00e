/*
 * Asks allocators how their heaps are used. Nothing here makes them trim or purge, but it takes their locks,
 * so the calling thread must not be inside them, and must hold nothing that their calls to our hooks wait
 * for.
 */
#pragma once

#include "preload/format/heap_space.h"
#include "preload/sys/time_budget.h"

enum { STATISTICS_MAX_SYMBOLS = 7 };

typedef struct {
    void *const *symbols; /* as the table of allocators lists them; NULL where one is lacking */
    bool is_linked;
    TimeBudget *budget; /* work that grows with the heap is left out to keep within it */
} StatisticsSource;

/* Each fills in a zeroed `space` but for its allocator, or returns false if the statistics cannot tell. */
bool statistics_ask_jemalloc(StatisticsSource source, HeapSpace *space);
bool statistics_ask_mimalloc(StatisticsSource source, HeapSpace *space);
bool statistics_ask_tcmalloc(StatisticsSource source, HeapSpace *space);

/* statistics.c takes these by their places. */
#define JEMALLOC_STATISTICS "mallctl", "malloc_init_state"
#define MIMALLOC_STATISTICS                                                                                  \
    "mi_heap_visit_blocks", "mi_heap_get_backing", "mi_process_info", "mi_version", "mi_heap_new",           \
        "mi_theap_visit_blocks", "mi_theap_get_default"
#define TCMALLOC_STATISTICS "MallocExtension_GetNumericProperty", "MallocExtension_GetStats"
