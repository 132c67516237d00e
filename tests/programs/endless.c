// Usage: endless COUNTS. Three threads allocate until the process is killed. After each call has returned, a
// thread adds one to its 64-bit number in the file COUNTS, which appears once all is ready.
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 3, POOL = 64, LONGEST_LIFE_S = 60 };

static void *work(void *argument)
{
    volatile uint64_t *count = argument;
    void *volatile pool[POOL] = {0};
    for (;; ++*count) {
        if (*count % 4096 == 4095)
            usleep(1000);
        free(pool[*count % POOL]);
        pool[*count % POOL] = malloc(16 + *count % 200); /* COUNTED */
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    alarm(LONGEST_LIFE_S);
    char draft[4096];
    snprintf(draft, sizeof draft, "%s.new", argv[1]);
    int fd = open(draft, O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (fd < 0 || ftruncate(fd, THREADS * sizeof(uint64_t)) != 0)
        return 1;
    uint64_t *counts = mmap(NULL, THREADS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (counts == MAP_FAILED || rename(draft, argv[1]) != 0)
        return 1;
    pthread_t thread;
    for (int i = 1; i < THREADS; i++)
        if (pthread_create(&thread, NULL, work, &counts[i]) != 0)
            return 1;
    work(&counts[0]);
}
