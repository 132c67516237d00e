/*
 * Lets threads sleep until another has changed what they wait for. None of them polls: hundreds of threads
 * that poll would take the processor from the one that they are waiting for.
 *
 * A waiter takes a ticket, tests its condition, and waits with the ticket if the condition is false. The
 * other thread changes the condition and then sends. A wake-up that is sent after the ticket is never missed.
 */
#pragma once

#include "preload/sys/kernel.h"

#include <limits.h>
#include <stdatomic.h>

typedef struct {
    _Atomic uint32_t sent_count;
    _Atomic uint32_t waiter_count;
} Wakeup;

enum { WAKEUP_ALL = INT_MAX };

static inline uint32_t wakeup_ticket(Wakeup *wakeup)
{
    return wakeup->sent_count;
}

/* It may return early, so test the condition again. The time limit makes up for a send that failed. */
static inline void wakeup_wait(Wakeup *wakeup, uint32_t ticket)
{
    struct timespec limit = {.tv_nsec = 125000000};
    wakeup->waiter_count++;
    KERNEL(SYS_futex, &wakeup->sent_count, FUTEX_WAIT_PRIVATE, ticket, &limit);
    wakeup->waiter_count--;
}

static inline void wakeup_send(Wakeup *wakeup, int thread_count)
{
    wakeup->sent_count++;
    if (wakeup->waiter_count)
        KERNEL(SYS_futex, &wakeup->sent_count, FUTEX_WAKE_PRIVATE, thread_count);
}
