/* Clocks and timed waits that follow the log. */
#include "analyzer/simulate/player/clock.h"

#include "analyzer/simulate/player/system.h"
#include "analyzer/simulate/player/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS ((uint64_t)1000000000)

/* All clocks agree, so a deadline means the same whichever it came from. Allocators take 0 for "never". */
#define START_NS (1000000 * SECOND_NS)

enum { PATIENCE_SECONDS = 2, NAP_US = 200 };

typedef enum { SLEEPER_ASLEEP, SLEEPER_SIGNALLED, SLEEPER_TIMED_OUT } SleeperState;

typedef struct Sleeper {
    const pthread_cond_t *condition;
    uint64_t deadline_ns;
    atomic_int state; /* SleeperState */
    struct Sleeper *next;
} Sleeper;

static _Atomic uint64_t now_ns = START_NS;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Sleeper *sleepers;
static atomic_int working_count; /* threads that were woken and have not gone back to sleep */
static _Thread_local bool is_working;
static atomic_bool may_have_newcomers = true; /* allocators start threads as they load, or on a signal */

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock, time);
    uint64_t time_ns = now_ns;
    *time = (struct timespec){(time_t)(time_ns / SECOND_NS), (long)(time_ns % SECOND_NS)};
    return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    (void)zone;
    uint64_t time_ns = now_ns;
    *time = (struct timeval){(time_t)(time_ns / SECOND_NS), (suseconds_t)(time_ns % SECOND_NS / 1000)};
    return 0;
}

time_t time(time_t *place)
{
    time_t seconds = (time_t)(now_ns / SECOND_NS);
    if (place)
        *place = seconds;
    return seconds;
}

static int sleep_until(const pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline_ns)
{
    pthread_mutex_lock(&lock);
    Sleeper sleeper = {condition, deadline_ns, SLEEPER_ASLEEP, sleepers};
    sleepers = &sleeper;
    pthread_mutex_unlock(mutex);
    if (is_working && working_count > 0 && --working_count == 0)
        system_wake(&working_count);
    pthread_mutex_unlock(&lock);
    while (sleeper.state == SLEEPER_ASLEEP)
        system_wait(&sleeper.state, SLEEPER_ASLEEP, 0);
    is_working = true;
    pthread_mutex_lock(mutex);
    return sleeper.state == SLEEPER_TIMED_OUT ? ETIMEDOUT : 0;
}

/* Call it with the lock held. */
static void wake(Sleeper **link, SleeperState state)
{
    Sleeper *sleeper = *link;
    *link = sleeper->next;
    working_count++;
    sleeper->state = state;
    system_wake(&sleeper->state);
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return sleep_until(condition, mutex, UINT64_MAX);
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline)
{
    uint64_t seconds = (uint64_t)deadline->tv_sec;
    if (seconds >= UINT64_MAX / SECOND_NS)
        return sleep_until(condition, mutex, UINT64_MAX);
    uint64_t deadline_ns = seconds * SECOND_NS + (uint64_t)deadline->tv_nsec;
    return deadline_ns <= now_ns ? ETIMEDOUT : sleep_until(condition, mutex, deadline_ns);
}

int pthread_cond_broadcast(pthread_cond_t *condition)
{
    pthread_mutex_lock(&lock);
    for (Sleeper **link = &sleepers; *link;) {
        if ((*link)->condition == condition) {
            may_have_newcomers = true;
            wake(link, SLEEPER_SIGNALLED);
        } else {
            link = &(*link)->next;
        }
    }
    pthread_mutex_unlock(&lock);
    return 0;
}

/* A signal may wake more than one. */
int pthread_cond_signal(pthread_cond_t *condition)
{
    return pthread_cond_broadcast(condition);
}

/* A thread that ends, or waits in some other way, never reports back; so patience runs out. */
static void await_workers(void)
{
    if (is_working) {
        is_working = false;
        working_count--;
    }
    for (int count; (count = working_count) > 0;)
        if (!system_wait(&working_count, count, PATIENCE_SECONDS))
            working_count = 0;
}

static int count_threads_awake(void)
{
    int count = (int)system_count_threads() - (int)threads_count();
    pthread_mutex_lock(&lock);
    for (const Sleeper *sleeper = sleepers; sleeper; sleeper = sleeper->next)
        count--;
    pthread_mutex_unlock(&lock);
    return count;
}

/* In a real run a new thread gets going in no time. Here, seconds of the log could pass first. */
static void await_newcomers(void)
{
    static int restless_count; /* threads that never go to sleep with us */
    if (!atomic_exchange(&may_have_newcomers, false))
        return;
    for (int naps = PATIENCE_SECONDS * 1000000 / NAP_US; count_threads_awake() > restless_count;
         usleep(NAP_US))
        if (--naps == 0)
            restless_count = count_threads_awake();
}

/* Moves the clock to the first deadline up to `limit_ns`, and wakes its thread. False if none is due. */
static bool wake_earliest(uint64_t limit_ns)
{
    pthread_mutex_lock(&lock);
    Sleeper **earliest = NULL;
    for (Sleeper **link = &sleepers; *link; link = &(*link)->next)
        if ((*link)->deadline_ns <= (earliest ? (*earliest)->deadline_ns : limit_ns))
            earliest = link;
    if (earliest) {
        if ((*earliest)->deadline_ns > now_ns)
            now_ns = (*earliest)->deadline_ns;
        wake(earliest, SLEEPER_TIMED_OUT);
    }
    pthread_mutex_unlock(&lock);
    return earliest;
}

void clock_advance(uint64_t time_ns)
{
    do {
        await_workers();
        await_newcomers();
    } while (wake_earliest(START_NS + time_ns));
    now_ns = START_NS + time_ns;
}
