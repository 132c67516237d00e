// 1,000 threads start to allocate at the same moment. None may have to wake up often while it waits its turn.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { THREADS = 1000, BLOCKS = 200, MOST_SLEEPS_EACH = 100 };

static pthread_barrier_t barrier;

static void *work(void *unused)
{
    void *volatile blocks[BLOCKS];
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(64); /* EXPECT calls=200000 bytes=12800000 */
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    return unused;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 128 << 10);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &small_stack, work, NULL))
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (usage.ru_nvcsw > THREADS * MOST_SLEEPS_EACH)
        printf("the threads went to sleep %ld times\n", usage.ru_nvcsw);
    return 0;
}
