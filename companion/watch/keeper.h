/* Holds the logs of a run to their bound, on a thread of its own. */
#pragma once

#include "companion/remark.h"

#include <stdint.h>

typedef struct {
    uint64_t keep_bytes;   /* 0 for no bound */
    RemarkFunction remark; /* NULL to say nothing */
} KeepPlan;

typedef struct Keeper Keeper;

/* NULL if the plan has no bound, which the last two accept. */
Keeper *keeper_start(const KeepPlan *plan, const char *directory, uint64_t run_id);

/* Takes over an array of the paths of the logs that have writers. */
void keeper_set_logs(Keeper *keeper, GPtrArray *paths);

/* The first ends the thread. The second then takes a last look at the run's logs, and frees the keeper. */
void keeper_stop(Keeper *keeper);
void keeper_finish(Keeper *keeper);
