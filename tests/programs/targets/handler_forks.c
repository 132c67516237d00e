// A timer's handler forks in the middle of an allocation loop. Each child returns from the handler and goes
// on.
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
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

static volatile sig_atomic_t child, forks;
static void on_alarm(int s)
{
    (void)s;
    int e = errno;
    if (forks < 40) {
        forks++;
        pid_t p = forks % 2 ? fork() : _Fork();
        if (p == 0)
            child = 1;
        if (p == 0 && forks % 4 < 2)
            free(keep(malloc(500))); /* EXPECT calls=20 bytes=10000 */
    }
    errno = e;
}
int main(void)
{
    free(keep(malloc(500)));
    free(keep(malloc(20)));
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    while (forks < 40 && !child)
        free(keep(malloc(20)));
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    for (int i = 0; i < 100; i++)
        free(keep(malloc(33))); /* EXPECT calls=4100 bytes=135300 */
    if (child)
        _exit(0);
    int st;
    while (wait(&st) > 0)
        CHECK(st == 0);
    return 0;
}
