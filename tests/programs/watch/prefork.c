// Usage: prefork WORKERS SHARED_MIB OWN_MIB MARK  A server that fills a table and forks workers, each of
// which fills memory of its own. It then writes all their pids to the file MARK, and ends once that is
// removed.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

static void fill(const char *mib)
{
    size_t size = strtoul(mib, NULL, 10) << 20;
    volatile char *block = kept = malloc(size + 1);
    for (size_t i = 0; block && i < size; i += 4096)
        block[i] = 1;
}

int main(int argc, char **argv)
{
    int ready[2];
    int done[2];
    char byte = 0;
    char draft[4096];
    if (argc < 5 || pipe(ready) != 0 || pipe(done) != 0)
        return 2;
    snprintf(draft, sizeof draft, "%s.draft", argv[4]);
    FILE *pids = fopen(draft, "w");
    fprintf(pids, "%d\n", getpid());
    fill(argv[2]);
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
        pid_t pid = fork();
        if (pid == 0) {
            close(done[1]);
            fill(argv[3]);
            _exit(write(ready[1], "", 1) != 1 || read(done[0], &byte, 1) != 0);
        }
        if (pid < 0 || read(ready[0], &byte, 1) != 1)
            return 1;
        fprintf(pids, "%d\n", pid);
    }
    fclose(pids);
    rename(draft, argv[4]);
    while (access(argv[4], F_OK) == 0)
        usleep(20000);
    close(done[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
