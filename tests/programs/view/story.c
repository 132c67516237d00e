/* Two threads and a child that allocate in different ways at different times, under names that look like
 * markup. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 60, CHILD_ROUND = 20, BALLAST_BYTES = 4 << 20 };

static void *volatile sink;
static void *volatile kept[ROUNDS];

static APART void name_that_a_test_rewrites_into_markup(void)
{
    sink = malloc(77000); /* </script><!--<script><img src=x onerror=alert(2)> */
    free(sink);
}

static APART void copy_name(void)
{
    void *volatile name = strdup("a name"); /* through the library */
    free(name);
}

static APART void keep(int round)
{
    kept[round] = malloc(10000); /* kept to the end */
}

static APART void *grow(void *buffer, int round)
{
    void *volatile grown = realloc(buffer, (size_t)1000 * (round + 1)); /* grown */
    return grown;
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "<b>worker</b>");
    for (int round = 0; round < ROUNDS; round++) {
        void *volatile scratch = malloc(300 + 900 * (round % 7)); /* held over a pause */
        usleep(1000);
        free(scratch);
        copy_name();
    }
    return unused;
}

/* For a while it has more RSS than its parent, which has more over the whole run. */
static void run_child(void)
{
    char *volatile ballast = malloc(BALLAST_BYTES); /* the child's */
    memset(ballast, 1, BALLAST_BYTES);
    for (int round = 0; round < 10; round++) {
        copy_name();
        usleep(1000);
    }
    exit(0);
}

int main(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    void *buffer = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        keep(round);
        buffer = grow(buffer, round);
        copy_name(); /* from main */
        copy_name();
        if (round % 10 == 5)
            name_that_a_test_rewrites_into_markup();
        if (round == CHILD_ROUND && fork() == 0)
            run_child();
        usleep(1500);
    }
    pthread_join(worker, NULL);
    wait(NULL);
    char *volatile ballast = malloc(2 * BALLAST_BYTES); /* the parent's */
    memset(ballast, 1, 2 * BALLAST_BYTES);
    free(ballast);
    free(buffer);
    return 0;
}
