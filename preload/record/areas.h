/* The ranges of addresses whose pages a reading lists, found in as many steps as it takes. */
#pragma once

#include "preload/format/layout.h"
#include "preload/sys/pages.h"
#include "preload/sys/time_budget.h"

typedef struct {
    uintptr_t start;
    uintptr_t end;
    RegionKind region;
    bool is_ours; /* private memory of the recorder, which is counted but not listed */
    bool is_shared_memory;
} Area;

enum { MAX_STATIC_MODULES = 8 };

/* A module with much static data. */
typedef struct {
    uintptr_t start;
    size_t size_bytes;
    char path[512]; /* empty if it does not fit */
} StaticModule;

typedef enum {
    AREAS_UNFINISHED,
    AREAS_WHOLE,
    AREAS_CUT, /* there are too many to list in time; the recorder's own are all there */
    AREAS_FAILED,
} AreasState;

typedef struct {
    PageArray array; /* of Area, rising */
    AreasState state;
    uintptr_t reached; /* the end of the last mapping seen */
    Area read_only;    /* the last part of a module that is neither code nor writable */
    size_t module_count;
    StaticModule modules[MAX_STATIC_MODULES + 1]; /* the one after the last is the latest module met */
} Areas;

/* Empties the list, and keeps its memory. */
void areas_restart(Areas *areas);

/* Adds to an unfinished list until the budget is spent. A kernel that cannot resume gets twice that. */
void areas_continue(Areas *areas, TimeBudget *budget);

static inline size_t areas_count(const Areas *areas)
{
    return areas->array.used_bytes / sizeof(Area);
}

static inline const Area *areas_at(const Areas *areas, size_t index)
{
    return (const Area *)(const void *)areas->array.data + index;
}
