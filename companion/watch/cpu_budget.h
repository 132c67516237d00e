/* The companion's clocks, and the share of a core that each kind of its work may take. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MS_NS ((uint64_t)1000000)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * MS_NS + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static inline uint64_t clock_cpu_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* CPU time that has been earned and not yet used. Work that cost more than was thought leaves a debt. */
typedef struct {
    int64_t credit_ns;
    uint64_t wanted_ns; /* the cost of the work that waits for credit */
} CpuBudget;

/* It saves up for the work that waits, or else up to `most_ns`. Returns what is left over. */
static inline uint64_t cpu_budget_earn(CpuBudget *budget, uint64_t earned_ns, uint64_t most_ns)
{
    int64_t credit_ns = budget->credit_ns + (int64_t)earned_ns;
    budget->credit_ns = MIN(credit_ns, (int64_t)MAX(most_ns, budget->wanted_ns));
    return (uint64_t)(credit_ns - budget->credit_ns);
}

static inline bool cpu_budget_ask(CpuBudget *budget, uint64_t cost_ns)
{
    bool is_granted = budget->credit_ns >= (int64_t)cost_ns;
    budget->wanted_ns = is_granted ? 0 : cost_ns;
    return is_granted;
}
