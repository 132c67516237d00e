/* Watches a process that is not our child, until Ctrl-C, a time or its end. */
#pragma once

#include "companion/watch/run_watch.h"

#include <signal.h>

typedef struct {
    gint64 duration_us; /* 0 for no limit */
    /* Further work beside the watch. There is none if `begin` is NULL. */
    void *(*begin)(const WatchPlan *plan, RunWatch *watch);
    void (*step)(void *state, RunWatch *watch);
    void (*end)(void *state, RunWatch *watch);
} Stay;

/* Put these around a stay, and all else that Ctrl-C must not cut short. The first returns the old mask. */
sigset_t stay_block_signals(void);
void stay_restore_signals(const sigset_t *mask);

/* Asks `goes_on` at least every 50 ms. */
void stay_keep(const Stay *stay, const WatchPlan *plan, RunWatch *watch, bool (*goes_on)(const void *context),
               const void *context);
