// The main thread waits for a lock, where it cannot be borrowed. The only other thread waits for a byte on
// standard input, on the stack that the argument names: "own", "small" or "coroutine". Then it allocates.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_locked;
static char coroutine_stack[1 << 20];
static void *volatile sink;

static void work(void)
{
    char byte = 0;
    while (read(STDIN_FILENO, &byte, 1) == 1 && byte == 'a') {
        free(sink = malloc(10)); // in the worker
        puts("allocated");
    }
}

static void *run(void *stack)
{
    ucontext_t own;
    ucontext_t coroutine;
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&is_locked);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = coroutine_stack, .ss_size = sizeof coroutine_stack};
    coroutine.uc_link = &own;
    makecontext(&coroutine, work, 0);
    if (strcmp(stack, "coroutine") == 0)
        swapcontext(&own, &coroutine);
    else
        work();
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (strcmp(argv[argc - 1], "small") == 0)
        pthread_attr_setstacksize(&attributes, 32 << 10);
    pthread_barrier_init(&is_locked, NULL, 2);
    pthread_create(&thread, &attributes, run, argv[argc - 1]);
    pthread_barrier_wait(&is_locked);
    puts("ready");
    pthread_mutex_lock(&lock);
    puts("done");
    return 0;
}
