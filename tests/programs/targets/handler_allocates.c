// A timer's handler allocates from a size class of its own while the interrupted loop uses another.
#define _GNU_SOURCE
#include <signal.h>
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

static volatile sig_atomic_t ticks;
static void on_alarm(int s)
{
    (void)s;
    if (ticks < 300) {
        ticks++;
        free(keep(malloc(500))); /* EXPECT calls=300 bytes=150000 */
    }
}
int main(void)
{
    free(keep(malloc(500)));
    free(keep(malloc(20)));
    signal(SIGALRM, on_alarm);
    ualarm(200, 200);
    while (ticks < 300)
        free(keep(malloc(20)));
    ualarm(0, 0);
    return 0;
}
