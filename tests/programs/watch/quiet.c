// BUILD: -D_GNU_SOURCE
// Usage: quiet STEP...  Takes these steps, with no call to the allocator but for the first:
//   N        touches N MiB more of one block
//   @FILE    creates the file, and waits until it is removed
//   fork     goes on in a child, for which the parent waits
//   daemon   goes on in a grandchild, which has no environment left, while the others exit
//   call     calls the allocator after all
//   churn    makes a million calls with random sizes
//   hide     makes itself not dumpable, as a program that holds keys does
//   kill     is killed
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile sink;

static void await_removal(const char *path)
{
    close(open(path, O_WRONLY | O_CREAT, 0666));
    while (access(path, F_OK) == 0)
        usleep(5000);
}

static void become_daemon(void)
{
    for (char **entry = environ; *entry; entry++)
        memset(*entry, 0, strlen(*entry));
    if (fork() != 0 || setsid() < 0 || fork() != 0)
        _exit(0);
}

static void churn(void)
{
    for (unsigned long i = 0, random = 1; i < 1000000; i++) {
        random = random * 6364136223846793005U + 1;
        free(sink = malloc(random >> 54));
    }
}

int main(int argc, char **argv)
{
    volatile char *block = sink = malloc(512 << 20);
    for (char **step = argv + 1; step < argv + argc; step++) {
        if (**step == '@')
            await_removal(*step + 1);
        else if (strcmp(*step, "fork") == 0 && fork() != 0)
            _exit(wait(NULL) < 0);
        else if (strcmp(*step, "daemon") == 0)
            become_daemon();
        else if (strcmp(*step, "call") == 0)
            free(sink = malloc(1));
        else if (strcmp(*step, "churn") == 0)
            churn();
        else if (strcmp(*step, "hide") == 0)
            prctl(PR_SET_DUMPABLE, 0);
        else if (strcmp(*step, "kill") == 0)
            raise(SIGKILL);
        for (long pages = strtol(*step, NULL, 10) * 256; pages > 0; pages--, block += 4096)
            *block = 1;
    }
    return 0;
}
