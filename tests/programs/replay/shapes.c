/*
 * Gives its heap the shape that its argument names, works on quietly, and prints its peak and final RSS in
 * bytes. What a replay predicts can thus be checked against a real run under the same allocator.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, BLOCKS = 24000, WORKERS = 4, TILES = 1500 };

static void *volatile last_block;
static void *blocks[BLOCKS];
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t together;

static void *filled(size_t size)
{
    void *block = last_block = malloc(size);
    memset(last_block, 1, size);
    return block;
}

static void fill_and_drain(size_t count, size_t size, size_t blocks_per_key)
{
    for (size_t i = 0; i < count; i++) {
        blocks[i] = filled(size);
        if ((i + 1) % blocks_per_key == 0)
            filled(40);
    }
    filled(600);
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

static void *work(void *unused)
{
    pthread_mutex_lock(&turn);
    fill_and_drain(TILES, 8000, BLOCKS);
    pthread_mutex_unlock(&turn);
    return unused;
}

static void *work_and_stay(void *unused)
{
    work(unused);
    pthread_barrier_wait(&together);
    for (;;)
        pause();
}

static void *work_when_told(void *go)
{
    sem_wait(go);
    return work(NULL);
}

/* All exist from the start, so no stack is used twice, and each ends before the next makes a call. */
static void run_queue(void)
{
    pthread_t threads[3];
    sem_t gos[3];
    for (int i = 0; i < 3; i++) {
        sem_init(&gos[i], 0, 0);
        pthread_create(&threads[i], NULL, work_when_told, &gos[i]);
    }
    for (int i = 0; i < 3; i++) {
        sem_post(&gos[i]);
        pthread_join(threads[i], NULL);
    }
}

static void run_workers(int do_stay)
{
    pthread_barrier_init(&together, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, do_stay ? work_and_stay : work, NULL);
        if (!do_stay)
            pthread_join(thread, NULL);
    }
    if (do_stay)
        pthread_barrier_wait(&together);
}

/* 16 MiB of a large block, 8 MiB of a brief one, 8 MiB of a growing one and 16 MiB outside the heap. */
static void touch_sparsely(void)
{
    char *table = last_block = malloc(256 * MIB);
    for (size_t i = 0; i < 16; i++)
        memset(table + i * 16 * MIB, 1, MIB);
    memset(mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 16 * MIB);
    char *vector = NULL;
    for (size_t size = 64; size <= 8 * MIB; size *= 2) {
        vector = last_block = realloc(vector, size);
        memset(vector + size / 2, 1, size / 2);
    }
    last_block = malloc(256 * MIB);
    memset(last_block, 1, 8 * MIB);
    free(last_block);
}

/* Half a MiB of blocks, each with a page of its own. */
static void align_to_pages(void)
{
    for (size_t i = 0; i < BLOCKS / 3; i++)
        if (posix_memalign(&blocks[i], 4096, 64) == 0)
            memset(last_block = blocks[i], 1, 64);
}

static void go_on_in_child(void)
{
    filled(16 * MIB);
    if (fork() != 0)
        exit(wait(NULL) < 0);
    fill_and_drain(BLOCKS, 1000, BLOCKS);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static unsigned long status_bytes(const char *field)
{
    char status[16384] = {0};
    FILE *file = fopen("/proc/self/status", "r");
    if (!file || !fread(status, 1, sizeof status - 1, file))
        abort();
    fclose(file);
    return strtoul(strstr(status, field) + strlen(field), NULL, 10) * 1024;
}

int main(int argc, char **argv)
{
    const char *shape = argc > 1 ? argv[1] : "";
    double start = seconds();
    if (strcmp(shape, "fragmented") == 0)
        fill_and_drain(BLOCKS, 1000, 3);
    else if (strcmp(shape, "drained") == 0)
        fill_and_drain(BLOCKS, 1000, BLOCKS);
    else if (strcmp(shape, "pool") == 0 || strcmp(shape, "relay") == 0)
        run_workers(strcmp(shape, "pool") == 0);
    else if (strcmp(shape, "queue") == 0)
        run_queue();
    else if (strcmp(shape, "sparse") == 0)
        touch_sparsely();
    else if (strcmp(shape, "aligned") == 0)
        align_to_pages();
    else if (strcmp(shape, "forked") == 0)
        go_on_in_child();
    /* On a busy machine too, this is most of the run, and so is not taken for teardown. */
    for (double end = 2 * seconds() - start + 0.15; seconds() < end; usleep(2000))
        free(filled(100));
    printf("%lu %lu\n", status_bytes("VmHWM:"), status_bytes("VmRSS:"));
    return 0;
}
