// Holds many blocks in one array until a file appears, then moves one in eight to another and frees the rest.
// It ends when a second file appears. Its arguments name the two.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 100000, BLOCK_BYTES = 400, BLOCKS_PER_SURVIVOR = 8 };

void *batch[COUNT], *survivors[COUNT];

static void work_until(const char *path)
{
    while (access(path, F_OK) != 0) {
        void *volatile scratch = malloc(100);
        free(scratch);
        usleep(1000);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    for (int i = 0; i < COUNT; i++)
        batch[i] = memset(malloc(BLOCK_BYTES), 'b', BLOCK_BYTES);
    work_until(argv[1]);
    for (int i = 0; i < COUNT; i++) {
        if (i % BLOCKS_PER_SURVIVOR)
            free(batch[i]);
        else
            survivors[i] = batch[i];
        batch[i] = NULL;
    }
    work_until(argv[2]);
    return 0;
}
