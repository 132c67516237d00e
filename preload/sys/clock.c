/* The clocks. */
#include "preload/sys/clock.h"

#include "preload/sys/kernel.h"
#include "preload/sys/lookup.h"

#include <sys/auxv.h>

enum { VVAR_WORDS = 4096 / sizeof(uint64_t) };

static const uint64_t no_coarse_words[2];
const volatile uint64_t *clock_coarse_words = no_coarse_words;

static int gettime_by_system_call(clockid_t clock, struct timespec *time)
{
    return (int)KERNEL(SYS_clock_gettime, clock, time);
}

static int (*gettime)(clockid_t, struct timespec *) = gettime_by_system_call;

void clock_start(void)
{
    const struct link_map *vdso = lookup_module((const void *)getauxval(AT_SYSINFO_EHDR));
    if (!vdso)
        return;
#if defined(__x86_64__)
    void *function = lookup_in(vdso, "__vdso_clock_gettime");
#else
    void *function = lookup_in(vdso, "__kernel_clock_gettime");
#endif
    if (function)
        gettime = (int (*)(clockid_t, struct timespec *))function;
}

uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec time = {0};
    /* The vDSO would make this system call itself, without asking the sandbox. */
    (clock == CLOCK_THREAD_CPUTIME_ID ? gettime_by_system_call : gettime)(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t clock_cycles_in(uint64_t duration_us)
{
#if defined(__x86_64__)
    return duration_us * 2600;
#else
    uint64_t hertz = 0;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return duration_us * hertz / 1000000;
#endif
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
