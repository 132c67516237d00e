/*
 * Makes the hook for a row of the tables in sys/allocators.h. It takes the entry point's parameters and then
 * the function to call, so one hook serves any number of allocators, shared or linked in. Only extensions.c
 * includes this.
 */
#pragma once

#include "preload/hooks/unless_seen.h"
#include "preload/patch/detour.h"
#include "preload/record/calls.h"
#include "preload/record/outer_call.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline size_t string_bytes(const char *text, size_t limit)
{
    return text ? strnlen(text, limit < PTRDIFF_MAX ? limit : PTRDIFF_MAX) + 1 : 0;
}

#define ARRAY(count, size) array_bytes(count, size)
#define STRING(text, limit) string_bytes((const char *)(text), limit)
#define VARIABLE(name) STRING((name) ? getenv((const char *)(name)) : NULL, SIZE_MAX)
#define PAGE ((size_t)getpagesize())
#define FLAGS_ALIGNMENT(flags) ((size_t)1 << (flags) % 64)

/* WORDS(a, b) is the parameter list size_t a, size_t b. */
#define WORDS_1(a) size_t a
#define WORDS_2(a, ...) size_t a, WORDS_1(__VA_ARGS__)
#define WORDS_3(a, ...) size_t a, WORDS_2(__VA_ARGS__)
#define WORDS_4(a, ...) size_t a, WORDS_3(__VA_ARGS__)
#define WORDS_5(a, ...) size_t a, WORDS_4(__VA_ARGS__)
#define WORDS_6(a, ...) size_t a, WORDS_5(__VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define WORDS(...) SEVENTH(__VA_ARGS__, WORDS_6, WORDS_5, WORDS_4, WORDS_3, WORDS_2, WORDS_1, )(__VA_ARGS__)

#define UNWRAP(...) __VA_ARGS__

#define RESULT_ALLOCATES void *
#define RESULT_ALLOCATES_SIZE void *
#define RESULT_ALLOCATES_AS_NEW void *
#define RESULT_ALLOCATES_INTO int
#define RESULT_ALLOCATES_PATH char *
#define RESULT_RESIZES void *
#define RESULT_RESIZES_OR_FREES void *
#define RESULT_RESIZES_OR_KEEPS void *
#define RESULT_RESIZES_AS_NEW void *
#define RESULT_RESIZES_AT int
#define RESULT_RESIZES_IN_PLACE size_t
#define RESULT_FREES size_t

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOOK(kind, name, parameters)                                                                         \
    static NEVER_INLINE RESULT_##kind hook_##name(WORDS parameters, Original original)
#define CALL(kind, parameters) ((RESULT_##kind(*)(WORDS parameters))original_function(original)) parameters
// NOLINTEND(bugprone-macro-parentheses)

/* As in malloc.c, the first part of the most used hooks needs no frame, and only jumps. */
#define DEFINE_ALLOCATES(name, parameters, request)                                                          \
    HOOK(ALLOCATES, watched_##name, parameters)                                                              \
    {                                                                                                        \
        RETURN_ALLOCATED(OUTER_CALL(CALL(ALLOCATES, parameters)), request);                                  \
    }                                                                                                        \
    HOOK(ALLOCATES, checked_##name, parameters)                                                              \
    {                                                                                                        \
        RETURN_CHECKED(OUTER_CALL(CALL(ALLOCATES, parameters)), failed_bytes(request));                      \
    }                                                                                                        \
    HOOK(ALLOCATES, name, parameters)                                                                        \
    {                                                                                                        \
        bool may_jump = skipped.may_jump;                                                                    \
        if (!may_jump && outer_call_is_near())                                                               \
            return CALL(ALLOCATES, parameters);                                                              \
        if (!sampler_skips((request).size))                                                                  \
            return hook_watched_##name(UNWRAP parameters, original);                                         \
        return LIKELY(may_jump) ? CALL(ALLOCATES, parameters)                                                \
                                : hook_checked_##name(UNWRAP parameters, original);                          \
    }
#define DEFINE_ALLOCATES_SIZE DEFINE_ALLOCATES

#define DEFINE_ALLOCATES_AS_NEW(name, parameters, request)                                                   \
    HOOK(ALLOCATES_AS_NEW, name, parameters)                                                                 \
    {                                                                                                        \
        Request asked = request;                                                                             \
        uint64_t begun = unless_seen_begin(asked.size);                                                      \
        void *block = CALL(ALLOCATES_AS_NEW, parameters);                                                    \
        unless_seen_record(begun, block, asked, CALLER_REGISTERS);                                           \
        return block;                                                                                        \
    }

#define DEFINE_ALLOCATES_INTO(name, parameters, request)                                                     \
    HOOK(ALLOCATES_INTO, name, parameters)                                                                   \
    {                                                                                                        \
        if (outer_call_is_near())                                                                            \
            return CALL(ALLOCATES_INTO, parameters);                                                         \
        RETURN_ALLOCATED_INTO(OUTER_CALL(CALL(ALLOCATES_INTO, parameters)), place, request);                 \
    }

/*
 * The size shows only in the result. The lane is busy during the call all the same, because the allocator has
 * libc's realpath call malloc, and then frees that block where no hook sees it.
 */
#define DEFINE_ALLOCATES_PATH(name, parameters, unused)                                                      \
    HOOK(ALLOCATES_PATH, name, parameters)                                                                   \
    {                                                                                                        \
        Lane *lane = buffer ? NULL : lane_enter_now();                                                       \
        if (!lane)                                                                                           \
            return OUTER_CALL(CALL(ALLOCATES_PATH, parameters));                                             \
        char *block = OUTER_CALL(CALL(ALLOCATES_PATH, parameters));                                          \
        lane_leave(lane);                                                                                    \
        unless_seen_record(unless_seen_begin(0), block, REQUEST(STRING(block, SIZE_MAX), 0, ),               \
                           CALLER_REGISTERS);                                                                \
        return block;                                                                                        \
    }

#define DEFINE_REALLOC(name, parameters, request, does_null_free, may_decline)                               \
    HOOK(RESIZES, name, parameters)                                                                          \
    {                                                                                                        \
        if (outer_call_is_near())                                                                            \
            return CALL(RESIZES, parameters);                                                                \
        if (sampled_blocks_exclude((void *)block) && sampler_skips((request).size))                          \
            RETURN_CHECKED(OUTER_CALL(CALL(RESIZES, parameters)),                                            \
                           (may_decline) ? 0 : failed_bytes(request));                                       \
        RETURN_REALLOCATED(OUTER_CALL(CALL(RESIZES, parameters)), (void *)block, request, does_null_free,    \
                           may_decline);                                                                     \
    }
#define DEFINE_RESIZES(name, parameters, request)                                                            \
    DEFINE_REALLOC(name, parameters, request, !asked.size, false)
#define DEFINE_RESIZES_OR_FREES(name, parameters, request)                                                   \
    DEFINE_REALLOC(name, parameters, request, true, false)
#define DEFINE_RESIZES_OR_KEEPS(name, parameters, request)                                                   \
    DEFINE_REALLOC(name, parameters, request, false, true)

ALWAYS_INLINE void *try_realloc(void *(*function)(void *, size_t), void *block, Request request)
{
    RETURN_REALLOCATED(function(block, request.size), block, request, false, false);
}

ALWAYS_INLINE void record_finished_reallocation(const void *old_block, const void *block, Request request)
{
    Lane *lane = enter_reallocation(old_block, request.size);
    if (!lane)
        return;
    lane->is_timing = false;
    record_reallocation_start(lane, old_block);
    record_reallocation_end(lane, old_block, block, request, false, CALLER_REGISTERS);
}

/*
 * The lane must be busy while the old block is released, and should not be while the call throws. So the form
 * that cannot throw goes first, as it does inside mimalloc. A linked-in one may have no such form. Its throw
 * leaves the lane busy, as a jump out of a signal handler does, and the thread takes another.
 */
#define DEFINE_RESIZES_AS_NEW(name, parameters, request)                                                     \
    HOOK(RESIZES_AS_NEW, name, parameters)                                                                   \
    {                                                                                                        \
        if (original_function(original) != originals[ENTRY_##name] || !originals[ENTRY_mi_realloc])          \
            RETURN_REALLOCATED(OUTER_CALL(CALL(RESIZES_AS_NEW, parameters)), (void *)block, request, false,  \
                               false);                                                                       \
        void *resized =                                                                                      \
            try_realloc((void *(*)(void *, size_t))originals[ENTRY_mi_realloc], (void *)block, request);     \
        if (LIKELY(resized))                                                                                 \
            return resized;                                                                                  \
        resized = CALL(RESIZES_AS_NEW, parameters);                                                          \
        record_finished_reallocation((void *)block, resized, request);                                       \
        return resized;                                                                                      \
    }

#define DEFINE_RESIZES_AT(name, parameters, request)                                                         \
    HOOK(RESIZES_AT, name, parameters)                                                                       \
    {                                                                                                        \
        if (outer_call_is_near())                                                                            \
            return CALL(RESIZES_AT, parameters);                                                             \
        void *block = place ? *(void **)place : NULL;                                                        \
        Request asked = request;                                                                             \
        Lane *lane = enter_reallocation(block, asked.size);                                                  \
        if (lane)                                                                                            \
            record_reallocation_start(lane, block);                                                          \
        int error = OUTER_CALL(CALL(RESIZES_AT, parameters));                                                \
        if (lane)                                                                                            \
            record_reallocation_end(lane, block, error ? NULL : *(void **)place, asked, !error,              \
                                    CALLER_REGISTERS);                                                       \
        if (error && error != EINVAL)                                                                        \
            record_failure(FAILURE_OF_BLOCK, asked.size, CALLER_REGISTERS);                                  \
        return error;                                                                                        \
    }

/* To reach less than was asked for is to fail. */
#define DEFINE_RESIZES_IN_PLACE(name, parameters, request)                                                   \
    HOOK(RESIZES_IN_PLACE, name, parameters)                                                                 \
    {                                                                                                        \
        Lane *lane = enter_reallocation((void *)block, (request).size);                                      \
        if (!lane)                                                                                           \
            return CALL(RESIZES_IN_PLACE, parameters);                                                       \
        record_reallocation_start(lane, (void *)block);                                                      \
        size_t reached = CALL(RESIZES_IN_PLACE, parameters);                                                 \
        record_reallocation_end(lane, (void *)block, reached >= (request).size ? (void *)block : NULL,       \
                                request, false, CALLER_REGISTERS);                                           \
        return reached;                                                                                      \
    }

/* Some of these return a value or store one, even for NULL, so every call and its result are passed on. */
#define DEFINE_FREES(name, parameters, unused)                                                               \
    HOOK(FREES, watched_##name, parameters)                                                                  \
    {                                                                                                        \
        Lane *lane = block ? enter_free((void *)block) : NULL;                                               \
        if (UNLIKELY(!lane))                                                                                 \
            return CALL(FREES, parameters);                                                                  \
        record_free_start(lane, (void *)block);                                                              \
        size_t result = CALL(FREES, parameters);                                                             \
        record_free_end(lane);                                                                               \
        return result;                                                                                       \
    }                                                                                                        \
    HOOK(FREES, name, parameters)                                                                            \
    {                                                                                                        \
        return sampled_blocks_exclude((void *)block) ? CALL(FREES, parameters)                               \
                                                     : hook_watched_##name(UNWRAP parameters, original);     \
    }

#define REQUEST(size, alignment, ...) ((Request){size, alignment, original_function(original)})
#define DEFINE_HOOK(kind, name, parameters, ...) DEFINE_##kind(name, parameters, REQUEST(__VA_ARGS__, 0, ))
