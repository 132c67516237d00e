// A timeout leaves an allocation loop through siglongjmp, as interpreters do. Later calls must still count.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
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

static sigjmp_buf back;
static void on_alarm(int s)
{
    (void)s;
    siglongjmp(back, 1);
}
__attribute__((noinline)) static void deeper(void)
{
    volatile char pad[2000];
    pad[0] = 0;
    free(keep(malloc(3001))); /* EXPECT calls=50 bytes=150050 */
    pad[1] = pad[0];
}
int main(void)
{
    signal(SIGALRM, on_alarm);
    void *volatile block = malloc(20);
    for (volatile int n = 0; n < 50; n++) {
        if (!sigsetjmp(back, 1)) {
            ualarm(500, 0);
            /* Resizing in place leaves the allocator sound wherever it is cut off. */
            for (;;)
                keep(realloc(keep(block), 20));
        }
        deeper();
        free(keep(malloc(3000))); /* EXPECT calls=50 bytes=150000 */
    }
    return 0;
}
