/* A short run that puts every kind of event and chunk into its log, for the fuzzer to start from. */
#include "preload/api/heapprof.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept[16];

static void *work(void *count)
{
    for (size_t i = 0; i < *(size_t *)count; i++) {
        free(kept[i % 16]);
        kept[i % 16] = realloc(malloc(10 + i % 3), 100 + i % 5 * 3000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    pthread_t thread;
    work(&count);
    heapprof_phase("threads");
    if (pthread_create(&thread, NULL, work, &count) || pthread_join(thread, NULL))
        return 1;
    char *pool = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    heapprof_note_allocation(pool, 50);
    munmap(pool + 4096, 4096);
    free(kept[0]);
    kept[0] = aligned_alloc(64, 64);
    free(kept[1]);
    kept[1] = malloc(count << 50);
    shmdt(pool);
    if (fork() == 0) {
        work(&count);
        execle("/bin/true", "true", (char *)NULL, (char *[]){NULL});
        _exit(1);
    }
    return wait(NULL) < 0;
}
