/* Runs a program to its end, and passes on the signals that are sent to us. */
#include "companion/launch/child.h"

#include "analyzer/base/proc_file.h"
#include "companion/watch/cpu_budget.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    sigset_t awaited;
    sigset_t inherited_mask;
    struct sigaction inherited_on_child;
} Signals;

static void signals_hold(Signals *signals)
{
    static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGABRT};
    sigemptyset(&signals->awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited); i++)
        sigaddset(&signals->awaited, awaited[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&signals->awaited, number);
    sigprocmask(SIG_BLOCK, &signals->awaited, &signals->inherited_mask);
    /* While SIGCHLD is ignored the kernel discards exit statuses. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->inherited_on_child);
}

static void signals_restore(const Signals *signals)
{
    sigaction(SIGCHLD, &signals->inherited_on_child, NULL);
    sigprocmask(SIG_SETMASK, &signals->inherited_mask, NULL);
}

/* The Ctrl-C that ended the program must not also end its report. */
static void signals_discard(const Signals *signals)
{
    while (sigtimedwait(&signals->awaited, NULL, &(struct timespec){0}) > 0)
        continue;
}

/*
 * Whether to pass a signal on. The terminal sends its signals to the program too, so we do not repeat those.
 * The exceptions are a hangup, which only the session's leader gets, and an alarm that we inherited.
 */
static bool is_for_program(const siginfo_t *signal, pid_t pid)
{
    if (signal->si_signo == SIGCHLD)
        return false;
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != pid;
}

static int start(char **command, char **environment, const Signals *signals, pid_t *pid)
{
    int failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0)
        return errno;
    *pid = fork();
    if (*pid == 0) {
        signals_restore(signals);
        execvpe(command[0], command, environment);
        int cause = errno;
        _exit(write(failure_pipe[1], &cause, sizeof cause) < 0 ? 126 : 127);
    }
    int cause = *pid < 0 ? errno : 0;
    close(failure_pipe[1]);
    if (TEMP_FAILURE_RETRY(read(failure_pipe[0], &cause, sizeof cause)) > 0)
        waitpid(*pid, NULL, 0);
    close(failure_pipe[0]);
    return cause;
}

/* The child began as a copy of us. Cargo's peak and its compilers' count in the program's own. */
static uint64_t earlier_peak_bytes(const WatchPlan *plan)
{
    ProcFile own;
    proc_file_read(&own, "/proc/self/status");
    return plan->is_cargo ? UINT64_MAX : proc_file_number(&own, "VmHWM", UINT64_MAX);
}

static int await(const Signals *signals, const WatchPlan *plan, Scanner *scanner, Reporter *reporter)
{
    FirstEnd end = {
        .said = {(uint32_t)plan->pid, (uint32_t)getpid(), .earlier_peak_bytes = earlier_peak_bytes(plan)}};
    reporter_start(reporter, plan->directory, plan->run_id);
    RunWatch *watch = run_watch_new(plan);
    struct rusage usage = {0};
    int wait_status = 0;
    scanner_start(scanner, watch);
    /* A stop is the scanner's doing. */
    while (wait4(plan->pid, &wait_status, WNOHANG, &usage) == 0 || WIFSTOPPED(wait_status)) {
        wait_status = 0;
        scanner_step(scanner, watch);
        uint64_t wait_ns = run_watch_step(watch);
        struct timespec pause = {(time_t)(wait_ns / (1000 * MS_NS)), (long)(wait_ns % (1000 * MS_NS))};
        siginfo_t signal;
        if (sigtimedwait(&signals->awaited, &signal, &pause) > 0 && is_for_program(&signal, plan->pid))
            kill(plan->pid, signal.si_signo);
    }
    end.time_ns = clock_now_ns();
    end.said.end = end_of_wait_status(wait_status);
    end.said.lifetime_peak_bytes = (uint64_t)usage.ru_maxrss * 1024;
    scanner_close(scanner, watch);
    run_watch_finish(watch, &end);
    return wait_status;
}

int child_run(char **command, char **environment, WatchPlan plan, Scanner *scanner, Reporter *reporter,
              int *wait_status)
{
    Signals signals;
    signals_hold(&signals);
    int cause = start(command, environment, &signals, &plan.pid);
    if (cause)
        scanner_close(scanner, NULL);
    else
        *wait_status = await(&signals, &plan, scanner, reporter);
    signals_discard(&signals);
    signals_restore(&signals);
    return cause;
}

int child_pass_on_status(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    fflush(NULL);
    /* Our core dump would overwrite the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number; /* The first process of a container cannot signal itself. */
}
