// A master with a worker and a grandchild. On a letter it forks, or forks and execs, one more, or passes the
// order on.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { ORDERS = 20, ANSWERS = 21 };

void *volatile kept;

static __attribute__((noinline)) int is_redirected(void)
{
    void *volatile function = (void *)malloc;
    Dl_info module;
    return !dladdr(function, &module) || strstr(module.dli_fname, "heapprof");
}

// All workers read one pipe. Each takes one order, and waits until the master has had every answer.
static void work(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (char order; read(ORDERS, &order, 1) == 1;) {
        while (order == 'w' && !is_redirected())
            usleep(10000);
        for (int i = 0; i < 1000 && order == 'w'; i++)
            kept = malloc(100); // work
        char answer = (char)!is_redirected();
        if (write(ANSWERS, &answer, 1) != 1 || read(order == 'w' ? ORDERS + 2 : ORDERS + 3, &order, 1) != 1)
            break;
    }
    _exit(0);
}

static int open_pipe(int worker_fd, int worker_end)
{
    int ends[2];
    if (pipe(ends) != 0 || dup2(ends[worker_end], worker_fd) < 0)
        exit(1);
    return ends[!worker_end];
}

static int pass_on(char order, int count, int orders, int answers, int release)
{
    char letters[8];
    memset(letters, order, sizeof letters);
    int sum = 0;
    if (write(orders, letters, count) != count)
        exit(1);
    for (char answer, i = 0; i < count && read(answers, &answer, 1) == 1; i++)
        sum += answer;
    return write(release, letters, count) == count ? sum : -1;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        work();
    int orders = open_pipe(ORDERS, 0), answers = open_pipe(ANSWERS, 1);
    int releases[] = {open_pipe(ORDERS + 2, 0), open_pipe(ORDERS + 3, 0)};
    if (fork() == 0) {
        fork();
        work();
    }
    int count = 2, sum = 0;
    for (char order = 's';;) {
        if ((order == 'f' || order == 'e') && count++ && fork() == 0) {
            if (order == 'e')
                execl(argv[0], argv[0], "worker", (char *)NULL);
            work();
        }
        if (order == 'w' || order == 'r')
            sum = pass_on(order, count, orders, answers, releases[order == 'r']);
        printf("%d use their own malloc\n", sum);
        fflush(stdout);
        if (read(STDIN_FILENO, &order, 1) != 1)
            return 0;
    }
}
