/*
 * Hooks for the entry points that only some allocators have. Programs look for these with weak symbols to
 * tell which allocator they run on, so we do not export them. We redirect them when their allocator is there.
 */
#include "preload/hooks/extensions.h"

#include "preload/hooks/unless_seen.h"
#include "preload/record/calls.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AS_ENUMERATOR(kind, name, ...) ENTRY_##name,
enum { ALLOCATOR_ENTRY_POINTS(AS_ENUMERATOR) ENTRY_COUNT };

_Static_assert((int)ENTRY_COUNT <= EXTENSIONS_MAX_COUNT, "the extensions do not fit");

static void *originals[ENTRY_COUNT];

static size_t string_bytes(const char *text, size_t limit)
{
    return text ? strnlen(text, limit < PTRDIFF_MAX ? limit : PTRDIFF_MAX) + 1 : 0;
}

#define ARRAY(count, size) array_bytes(count, size)
#define STRING(text, limit) string_bytes((const char *)(text), limit)
#define VARIABLE(name) STRING((name) ? getenv((const char *)(name)) : NULL, SIZE_MAX)
#define PAGE ((size_t)getpagesize())
#define FLAGS_ALIGNMENT(flags) ((size_t)1 << (flags) % 64)

/* WORDS(a, b) is the parameter list (size_t a, size_t b). */
#define WORDS_1(a) size_t a
#define WORDS_2(a, ...) size_t a, WORDS_1(__VA_ARGS__)
#define WORDS_3(a, ...) size_t a, WORDS_2(__VA_ARGS__)
#define WORDS_4(a, ...) size_t a, WORDS_3(__VA_ARGS__)
#define WORDS_5(a, ...) size_t a, WORDS_4(__VA_ARGS__)
#define WORDS_6(a, ...) size_t a, WORDS_5(__VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define WORDS(...) (SEVENTH(__VA_ARGS__, WORDS_6, WORDS_5, WORDS_4, WORDS_3, WORDS_2, WORDS_1, )(__VA_ARGS__))

/* Calls the function behind a hook, which has the hook's own type. */
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CALL(name, arguments) ((__typeof__(&hook_##name))originals[ENTRY_##name]) arguments

#define DEFINE_ALLOCATES(name, parameters, request)                                                          \
    static void *hook_##name WORDS parameters                                                                \
    {                                                                                                        \
        RETURN_ALLOCATED(CALL(name, parameters), request);                                                   \
    }

#define DEFINE_ALLOCATES_AS_NEW(name, parameters, request)                                                   \
    static void *hook_##name WORDS parameters                                                                \
    {                                                                                                        \
        Request asked = request;                                                                             \
        uint64_t begun = unless_seen_begin(asked.size);                                                      \
        void *block = CALL(name, parameters);                                                                \
        unless_seen_record(begun, block, asked, CALLER_REGISTERS);                                           \
        return block;                                                                                        \
    }

#define DEFINE_ALLOCATES_INTO(name, parameters, request)                                                     \
    static int hook_##name WORDS parameters                                                                  \
    {                                                                                                        \
        RETURN_ALLOCATED_INTO(CALL(name, parameters), place, request);                                       \
    }

/*
 * The size shows only in the result. The lane is busy during the call all the same, because the allocator has
 * libc's realpath call malloc, and then frees that block where no hook sees it.
 */
#define DEFINE_ALLOCATES_PATH(name, parameters, unused)                                                      \
    static char *hook_##name WORDS parameters                                                                \
    {                                                                                                        \
        Lane *lane = buffer ? NULL : lane_enter_now();                                                       \
        if (!lane)                                                                                           \
            return CALL(name, parameters);                                                                   \
        char *block = CALL(name, parameters);                                                                \
        lane_leave(lane);                                                                                    \
        unless_seen_record(unless_seen_begin(0), block, PLAIN(STRING(block, SIZE_MAX)), CALLER_REGISTERS);   \
        return block;                                                                                        \
    }

#define DEFINE_REALLOC(name, parameters, request, does_null_free, may_decline)                               \
    static void *hook_##name WORDS parameters                                                                \
    {                                                                                                        \
        RETURN_REALLOCATED(CALL(name, parameters), (void *)block, request, does_null_free, may_decline);     \
    }
#define DEFINE_RESIZES(name, parameters, request)                                                            \
    DEFINE_REALLOC(name, parameters, request, !asked.size, false)
#define DEFINE_RESIZES_OR_FREES(name, parameters, request)                                                   \
    DEFINE_REALLOC(name, parameters, request, true, false)
#define DEFINE_RESIZES_OR_KEEPS(name, parameters, request)                                                   \
    DEFINE_REALLOC(name, parameters, request, false, true)

ALWAYS_INLINE void *try_mi_realloc(void *block, size_t size)
{
    void *(*original)(void *, size_t) = (void *(*)(void *, size_t))originals[ENTRY_mi_realloc];
    if (!original)
        return NULL;
    RETURN_REALLOCATED(original(block, size), block, PLAIN(size), false, false);
}

ALWAYS_INLINE void record_finished_reallocation(const void *old_block, const void *block, size_t size)
{
    Lane *lane = enter_reallocation(old_block, size);
    if (!lane)
        return;
    lane->is_timing = false;
    record_reallocation_start(lane, old_block);
    record_reallocation_end(lane, old_block, block, PLAIN(size), false, CALLER_REGISTERS);
}

/*
 * The lane must be busy while the old block is released, and must not be while the call throws. So the form
 * that cannot throw goes first, as it does inside mimalloc.
 */
#define DEFINE_RESIZES_AS_NEW(name, parameters, request)                                                     \
    static void *hook_##name WORDS parameters                                                                \
    {                                                                                                        \
        void *resized = try_mi_realloc((void *)block, (request).size);                                       \
        if (LIKELY(resized))                                                                                 \
            return resized;                                                                                  \
        resized = CALL(name, parameters);                                                                    \
        record_finished_reallocation((void *)block, resized, (request).size);                                \
        return resized;                                                                                      \
    }

#define DEFINE_RESIZES_AT(name, parameters, request)                                                         \
    static int hook_##name WORDS parameters                                                                  \
    {                                                                                                        \
        void *block = place ? *(void **)place : NULL;                                                        \
        Request asked = request;                                                                             \
        Lane *lane = enter_reallocation(block, asked.size);                                                  \
        if (lane)                                                                                            \
            record_reallocation_start(lane, block);                                                          \
        int error = CALL(name, parameters);                                                                  \
        if (lane)                                                                                            \
            record_reallocation_end(lane, block, error ? NULL : *(void **)place, asked, !error,              \
                                    CALLER_REGISTERS);                                                       \
        if (error && error != EINVAL)                                                                        \
            record_failure(FAILURE_OF_BLOCK, asked.size, CALLER_REGISTERS);                                  \
        return error;                                                                                        \
    }

/* To reach less than was asked for is to fail. */
#define DEFINE_RESIZES_IN_PLACE(name, parameters, request)                                                   \
    static size_t hook_##name WORDS parameters                                                               \
    {                                                                                                        \
        Lane *lane = enter_reallocation((void *)block, (request).size);                                      \
        if (!lane)                                                                                           \
            return CALL(name, parameters);                                                                   \
        record_reallocation_start(lane, (void *)block);                                                      \
        size_t reached = CALL(name, parameters);                                                             \
        record_reallocation_end(lane, (void *)block, reached >= (request).size ? (void *)block : NULL,       \
                                request, false, CALLER_REGISTERS);                                           \
        return reached;                                                                                      \
    }

/* Some of these return a value or store one, even for NULL, so every call and its result are passed on. */
#define DEFINE_FREES(name, parameters, unused)                                                               \
    static size_t hook_##name WORDS parameters                                                               \
    {                                                                                                        \
        Lane *lane = block ? enter_free((void *)block) : NULL;                                               \
        if (UNLIKELY(!lane))                                                                                 \
            return CALL(name, parameters);                                                                   \
        record_free_start(lane, (void *)block);                                                              \
        size_t result = CALL(name, parameters);                                                              \
        record_free_end(lane);                                                                               \
        return result;                                                                                       \
    }

#define REQUEST(size, alignment, ...) ALIGNED(size, alignment)
#define DEFINE_HOOK(kind, name, parameters, ...) DEFINE_##kind(name, parameters, REQUEST(__VA_ARGS__, 0, ))
ALLOCATOR_ENTRY_POINTS(DEFINE_HOOK)

static NEVER_INLINE size_t add_if_found(FunctionSource source, const char *name, void *hook, void **original,
                                        Redirection *found)
{
    *original = source.find(source.context, name);
    if (*original)
        *found = (Redirection){name, *original, hook};
    return *original != NULL;
}

/* This is code and not an array, whose pointers the loader would have to relocate in every process. */
size_t extensions_find(FunctionSource source, Redirection found[EXTENSIONS_MAX_COUNT])
{
    size_t count = 0;
#define ADD(kind, name, ...)                                                                                 \
    count += add_if_found(source, #name, (void *)hook_##name, &originals[ENTRY_##name], &found[count]);
    ALLOCATOR_ENTRY_POINTS(ADD)
    return count;
}

static void *find_in_use(const void *module, const char *name)
{
    return lookup_in_use(module, name);
}

size_t extensions_find_in_use(Redirection found[EXTENSIONS_MAX_COUNT])
{
    FunctionSource source = {find_in_use, real.allocator_module};
    return real.allocator.size_bytes ? extensions_find(source, found) : 0;
}
