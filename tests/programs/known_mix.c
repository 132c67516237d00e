// Two threads allocate a known mix of sizes and lifetimes, through each kind of call, for sampling to
// estimate.
#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 200000, RING = 64 };

static void *keep(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

static void *work(void *unused)
{
    void *ring[RING] = {0};
    for (int i = 0; i < ROUNDS; i++) {
        void *tiny = keep(malloc(8));            /* TINY */
        tiny = keep(reallocarray(tiny, 10, 20)); /* REGROWN */
        free(tiny);
        free(ring[i % RING]);
        ring[i % RING] = keep(calloc(4, 100)); /* RING */
        if (i % 10 == 0)
            keep(malloc(500)); /* KEPT */
        if (i % 10000 == 0)
            free(keep(aligned_alloc(64, 1 << 20))); /* HUGE */
    }
    for (int i = 0; i < RING; i++)
        free(ring[i]);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL))
        return 1;
    work(NULL);
    return pthread_join(thread, NULL);
}
