/*
 * A linked-in allocator's entry points call one another. In a sampled run most calls leave the lane idle, so
 * an inner one would give its block a second chance. The outer call therefore leaves the place of its frame.
 * That is safer than a flag, which a jump out of a signal handler would leave set for good.
 */
#pragma once

#include "preload/sys/settings.h"

/* The frames of an allocator, between two of its entry points, take far less. */
enum { OUTER_CALL_REACH_BYTES = 2048 };

extern INTERNAL THREAD_LOCAL uintptr_t outer_call_frame;

/* Whether the current function runs inside an OUTER_CALL. It is never true in an exact run. */
#define outer_call_is_near()                                                                                 \
    UNLIKELY(outer_call_frame - (uintptr_t)__builtin_dwarf_cfa() - 1 < OUTER_CALL_REACH_BYTES)

#define OUTER_CALL(call)                                                                                     \
    ({                                                                                                       \
        outer_call_frame = settings.sample_interval_bytes ? (uintptr_t)__builtin_dwarf_cfa() : 0;            \
        __auto_type outcome = call;                                                                          \
        outer_call_frame = 0;                                                                                \
        outcome;                                                                                             \
    })
