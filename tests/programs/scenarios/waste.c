/*
 * Programs whose RSS is not their live heap. A name starts with the verdict that is due. With FIX set they
 * follow the advice. Most print their RSS in bytes near the end: its peak if PEAK is set, and again after
 * malloc_trim if TRIM is.
 */
#define _GNU_SOURCE
#include "scenario.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 48000, WORKERS = 4, MAX_BLOCKS = 1 << 23 };

static void **rows;
static void **keys;
static int is_fixed;

static void print_status(const char *label)
{
    char text[4096] = "";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status || !fread(text, 1, sizeof text - 1, status))
        abort();
    fclose(status);
    printf("%lu\n", strtoul(strstr(text, label) + strlen(label), NULL, 10) * KIB);
}

static void finish(size_t rounds)
{
    serve(rounds);
    print_status(getenv("PEAK") ? "VmHWM:" : "VmRSS:");
    if (getenv("TRIM")) {
        malloc_trim(0);
        print_status("VmRSS:");
    }
}

static void *xmalloc(size_t size)
{
    return FILLED(size);
}

static void free_all(void **blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

static void import(void)
{
    size_t count = ROWS * size_factor;
    char *pool = is_fixed ? malloc(count / 3 * 40) : NULL;
    for (size_t i = 0; i < count; i++) {
        rows[i] = xmalloc(1000);
        if (i % 3 == 0)
            keys[i / 3] = pool ? touch(pool + i / 3 * 40, 40) : xmalloc(40); /* BLAME fragmentation-mixed fragmentation-quiet fragmentation-beside-table fragmentation-inherited */
    }
    free_all(rows, count);
}

static void mixed(void)
{
    import();
    finish(80);
    if (!is_fixed)
        free_all(keys, ROWS * size_factor / 3);
}

static void quiet(void)
{
    import();
    pause_ms(500);
}

static void beside_table(void)
{
    for (size_t i = 0; i < 400000; i++)
        touch(malloc(100), 100);
    mixed();
}

static void thinned(void)
{
    size_t count = 4 * ROWS * size_factor;
    for (size_t i = 0; i < count; i++)
        rows[i] = FILLED(240); /* BLAME fragmentation-thinned */
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (random() % 10)
            free(rows[i]);
        else
            keys[kept++] = rows[i];
    }
    if (is_fixed) {
        touch(malloc(kept * 240), kept * 240);
        free_all(keys, kept);
        malloc_trim(0);
    }
    finish(80);
}

/* Records pile up, and each batch is too large for the gaps that the last one left between them. */
static void creeping(void)
{
    size_t count = 400 * size_factor;
    for (size_t batch = 0; batch < 40; batch++) {
        for (size_t i = 0; i < count; i++) {
            rows[i] = FILLED(1000 + batch * 32);
            touch(malloc(3000), 3000); /* BLAME leak-with-gaps */
        }
        free_all(rows, count);
        serve(3);
    }
}

static void drain(void **blocks, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        blocks[i] = FILLED(size); /* BLAME retention-heap-top retention-fast-bins retention-thread-arenas retention-long-epilogue retention-mmap-threshold retention-quiet */
    touch(malloc(size + 64), 64);
    free_all(blocks, count);
    if (is_fixed)
        malloc_trim(0);
}

static void heap_top(void)
{
    drain(rows, ROWS * size_factor, 1000);
    finish(80);
}

static void quiet_heap_top(void)
{
    drain(rows, ROWS * size_factor, 1000);
    pause_ms(500);
}

static void fast_bins(void)
{
    drain(rows, 12 * ROWS * size_factor, 64);
    pause_ms(400);
    free(FILLED(64));
}

static void mmap_threshold(void)
{
    free(FILLED(2 * MIB));
    drain(rows, 48 * size_factor, MIB);
    finish(80);
}

static pthread_barrier_t gate;

static void *render(void *unused)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    drain(rows, 2000 * size_factor, 8000);
    pthread_mutex_unlock(&turn);
    pthread_barrier_wait(&gate);
    return unused;
}

static void thread_arenas(void)
{
    pthread_t threads[WORKERS];
    pthread_barrier_init(&gate, NULL, WORKERS + 1);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, render, NULL);
    pthread_barrier_wait(&gate);
    finish(80);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

/* The free pages go back to the system well before the exit. */
static void long_epilogue(void)
{
    drain(rows, 6000 * size_factor, 8000);
    serve(120);
    malloc_trim(0);
    serve(35);
}

static void leak_after_import(void)
{
    import();
    for (size_t round = 0; round < 100; round++) {
        touch(malloc(256 * KIB * size_factor), 256 * KIB * size_factor); /* BLAME leak-beside-fragmentation */
        serve(1);
    }
}

static void map_segments(int fd)
{
    size_t size = 400 * KIB * size_factor;
    for (size_t i = 0; i < 100; i++) {
        int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
        rows[i] = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, fd < 0 ? 0 : (off_t)(i * size)); /* BLAME non-heap-mappings non-heap-file */
        touch(rows[i], size);
        serve(1);
    }
    for (size_t i = 0; i < 100; i++)
        munmap(rows[i], size);
}

static void mappings(void)
{
    map_segments(-1);
}

static int cached_file(size_t size)
{
    int fd = memfd_create("segments", 0);
    if (fd < 0 || posix_fallocate(fd, 0, (off_t)size))
        abort();
    for (size_t at = 0; at < size; at += 4 * KIB)
        if (pwrite(fd, "x", 1, (off_t)at) != 1)
            abort();
    return fd;
}

static void file_mappings(void)
{
    map_segments(cached_file(40000 * KIB * size_factor));
}

static void unread_file(void)
{
    rows[0] = mmap(NULL, 48 * MIB, PROT_READ, MAP_SHARED, cached_file(48 * MIB), 0);
    serve(80);
}

static void *use_stack(void *waits)
{
    char frame[MIB];
    touch(frame, sizeof frame);
    if (waits)
        pthread_barrier_wait(&gate);
    return NULL;
}

static void run_threads(void *waits)
{
    pthread_t threads[40];
    pthread_barrier_init(&gate, NULL, 41);
    for (size_t i = 0; i < 40; i++) {
        pthread_create(&threads[i], NULL, use_stack, waits); /* BLAME non-heap-stacks */
        serve(2);
    }
    if (waits)
        pthread_barrier_wait(&gate);
    for (size_t i = 0; i < 40; i++)
        pthread_join(threads[i], NULL);
}

static void stacks(void)
{
    run_threads(&gate);
}

static void padded(void)
{
    size_t count = 600000 * size_factor;
    char *pool = is_fixed ? malloc(count * 3) : NULL;
    for (size_t i = 0; i < count; i++)
        touch(pool ? pool + i * 3 : malloc(3), 3); /* BLAME bloat-padding */
    finish(80);
}

/* Large blocks are mapped where the stacks of finished threads were. */
static void after_threads(void)
{
    run_threads(NULL);
    for (size_t i = 0; i < 4; i++)
        rows[i] = FILLED(8 * MIB);
    serve(80);
}

/* The child has the highest RSS, nearly all of it free space that its parent left. */
static void inherited(void)
{
    import();
    if (fork() == 0) {
        touch(malloc(4 * MIB), 4 * MIB);
        serve(80);
        exit(0);
    }
    wait(NULL);
}

/* The children have the highest RSS, nearly all of it a table that their parent uses. */
static void prefork(void)
{
    void *table = FILLED(48 * MIB);
    for (int i = 0; i < 2; i++) {
        if (fork() == 0) {
            touch(malloc(4 * MIB), 4 * MIB);
            serve(80);
            exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
    free(table);
}

static void *churn_in_thread(void *unused)
{
    for (size_t i = 0; i < 20000 * size_factor; i++) {
        void *fields[64];
        for (size_t j = 0; j < 64; j++)
            fields[j] = FILLED(24); /* BLAME churn-batches */
        free_all(fields, 64);
    }
    return unused;
}

static void churn_batches(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, churn_in_thread, NULL);
    churn_in_thread(NULL);
    pthread_join(thread, NULL);
}

static void churn_mapped(void)
{
    mallopt(M_MMAP_THRESHOLD, 128 * KIB);
    for (size_t i = 0; i < 20000 * size_factor; i++)
        free(touch(malloc(MIB), 100)); /* BLAME churn-mapped-blocks */
}

int main(int argc, char **argv)
{
    static const Scenario scenarios[] = {
        {"fragmentation-mixed", mixed},
        {"fragmentation-quiet", quiet},
        {"fragmentation-beside-table", beside_table},
        {"fragmentation-thinned", thinned},
        {"retention-heap-top", heap_top},
        {"retention-quiet", quiet_heap_top},
        {"retention-fast-bins", fast_bins},
        {"retention-mmap-threshold", mmap_threshold},
        {"retention-thread-arenas", thread_arenas},
        {"retention-long-epilogue", long_epilogue},
        {"leak-beside-fragmentation", leak_after_import},
        {"leak-with-gaps", creeping},
        {"non-heap-mappings", mappings},
        {"non-heap-file", file_mappings},
        {"non-heap-stacks", stacks},
        {"churn-batches", churn_batches},
        {"churn-mapped-blocks", churn_mapped},
        {"healthy-unread-file", unread_file},
        {"bloat-padding", padded},
        {"healthy-after-threads", after_threads},
        {"healthy-prefork", prefork},
        {"fragmentation-inherited", inherited},
    };
    static void *tables[2][MAX_BLOCKS];
    rows = tables[0];
    keys = tables[1];
    is_fixed = getenv("FIX") != NULL;
    return scenario_main(scenarios, sizeof scenarios / sizeof *scenarios, argc, argv);
}
