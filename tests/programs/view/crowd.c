/* More stacks, threads and processes than a page tells apart. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEPTH = 16, PASSES = 6, THREADS = 300, CHILDREN = 140 };

static void *volatile sink;
static volatile int returns;

/* Each leaf has a stack of its own. */
static __attribute__((noinline)) void branch(int depth, unsigned path)
{
    if (!depth) {
        void *old = sink;
        sink = malloc(100000 + path % 1000);
        free(old);
        return;
    }
    branch(depth - 1, path * 2);
    returns++;
    branch(depth - 1, path * 2 + 1);
    returns++;
}

static void *leave_block(void *unused)
{
    void *volatile block = malloc(24);
    return block ? unused : NULL;
}

int main(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0)
            exit(leave_block(NULL) != NULL);
        wait(NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leave_block, NULL);
        pthread_join(thread, NULL);
    }
    for (int pass = 0; pass < PASSES; pass++)
        branch(DEPTH, 0);
    return 0;
}
