/*
 * Keeps each address's events in order across threads, which the reader merges by their ticks. A table holds,
 * for each range of addresses, the latest stamp of any thread that touched it. A thread that finds a later
 * stamp than its own first writes a tick that is later still. Threads with arenas of their own never share an
 * entry.
 */
#pragma once

#include "preload/record/lane.h"
#include "preload/sys/clock.h"

enum { ORDER_STRETCH_SHIFT = 14, ORDER_STRETCH_COUNT = 1 << 15 };
enum { ORDER_ARENA_STRIDE = 131 * 8 }; /* stamps that fill an odd number of cache lines */

typedef struct {
    _Atomic uint64_t *stamps;
    uint64_t pause_cycles;  /* a thread that paused this long may have waited for another, so it ticks */
    uint64_t period_cycles; /* a busy thread ticks this often */
    uint64_t alone_cycles;
    _Alignas(64) Lane *_Atomic last_to_tick;
} Order;

extern INTERNAL Order order;

bool order_start(void);

void order_tick(Lane *lane, uint64_t cycles);
void order_claim(Lane *lane, _Atomic uint64_t *latest);

/* Call it before the real call for a block that is freed, and after it for one that is allocated. */
ALWAYS_INLINE void order_stamp(Lane *lane, uintptr_t address)
{
    if (!lane->is_ordered)
        return;
    /*
     * One that is alone has nobody to wait for, and saves the counter's 10 ns. It ticks as a single thread
     * does.
     */
    if (!lane->is_alone || atomic_load_explicit(&order.last_to_tick, memory_order_relaxed) != lane) {
        uint64_t cycles = clock_cycles();
        if (UNLIKELY(cycles - lane->last_call_cycles > order.pause_cycles ||
                     cycles - lane->tick_cycles > order.period_cycles || lane->is_alone))
            order_tick(lane, cycles);
        lane->last_call_cycles = cycles;
    }
    /* glibc's arenas lie 64 MiB apart; the second term keeps them off each other's cache lines. */
    size_t stretch = (address >> ORDER_STRETCH_SHIFT) + (address >> 26) * ORDER_ARENA_STRIDE;
    _Atomic uint64_t *latest = &order.stamps[stretch % ORDER_STRETCH_COUNT];
    if (UNLIKELY(atomic_load_explicit(latest, memory_order_relaxed) != lane->stamp))
        order_claim(lane, latest);
}
