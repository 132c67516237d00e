/* Holds the calling thread's signals back for a moment. */
#pragma once

#include "preload/sys/kernel.h"

#include <signal.h>

typedef struct {
    uint64_t before;
    bool is_changed;
} SignalMask;

static inline SignalMask signals_block(void)
{
    /* A sandbox that answers system calls from its SIGSYS handler would be killed if we blocked that. */
    uint64_t blocked = ~((uint64_t)1 << (SIGSYS - 1));
    SignalMask mask = {0};
    mask.is_changed = KERNEL(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &mask.before, sizeof blocked) == 0;
    return mask;
}

static inline void signals_restore(SignalMask mask)
{
    for (int tries = 0; mask.is_changed && tries < 3; tries++)
        mask.is_changed =
            KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &mask.before, NULL, sizeof mask.before) != 0;
}
