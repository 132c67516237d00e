/* Holds threads still from a thread of its own, whose end lets go even of one that never stopped. */
#pragma once

#include "companion/attach/tracee.h"

typedef struct ThreadHold ThreadHold;

/* Whether this process may call ptrace at all. Under a seccomp filter, a child finds out. */
bool thread_hold_is_allowed(void);

/* Each returns NULL, and holds none, unless all have stopped or ended. */
ThreadHold *thread_hold_one(pid_t tid);
ThreadHold *thread_hold_others(pid_t pid, pid_t spared_tid);

/* Tracee */
const GArray *thread_hold_tracees(const ThreadHold *hold);

/*
 * Lets go, and frees it. If the process is exiting, it first waits a moment for the threads to end: their
 * timers have run on, and they would do what they never got to without us.
 */
void thread_hold_release(ThreadHold *hold, bool is_exiting);
