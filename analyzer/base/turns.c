/* Keeps the clocks under one lock, and wakes the thread whose turn has come. */
#include "analyzer/base/turns.h"

#define CLOCK_ENDED UINT64_MAX

typedef struct {
    Turns *turns;
    void *item;
    GThread *thread;
    GCond has_turn;
    uint64_t clock;
} Worker;

struct Turns {
    void (*work)(void *item, const Turns *turns);
    GMutex mutex;
    GCond is_over;
    gint is_ending; /* these two are atomic */
    gint thread_count;
    unsigned count;
    Worker workers[];
};

static __thread Worker *self;
__thread bool turn_is_lacking;

static Worker *find_earliest(Turns *turns)
{
    Worker *earliest = turns->workers;
    for (Worker *worker = earliest; worker < turns->workers + turns->count; worker++)
        earliest = worker->clock < earliest->clock ? worker : earliest;
    return earliest;
}

static void set_clock(Worker *worker, uint64_t clock)
{
    Turns *turns = worker->turns;
    g_mutex_lock(&turns->mutex);
    worker->clock = clock;
    if (clock == CLOCK_ENDED)
        g_atomic_int_add(&turns->thread_count, -1);
    Worker *earliest = find_earliest(turns);
    g_cond_signal(earliest->clock == CLOCK_ENDED ? &turns->is_over : &earliest->has_turn);
    g_mutex_unlock(&turns->mutex);
}

void turn_await(void)
{
    Turns *turns = self->turns;
    g_mutex_lock(&turns->mutex);
    while (find_earliest(turns) != self)
        g_cond_wait(&self->has_turn, &turns->mutex);
    g_mutex_unlock(&turns->mutex);
    turn_is_lacking = false;
}

void turn_pass(uint64_t work)
{
    if (!self)
        return;
    turn_is_lacking = true;
    set_clock(self, self->clock + work);
}

static void *run(void *worker)
{
    self = worker;
    turn_is_lacking = true;
    self->turns->work(self->item, self->turns);
    set_clock(self, CLOCK_ENDED);
    return NULL;
}

Turns *turns_start(void (*work)(void *item, const Turns *turns), void *const *items, unsigned count)
{
    Turns *turns = g_malloc0(sizeof *turns + count * sizeof(Worker));
    *turns = (Turns){work, .thread_count = (gint)count, .count = count};
    g_mutex_init(&turns->mutex);
    g_cond_init(&turns->is_over);
    for (unsigned i = 0; i < count; i++) {
        turns->workers[i] = (Worker){turns, .item = items[i]};
        g_cond_init(&turns->workers[i].has_turn);
    }
    for (Worker *worker = turns->workers; worker < turns->workers + count; worker++)
        if (!(worker->thread = g_thread_try_new("worker", run, worker, NULL)))
            set_clock(worker, CLOCK_ENDED);
    return turns;
}

bool turns_wait(Turns *turns, gint64 deadline_us)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&turns->mutex);
    while (turns_thread_count(turns))
        if (!g_cond_wait_until(&turns->is_over, &turns->mutex, deadline_us))
            return false;
    return true;
}

void turns_free(Turns *turns)
{
    if (!turns)
        return;
    g_atomic_int_set(&turns->is_ending, true);
    for (unsigned i = 0; i < turns->count; i++)
        if (turns->workers[i].thread)
            g_thread_join(turns->workers[i].thread);
    for (unsigned i = 0; i < turns->count; i++)
        g_cond_clear(&turns->workers[i].has_turn);
    g_cond_clear(&turns->is_over);
    g_mutex_clear(&turns->mutex);
    g_free(turns);
}

bool turns_are_ending(const Turns *turns)
{
    return g_atomic_int_get(&turns->is_ending);
}

unsigned turns_thread_count(const Turns *turns)
{
    return (unsigned)g_atomic_int_get(&turns->thread_count);
}
