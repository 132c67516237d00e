/* Forks a worker for each argument, which names its role. They all run at the same time. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEPS = 400 };

void *volatile sink;

static void work(const char *role)
{
    if (strcmp(role, "mapped") == 0)
        memset(mmap(NULL, 60 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 60 << 20);
    if (strcmp(role, "table") == 0)
        sink = memset(malloc(40 << 20), 1, 40 << 20);
    if (strcmp(role, "burst") == 0) {
        sink = memset(malloc(40 << 20), 1, 40 << 20); /* BURST */
        free(sink);
    }
    for (unsigned i = 0; strcmp(role, "churn") == 0 && i < 400000; i++)
        free(sink = malloc(i * 2654435761U >> 20));
    for (int i = 0; i < STEPS; i++) {
        if (strcmp(role, "leak") == 0)
            sink = memset(malloc(50000), 1, 50000); /* LEAK */
        free(sink = malloc(100));
        usleep(2000);
    }
    if (strcmp(role, "killed") == 0)
        raise(SIGKILL);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int ready[2];
        if (pipe(ready) != 0)
            return 1;
        if (fork() == 0) {
            /* Its first call puts it in the log, and so the log lists the workers in order. */
            free(sink = malloc(1));
            close(ready[1]);
            work(argv[i]);
            return 0;
        }
        close(ready[1]);
        if (read(ready[0], ready, 1) != 0)
            return 1;
    }
    while (wait(NULL) > 0)
        continue;
}
