/* A server that forks workers, each with a way of its own to use memory. The largest has no fault. */
#define _GNU_SOURCE
#include <heapprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 100, ROUND_US = 8000, SEGMENT_BYTES = 256 << 10, MIB = 1 << 20 };

static void *volatile sink;
static void *volatile table;

static inline void *fill(void *block, size_t size)
{
    return sink = memset(block, 1, size);
}

static APART void answer(void)
{
    HEAPPROF_TAG_SCOPE("<i>replies</i>");
    for (int i = 0; i < 50; i++)
        free(fill(malloc(2000), 2000)); /* a reply */
}

static APART void keep_sessions(void)
{
    HEAPPROF_TAG_SCOPE("sessions");
    for (int i = 0; i < 100; i++)
        fill(malloc(4000), 4000); /* a session */
}

static APART void keep_notes(void)
{
    for (int i = 0; i < 100; i++)
        fill(malloc(2000), 2000); /* a note */
}

static APART void *map_segment(void)
{
    int flags = MAP_SHARED | MAP_ANONYMOUS;
    void *segment = mmap(NULL, SEGMENT_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0); /* a segment */
    return fill(segment, SEGMENT_BYTES);
}

static APART void keep_segments(void)
{
    sink = map_segment(); /* maps */
}

static void *load_briefly(void *unused)
{
    pthread_setname_np(pthread_self(), "loader");
    void *volatile input = fill(malloc((size_t)8 * MIB), (size_t)8 * MIB);
    usleep(4 * ROUND_US);
    free(input);
    return unused;
}

static APART void hold_table(void)
{
    pthread_t loader;
    pthread_create(&loader, NULL, load_briefly, NULL);
    pthread_join(loader, NULL);
    table = fill(malloc((size_t)56 * MIB), (size_t)56 * MIB);
}

static void serve(void (*each_round)(void))
{
    for (int round = 0; round < ROUNDS; round++) {
        answer();
        if (each_round)
            each_round();
        usleep(ROUND_US);
    }
}

int main(void)
{
    void (*const habits[])(void) = {keep_sessions, keep_notes, keep_segments};
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++) {
        if (fork() == 0) {
            serve(habits[i]);
            exit(0);
        }
    }
    hold_table();
    serve(NULL);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
