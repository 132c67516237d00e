// Usage: fill MIB END  Touches that much of one block, with no further call to the allocator. END is an exit
// status, or "kill".
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    size_t size = strtoul(argv[1], NULL, 10) << 20;
    volatile char *block = malloc(size);
    for (size_t i = 0; block && i < size; i += 4096)
        block[i] = 1;
    if (strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    _exit((int)strtol(argv[2], NULL, 10));
}
