// A pool that reports its blocks. The arguments say where it gets its chunks, and what the program does with
// it.
#include <heapprof.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef CHUNK_BYTES
#define CHUNK_BYTES (1 << 20)
#endif

enum { BLOCK_BYTES = 512, BLOCK_COUNT = 80000 };

static const char *source;
static char reserve[48 << 20];
static char *blocks[BLOCK_COUNT];
static void *volatile kept;

static char *take_chunk(void)
{
    static size_t used_bytes;
    if (strcmp(source, "mmap") == 0)
        return mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (strcmp(source, "malloc") == 0)
        return malloc(CHUNK_BYTES); /* CHUNK */
    char *chunk = reserve + (used_bytes += CHUNK_BYTES) - CHUNK_BYTES;
    if (strcmp(source, "arena") == 0)
        heapprof_note_allocation(chunk, CHUNK_BYTES); /* ARENA */
    return chunk;
}

static void work(int step)
{
    free(kept = malloc(100));
    if (step % 1000 == 0)
        usleep(4000);
}

int main(int argc, char **argv)
{
    const char *plan = argv[argc - 1];
    source = argv[argc - 2];
    char *next = NULL;
    for (int i = 0; i < BLOCK_COUNT; i++, next += BLOCK_BYTES) {
        next = i % (CHUNK_BYTES / BLOCK_BYTES) ? next : take_chunk();
        blocks[i] = memset(next, 1, BLOCK_BYTES);
        heapprof_note_allocation(next, BLOCK_BYTES); /* OBJECT */
        work(strcmp(plan, "leak") == 0 ? i : 1);
    }
    if (strcmp(plan, "leak") == 0)
        return 0;
    for (int i = 0; i < BLOCK_COUNT; i++)
        if (strcmp(plan, "drain") == 0 || i % 8)
            heapprof_note_free(blocks[i]);
    for (int i = 0; i < BLOCK_COUNT; i++)
        work(i);
    return 0;
}
