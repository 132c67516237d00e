/* Goes through the lanes in steps, one thread at a time. */
#include "preload/record/lane_sweep.h"

#include "preload/record/lane_pool.h"
#include "preload/sys/deep.h"

enum {
    STEP_NS = 500000,
    STEP_GAP_NS = 1000000,
    /* An event can be dated a tick of the kernel's clock before its call. */
    LATENESS_NS = 20000000,
};

static _Atomic uint64_t due_ns; /* the thread that sets it to UINT64_MAX owns the rest */
static Lane *next;              /* NULL between two sweeps */
static uint64_t start_ns;
static uint64_t swept_offset;

void lane_sweep_reset(void)
{
    due_ns = swept_offset = 0;
    next = NULL;
}

static void take_step(void *unused)
{
    (void)unused;
    uint64_t now_ns = log_writer_now_ns();
    if (!next) {
        start_ns = now_ns;
        next = lane_pool_first();
    }
    for (; next && log_writer_now_ns() < now_ns + STEP_NS; next = next->next)
        lane_save_for_owner(next);
    if (!next)
        log_writer_note_saved(start_ns > LATENESS_NS ? start_ns - LATENESS_NS : 0);
}

void lane_sweep_poll(uint64_t now_ns)
{
    uint64_t due = atomic_load_explicit(&due_ns, memory_order_relaxed);
    if (now_ns < due || !lane_pool_first() || !lane_pool_first()->next ||
        !atomic_compare_exchange_strong(&due_ns, &due, UINT64_MAX))
        return;
    if (next || log_writer_is_sweep_due(&swept_offset))
        deep_run(take_step, NULL);
    due_ns = log_writer_now_ns() + STEP_GAP_NS;
}
