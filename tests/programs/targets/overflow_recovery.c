// Overflows its stack while allocating, and recovers on an alternate stack, where it allocates again.
#define _GNU_SOURCE
#include <pthread.h>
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
static void on_fault(int s)
{
    (void)s;
    free(keep(malloc(700))); /* EXPECT calls=5 bytes=3500 */
    siglongjmp(back, 1);
}
__attribute__((noinline)) static int dive(int n)
{
    volatile char pad[100];
    pad[0] = 1;
    free(keep(malloc(20)));
    return n < 0 ? 0 : dive(n + 1) + pad[0];
}
static void *work(void *a)
{
    static char alt[32768];
    sigaltstack(&(stack_t){.ss_sp = alt, .ss_size = sizeof alt}, NULL);
    free(keep(malloc(700)));
    for (volatile int i = 0; i < 5; i++) {
        if (!sigsetjmp(back, 1))
            dive(0);
        free(keep(malloc(800))); /* EXPECT calls=5 bytes=4000 */
    }
    return a;
}
int main(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    pthread_attr_t at;
    pthread_attr_init(&at);
    pthread_attr_setstacksize(&at, 256 << 10);
    pthread_t t;
    CHECK(!pthread_create(&t, &at, work, NULL));
    pthread_join(t, NULL);
    return 0;
}
