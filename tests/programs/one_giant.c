/* Doubles many buffers up to 64 B, and one up to 1 MiB. */
#include <stdlib.h>

static void *volatile buffer;

int main(void)
{
    for (int i = 0; i < 2000; i++) {
        for (size_t size = 16; size <= (i ? 64 : 1 << 20); size *= 2)
            buffer = realloc(buffer, size);
        free(buffer);
        buffer = NULL;
    }
}
