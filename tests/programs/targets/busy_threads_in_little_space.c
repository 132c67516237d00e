// Runs 100 threads that allocate much, some from deep stacks, with 100 MiB of address space to spare. Then it
// takes 56 MiB of that in one block.
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHECK(c)                                                                                             \
    do {                                                                                                     \
        if (!(c)) {                                                                                          \
            dprintf(2, "line %d: failed: %s\n", __LINE__, #c);                                               \
            _exit(1);                                                                                        \
        }                                                                                                    \
    } while (0)

enum { THREADS = 100 };

const char *malloc_conf = "narenas:1,tcache:false";

static pthread_barrier_t all;

__attribute__((noinline)) static void *descend(size_t depth, size_t size)
{
    void *block = depth ? descend(depth - 1, size) : malloc(size);
    __asm__ volatile("" : "+r"(block) : : "memory");
    CHECK(block);
    return block;
}

static void *work(void *depth)
{
    for (size_t i = 0; i < 2500; i++)
        free(descend((size_t)depth + i % 8, 40)); /* EXPECT calls=250000 bytes=10000000 */
    pthread_barrier_wait(&all);
    pthread_barrier_wait(&all);
    return NULL;
}

int main(void)
{
    mallopt(M_ARENA_MAX, 1);
    free(descend(0, 1));
    /* An allocator may have taken much by now. The recorder has not, but for its fixed part. */
    FILE *sizes = fopen("/proc/self/statm", "r");
    char line[200];
    CHECK(sizes && fgets(line, sizeof line, sizes) && !fclose(sizes));
    rlim_t most_bytes = strtoul(line, NULL, 10) * (rlim_t)getpagesize() + (100 << 20);
    CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){most_bytes, most_bytes}));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 65536);
    pthread_barrier_init(&all, NULL, THREADS + 1);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], &attributes, work, (void *)(size_t)(i % 10 ? 0 : 100)));
    pthread_barrier_wait(&all);
    free(descend(0, 56 << 20));
    pthread_barrier_wait(&all);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
