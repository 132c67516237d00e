/* Holds the logs of a run to their bound, on a thread of its own. */
#pragma once

#include "companion/remark.h"

#include <stdint.h>

typedef struct {
    uint64_t keep_bytes;   /* 0 for no bound */
    RemarkFunction remark; /* NULL to say nothing */
} KeepPlan;

typedef struct Keeper Keeper;

/* NULL if the plan has no bound, which keeper_finish() accepts. */
Keeper *keeper_start(const KeepPlan *plan, const char *directory, uint64_t run_id);

/* Takes over an array of the paths of the logs that have writers. */
void keeper_set_logs(Keeper *keeper, GPtrArray *paths);

/* Stops the thread, and takes a last look at every log of the run. */
void keeper_finish(Keeper *keeper);
