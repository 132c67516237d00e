/*
 * Borrows a thread of the target to call functions in it. Each call returns into rt_sigreturn, above a frame
 * that holds the thread's state, so the thread restores itself if this command dies at any moment.
 */
#pragma once

#include "companion/attach/signal_frame.h"
#include "companion/attach/target.h"

typedef struct {
    const Target *target;
    Tracee tracee;
    ThreadState state;
    uint64_t system_call_code; /* syscall; ret */
    uint64_t sigreturn_code;
    uint64_t frame_address;
    uint64_t data_address; /* INJECTION_DATA_BYTES of the thread's stack, for the arguments of calls */
    uint64_t errno_address;
    int saved_errno;
    bool is_lost; /* a call did not come back: the thread has ended, or will return by the frame */
} Injection;

enum { INJECTION_DATA_BYTES = 4608 };

/* Waits for a thread to reach a safe point. On failure the target is as it was. */
bool injection_begin(Injection *injection, const Target *target, GError **error);

/* `result` may be given only for a function that returns an address, and never NULL. */
bool injection_call(Injection *injection, uint64_t function, uint64_t first, uint64_t second,
                    uint64_t *result, GError **error);

/* Gives the thread back, with its registers, signal mask, errno and system call as they were. */
void injection_end(Injection *injection);
