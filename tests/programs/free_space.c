/*
 * Leaves free space of one shape in the heap of any allocator, and prints its RSS in bytes; see advice.h.
 * A shape that ends in -in-threads is made by several threads.
 */
#define _GNU_SOURCE
#include "advice.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#define TOTAL (48 * MIB)

enum { WORKERS = 4, IDLERS = 16, MAX_BLOCKS = 1 << 20 };

static void *blocks[MAX_BLOCKS];
static void *kept[MAX_BLOCKS];
static pthread_barrier_t gate;

static void release(void)
{
    if (follows("malloc_trim"))
        malloc_trim(0);
    if (follows("ReleaseFreeMemory"))
        ((void (*)(void))dlsym(RTLD_DEFAULT, "MallocExtension_ReleaseFreeMemory"))();
}

__attribute__((noinline)) static void *make(size_t size)
{
    return FILLED(size); /* MAKE */
}

static void fill(size_t total, size_t size)
{
    for (size_t i = 0; i < total / size; i++)
        blocks[i] = make(size);
}

static void drain(size_t total, size_t size)
{
    for (size_t i = 0; i < total / size; i++)
        free(blocks[i]);
}

static void pin_top(size_t size)
{
    touch(malloc(size + 64), 64); /* TOP */
}

static void raise_thresholds(void)
{
    free(touch(follows("memalign") ? memalign(4096, 30 * MIB) : malloc(30 * MIB), 1)); /* RAISE */
}

static void beneath(size_t total, size_t size)
{
    fill(total, size);
    pin_top(size < 64 * KIB ? size : 64 * KIB);
    drain(total, size);
}

static void open_top(size_t total, size_t size)
{
    fill(total, size);
    drain(total, size);
}

/* Most calls of the line are for tiny blocks, which leave nothing. */
static void rows(size_t total)
{
    for (size_t i = 0; i < 100000; i++)
        free(make(10));
    beneath(total, 2000);
}

static void backlog(size_t total)
{
    beneath(total, 60000);
}

static void small(size_t total)
{
    open_top(total * 3 / 4, 100);
}

static void small_beneath(size_t total)
{
    beneath(total * 3 / 4, 100);
}

/* The highest blocks are freed first, and stay in the thread's cache. */
static void cached(size_t total)
{
    fill(total, 1000);
    for (size_t i = total / 1000; i-- > 0;)
        free(blocks[i]);
}

static void large(size_t total)
{
    raise_thresholds();
    beneath(total, MIB);
}

static void raised(size_t total)
{
    raise_thresholds();
    open_top(total, 8000);
}

static void plain(size_t total)
{
    open_top(total, 8000);
}

/* Survivors and freed blocks are of one size, so that every allocator mixes them. */
static void interleave(size_t total, bool shares_line)
{
    enum { SIZE = 1000, PERIOD = 4 };
    size_t count = total / SIZE;
    char *pool = follows("pool") ? malloc(total / PERIOD + SIZE) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (i % PERIOD)
            blocks[i] = make(SIZE);
        else if (pool)
            touch(pool + i / PERIOD * SIZE, SIZE);
        else if (shares_line)
            kept[i] = make(SIZE);
        else
            kept[i] = FILLED(SIZE); /* SURVIVOR */
    }
    drain(total, SIZE);
}

static void mixed(size_t total)
{
    interleave(total, false);
}

static void shared_line(size_t total)
{
    interleave(total, true);
}

static void thin(size_t total, size_t period)
{
    enum { SIZE = 240 };
    fill(total, SIZE);
    size_t count = 0;
    for (size_t i = 0; i < total / SIZE; i++) {
        if (i % period)
            free(blocks[i]);
        else
            kept[count++] = blocks[i];
    }
    if (!follows("copy"))
        return;
    touch(malloc(count * SIZE), count * SIZE);
    for (size_t i = 0; i < count; i++)
        free(kept[i]);
}

static void thinned(size_t total)
{
    thin(total, 10);
}

/* Most pages are empty, but each of mimalloc's slabs and most of jemalloc's have a survivor. */
static void scattered(size_t total)
{
    thin(total, 200);
}

/* Small blocks that live on take the scraps beside each aligned buffer. */
static void ring(size_t total, size_t size)
{
    enum { SLOTS = 8, ALIGNMENT = 64 };
    for (size_t i = 0; i < total / size; i++) {
        void *old = blocks[i % SLOTS];
        void *buffer = follows("reuse") ? old : NULL;
        if (!buffer)
            buffer = follows("unaligned") ? malloc(size + ALIGNMENT) : memalign(ALIGNMENT, size); /* BUFFER */
        blocks[i % SLOTS] = touch(buffer, size);
        for (size_t j = 0; j < 3; j++)
            kept[i * 3 + j] = FILLED(24 + j * 16); /* NOTE */
        if (old != buffer)
            free(old);
    }
}

static void small_ring(size_t total)
{
    ring(total, 2000);
}

static void large_ring(size_t total)
{
    ring(total, 60000);
}

/* Nothing is freed. */
static void aligned(size_t total)
{
    enum { SIZE = 200, ALIGNMENT = 4096 };
    for (size_t i = 0; i < total / ALIGNMENT; i++)
        kept[i] = touch(memalign(follows("smaller") ? 64 : ALIGNMENT, SIZE), SIZE); /* ALIGNED */
}

static void sparse(size_t total)
{
    (void)total;
    for (size_t size = 16; size <= 4096; size *= 2)
        make(size);
}

static void (*shape)(size_t total);
static size_t thread_count;

/* The workers take turns, so one arena would serve them all. */
static void *work(void *unused)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    shape(TOTAL / thread_count);
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&gate);
    pause();
    return unused;
}

static void run_in_threads(void)
{
    thread_count = shape == sparse ? IDLERS : WORKERS;
    pthread_barrier_init(&gate, NULL, (unsigned)thread_count + 1);
    for (size_t i = 0; i < thread_count; i++)
        pthread_create(&(pthread_t){0}, NULL, work, NULL);
    pthread_barrier_wait(&gate);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(size_t total);
    } shapes[] = {{"rows", rows},
                  {"backlog", backlog},
                  {"small", small},
                  {"small-beneath", small_beneath},
                  {"cached", cached},
                  {"large", large},
                  {"raised", raised},
                  {"plain", plain},
                  {"mixed", mixed},
                  {"thinned", thinned},
                  {"aligned", aligned},
                  {"sparse", sparse},
                  {"shared-line", shared_line},
                  {"scattered", scattered},
                  {"small-ring", small_ring},
                  {"large-ring", large_ring}};
    const char *in_threads = argc > 1 ? strstr(argv[1], "-in-threads") : NULL;
    for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++) {
        size_t length = in_threads ? (size_t)(in_threads - argv[1]) : strlen(argv[1]);
        if (strlen(shapes[i].name) == length && strncmp(argv[1], shapes[i].name, length) == 0)
            shape = shapes[i].run;
    }
    if (!shape)
        return 2;
    take_steps(argv + 2);
    if (in_threads)
        run_in_threads();
    else
        shape(TOTAL);
    release();
    await_rss();
    if (follows("serve"))
        serve_lightly();
    printf("%zu\n", rss_bytes());
    return 0;
}
