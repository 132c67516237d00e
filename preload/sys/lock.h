/* A lock for slow paths. Hold it only inside deep_run(), where no signal handler can stop its holder. */
#pragma once

#include "preload/sys/kernel.h"

#include <linux/futex.h>
#include <stdatomic.h>

enum { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };

typedef _Atomic uint32_t Lock;

static inline void lock_take(Lock *lock)
{
    uint32_t expected = LOCK_FREE;
    if (atomic_compare_exchange_strong(lock, &expected, LOCK_HELD))
        return;
    while (atomic_exchange(lock, LOCK_CONTENDED) != LOCK_FREE) {
        /* The time limit makes up for a wake-up that failed. */
        struct timespec patience = {.tv_nsec = 50000000};
        KERNEL(SYS_futex, lock, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED, &patience);
    }
}

static inline void lock_release(Lock *lock)
{
    if (atomic_exchange(lock, LOCK_FREE) == LOCK_CONTENDED)
        KERNEL(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}
