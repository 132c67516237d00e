/*
 * Usage: pauses SHAPE SIZE SECONDS. Gives the process a shape, allocates for that long, and prints in
 * microseconds the most CPU time and the most wall time that one call took. Only the second includes waiting,
 * be it for a lock or for the processor.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, POOL = 256, CALLS_PER_BURST = 16, MAX_THREADS = 1000 };

#define GIB ((size_t)1 << 30)

typedef struct {
    long cpu_us;
    long wall_us;
} Pause;

typedef struct {
    pthread_t thread;
    Pause longest;
    useconds_t rest_us;
} Worker;

static long end_us;

static long now_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* libc's own mmap. In a hook, the recorder would do its work before the timing begins. */
static char *map(size_t bytes)
{
    static __typeof__(&mmap) unhooked_mmap;
    if (!unhooked_mmap)
        unhooked_mmap = (__typeof__(&mmap))dlsym(dlopen("libc.so.6", RTLD_NOW), "mmap");
    char *pages = unhooked_mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    return pages;
}

/* Stacks with guard pages: two mappings each. */
static void map_many(size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        char *pages = map((size_t)2 * PAGE);
        pages[PAGE] = 1;
        mprotect(pages, PAGE, PROT_NONE);
    }
}

static void reserve(size_t gibs)
{
    for (size_t i = 0; i < gibs; i += 64)
        mprotect(map(64 * GIB), PAGE, PROT_NONE);
}

static void touch(size_t gibs, size_t stride_bytes)
{
    char *pages = map(gibs * GIB);
    madvise(pages, gibs * GIB, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < gibs * GIB; offset += stride_bytes)
        pages[offset] = 1;
}

static void keep_longest(Pause *longest, Pause pause)
{
    longest->cpu_us = pause.cpu_us > longest->cpu_us ? pause.cpu_us : longest->cpu_us;
    longest->wall_us = pause.wall_us > longest->wall_us ? pause.wall_us : longest->wall_us;
}

/* Frees the block that is at `place`, or puts one there. */
static Pause time_one_call(void *volatile *place, size_t size)
{
    Pause start = {now_us(CLOCK_THREAD_CPUTIME_ID), now_us(CLOCK_MONOTONIC)};
    if (*place) {
        free(*place);
        *place = NULL;
    } else {
        *place = malloc(size);
    }
    long wall_us = now_us(CLOCK_MONOTONIC) - start.wall_us;
    long cpu_us = now_us(CLOCK_THREAD_CPUTIME_ID) - start.cpu_us;
    /* The CPU time also covers the two system calls that read it. */
    return (Pause){cpu_us < wall_us ? cpu_us : wall_us, wall_us};
}

static void *work(void *argument)
{
    Worker *worker = argument;
    void *volatile pool[POOL] = {0};
    for (size_t i = 0; now_us(CLOCK_MONOTONIC) < end_us;) {
        for (size_t end = i + CALLS_PER_BURST; i < end; i++)
            keep_longest(&worker->longest, time_one_call(&pool[i % POOL], 16 + i % 7 * 24));
        if (worker->rest_us)
            usleep(worker->rest_us);
    }
    return NULL;
}

/* The first worker is this thread, and never rests. The others are mostly idle. */
static Pause run_workers(size_t count)
{
    static Worker workers[MAX_THREADS];
    for (size_t i = 1; i < count; i++) {
        workers[i].rest_us = 50000;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            abort();
    }
    work(&workers[0]);
    Pause longest = workers[0].longest;
    for (size_t i = 1; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        keep_longest(&longest, workers[i].longest);
    }
    return longest;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    size_t size = strtoul(argv[2], NULL, 10);
    size_t thread_count = 1;
    if (!strcmp(argv[1], "mappings"))
        map_many(size);
    else if (!strcmp(argv[1], "reserved"))
        reserve(size);
    else if (!strcmp(argv[1], "resident"))
        touch(size, PAGE);
    else if (!strcmp(argv[1], "scattered"))
        touch(size, (size_t)2 * PAGE);
    else if (!strcmp(argv[1], "threads") && size && size <= MAX_THREADS)
        thread_count = size;
    else
        return 2;
    end_us = now_us(CLOCK_MONOTONIC) + strtol(argv[3], NULL, 10) * 1000000;
    Pause longest = run_workers(thread_count);
    printf("%ld %ld\n", longest.cpu_us, longest.wall_us);
    return 0;
}
