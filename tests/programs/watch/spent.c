// With no argument: waits for a small child, then fills 200 MiB and is killed at once.
// With one: fills 100 MiB and frees it, then fills 20 MiB between the marks a.mark and b.mark, with no call.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile sink;

static void touch(volatile char *block, size_t mib)
{
    for (size_t i = 0; i < mib << 20; i += 4096)
        block[i] = 1;
}

static void await_removal(const char *path)
{
    close(open(path, O_WRONLY | O_CREAT, 0666));
    while (access(path, F_OK) == 0)
        usleep(5000);
}

int main(int argc, char **argv)
{
    (void)argv;
    char *block = sink = malloc(200 << 20);
    if (argc == 1) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
        touch(block, 200);
        raise(SIGKILL);
    }
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    touch(block, 100);
    free(block);
    block = sink = malloc(200 << 20);
    await_removal("a.mark");
    touch(block, 20);
    await_removal("b.mark");
    return 0;
}
