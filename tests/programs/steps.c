// Usage: steps STEP... Does what its arguments say, in order, and then prints "finished".
//   N            makes N calls                    touch=FILE, await=FILE   makes a file; waits for one
//   child-exits, child-execs, child-is-killed     forks such a child and waits for it
//   daemon, raw-daemon     goes on in a child, made by fork or by a bare clone, while the parent exits
//   crowd=N      forks N children, which each make 10 calls once the parent has exited
//   jail=DIR     changes its root, so that no path leads to the log      kill   dies of SIGKILL
//   no-descriptors         uses up its descriptors
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile sink;

static void work(long calls)
{
    for (long i = 0; i < calls; i++)
        free(sink = malloc(1 + (size_t)random() % 500)); /* COUNTED */
}

static void await(const char *path)
{
    for (int tries = 0; access(path, F_OK) != 0; tries++, usleep(10000))
        if (tries == 6000)
            exit(1);
}

static void run_child(const char *fate)
{
    pid_t child = fork();
    if (child == 0 && strcmp(fate, "execs") == 0)
        execl("/bin/true", "true", (char *)NULL);
    if (child == 0 && strcmp(fate, "is-killed") == 0)
        raise(SIGKILL);
    if (child == 0)
        exit(0);
    waitpid(child, NULL, 0);
}

static void start_crowd(long count)
{
    int parent_lives[2];
    if (pipe(parent_lives) != 0)
        exit(1);
    while (count--) {
        if (fork() == 0) {
            char byte = 0;
            close(parent_lives[1]);
            work(read(parent_lives[0], &byte, 1) + 10);
            exit(0);
        }
    }
}

static const char *after(const char *step, const char *prefix)
{
    return strncmp(step, prefix, strlen(prefix)) == 0 ? step + strlen(prefix) : NULL;
}

static void take(const char *step)
{
    const char *rest = NULL;
    if ((rest = after(step, "touch=")))
        close(open(rest, O_WRONLY | O_CREAT, 0600));
    else if ((rest = after(step, "await=")))
        await(rest);
    else if ((rest = after(step, "child-")))
        run_child(rest);
    else if ((rest = after(step, "crowd=")))
        start_crowd(strtol(rest, NULL, 10));
    else if ((rest = after(step, "jail=")) && chroot(rest) != 0)
        exit(1);
    else if ((after(step, "daemon") && fork() != 0) ||
             (after(step, "raw-daemon") && syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0))
        exit(0);
    else if (after(step, "no-descriptors"))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    else if (after(step, "kill"))
        raise(SIGKILL);
    else
        work(strtol(step, NULL, 10));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        take(argv[i]);
    puts("finished");
    return 0;
}
