// Locks all its memory, present and future, and goes on allocating in several threads.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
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

static void *work(void *a)
{
    for (int i = 0; i < 100000; i++)
        free(keep(malloc(103))); /* EXPECT calls=400000 bytes=41200000 */
    return a;
}
int main(void)
{
    printf("mlockall: %d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    for (int i = 0; i < 4; i++) {
        pthread_t t;
        CHECK(!pthread_create(&t, NULL, work, NULL));
        pthread_join(t, NULL);
    }
    return 0;
}
