/*
 * Holds memory in one shape, in live blocks or outside the heap, and prints what that costs the machine in
 * bytes: its RSS, and whatever else the shape adds. See advice.h.
 */
#define _GNU_SOURCE
#include "advice.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define TOTAL (ROUNDS * MIB)
#define HUGE_PAGE (2 * MIB)

enum { ROUNDS = 32, THREADS = 8, PAGE = 4096 };

static size_t beyond_rss_bytes;
static bool has_served;
void *volatile sink;

/* Growth needs time to be seen, but only by the diagnosis. */
static void pace(void)
{
    has_served = true;
    if (follows("serve"))
        serve(3);
}

__attribute__((noinline)) static char *map(size_t size, int flags, int fd)
{
    flags |= fd < 0 ? MAP_ANONYMOUS : 0;
    char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0); /* MAP */
    if (area == MAP_FAILED)
        abort();
    madvise(area, size, MADV_NOHUGEPAGE);
    return area;
}

static size_t file_bytes(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (size_t)status.st_blocks * 512 : 0;
}

static int fill_file(int fd)
{
    static const char zeroes[16 * PAGE];
    for (size_t done = 0; done < TOTAL; done += sizeof zeroes)
        if (write(fd, zeroes, sizeof zeroes) != sizeof zeroes)
            abort();
    return fd;
}

static void pile_up(int flags)
{
    char *area = NULL;
    for (int i = 0; i < ROUNDS; i++) {
        area = touch(area && follows("reuse") ? area : map(MIB, flags, -1), MIB);
        if (follows("unmap"))
            munmap(area, MIB);
        if (follows("MADV_DONTNEED") || follows("MADV_REMOVE"))
            madvise(area, MIB, follows("MADV_REMOVE") ? MADV_REMOVE : MADV_DONTNEED);
        pace();
    }
}

static void mappings(void)
{
    pile_up(MAP_PRIVATE);
}

static void segments(void)
{
    pile_up(MAP_SHARED);
}

static void file_mapping(void)
{
    /* A file in /tmp may be shared memory. */
    char path[] = "/var/tmp/held_memory.XXXXXX";
    int fd = mkstemp(path);
    unlink(path);
    fill_file(fd);
    char *area = map(TOTAL, MAP_PRIVATE, fd);
    for (char *piece = area; piece < area + TOTAL; piece += MIB) {
        for (size_t at = 0; at < MIB; at += PAGE)
            (void)*(volatile char *)(piece + at);
        /* The kernel maps a file's pages in groups, which can reach back into what was released. */
        if (follows("munmap"))
            munmap(piece, MIB);
        if (follows("MADV_DONTNEED"))
            madvise(area, (size_t)(piece + MIB - area), MADV_DONTNEED);
        pace();
    }
}

static void lazily_freed(void)
{
    madvise(touch(map(TOTAL, MAP_PRIVATE, -1), TOTAL), TOTAL,
            follows("MADV_DONTNEED") ? MADV_DONTNEED : MADV_FREE);
}

static void locked(void)
{
    size_t size = follows("less") ? MIB : TOTAL;
    if (follows("MCL_ONFAULT"))
        mlockall(MCL_FUTURE | MCL_ONFAULT);
    char *area = touch(map(size, MAP_PRIVATE, -1), MIB);
    if (!follows("MCL_ONFAULT") && mlock2(area, size, follows("MLOCK_ONFAULT") ? MLOCK_ONFAULT : 0) != 0)
        abort();
    if (follows("munlock"))
        munlock(area, size);
}

static pthread_barrier_t gate;

__attribute__((noinline)) static void use_stack(void)
{
    char buffer[TOTAL / THREADS];
    touch(buffer, sizeof buffer);
}

static void *work(void *is_deep)
{
    if (is_deep && !follows("large locals"))
        use_stack();
    pthread_barrier_wait(&gate);
    if (!follows("join"))
        pause();
    return NULL;
}

static void start_threads(size_t count, size_t stack_bytes, void *is_deep)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_barrier_init(&gate, NULL, 2);
    for (size_t i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, work, is_deep) != 0) /* THREAD */
            abort();
        pthread_barrier_wait(&gate);
        if (follows("join"))
            pthread_join(thread, NULL);
    }
}

static void stacks(void)
{
    start_threads(follows("pool") ? 1 : THREADS, TOTAL / THREADS + MIB, &gate);
}

static void locked_stacks(void)
{
    if (mlockall(MCL_FUTURE | (follows("MCL_ONFAULT") ? MCL_ONFAULT : 0)) != 0)
        abort();
    start_threads(THREADS, follows("smaller") ? 256 * KIB : TOTAL / THREADS, NULL);
}

static void static_data(void)
{
    static _Alignas(64 * KIB) char table[TOTAL];
    touch(table, follows("less") ? MIB : TOTAL);
    if (follows("MADV_DONTNEED"))
        madvise(table, TOTAL, MADV_DONTNEED);
}

static void memory_file(void)
{
    int fd = fill_file(memfd_create("journal", 0));
    if (follows("truncate") && ftruncate(fd, 0) != 0)
        abort();
    beyond_rss_bytes = file_bytes(fd);
}

static void padding(void)
{
    enum { COUNT = 700000, SIZE = 17 };
    if (follows("one block"))
        sink = FILLED(COUNT * SIZE);
    for (size_t i = 0; i < COUNT && !follows("one block"); i++)
        sink = FILLED(SIZE); /* PADDED */
}

/* It asks for huge pages, which some kernels give unasked. */
static void sparse_buffers(void)
{
    size_t size = follows("smaller") ? 64 * KIB : 4 * HUGE_PAGE;
    for (size_t i = 0; i < TOTAL / HUGE_PAGE; i++) {
        char *buffer = malloc(size); /* BUFFER */
        size_t start = (size_t)buffer & -(size_t)getpagesize();
        madvise((void *)start, size, size > HUGE_PAGE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
        sink = touch(buffer + size / 2, 100);
    }
}

static size_t private_bytes(void)
{
    char line[256];
    size_t kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof line, file))
        sscanf(line, "Private_Dirty: %zu", &kib);
    fclose(file);
    return kib * KIB;
}

/* Each record has a counter, which changes while a child holds a snapshot. */
static void snapshot(void)
{
    enum { SIZE = 1000, COUNT = TOTAL / SIZE };
    static char *records[COUNT];
    static volatile char counters[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        records[i] = FILLED(SIZE); /* RECORD */
    /* The kernel dates a fork in steps of 10 ms. */
    pause_ms(20);
    int alive[2];
    if (pipe(alive) != 0)
        abort();
    if (fork() == 0) {
        close(alive[1]);
        _exit((int)read(alive[0], alive, 1));
    }
    bool is_apart = follows("apart");
    for (size_t i = 0; i < (follows("less") ? COUNT / 16 : COUNT); i++)
        ++*(is_apart ? &counters[i] : records[i]);
    beyond_rss_bytes = private_bytes();
}

static void keep(size_t rounds, size_t capacity)
{
    enum { SIZE = 4000, PER_ROUND = MIB / SIZE };
    static void *entries[ROUNDS * PER_ROUND];
    for (size_t i = 0; i < rounds * PER_ROUND; i++) {
        void **slot = &entries[i % (capacity * PER_ROUND)];
        free(*slot);
        *slot = FILLED(SIZE); /* ENTRY */
        if (i % PER_ROUND == 0)
            pace();
    }
}

static void leak(void)
{
    keep(ROUNDS, follows("bound") ? 1 : ROUNDS);
}

static void cache(void)
{
    keep(ROUNDS * 3 / 2, follows("capacity") ? 1 : ROUNDS * 3 / 4);
}

static void spike(void)
{
    size_t size = follows("pieces") ? 64 * KIB : 2 * TOTAL;
    size_t peak_bytes = 0;
    for (int i = 0; i < 10; i++)
        pace();
    has_served = false;
    for (size_t done = 0; done < 2 * TOTAL; done += size) {
        void *piece = FILLED(size); /* PIECE */
        peak_bytes = rss_bytes();
        free(piece);
    }
    beyond_rss_bytes = peak_bytes > rss_bytes() ? peak_bytes - rss_bytes() : 0;
}

int main(int argc, char **argv)
{
    static const Scenario shapes[] = {{"mappings", mappings},
                                      {"segments", segments},
                                      {"file-mapping", file_mapping},
                                      {"lazily-freed", lazily_freed},
                                      {"locked", locked},
                                      {"stacks", stacks},
                                      {"locked-stacks", locked_stacks},
                                      {"static-data", static_data},
                                      {"memory-file", memory_file},
                                      {"padding", padding},
                                      {"sparse-buffers", sparse_buffers},
                                      {"snapshot", snapshot},
                                      {"leak", leak},
                                      {"cache", cache},
                                      {"spike", spike}};
    if (argc < 2)
        return 2;
    take_steps(argv + 2);
    if (scenario_main(shapes, sizeof shapes / sizeof *shapes, 2, argv) != 0)
        return 2;
    await_rss();
    if (follows("serve") && !has_served)
        serve_lightly();
    printf("%zu\n", rss_bytes() + beyond_rss_bytes);
    return 0;
}
