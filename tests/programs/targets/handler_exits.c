// A timer's handler calls exit in the middle of an allocation loop, and an exit handler allocates.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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

static void last(void)
{
    for (int i = 0; i < 10; i++)
        free(keep(malloc(3000))); /* EXPECT calls=100 bytes=300000 */
}
static void on_alarm(int s)
{
    (void)s;
    exit(0);
}
int main(void)
{
    for (int n = 0; n < 10; n++) {
        if (fork() == 0) {
            atexit(last);
            signal(SIGALRM, on_alarm);
            free(keep(malloc(20)));
            ualarm(1000 + 100 * n, 0);
            for (;;)
                free(keep(malloc(20)));
        }
        int st;
        CHECK(wait(&st) > 0 && st == 0);
    }
    return 0;
}
