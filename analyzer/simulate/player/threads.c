/* Starts, switches and ends the player's threads. */
#include "analyzer/simulate/player/threads.h"

#include "analyzer/simulate/player/system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREAD_BYTES = 256 << 10, MAX_THREADS = 1 << 22 };

typedef enum { TURN_WAIT, TURN_PLAY, TURN_END } Turn;

/* Lies at the top of its own mapping, above the thread's stack. */
typedef struct {
    _Alignas(64) char tls_vector[2048];
    atomic_int turn; /* Turn */
    pthread_t id;
} PlayerThread;

static PlayerThread **threads;
static uint32_t thread_count; /* of entries, some of which may be NULL */
static uint32_t running_count = 1;
static void (*play_steps)(void);
static _Thread_local PlayerThread *own_thread;

/*
 * The C library callocs a vector for each new thread. The log already holds the program's, and a second one
 * could pin the top of the heap. So while a thread starts or ends, its vector is the one in its PlayerThread.
 */
static _Thread_local PlayerThread *changing_thread;

void *calloc(size_t count, size_t size)
{
    static void *(*_Atomic next)(size_t, size_t);
    PlayerThread *thread = changing_thread;
    if (thread && size && count <= sizeof thread->tls_vector / size) {
        changing_thread = NULL;
        return thread->tls_vector;
    }
    if (!next)
        next = (void *(*)(size_t, size_t))dlsym(RTLD_NEXT, "calloc");
    return next(count, size);
}

void free(void *block)
{
    static void (*_Atomic next)(void *);
    if (!block || (changing_thread && block == changing_thread->tls_vector))
        return;
    if (!next)
        next = (void (*)(void *))dlsym(RTLD_NEXT, "free");
    next(block);
}

static char *thread_mapping(PlayerThread *thread)
{
    return (char *)(thread + 1) - THREAD_BYTES;
}

void threads_start(void (*play)(void))
{
    static PlayerThread main_thread;
    play_steps = play;
    threads = system_map(NULL, 0, MAX_THREADS * sizeof *threads);
    threads[thread_count++] = own_thread = &main_thread;
}

static void *run_thread(void *thread)
{
    own_thread = thread;
    play_steps();
    return NULL;
}

static void start_thread(uint32_t index)
{
    char *mapping = system_map(NULL, 0, THREAD_BYTES);
    PlayerThread *thread = threads[index] = (PlayerThread *)(mapping + THREAD_BYTES) - 1;
    thread_count = index < thread_count ? thread_count : index + 1;
    running_count++;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, mapping, THREAD_BYTES - sizeof *thread);
    changing_thread = thread;
    if (pthread_create(&thread->id, &attributes, run_thread, thread) != 0)
        system_fail("no more threads can be started; raise 'ulimit -u'");
    changing_thread = NULL;
    pthread_attr_destroy(&attributes);
}

static void give_turn(PlayerThread *thread, Turn turn)
{
    thread->turn = turn;
    system_wake(&thread->turn);
}

bool threads_hand_over(uint32_t index)
{
    if (index >= MAX_THREADS)
        system_fail("the log has too many threads at one time");
    own_thread->turn = TURN_WAIT;
    if (threads[index])
        give_turn(threads[index], TURN_PLAY);
    else
        start_thread(index);
    while (own_thread->turn == TURN_WAIT)
        system_wait(&own_thread->turn, TURN_WAIT, 0);
    return own_thread->turn == TURN_PLAY;
}

void threads_end(uint32_t index)
{
    PlayerThread *thread = changing_thread = threads[index];
    give_turn(thread, TURN_END);
    pthread_join(thread->id, NULL);
    threads[index] = changing_thread = NULL;
    running_count--;
    syscall(SYS_munmap, thread_mapping(thread), THREAD_BYTES);
}

uint32_t threads_count(void)
{
    return running_count;
}

uint64_t threads_resident_bytes(void)
{
    uint64_t bytes = system_resident_bytes((void *)threads, thread_count * sizeof *threads);
    for (uint32_t i = 1; i < thread_count; i++)
        bytes += threads[i] ? system_resident_bytes(thread_mapping(threads[i]), THREAD_BYTES) : 0;
    return bytes;
}
