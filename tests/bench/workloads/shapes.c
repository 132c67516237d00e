/* Usage: shapes SHAPE COUNT [THREADS]. Allocates in a way that stretches one dimension of a log. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POOL = 256,
    MAX_THREADS = 1000,
    BRIEF_THREADS_AT_ONCE = 64,
    BRIEF_CALLS = 100,
    STACK_DEPTH = 24,
    WORKERS = 8
};

/* Makes `count` calls, and frees each block POOL calls later. */
static void *churn(void *count)
{
    void *volatile pool[POOL] = {0};
    for (uintptr_t i = 0; i < (uintptr_t)count; i++) {
        free(pool[i % POOL]);
        pool[i % POOL] = malloc(16 + i % 7 * 24);
    }
    for (size_t i = 0; i < POOL; i++)
        free(pool[i]);
    return NULL;
}

static pthread_barrier_t all_threads;

/* Without the waits, a thread would end before the next began, and hand the profiler's memory on to it. */
static void *churn_together(void *count)
{
    pthread_barrier_wait(&all_threads);
    churn(count);
    pthread_barrier_wait(&all_threads);
    return NULL;
}

static void run_threads(void *(*work)(void *), uintptr_t thread_count, uintptr_t calls_each)
{
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&all_threads, NULL, (unsigned)thread_count);
    for (uintptr_t i = 0; i < thread_count; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)calls_each))
            abort();
    for (uintptr_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&all_threads);
}

static void hold_blocks(uintptr_t count)
{
    void **last = NULL;
    for (uintptr_t i = 0; i < count; i++) {
        void **block = malloc(24);
        if (!block)
            abort();
        *block = last;
        last = block;
    }
    while (last) {
        void **next = *last;
        free(last);
        last = next;
    }
}

/* Each bit of `path` chooses one of two calls, so each path has a stack of its own. */
__attribute__((noinline)) static void descend(uintptr_t path, int depth)
{
    if (!depth) {
        void *volatile block = malloc(32);
        free(block);
    } else if (path >> (depth - 1) % 64 & 1) {
        descend(path, depth - 1);
        __asm__ volatile("nop");
    } else {
        descend(path, depth - 1);
        __asm__ volatile("nop; nop");
    }
}

static void run_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        churn((void *)BRIEF_CALLS);
        exit(0);
    }
    if (child < 0 || waitpid(child, NULL, 0) < 0)
        abort();
}

/* As a pre-forking server does. */
static void run_workers(uintptr_t calls_each)
{
    for (int i = 0; i < WORKERS; i++) {
        if (fork() == 0) {
            churn((void *)calls_each);
            exit(0);
        }
    }
    for (int i = 0; i < WORKERS; i++)
        if (wait(NULL) < 0)
            abort();
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";
    uintptr_t count = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    uintptr_t thread_count = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
    if (!strcmp(shape, "events"))
        churn((void *)(count / 2));
    else if (!strcmp(shape, "parallel") && thread_count && thread_count <= MAX_THREADS)
        run_threads(churn_together, thread_count, count / thread_count);
    else if (!strcmp(shape, "blocks"))
        hold_blocks(count);
    else if (!strcmp(shape, "stacks"))
        for (uintptr_t path = 0; path < count; path++)
            descend(path, STACK_DEPTH);
    else if (!strcmp(shape, "deep"))
        for (uintptr_t path = 0; path < count; path++)
            descend(path * 0x9e3779b97f4a7c15U, 400);
    else if (!strcmp(shape, "threads"))
        for (uintptr_t i = 0; i < count; i += BRIEF_THREADS_AT_ONCE)
            run_threads(churn, count - i < BRIEF_THREADS_AT_ONCE ? count - i : BRIEF_THREADS_AT_ONCE,
                        BRIEF_CALLS);
    else if (!strcmp(shape, "processes"))
        for (uintptr_t i = 0; i < count; i++)
            run_child();
    else if (!strcmp(shape, "workers"))
        run_workers(count / 2 / WORKERS);
    else
        return strcmp(shape, "nothing") ? 2 : 0;
    return 0;
}
