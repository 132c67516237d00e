// Runs short of memory in the way that its argument names.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile size_t huge = 1000000000000000;
static volatile size_t top_bit = (size_t)1 << 63;
static void *volatile kept;

static void work(int calls)
{
    for (int i = 0; i < calls; i++)
        free(kept = malloc(1000));
}

static void fail_in_loop(void)
{
    uint64_t random = 1;
    for (int i = 0; i < 1000000; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        kept = malloc(random | top_bit); // in a loop
    }
}

static void exhaust(void)
{
    while ((kept = malloc(40))) // exhausts
        continue;
    puts("out of memory");
    exit(1);
}

static void limit_own_data(void)
{
    work(100);
    struct rlimit limit = {64 << 20, 64 << 20};
    setrlimit(RLIMIT_DATA, &limit);
}

static __attribute__((noinline)) void take_what_there_is(void)
{
    static volatile size_t size;
    size = huge * 16;
    do
        size /= 16;
    while (!(kept = malloc(size)));
}

static void fail_once(void)
{
    kept = malloc(huge); // once
}

/* All on one line, as when a runtime prints a backtrace from inside the call. */
#define ALLOCATE_OR_EXPLAIN(size)                                                                            \
    for (int frame = (kept = malloc(size)) ? 0 : 5000; frame > 0; frame--)                                   \
    free(kept = malloc(100))

static void fail_at_length(void)
{
    ALLOCATE_OR_EXPLAIN(huge); // explained
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "loop") == 0)
            fail_in_loop();
        else if (strcmp(argv[i], "limit") == 0)
            limit_own_data();
        else if (strcmp(argv[i], "exhaust") == 0)
            exhaust();
        else if (strcmp(argv[i], "retry") == 0)
            take_what_there_is();
        else if (strcmp(argv[i], "fail") == 0)
            fail_once();
        else if (strcmp(argv[i], "explain") == 0)
            fail_at_length();
        else if (strcmp(argv[i], "work") == 0)
            work(50000);
        else if (strcmp(argv[i], "abort") == 0)
            abort();
        else if (strcmp(argv[i], "term") == 0)
            raise(SIGTERM);
        else if (strcmp(argv[i], "error") == 0)
            return 1;
    }
    return 0;
}
