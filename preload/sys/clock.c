/* The clocks. */
#include "preload/sys/clock.h"

#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

enum { VVAR_WORDS = 4096 / sizeof(uint64_t) };

static const uint64_t no_coarse_words[2];
const volatile uint64_t *clock_coarse_words = no_coarse_words;

atomic_bool clock_avoids_counter;
static uint64_t cycles_per_ms = 1000000;

static int gettime_by_system_call(clockid_t clock, struct timespec *time)
{
    return (int)KERNEL(SYS_clock_gettime, clock, time);
}

static int (*gettime)(clockid_t, struct timespec *) = gettime_by_system_call;

void clock_check_counter(void)
{
    int mode = PR_TSC_ENABLE;
    KERNEL(SYS_prctl, PR_GET_TSC, &mode);
    if (mode != PR_TSC_ENABLE)
        clock_avoids_counter = true;
}

void clock_start(void)
{
    clock_check_counter();
    if (!clock_avoids_counter)
        cycles_per_ms = processor_counts_per_ms();
    const struct link_map *vdso = lookup_module((const void *)getauxval(AT_SYSINFO_EHDR));
    if (!vdso)
        return;
    void *function = lookup_in(vdso, PROCESSOR_VDSO_GETTIME);
    if (function)
        gettime = (int (*)(clockid_t, struct timespec *))function;
}

/* The vDSO reads the counter for all but the coarse clocks, which serve if a sandbox bars the call. */
static void gettime_without_counter(clockid_t clock, struct timespec *time)
{
    if (clock == CLOCK_MONOTONIC_COARSE || gettime_by_system_call(clock, time) != 0)
        gettime(clock == CLOCK_REALTIME ? CLOCK_REALTIME_COARSE : CLOCK_MONOTONIC_COARSE, time);
}

uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec time = {0};
    /* For CPU time the vDSO would make the system call itself, without asking the sandbox. */
    if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID)
        gettime_by_system_call(clock, &time);
    else if (UNLIKELY(atomic_load_explicit(&clock_avoids_counter, memory_order_relaxed)))
        gettime_without_counter(clock, &time);
    else
        gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t clock_cycles_in(uint64_t duration_us)
{
    return duration_us * cycles_per_ms / 1000;
}

uint64_t clock_cycles_without_counter(void)
{
    return clock_cycles_in((uint32_t)(clock_now_ns() / 1000));
}

void clock_find_coarse(uintptr_t vvar_address)
{
    const volatile uint64_t *words = (const volatile uint64_t *)vvar_address;
    struct timespec time = {0};
    if (clock_has_coarse() || gettime(CLOCK_MONOTONIC_COARSE, &time) != 0 || !time.tv_nsec)
        return;
    for (size_t i = 0; i + 1 < VVAR_WORDS; i++)
        if (words[i] == (uint64_t)time.tv_sec && words[i + 1] == (uint64_t)time.tv_nsec)
            clock_coarse_words = words + i;
}

bool clock_has_coarse(void)
{
    return clock_coarse_words != no_coarse_words;
}
