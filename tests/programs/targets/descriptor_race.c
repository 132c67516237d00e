// Expects the lowest free descriptor from every open, while other threads allocate, load code and start.
#define _GNU_SOURCE
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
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

static atomic_int done;
static void *churn(void *a)
{
    for (int i = 0; i < 10000; i++)
        free(keep(malloc(50))); /* EXPECT calls=200000 bytes=10000000 */
    return a;
}
static void *starter(void *a)
{
    for (int i = 0; i < 20; i++) {
        pthread_t t;
        CHECK(!pthread_create(&t, NULL, churn, NULL));
        pthread_join(t, NULL);
    }
    done = 1;
    return a;
}
int main(void)
{
    mallopt(M_ARENA_MAX, 1);
    int lowest = dup(1);
    close(lowest);
    pthread_t t;
    CHECK(!pthread_create(&t, NULL, starter, NULL));
    while (!done) {
        int fd = dup(1);
        CHECK(fd == lowest);
        CHECK(close(fd) == 0);
    }
    pthread_join(t, NULL);
    return 0;
}
