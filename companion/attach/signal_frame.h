/* A thread's state, laid out as the kernel does for a signal handler, so that rt_sigreturn can restore it. */
#pragma once

#include "companion/attach/tracee.h"

#include <stdint.h>

enum { MAX_VECTOR_STATE_BYTES = 16 << 10, SIGNAL_FRAME_ALIGNMENT = 64 };

typedef struct {
    uint64_t signal_mask;
    int vector_set; /* NT_X86_XSTATE, or NT_PRFPREG on a processor without it */
    size_t vector_bytes;
    uint8_t vectors[MAX_VECTOR_STATE_BYTES];
} ThreadState;

/* The bytes of a frame that is to lie at `address`, where the stack pointer must be for rt_sigreturn. */
GBytes *signal_frame_build(const Tracee *tracee, const ThreadState *state, uint64_t address);
