// One thread allocates while another keeps putting its own file on the lowest free descriptor. Prints the
// size of that file, to which the program writes nothing.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *volatile sink;
static atomic_bool is_done;

static void *allocate(void *unused)
{
    for (int i = 0; i < 5000000; i++)
        free(sink = malloc(32)); /* COUNTED */
    is_done = 1;
    return unused;
}

int main(void)
{
    int file = memfd_create("own", 0);
    int lowest = dup(file);
    pthread_t thread;
    if (lowest < 0 || pthread_create(&thread, NULL, allocate, NULL) != 0)
        return 1;
    struct stat status;
    while (!is_done) {
        close(lowest);
        for (int i = 0; i < 10; i++)
            fstat(file, &status);
        dup2(file, lowest);
        for (int i = 0; i < 10; i++)
            fstat(file, &status);
    }
    pthread_join(thread, NULL);
    fstat(file, &status);
    printf("%lld\n", (long long)status.st_size);
    return 0;
}
