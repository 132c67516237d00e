/* One thread, held still with ptrace while the rest of its process runs on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* What the kernel leaves as the result of a system call that it will start again. */
enum {
    RESTART_ALWAYS = -513,
    RESTART_IF_ASKED = -512,
    RESTART_UNLESS_HANDLED = -514,
    RESTART_WITH_STATE = -516,
};

typedef struct {
    pid_t tid;
    struct user_regs_struct registers; /* as they were when it stopped */
} Tracee;

typedef enum {
    TRACEE_HELD,
    TRACEE_MISSED, /* it ended, took a signal, or did not stop in time */
    TRACEE_FORBIDDEN,
} TraceeOutcome;

/* Deadlines are in the time of g_get_monotonic_time(). */
TraceeOutcome tracee_hold(Tracee *tracee, pid_t tid, gint64 deadline_us);
void tracee_release(const Tracee *tracee);

/* After TRACEE_MISSED: lets go of a thread that was asked to stop and has not yet, as soon as it does. */
void tracee_release_late(pid_t tid, gint64 deadline_us);

/*
 * The same in steps, and without waiting for any child, which would take a status from the thread that awaits
 * our own. The last two return false while it has not stopped, and once it has ended.
 */
TraceeOutcome tracee_ask_to_stop(pid_t tid);
bool tracee_has_stopped(Tracee *tracee);
bool tracee_release_with_signal(const Tracee *tracee);

typedef struct {
    long number; /* -1 for none */
    uint64_t arguments[4];
} SystemCall;

/* Reads the line of /proc/PID/syscall for a thread that is not running. */
SystemCall system_call_parse(const char *line);

/* Whether it stopped in a system call that will go on afterwards. */
bool tracee_is_waiting(const Tracee *tracee);

/* Lets it run to the next entry to or exit from a system call. Its signals are passed on. */
bool tracee_run_to_system_call(const Tracee *tracee, gint64 deadline_us);

/* From a system call's exit, brings it to the kind of stop that tracee_hold() left it in. */
bool tracee_settle(const Tracee *tracee, gint64 deadline_us);
