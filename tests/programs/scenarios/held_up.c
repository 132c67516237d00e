/*
 * Fills a table in steps, with a pause after each, and then idles. Given "held", it spends the pauses held up
 * in the kernel, as by a lock or a disk; otherwise it sleeps, as for requests. A second argument has a thread
 * do the filling.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 50, STEP_BYTES = 1 << 20, PAUSE_US = 20000 };

char *table[STEPS];

/* No signal ends a parent's wait in vfork. */
static void be_held_up(void)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    if (vfork() == 0) {
        usleep(PAUSE_US);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
}

static void *fill(void *how)
{
    for (int i = 0; i < STEPS; i++) {
        table[i] = memset(malloc(STEP_BYTES), 1 + i, STEP_BYTES);
        if (strcmp(how, "held") == 0)
            be_held_up();
        else
            usleep(PAUSE_US);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc == 2)
        fill(argv[1]);
    else if (pthread_create(&thread, NULL, fill, argv[1]) == 0)
        pthread_join(thread, NULL);
    usleep(STEPS * PAUSE_US / 2);
    while (wait(NULL) > 0) {
    }
    return 0;
}
