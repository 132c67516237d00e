// Touches 96 MiB with no call that the recorder could sample in, and is killed at once.
#include <signal.h>
#include <stdlib.h>

int main(void)
{
    size_t size = 96 << 20;
    volatile char *block = malloc(size);
    for (size_t i = 0; block && i < size; i += 4096)
        block[i] = 1;
    raise(SIGKILL);
}
