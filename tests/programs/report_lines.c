/* Lines whose every figure follows from the source. With an argument, a forked child churns too. */
// BUILD: -D_GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))

static void *volatile kept;

APART static void *xmalloc(size_t size)
{
    void *block = malloc(size); /* INSIDE */
    if (!block)
        abort();
    return block;
}

APART static void churn(int count)
{
    for (int i = 0; i < count; i++) {
        kept = malloc(100); /* CHURN */
        free(kept);
    }
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    churn(300); /* WORKER */
    kept = NULL;
    return unused;
}

int main(int argc, char **argv)
{
    churn(1000);            /* MAIN */
    kept = malloc(1 << 20); /* SPIKE */
    free(kept);
    kept = xmalloc(777); /* LEAK */
    pthread_t thread;
    pthread_create(&thread, NULL, work, argv);
    pthread_join(thread, NULL);
    if (argc > 1 && fork() == 0) {
        churn(50);
        _exit(0);
    }
    wait(NULL);
    return 0;
}
