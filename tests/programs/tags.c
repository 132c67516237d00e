// Tags through heapprof.h. Every block comes from one line, so only its tag tells it from the others.
#include <heapprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile last;

__attribute__((noinline)) static void *take(size_t size)
{
    return last = malloc(size); // TAKE
}

static void *work(void *name)
{
    take(1);
    heapprof_tag(name);
    for (int i = 0; i < 20000; i++)
        free(take(50));
    return take(7);
}

static void nest(void)
{
    HEAPPROF_TAG_SCOPE("outer");
    take(100);
    {
        char name[] = "inner";
        HEAPPROF_TAG_SCOPE(name);
        memset(name, 'x', sizeof name - 1);
        take(20);
    }
    take(100);
}

static void tag_a_child(void)
{
    HEAPPROF_TAG_SCOPE("forked");
    if (fork() == 0)
        _exit(!take(33));
    wait(NULL);
}

static int tag_each_call(int count)
{
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        heapprof_tag(name);
        free(take(8));
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return tag_each_call((int)strtol(argv[1], NULL, 10));
    nest();
    heapprof_tag("early");
    void *early = take(4000);
    take(500);
    heapprof_phase("late");
    heapprof_tag("freeing");
    free(early);

    /* The second thread takes the first one's lane over. */
    char long_name[300] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    char *names[] = {"<b>\033[31m", long_name};
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, names[i]);
        pthread_join(thread, NULL);
    }
    tag_a_child();
    heapprof_tag(NULL);
    take(1);
    return 0;
}
