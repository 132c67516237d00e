/* Schedules the readings of memory. */
#include "preload/record/memory_watch.h"

#include "preload/logfile/log_writer.h"
#include "preload/record/reading.h"
#include "preload/sys/amounts.h"
#include "preload/sys/deep.h"
#include "preload/sys/lock.h"
#include "preload/sys/settings.h"

enum {
    STEP_NS = 700000,
    LONGEST_STEP_NS = 2000000,
    STEP_GAP_NS = 2000000, /* short, so that little changes between the steps of one reading */
    SHORTEST_INTERVAL_NS = 1000000,
    TIME_PER_COST = 100, /* so readings take at most 1% of the run */
    TIME_PER_COST_IF_SAMPLED = 256,
    READINGS_PER_AGE = 128,
    SLOW_READING_NS = 250000000,
};

#define LONGEST_AGE_INTERVAL_NS ((uint64_t)5000000000)

static _Atomic uint64_t due_ns;

static Lock lock; /* for the rest, and for reading.c */
static uint64_t start_ns;
static uint64_t cost_ns;        /* the CPU time of the reading that is under way; 0 if none is */
static uint64_t quiet_since_ns; /* when that one began, or the totals were last written during it */

static uint64_t interval_by_age_ns(uint64_t now_ns)
{
    uint64_t interval_ns = (now_ns - start_ns) / READINGS_PER_AGE;
    return interval_ns < LONGEST_AGE_INTERVAL_NS ? interval_ns : LONGEST_AGE_INTERVAL_NS;
}

static void plan_next_reading(uint64_t now_ns)
{
    uint64_t by_cost_ns =
        cost_ns * (settings.sample_interval_bytes ? TIME_PER_COST_IF_SAMPLED : TIME_PER_COST);
    due_ns = now_ns + larger(larger(by_cost_ns, interval_by_age_ns(now_ns)), SHORTEST_INTERVAL_NS);
    cost_ns = 0;
}

/* A step is taken only in a call, so a program that makes few gets its totals written meanwhile. */
static void plan_next_step(uint64_t now_ns)
{
    if (now_ns - quiet_since_ns > larger(interval_by_age_ns(now_ns), SLOW_READING_NS)) {
        reading_write_totals();
        quiet_since_ns = now_ns;
    }
    due_ns = now_ns + STEP_GAP_NS;
}

static void take_step(void *unused)
{
    (void)unused;
    lock_take(&lock);
    if (!log_writer_is_stopped()) {
        if (!cost_ns)
            quiet_since_ns = log_writer_now_ns();
        TimeBudget budget = time_budget_start(STEP_NS);
        bool is_over = reading_step(&budget);
        /* Where CPU time is coarse, the wall time of a step that lost its core would blind us for seconds. */
        uint64_t used_ns = time_budget_used_ns(&budget);
        cost_ns += used_ns < LONGEST_STEP_NS ? used_ns : LONGEST_STEP_NS;
        (is_over ? plan_next_reading : plan_next_step)(log_writer_now_ns());
    }
    lock_release(&lock);
}

bool memory_watch_poll(uint64_t now_ns)
{
    uint64_t due = atomic_load_explicit(&due_ns, memory_order_relaxed);
    return now_ns >= due && atomic_compare_exchange_strong(&due_ns, &due, now_ns + LONGEST_AGE_INTERVAL_NS) &&
           deep_run(take_step, NULL);
}

void memory_watch_state(const HeapSpace *space)
{
    lock_take(&lock);
    if (!log_writer_is_stopped())
        reading_write_statement(space);
    /* One pause in a call is enough. */
    due_ns = larger(due_ns, log_writer_now_ns() + STEP_GAP_NS);
    lock_release(&lock);
}

void memory_watch_read_last(void)
{
    lock_take(&lock);
    reading_take_whole(true);
    cost_ns = 0;
    lock_release(&lock);
}

void memory_watch_start(bool is_attached)
{
    lock_take(&lock);
    reading_reset();
    cost_ns = 0;
    start_ns = log_writer_now_ns();
    due_ns = start_ns + SHORTEST_INTERVAL_NS;
    if (is_attached) {
        reading_forget_high_water();
        reading_take_whole(false);
    }
    lock_release(&lock);
}

void memory_watch_after_fork(void)
{
    if (lock != LOCK_FREE)
        reading_forget_memory();
    lock = LOCK_FREE;
}

void memory_watch_release(void)
{
    lock_take(&lock);
    reading_free();
    lock_release(&lock);
}
