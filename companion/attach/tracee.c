/* Stops and resumes one thread. */
#include "companion/attach/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_STOP = SIGTRAP | 0x80, INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8 };

static sigset_t child_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

/* Returns the stop's signal with its event above it, or 0 if the thread has ended or time is up. */
static int await_stop(pid_t tid, gint64 deadline_us)
{
    sigset_t child = child_signal();
    for (;;) {
        int status = 0;
        pid_t found = waitpid(tid, &status, __WALL | WNOHANG);
        if (found != 0)
            return found == tid && WIFSTOPPED(status) ? status >> 8 : 0;
        if (g_get_monotonic_time() > deadline_us)
            return 0;
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = 10000000});
    }
}

/*
 * The kernel announces a stop with SIGCHLD, unless that is ignored. Blocked, it stays pending for
 * await_stop().
 */
static void listen_for_stops(void)
{
    sigset_t child = child_signal();
    sigprocmask(SIG_BLOCK, &child, NULL);
    signal(SIGCHLD, SIG_DFL);
}

/*
 * epoll_wait and a few others fail with EINTR after any stop. They have done nothing by then, so they can
 * start again, unless a handler runs, in which case the program expects the failure.
 */
static void hide_interruption(Tracee *tracee)
{
    struct user_regs_struct *registers = &tracee->registers;
    long number = (long)registers->orig_rax;
    if (number >= 0 && number != SYS_close && (long)registers->rax == -EINTR) {
        registers->rax = (unsigned long)RESTART_UNLESS_HANDLED;
        ptrace(PTRACE_SETREGS, tracee->tid, NULL, registers);
    }
}

static long signal_to_pass(int stop)
{
    return stop >> 8 || stop == SYSTEM_CALL_STOP ? 0 : stop;
}

TraceeOutcome tracee_ask_to_stop(pid_t tid)
{
    if (ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) != 0)
        return errno == ESRCH ? TRACEE_MISSED : TRACEE_FORBIDDEN;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    return TRACEE_HELD;
}

bool tracee_has_stopped(Tracee *tracee)
{
    if (ptrace(PTRACE_GETREGS, tracee->tid, NULL, &tracee->registers) != 0)
        return false;
    hide_interruption(tracee);
    return true;
}

/* It may have stopped on its way to a signal of its own, and not for us. */
bool tracee_release_with_signal(const Tracee *tracee)
{
    siginfo_t stop = {0};
    return ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &stop) == 0 &&
           ptrace(PTRACE_DETACH, tracee->tid, NULL,
                  (long)(stop.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : stop.si_signo)) == 0;
}

TraceeOutcome tracee_hold(Tracee *tracee, pid_t tid, gint64 deadline_us)
{
    tracee->tid = tid;
    listen_for_stops();
    TraceeOutcome outcome = tracee_ask_to_stop(tid);
    if (outcome != TRACEE_HELD)
        return outcome;
    int stop = await_stop(tid, deadline_us);
    if (!stop || ptrace(PTRACE_GETREGS, tid, NULL, &tracee->registers) != 0)
        return TRACEE_MISSED;
    hide_interruption(tracee);
    if (stop == INTERRUPT_STOP)
        return TRACEE_HELD;
    ptrace(PTRACE_DETACH, tid, NULL, signal_to_pass(stop));
    return TRACEE_MISSED;
}

void tracee_release(const Tracee *tracee)
{
    ptrace(PTRACE_DETACH, tracee->tid, NULL, NULL);
}

void tracee_release_late(pid_t tid, gint64 deadline_us)
{
    Tracee tracee = {.tid = tid};
    int stop = await_stop(tid, deadline_us);
    if (!stop)
        return;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &tracee.registers) == 0)
        hide_interruption(&tracee);
    ptrace(PTRACE_DETACH, tid, NULL, signal_to_pass(stop));
}

SystemCall system_call_parse(const char *line)
{
    char *cursor = NULL;
    SystemCall call = {.number = (long)g_ascii_strtoll(line, &cursor, 10)};
    for (size_t i = 0; i < G_N_ELEMENTS(call.arguments); i++)
        call.arguments[i] = g_ascii_strtoull(cursor, &cursor, 16);
    return call;
}

bool tracee_is_waiting(const Tracee *tracee)
{
    long result = (long)tracee->registers.rax;
    return (long)tracee->registers.orig_rax >= 0 &&
           (result == RESTART_ALWAYS || result == RESTART_IF_ASKED || result == RESTART_UNLESS_HANDLED ||
            result == RESTART_WITH_STATE);
}

/* If the process is told to stop meanwhile, this thread joins it only once it is released. */
bool tracee_run_to_system_call(const Tracee *tracee, gint64 deadline_us)
{
    int stop = 0;
    do {
        if (ptrace(PTRACE_SYSCALL, tracee->tid, NULL, signal_to_pass(stop)) != 0)
            return false;
        stop = await_stop(tracee->tid, deadline_us);
    } while (stop && stop != SYSTEM_CALL_STOP);
    return stop != 0;
}

bool tracee_settle(const Tracee *tracee, gint64 deadline_us)
{
    int stop = 0;
    do {
        if (ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL) != 0 ||
            ptrace(PTRACE_CONT, tracee->tid, NULL, signal_to_pass(stop)) != 0)
            return false;
        stop = await_stop(tracee->tid, deadline_us);
    } while (stop && stop >> 8 != PTRACE_EVENT_STOP);
    return stop != 0;
}
