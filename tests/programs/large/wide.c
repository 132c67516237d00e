// Usage: wide mappings|reserved|scattered exit|kill|shift. Has 40 MiB resident, in 10,240 mappings with guard
// pages or spread over 1 TiB, or 200 MiB in every other page. Makes calls until the recorder has been through
// them all, which it sees from its thread's count of reads, so it needs a seccomp filter. Prints the most
// reads in one call, and the total. With `shift` it keeps replacing resident pages by others meanwhile.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 10240, PIECES = 16, SHIFTED_BYTES = 4 << 20, MOST_CALLS = 30000 };
enum { QUIET_CALLS = 10 }; // without a read, after which a reading is over

static char *map(size_t bytes)
{
    char *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        exit(1);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

static void map_many(void)
{
    char *pages = map((size_t)PAGES * 2 * PAGE);
    for (size_t i = 0; i < PAGES; i++) {
        pages[i * 2 * PAGE] = 1;
        mprotect(pages + (i * 2 + 1) * PAGE, PAGE, PROT_NONE);
    }
}

static void reserve(void)
{
    const size_t piece_bytes = (size_t)64 << 30;
    char *pages = map(PIECES * piece_bytes);
    for (size_t i = 0; i < PIECES; i++)
        memset(pages + i * piece_bytes + (i * 3 << 30) + i * 5 * PAGE, 1, PAGES / PIECES * PAGE);
}

static void scatter(void)
{
    char *pages = map((size_t)PAGES * 10 * PAGE);
    for (size_t i = 0; i < PAGES * 10; i += 2)
        pages[i * PAGE] = 1;
}

static long count_reads(int io)
{
    char text[512] = {0};
    if (pread(io, text, sizeof text - 1, 0) <= 0)
        exit(77);
    return atol(strstr(text, "syscr:") + 6);
}

int main(int argc, char **argv)
{
    int io = open("/proc/thread-self/io", O_RDONLY);
    if (argc != 3)
        return 2;
    char *shifted = map(SHIFTED_BYTES);
    bool has_many = !strcmp(argv[1], "mappings");
    (has_many ? map_many : !strcmp(argv[1], "reserved") ? reserve : scatter)();
    long most = 0;
    long total = 0;
    // The first reading may have begun before the pages were written. A whole one of the mappings shows in
    // the total.
    int readings_left = has_many ? 1 : 2;
    long least_total = !has_many || !strcmp(argv[2], "exit") ? 1 : PAGES;
    for (int calls = 0, quiet_calls = QUIET_CALLS; calls < MOST_CALLS && readings_left; calls++) {
        usleep(1000);
        long before = count_reads(io);
        void *volatile block = malloc(100);
        free(block);
        long reads = count_reads(io) - before - 1;
        most = reads > most ? reads : most;
        total += reads;
        quiet_calls = reads ? 0 : quiet_calls + 1;
        readings_left -= quiet_calls == QUIET_CALLS && total >= least_total;
        if (!strcmp(argv[2], "shift")) {
            memset(shifted, 1, SHIFTED_BYTES);
            madvise(shifted, SHIFTED_BYTES, MADV_DONTNEED);
        }
    }
    dprintf(1, "%ld %ld\n", most, total);
    return strcmp(argv[2], "exit") ? raise(SIGKILL) : 0;
}
