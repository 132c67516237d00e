// Execs from a second thread, after chdir, with a hand-built environment and with its standard streams
// closed.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static char self[PATH_MAX];
static void *churn(void *a)
{
    for (;;)
        free(keep(malloc(9)));
    return a;
}
static void *replace(void *a)
{
    execl(self, self, "1", (char *)NULL);
    return a;
}
int main(int argc, char **argv)
{
    int stage = argc > 1 ? atoi(argv[1]) : 0;
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    CHECK(execl("/absent", "absent", (char *)NULL) < 0 && errno == ENOENT);
    for (int i = 0; i < 200; i++)
        free(keep(malloc(89))); /* EXPECT calls=800 bytes=71200 */
    pthread_t t;
    if (stage == 0) {
        pthread_create(&t, NULL, churn, NULL);
        pthread_create(&t, NULL, replace, NULL);
        pthread_join(t, NULL);
    }
    if (stage == 1) {
        char *env[5] = {"A=1"};
        int n = 1;
        for (char **e = environ; *e; e++)
            if (!strncmp(*e, "LD_PRELOAD=", 11) || !strncmp(*e, "HEAPPROF_DIR=", 13))
                env[n++] = *e;
        CHECK(!chdir("/"));
        execle(self, self, "2", (char *)NULL, env);
    }
    if (stage == 2) {
        close(0);
        close(1);
        close(2);
        execl(self, self, "3", (char *)NULL);
    }
    CHECK(stage == 3 && open("/dev/null", O_RDONLY) == 0 && dup(0) == 1 && dup(0) == 2 && dup(0) == 3);
    return 0;
}
