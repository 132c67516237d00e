/* The stacks of another process's threads. */
#pragma once

#include "companion/attach/target.h"

#include <sys/user.h>

typedef struct Unwinder Unwinder;

/* It keeps unwind rules by address, so it serves only until the next target_refresh(). */
Unwinder *unwinder_new(const Target *target);
void unwinder_free(Unwinder *unwinder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unwinder, unwinder_free)

enum { THREAD_STACK_MAX_FRAMES = 1024 };

typedef struct {
    uint64_t addresses[THREAD_STACK_MAX_FRAMES]; /* where the thread is, and then its return addresses */
    size_t count;
    bool is_in_handler; /* one of the frames is a signal's */
} ThreadStack;

/* Unwinds a stopped thread as far as it can. In code that has no rules, it follows the frame pointer. */
void unwinder_walk(Unwinder *unwinder, const struct user_regs_struct *registers, ThreadStack *stack);
