/* Records the calls that give no memory. Every one is recorded, also in a sampled run and during a pause. */
#pragma once

#include "preload/record/lane.h"

/* Call it after the real call, with the lane left. It does nothing for a size of 0, and keeps errno. */
__attribute__((cold)) void record_failure(FailureKind kind, size_t size, Registers caller);

/*
 * The size asked of a call that is under way, and that may fail without returning. It is 0 if there is no
 * such call, or if its failure has been recorded.
 */
extern INTERNAL THREAD_LOCAL size_t failure_pending_bytes;

/* What this thread's last hook gave, recorded or not. Nothing is known of those that `skipped` passes on. */
typedef struct {
    uintptr_t negated_address; /* as a pointer, it would keep a scan from seeing that the block is lost */
    size_t size;
} LastResult;

static inline LastResult last_result_make(const void *block, size_t size)
{
    return (LastResult){-(uintptr_t)block, size};
}

extern INTERNAL THREAD_LOCAL LastResult last_result;

/* Ends a hook with the block that `call` gives, and records only a failure. */
#define RETURN_CHECKED(call, size)                                                                           \
    do {                                                                                                     \
        void *checked = call;                                                                                \
        last_result = last_result_make(checked, size);                                                       \
        if (UNLIKELY(!checked))                                                                              \
            record_failure(FAILURE_OF_BLOCK, size, CALLER_REGISTERS);                                        \
        return checked;                                                                                      \
    } while (0)

/* A product that overflows is a size that no allocator grants. */
ALWAYS_INLINE size_t array_bytes(size_t count, size_t size)
{
    size_t total = 0;
    return UNLIKELY(__builtin_mul_overflow(count, size, &total)) ? SIZE_MAX : total;
}

/*
 * Where a hook jumps with a call that the sampler skips. Those are small, and fail only under a limit on
 * memory. Without one these are the allocator's own functions; with one they also look at the result.
 */
typedef struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    bool may_jump; /* whether the hooks of allocators' own entry points may do the same */
} SkippedCalls;

extern INTERNAL SkippedCalls skipped;

/*
 * Chooses `skipped`, once the settings are known. It runs by itself in a program that starts with the
 * recorder.
 */
void failures_start(void);

/* From now on the results of skipped calls are looked at. */
void failures_expect_small(void);

/* From now on those hooks keep a frame, because one entry point can reach another; see outer_call.h. */
void failures_forbid_jumps(void);

/* Whether this resource of setrlimit bounds the memory that an allocator can get. */
bool failures_follow_from_limit(int resource);
