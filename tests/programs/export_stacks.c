/* Thousands of stacks, two threads, a spike between two pauses, and a file name that is full of syntax. */
// BUILD: -D_GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { DEPTH = 11, PAUSE_US = 60000 };

static void *volatile kept;
static volatile int turns;

static void awkward(void);

/* Each path is a stack of its own. */
APART static void wander(unsigned path, int depth)
{
    if (!depth) {
        kept = malloc(16 + path % 64); /* WANDER */
        free(kept);
    } else if (path >> (depth - 1) & 1) {
        wander(path, depth - 1);
        turns++;
    } else {
        turns--;
        wander(path, depth - 1);
        kept = NULL;
    }
}

APART static void spike(void)
{
    void *block = kept = malloc(1 << 20); /* SPIKE */
    usleep(PAUSE_US);
    free(block);
    usleep(PAUSE_US);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "wor\"ker\\");
    for (int i = 0; i < 300; i++) {
        kept = malloc(100); /* WORK */
        free(kept);
    }
    return unused;
}

/* With the argument "crowd", it starts 40 threads and a child. */
int main(int argc, char **argv)
{
    int is_crowded = argc > 1 && argv[1][0] == 'c';
    spike();
    for (unsigned path = 0; path < 1 << DEPTH; path++)
        wander(path, DEPTH);
    for (int i = 0; i < (is_crowded ? 40 : 1); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    if (is_crowded && fork() == 0) {
        work(NULL);
        awkward();
        _exit(0);
    }
    wait(NULL);
    awkward();
    return 0;
}

#line 7 "a;b<i>&\"]]>\033[2J.c"
APART static void awkward(void)
{
    kept = malloc(77777);
}
