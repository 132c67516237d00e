// Usage: fill MIB END [MARK]  Touches that much of one block, with no further call to the allocator. With
// MARK it then creates that file, and waits until it is removed. END is an exit status, or "kill".
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    size_t size = strtoul(argv[1], NULL, 10) << 20;
    volatile char *block = malloc(size);
    for (size_t i = 0; block && i < size; i += 4096)
        block[i] = 1;
    if (argc > 3) {
        close(open(argv[3], O_WRONLY | O_CREAT, 0666));
        while (access(argv[3], F_OK) == 0)
            usleep(5000);
    }
    if (strcmp(argv[2], "kill") == 0)
        raise(SIGKILL);
    _exit((int)strtol(argv[2], NULL, 10));
}
