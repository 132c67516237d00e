// Starts a copy of itself with only the loader's and the log directory's variables. The copy prints its other
// variables.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

int main(int argc, char **argv)
{
    free(keep(malloc(89))); /* EXPECT calls=2 bytes=178 */
    if (argc > 1) {
        for (char **e = environ; *e; e++)
            if (strncmp(*e, "LD_PRELOAD=", 11) && strncmp(*e, "HEAPPROF_", 9))
                puts(*e);
        return 0;
    }
    char *env[5] = {"A=1"};
    int n = 1, st;
    for (char **e = environ; *e; e++)
        if (!strncmp(*e, "LD_PRELOAD=", 11) || !strncmp(*e, "HEAPPROF_DIR=", 13))
            env[n++] = *e;
    if (!fork())
        execle(argv[0], argv[0], "2", (char *)NULL, env);
    CHECK(wait(&st) > 0 && !st);
    return 0;
}
