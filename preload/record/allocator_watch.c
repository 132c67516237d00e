/* Schedules the allocator's statements. */
#include "preload/record/allocator_watch.h"

#include "preload/logfile/log_writer.h"
#include "preload/record/linked_heaps.h"
#include "preload/record/memory_watch.h"
#include "preload/record/nesting.h"
#include "preload/sys/amounts.h"
#include "preload/sys/deep.h"
#include "preload/sys/sandbox.h"
#include "preload/sys/settings.h"
#include "preload/sys/status_file.h"

#include <sys/single_threaded.h>

enum {
    VISIT_NS = 1000000, /* for work that can be cut short */
    LONG_PAUSE_NS = 2000000,
    MOST_LONG_PAUSES = 2, /* in a row; then no hook asks again */
    TIME_PER_COST = 1024,
    STATEMENTS_PER_AGE = 8,
    SHORTEST_INTERVAL_NS = 100000000,
    /* A program may go idle after its frees, so a fall of the samples by a quarter and by this is asked
       about. */
    LEAST_FALL_BYTES = 4 << 20,
};

#define LONGEST_INTERVAL_NS ((uint64_t)10000000000)
#define CREDIT_NS ((uint64_t)4000000000) /* so much of the run may be spent ahead */

atomic_bool allocator_watch_is_on;

static bool is_unsafe_fork;
static atomic_bool is_asking;
static _Atomic uint64_t due_ns;
static _Atomic uint64_t rested_ns;
static _Atomic int64_t sample_count;
static _Atomic int64_t most_sample_count; /* since the last statement */

/* These belong to the thread that asks. */
static uint64_t start_ns;
static uint64_t paid_ns; /* when the time so far will have been earned */
static unsigned long_pause_count;

typedef struct {
    Registers frame;
    bool is_borrowed;
    bool was_waiting; /* when it was borrowed */
} Occasion;

typedef struct {
    const Allocator *allocator;
    void *symbols[STATISTICS_MAX_SYMBOLS];
    bool is_linked;
    bool serves_malloc;
} Source;

/* A plugin's allocator could be unloaded while we ask it. */
static size_t list_sources(Source sources[1 + LINKED_MAX_HEAPS])
{
    size_t count = 0;
    const Allocator *shared = allocator_identify(real_exports_of(real.allocator_module), NULL);
    if (shared && shared->ask && !real.is_hidden) {
        Source *source = &sources[count++];
        *source = (Source){shared, .serves_malloc = true};
        for (size_t i = 0; i < STATISTICS_MAX_SYMBOLS && shared->statistics[i]; i++)
            source->symbols[i] =
                real_exports_of(real.allocator_module).find(real.allocator_module, shared->statistics[i]);
    }
    for (const LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++) {
        if (!heap->log_id || !heap->is_permanent || !heap->statistics[0])
            continue;
        sources[count] = (Source){heap->linked.allocator, .is_linked = true, heap->serves_malloc};
        memcpy((void *)sources[count++].symbols, (const void *)heap->statistics, sizeof heap->statistics);
    }
    return count;
}

/* The command borrows no thread inside malloc's allocator. One may be inside another, unless it waits. */
static bool may_ask(const Source *source, const Occasion *occasion)
{
    if (!occasion->is_borrowed)
        return nesting_is_programs_own(occasion->frame);
    return source->serves_malloc || occasion->was_waiting;
}

/* Returns false if some allocator could not be asked from here. */
static bool ask_all(const Occasion *occasion, TimeBudget *budget)
{
    Source sources[1 + LINKED_MAX_HEAPS];
    size_t count = list_sources(sources);
    StatusFile status;
    if (!count)
        allocator_watch_is_on = false;
    /* A filter that has stopped a call of ours may kill for one that the statistics make. */
    if (!count || !status_file_read(&status) || status.rss_bytes < SPACE_LEAST_RSS_BYTES ||
        sandbox_has_forbidden())
        return true;
    HeapSpace largest = {0};
    for (const Source *source = sources; source < sources + count; source++) {
        HeapSpace space = {0};
        if (!may_ask(source, occasion))
            return false;
        if (!source->allocator->ask((StatisticsSource){source->symbols, source->is_linked, budget}, &space))
            continue;
        Text name = text_over(space.allocator, sizeof space.allocator);
        text_add(&name, source->allocator->name);
        largest = heap_space_replaces(&space, &largest) ? space : largest;
    }
    if (*largest.allocator)
        memory_watch_state(&largest);
    return true;
}

static void ask(void *argument)
{
    const Occasion *occasion = argument;
    TimeBudget budget = time_budget_start(occasion->is_borrowed ? TIME_BUDGET_UNLIMITED : VISIT_NS);
    bool is_done = ask_all(occasion, &budget);
    uint64_t used_ns = occasion->is_borrowed ? 0 : time_budget_used_ns(&budget);
    uint64_t now_ns = log_writer_now_ns();
    paid_ns = larger(paid_ns, now_ns) + used_ns * TIME_PER_COST;
    /* The credit is kept for statements. */
    rested_ns = is_done ? larger(paid_ns, CREDIT_NS) - CREDIT_NS : now_ns + used_ns * TIME_PER_COST;
    if (!is_done)
        return;
    long_pause_count = used_ns > LONG_PAUSE_NS ? long_pause_count + 1 : 0;
    if (long_pause_count >= MOST_LONG_PAUSES)
        allocator_watch_is_on = false;
    uint64_t interval_ns = (now_ns - start_ns) / STATEMENTS_PER_AGE + SHORTEST_INTERVAL_NS;
    due_ns = now_ns + (interval_ns < LONGEST_INTERVAL_NS ? interval_ns : LONGEST_INTERVAL_NS);
    most_sample_count = sample_count;
}

static NEVER_INLINE void try_to_ask(bool is_borrowed, bool was_waiting)
{
    if (deep_is_running() || log_writer_is_stopped() || atomic_exchange(&is_asking, true))
        return;
    deep_run(ask, &(Occasion){CALLER_REGISTERS, is_borrowed, was_waiting});
    is_asking = false;
}

void allocator_watch_start(bool is_attached)
{
    start_ns = log_writer_now_ns();
    due_ns = start_ns + (is_attached ? 0 : SHORTEST_INTERVAL_NS);
    rested_ns = paid_ns = long_pause_count = 0;
    sample_count = most_sample_count = 0;
    allocator_watch_is_on = is_attached || (settings.sample_interval_bytes && !is_unsafe_fork);
}

/* Another thread of the parent may have held an allocator lock, if the fork skipped its handlers. */
void allocator_watch_after_fork(void)
{
    is_asking = allocator_watch_is_on = false;
    is_unsafe_fork = !__libc_single_threaded;
}

void allocator_watch_poll(void)
{
    uint64_t now_ns = log_writer_now_ns();
    if (now_ns >= due_ns && now_ns >= rested_ns)
        try_to_ask(false, false);
}

void allocator_watch_note_call(int gained_blocks)
{
    if (settings.sample_interval_bytes) {
        int64_t count = atomic_fetch_add(&sample_count, gained_blocks) + gained_blocks;
        int64_t most = most_sample_count;
        if (count > most)
            most_sample_count = count;
        else if (count <= most / 4 * 3 &&
                 (uint64_t)(most - count) * settings.sample_interval_bytes >= LEAST_FALL_BYTES)
            due_ns = 0;
    }
    allocator_watch_poll();
}

void allocator_watch_ask_borrowed(bool was_waiting)
{
    try_to_ask(true, was_waiting);
}
