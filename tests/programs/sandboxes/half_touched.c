// Holds a block of 96 MiB and writes a third of it, while it goes on making calls.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

char *volatile table;

int main(void)
{
    table = malloc(96 * MIB);
    memset(table, 1, 32 * MIB);
    for (int i = 0; i < 100; i++) {
        void *volatile block = malloc(100); /* EXPECT calls=100 bytes=10000 */
        free(block);
        usleep(1000);
    }
    return 0;
}
