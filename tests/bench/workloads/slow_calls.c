/* Makes 20 million calls, and prints how many in a million took over 50 µs of wall time. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 20000000, POOL = 256, SLOW_NS = 50000 };

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void)
{
    static void *volatile pool[POOL];
    long slow_count = 0;
    long before_ns = now_ns();
    for (size_t i = 0; i < CALLS; i++) {
        void *block = pool[i % POOL];
        if (block)
            free(block);
        pool[i % POOL] = block ? NULL : malloc(16 + i % 7 * 24);
        long after_ns = now_ns();
        slow_count += after_ns - before_ns > SLOW_NS;
        before_ns = after_ns;
    }
    printf("%.1f\n", (double)slow_count * 1e6 / CALLS);
    return 0;
}
