/* Keeps each address's events in order across threads. */
#include "preload/record/order.h"

#include "preload/sys/pages.h"

/* A lane is alone once no other has ticked for this long. Any other that makes a call then ticks first. */
enum { ALONE_US = 1000 };

Order order;

bool order_start(void)
{
    size_t size_bytes = ORDER_STRETCH_COUNT * sizeof *order.stamps;
    pages_unmap(order.stamps, size_bytes);
    order = (Order){pages_map(size_bytes), clock_cycles_in(10), clock_cycles_in(100),
                    clock_cycles_in(ALONE_US), NULL};
    return order.stamps != NULL;
}

void order_tick(Lane *lane, uint64_t cycles)
{
    if (atomic_load_explicit(&order.last_to_tick, memory_order_relaxed) != lane) {
        atomic_store_explicit(&order.last_to_tick, lane, memory_order_relaxed);
        lane->company_cycles = cycles;
    }
    lane->is_alone = cycles - lane->company_cycles > order.alone_cycles;
    lane->tick_cycles = cycles;
    lane_tick(lane, log_writer_now_ns() >> RAW_TICK_SHIFT);
}

void order_claim(Lane *lane, _Atomic uint64_t *latest)
{
    /*
     * With a plain store, two threads that share an entry could overwrite a later stamp with an earlier one.
     */
    uint64_t stamp = *latest;
    do {
        if (stamp > lane->stamp)
            lane_tick(lane, (stamp >> STAMP_LANE_BITS) + 1);
    } while (!atomic_compare_exchange_weak(latest, &stamp, lane->stamp));
}
