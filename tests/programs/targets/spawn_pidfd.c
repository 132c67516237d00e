// Starts a copy of itself with pidfd_spawn and pidfd_spawnp, if a weak symbol says that glibc has them, and
// with posix_spawn if not. The children get only LD_PRELOAD of the environment. It prints which it used.
#define _GNU_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

__attribute__((weak)) __typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;

static void *volatile sink;

static int run(__typeof__(posix_spawn) *spawn, char *program)
{
    char *arguments[] = {program, "child", NULL};
    char preload[4096];
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "");
    int handle = 0;
    int status = 1;
    return spawn(&handle, program, NULL, NULL, arguments, (char *[]){preload, NULL}) != 0 ||
           wait(&status) < 0 || status != 0;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        free(sink = malloc(33)); /* EXPECT calls=2 bytes=66 */
        return 0;
    }
    char *program = getenv("CHILD") ? getenv("CHILD") : argv[0];
    puts(pidfd_spawn ? "pidfd_spawn" : "posix_spawn");
    return run(pidfd_spawn ? pidfd_spawn : posix_spawn, program) ||
           run(pidfd_spawnp ? pidfd_spawnp : posix_spawnp, program);
}
