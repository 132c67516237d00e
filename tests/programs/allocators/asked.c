// Calls malloc for a while where asking the allocator for its statistics would hang or show, with a heap that
// is large enough to be asked about.
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// BUILD: -lm

enum { COUNT = 60000, BYTES = 500, WHILE_NS = 300000000 };

char *volatile blocks[COUNT], *volatile brief;

// Else jemalloc would take a lock now and then, to shrink the thread's cache.
const char *malloc_conf = "tcache_gc_incr_bytes:1099511627776";

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

// The thread's cache serves these without a lock.
static void call_for_a_while(void)
{
    for (long end_ns = now_ns() + WHILE_NS; now_ns() < end_ns;) {
        brief = malloc(BYTES);
        free(brief);
    }
}

// A handler that is registered before the allocator's runs after it, with all its locks held.
static void register_first(void)
{
    pthread_atfork(call_for_a_while, NULL, NULL);
}

__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = register_first;

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        blocks[i] = memset(malloc(BYTES), 'b', BYTES);
    for (int i = 0; i < COUNT; i++)
        if (i % 8)
            free(blocks[i]);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    feclearexcept(FE_ALL_EXCEPT);
    call_for_a_while();
    printf("floating-point flags: %d\n", fetestexcept(FE_ALL_EXCEPT));
    return 0;
}
