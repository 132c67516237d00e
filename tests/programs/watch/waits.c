// Waits in each way for a forked child that fills 8 MiB more than the last and is killed. It prints all that
// the waits return, so its output can be set beside that of an unrecorded run.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_child(void)
{
    static size_t size;
    size += 8 << 20;
    pid_t pid = fork();
    if (pid)
        return pid;
    volatile char *block = malloc(size);
    raise(SIGSTOP);
    for (size_t i = 0; block && i < size; i += 4096)
        block[i] = 1;
    raise(SIGKILL);
    return 0;
}

static pid_t start_and_resume(void)
{
    int status = 0;
    pid_t pid = start_child();
    printf("stopped %d", waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
    printf(", still there %d, ", waitpid(pid, &status, WNOHANG));
    kill(pid, SIGCONT);
    errno = EDOM;
    return pid;
}

static void show(int is_right_child, int status)
{
    printf("child %d, status %d, errno %d\n", is_right_child, status, errno);
    fflush(stdout);
}

int main(void)
{
    int status = 0;
    struct rusage usage = {0};
    siginfo_t info = {0};
    pid_t pid = start_and_resume();
    show(wait(NULL) == pid, 0);
    pid = start_and_resume();
    pid = waitpid(pid, &status, 0) == pid;
    show(pid, status);
    pid = start_and_resume();
    pid = wait3(&status, 0, NULL) == pid;
    show(pid, status);
    pid = start_and_resume();
    pid = wait4(pid, NULL, 0, &usage) == pid;
    show(pid, usage.ru_maxrss > 30 << 10);
    pid = start_and_resume();
    pid = waitid(P_PID, (id_t)pid, &info, WEXITED) == 0 && info.si_pid == pid;
    show(pid, info.si_status);
    show(wait(&status), 0);
    return 0;
}
