/* Works a little, and then fills a large block slowly, with no call to the allocator meanwhile. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 32, STEP_BYTES = 1 << 20 };

int main(void)
{
    for (size_t i = 0; i < STEPS; i++) {
        void *volatile scratch = malloc(STEP_BYTES / 16);
        usleep(2000);
        free(scratch);
    }
    char *volatile block = malloc((size_t)STEPS * STEP_BYTES);
    for (size_t i = 0; i < STEPS; i++) {
        memset(block + i * STEP_BYTES, 1, STEP_BYTES);
        usleep(5000);
    }
    return 0;
}
