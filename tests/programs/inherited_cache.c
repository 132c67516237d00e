// A forked child replaces, one by one, the entries of a full cache that it inherited. Its memory never grows.
// Prints the child's pid.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENTRIES = 12000, ENTRY_BYTES = 4000 };

char *cache[ENTRIES];

static void renew(unsigned pause_us)
{
    for (int i = 0; i < ENTRIES; i++) {
        free(cache[i]);
        cache[i] = malloc(ENTRY_BYTES);
        memset(cache[i], 1, ENTRY_BYTES);
        if (i % 200 == 0)
            usleep(pause_us);
    }
}

int main(void)
{
    renew(0);
    pid_t child = fork();
    if (child == 0) {
        renew(10000);
        _exit(0);
    }
    printf("%d\n", child);
    return wait(NULL) != child;
}
