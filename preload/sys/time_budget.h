/* A limit on the CPU time of a piece of work on the calling thread, cheap enough to test in a loop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t limit_ns; /* may be raised at any time */
    uint64_t start_ns;
    uint64_t start_cpu_ns;
    uint64_t away_ns; /* the time that the thread is known to have been off the processor */
} TimeBudget;

#define TIME_BUDGET_UNLIMITED (UINT64_MAX / 2)

TimeBudget time_budget_start(uint64_t limit_ns);
uint64_t time_budget_used_ns(const TimeBudget *budget);
bool time_budget_is_spent(TimeBudget *budget);
