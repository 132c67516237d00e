// Succeeds if a process may trace its sibling, as the tests of attaching do.
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    pid_t sleeper = fork();
    if (sleeper <= 0)
        return sleeper < 0 || pause();
    pid_t tracer = fork();
    if (tracer == 0)
        return ptrace(PTRACE_SEIZE, sleeper, 0, 0) != 0;
    int status = 1;
    waitpid(tracer, &status, 0);
    kill(sleeper, SIGKILL);
    waitpid(sleeper, 0, 0);
    return status != 0;
}
