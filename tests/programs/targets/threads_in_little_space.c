// Runs 200 threads with small stacks in 160 MiB of address space, and then takes 64 MiB of it in one block.
#define _GNU_SOURCE
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(c)                                                                                             \
    do {                                                                                                     \
        if (!(c)) {                                                                                          \
            dprintf(2, "line %d: failed: %s\n", __LINE__, #c);                                               \
            _exit(1);                                                                                        \
        }                                                                                                    \
    } while (0)
static void *keep(void *p)
{
    __asm__ volatile("" : "+r"(p) : : "memory");
    return p;
}

static pthread_barrier_t all;
static void *work(void *a)
{
    void *p = keep(malloc(71)); /* EXPECT calls=200 bytes=14200 */
    CHECK(p);
    pthread_barrier_wait(&all);
    free(p);
    pthread_barrier_wait(&all);
    return a;
}
int main(void)
{
    mallopt(M_ARENA_MAX, 1);
    CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){160 << 20, 160 << 20}));
    pthread_attr_t at;
    pthread_attr_init(&at);
    pthread_attr_setstacksize(&at, 65536);
    pthread_barrier_init(&all, NULL, 201);
    pthread_t t[200];
    for (int i = 0; i < 200; i++)
        CHECK(!pthread_create(&t[i], &at, work, NULL));
    pthread_barrier_wait(&all);
    void *big = keep(malloc(64 << 20));
    CHECK(big);
    free(big);
    pthread_barrier_wait(&all);
    for (int i = 0; i < 200; i++)
        pthread_join(t[i], NULL);
    return 0;
}
