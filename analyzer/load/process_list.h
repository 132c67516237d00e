/*
 * The processes of a profile as they are added, each with its judgement. It follows which of them leads, and
 * keeps the points and the history of only those that need them.
 */
#pragma once

#include "analyzer/load/judge.h"

enum { MOST_RUNNERS_UP = 64 };

typedef struct {
    const Judge *judge;        /* without one, the largest process leads */
    bool has_peaks_of_largest; /* peaks are those of the highest RSS, as in a report with no verdict for each
                                  process */
    bool is_led_by_largest;    /* whatever the findings are */
    bool keeps_runners_up;     /* the processes that come nearest to leading keep their points too */
} LeadOptions;

typedef struct {
    const PassContext *context;
    LeadOptions options;
    GArray *all; /* ProfileProcess */
    GPtrArray *judgements;
    uint32_t lead; /* these three are as in a Profile */
    uint32_t largest;
    uint32_t peaking;
    uint64_t end_ns;     /* the latest */
    GArray *judged_rows; /* the scratch of judge_process() */
    size_t cell_count;   /* of all the histories */
    size_t most_cells;
    uint32_t runners_up[MOST_RUNNERS_UP];
    uint32_t runner_up_count;
} ProcessList;

/* Borrows the context. */
ProcessList process_list_make(const PassContext *context, LeadOptions options);
ProcessList process_list_copy(const ProcessList *list);
void process_list_clear(ProcessList *list);

static inline ProfileProcess *process_list_at(const ProcessList *list, uint32_t index)
{
    return &g_array_index(list->all, ProfileProcess, index);
}

/* Takes over a process, adds what the pass's observers have gathered, and judges it. Returns its index. */
uint32_t process_list_add(ProcessList *list, Pass *pass, ProfileProcess process);

/* Call it when peaks of RSS have been raised. */
void process_list_find_largest(ProcessList *list);
