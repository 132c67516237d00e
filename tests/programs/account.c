// Usage: account MODE FOLDER. Puts memory into the states that MODE names, writes the pid of the process to
// look at to FOLDER/ready, and goes on making calls until FOLDER/go exists. In the mode "quiet" it makes
// none.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, PAGE = 4096, VALUES = 8192, VALUE_BYTES = 4088 };

char large_table[64 * MIB];
char small_table[4 * MIB];
char *values[2][VALUES];
void *volatile sink;

static void wait_for_go(int makes_calls)
{
    char pid[16];
    int fd = creat("pid", 0644);
    if (write(fd, pid, (size_t)sprintf(pid, "%d\n", getpid())) < 0 || rename("pid", "ready") != 0)
        exit(2);
    for (int ms = 0; access("go", F_OK) != 0 && ms < 100000; ms++) {
        if (makes_calls)
            free(sink = malloc(100));
        usleep(1000);
    }
}

static inline __attribute__((always_inline)) char *map(size_t mib, int flags, int fd)
{
    char *area = mmap(NULL, mib * MIB, PROT_READ | PROT_WRITE, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    if (area == MAP_FAILED)
        exit(2);
    return sink = area;
}

static int fill_file(int fd, int mib)
{
    static const char zeroes[PAGE];
    for (int i = 0; i < mib * MIB / PAGE; i++)
        if (write(fd, zeroes, PAGE) != PAGE)
            exit(2);
    return fd;
}

static void read_pages(const volatile char *area, size_t mib)
{
    for (size_t at = 0; at < mib * MIB; at += PAGE)
        (void)area[at];
}

static void free_lazily(size_t mib)
{
    char *area = map(mib, MAP_PRIVATE, -1);
    madvise(area, mib * MIB, MADV_NOHUGEPAGE);
    madvise(memset(area, 1, mib * MIB), mib * MIB, MADV_FREE);
}

static void fill_tables(size_t large_mib)
{
    madvise((void *)((size_t)large_table & -(size_t)PAGE), sizeof large_table, MADV_NOHUGEPAGE);
    memset(large_table, 1, large_mib * MIB);
    memset(small_table, 1, sizeof small_table);
}

/* The parts that an ordinary user can have, each of another size. */
static void make_all(void)
{
    fill_tables(12);
    free_lazily(20);
    memset(map(16, MAP_SHARED, -1), 1, 5 * MIB);
    int segment = shmget(IPC_PRIVATE, 7 * MIB, IPC_CREAT | 0600);
    char *attached = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    memset(attached, 1, 7 * MIB);
    read_pages(map(6, MAP_SHARED, fill_file(memfd_create("journal", 0), 24)), 6);
    char *huge = map(18, MAP_PRIVATE, -1);
    madvise(huge, 18 * MIB, MADV_HUGEPAGE);
    memset(huge, 1, 18 * MIB);
    mlock(map(3, MAP_PRIVATE, -1), 3 * MIB);
    read_pages(map(40, MAP_SHARED, fill_file(open("cached", O_RDWR | O_CREAT, 0600), 40)), 8);
    read_pages(map(30, MAP_PRIVATE, -1), 30);
}

static void pile_up_segments(void)
{
    for (int step = 0; step < 600; step++) {
        if (step % 15 == 0)
            memset(map(1, MAP_SHARED, -1), 1, MIB);
        free(sink = malloc(100));
        usleep(1000);
    }
}

static void touch_inherited(int is_late)
{
    char *segment =
        mmap(NULL, 48 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0); /* SEGMENT */
    if (fork() == 0) {
        if (!is_late)
            memset(segment, 1, 48 * MIB);
        wait_for_go(1);
        memset(segment, 1, 48 * MIB);
        exit(0);
    }
    wait(NULL);
}

/* Both sides also take new memory at the same addresses, which is no copy. */
static void write_after_fork(void)
{
    for (int i = 0; i < VALUES; i++)
        values[0][i] = memset(malloc(VALUE_BYTES), 1, VALUE_BYTES); /* REWRITTEN */
    for (int i = 0; i < VALUES; i++)
        values[1][i] = memset(malloc(VALUE_BYTES), 1, VALUE_BYTES); /* LEFT ALONE */
    /* The kernel dates a fork in steps of 10 ms. */
    usleep(20000);
    int done[2];
    pid_t child = pipe(done) == 0 ? fork() : -1;
    sink = memset(malloc(24 * MIB), 1, 24 * MIB);
    for (int i = child ? 0 : VALUES / 2; i < (child ? VALUES / 2 : VALUES / 4 * 3); i++)
        memset(values[0][i], 2, VALUE_BYTES);
    if (child == 0) {
        close(done[1]);
        while (access("go", F_OK) != 0 && getppid() > 1)
            usleep(1000);
        _exit(0);
    }
    close(done[1]);
    if (read(done[0], done, 1) == 0)
        wait_for_go(1);
    wait(NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3 || chdir(argv[2]) != 0)
        return 2;
    free(sink = malloc(100));
    const char *mode = argv[1];
    if (strcmp(mode, "inherited") == 0 || strcmp(mode, "inherited-late") == 0)
        return touch_inherited(strcmp(mode, "inherited-late") == 0), 0;
    if (strcmp(mode, "fork") == 0)
        return write_after_fork(), 0;
    if (strcmp(mode, "shared") == 0)
        return pile_up_segments(), 0;
    if (strcmp(mode, "static") == 0)
        fill_tables(40);
    else if (strcmp(mode, "lazy") == 0)
        free_lazily(40);
    else if (strcmp(mode, "file") == 0)
        fill_file(memfd_create("journal", 0), 40);
    else if (strcmp(mode, "locked") == 0 && mlock(map(40, MAP_PRIVATE, -1), 40 * MIB) != 0)
        return 77;
    else if (strcmp(mode, "all") == 0 || strcmp(mode, "quiet") == 0)
        make_all();
    wait_for_go(strcmp(mode, "quiet") != 0);
}
