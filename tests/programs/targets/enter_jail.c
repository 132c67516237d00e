// Moves into an empty root, where there is neither /proc nor the log, and allocates past several buffers.
// Without the right to do so, it only sets a umask that forbids everything.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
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

static void *serve(void *unused)
{
    for (int i = 0; i < 100000; i++)
        free(keep(malloc(15))); /* EXPECT calls=200000 bytes=3000000 */
    return unused;
}

int main(void)
{
    pthread_t thread;
    umask(0777);
    CHECK(chroot(".") != 0 || chdir("/") == 0);
    serve(NULL);
    CHECK(pthread_create(&thread, NULL, serve, NULL) == 0 && pthread_join(thread, NULL) == 0);
    puts("served in the jail");
    return 0;
}
