/* Limits on CPU time. That takes a system call to read, so it is read only when the wall time is over. */
#include "preload/sys/time_budget.h"

#include "preload/sys/clock.h"

TimeBudget time_budget_start(uint64_t limit_ns)
{
    return (TimeBudget){limit_ns, clock_now_ns(), clock_read_ns(CLOCK_THREAD_CPUTIME_ID), 0};
}

/* The wall time stands in where a sandbox hides the CPU time, or counts it by 10 ms, as gVisor does. */
uint64_t time_budget_used_ns(const TimeBudget *budget)
{
    uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - budget->start_cpu_ns;
    uint64_t wall_ns = clock_now_ns() - budget->start_ns;
    return budget->start_cpu_ns && cpu_ns && cpu_ns < wall_ns ? cpu_ns : wall_ns;
}

bool time_budget_is_spent(TimeBudget *budget)
{
    if (clock_now_ns() - budget->start_ns < budget->limit_ns + budget->away_ns)
        return false;
    uint64_t used_ns = time_budget_used_ns(budget);
    budget->away_ns = clock_now_ns() - budget->start_ns - used_ns;
    return used_ns >= budget->limit_ns;
}
