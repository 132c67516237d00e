/*
 * Three clocks, from the slowest to read to the fastest: the true time, the processor's counter, and the
 * kernel's last tick.
 */
#pragma once

#include "preload/sys/compiler.h"
#include "preload/sys/processor.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

void clock_start(void);

/*
 * A thread can have the kernel raise SIGSEGV when it reads the processor's counter, as the vDSO also does.
 * Set this before that happens. It is never cleared, and all threads then get the time by system call.
 */
extern INTERNAL atomic_bool clock_avoids_counter;

/* Sets `clock_avoids_counter` if the calling thread has already turned the counter off. */
void clock_check_counter(void);

/* Reads the kernel's clock directly, so libraries that fake the time do not affect it. */
uint64_t clock_read_ns(clockid_t clock);

static inline uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

uint64_t clock_cycles_without_counter(void);

/* Only good for telling roughly how long ago something happened on this thread. */
static inline uint64_t clock_cycles(void)
{
    if (UNLIKELY(atomic_load_explicit(&clock_avoids_counter, memory_order_relaxed)))
        return clock_cycles_without_counter();
    return processor_counter();
}

uint64_t clock_cycles_in(uint64_t duration_us);

extern INTERNAL const volatile uint64_t *clock_coarse_words;

/* Changes with every tick of the kernel, once clock_find_coarse() has succeeded; below 2^40. */
static inline uint64_t clock_coarse(void)
{
    const volatile uint64_t *words = clock_coarse_words;
    return words[0] + words[1];
}

/* Looks for the coarse clock in the first page of [vvar], where each kernel keeps it at another place. */
void clock_find_coarse(uintptr_t vvar_address);

bool clock_has_coarse(void);
