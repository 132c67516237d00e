// Keeps memory that it gets in the way that its argument names, after it has given some back.
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 16, BYTES = 2 << 20, ACCESS = PROT_READ | PROT_WRITE, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };

static void *volatile kept;

static int new_segment(size_t size)
{
    int id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    if (id < 0)
        exit(77);
    return id;
}

static __attribute__((noinline)) void take(const char *way)
{
    int id = strstr(way, "shmat") ? new_segment(BYTES) : -1;
    if (strcmp(way, "shmat") == 0) {
        kept = shmat(id, NULL, 0); // by shmat
    } else if (strcmp(way, "SYS_shmat") == 0) {
        kept = (void *)syscall(SYS_shmat, id, 0L, 0); // by SYS_shmat
    } else if (strcmp(way, "SYS_mmap") == 0) {
        kept = (void *)syscall(SYS_mmap, 0L, (long)BYTES, ACCESS, FLAGS, -1L, 0L); // by SYS_mmap
    } else if (strcmp(way, "SYS_mremap") == 0) {
        kept = mmap(NULL, 4096, ACCESS, FLAGS, -1, 0);
        kept = (void *)syscall(SYS_mremap, kept, 4096L, (long)BYTES, MREMAP_MAYMOVE); // by SYS_mremap
    } else if (strcmp(way, "SYS_brk") == 0) {
        kept = (void *)syscall(SYS_brk, 0L);
        syscall(SYS_brk, (char *)kept + BYTES); // by SYS_brk
    } else {
        kept = malloc(BYTES);
    }
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    memset(kept, 1, BYTES);
}

static void give_back(const char *way)
{
    if (strcmp(way, "shmat") == 0)
        shmdt(kept);
    else if (strcmp(way, "SYS_shmat") == 0)
        syscall(SYS_shmdt, kept);
    else if (strcmp(way, "SYS_brk") == 0)
        syscall(SYS_brk, kept);
    else if (strcmp(way, "malloc") == 0)
        free(kept);
    else
        syscall(SYS_munmap, kept, (long)BYTES);
}

static int fill_in_child(void)
{
    int id = new_segment((size_t)ROUNDS * BYTES);
    char *segment = shmat(id, NULL, 0); // for the child
    shmctl(id, IPC_RMID, NULL);
    if (fork() != 0)
        return wait(NULL) < 0;
    memset(segment, 1, (size_t)ROUNDS * BYTES);
    free(kept = malloc(1));
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "inherited") == 0)
        return fill_in_child();
    free(kept = malloc(1));
    take(argv[1]);
    give_back(argv[1]);
    /* glibc maps this unseen, where the last range was. It must not be taken for that range. */
    kept = malloc(BYTES - 4096);
    memset(kept, 1, BYTES - 4096);
    for (int i = 0; i < ROUNDS; i++)
        take(argv[1]);
    return 0;
}
