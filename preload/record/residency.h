/* Finds which pages of the process are resident, in steps of limited time. Call these inside deep_run(). */
#pragma once

#include "preload/record/areas.h"
#include "preload/sys/page_query.h"

typedef struct {
    /* The results, once residency_continue() has returned true. */
    PageArray payload; /* room for a ReadingPayload, and then the runs of pages */
    bool has_runs;     /* else the payload means nothing */
    bool has_own_bytes;
    uint64_t own_bytes; /* of the recorder's private memory */

    Areas areas;
    size_t area_index;
    uintptr_t next_address; /* within that area, or 0 before it */
    bool is_in_gap;         /* the pages just below `next_address` are absent */
    uintptr_t run_start;    /* these two are the run that may yet go on */
    uintptr_t run_end;
    uintptr_t written_end; /* of the last run in the payload */
} Residency;

/* Begins anew. A Residency starts as all zero, and keeps its memory until residency_free(). */
void residency_restart(Residency *residency);

/* Works until the budget is spent, and returns whether it has finished. */
bool residency_continue(Residency *residency, PageQuery *query, TimeBudget *budget);

/* Gives up: there will be no runs, and no count of the recorder's memory. */
void residency_fail(Residency *residency);

void residency_free(Residency *residency);
