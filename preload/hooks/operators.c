/*
 * C++'s twenty operators new and delete. What we do depends on whose they would be without us:
 *
 * - The C++ runtime's only call malloc and free. We do that ourselves, and record the size asked for.
 * - The allocator's we call, and record the result unless a C hook saw it on the way.
 * - Anyone else's we only call. The C hooks see whatever memory they take.
 *
 * The real operator new can throw or run the program's new-handler, so it is never called with the lane busy.
 */
#include "preload/hooks/unless_seen.h"
#include "preload/record/calls.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"
#include "preload/sys/text.h"

#include <stdlib.h>
#include <string.h>

/* Each entry is a mangled name, the parameters, their arguments, and the alignment. */
#define NEW_FORMS(X, name)                                                                                   \
    X(name, (size_t size), (size), 0)                                                                        \
    X(name##RKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0)                                  \
    X(name##St11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment)                  \
    X(name##St11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void *tag),                 \
      (size, alignment, tag), alignment)
#define DELETE_FORMS(X, name)                                                                                \
    X(name, (void *block), (block), 0)                                                                       \
    X(name##m, (void *block, size_t size), (block, size), 0)                                                 \
    X(name##RKSt9nothrow_t, (void *block, const void *tag), (block, tag), 0)                                 \
    X(name##St11align_val_t, (void *block, size_t alignment), (block, alignment), 0)                         \
    X(name##mSt11align_val_t, (void *block, size_t size, size_t alignment), (block, size, alignment), 0)     \
    X(name##St11align_val_tRKSt9nothrow_t, (void *block, size_t alignment, const void *tag),                 \
      (block, alignment, tag), 0)
#define ALL_NEW(X) NEW_FORMS(X, _Znwm) NEW_FORMS(X, _Znam)
#define ALL_DELETE(X) DELETE_FORMS(X, _ZdlPv) DELETE_FORMS(X, _ZdaPv)

#define AS_ENUMERATOR(name, ...) OPERATOR##name,
#define AS_STRING(name, ...) #name,

typedef enum { ALL_NEW(AS_ENUMERATOR) ALL_DELETE(AS_ENUMERATOR) OPERATOR_COUNT } Operator;
typedef enum { PROVIDER_UNKNOWN, PROVIDER_RUNTIME, PROVIDER_ALLOCATOR, PROVIDER_OTHER } Provider;

static const char *const names[OPERATOR_COUNT] = {ALL_NEW(AS_STRING) ALL_DELETE(AS_STRING)};
static void *functions[OPERATOR_COUNT];
static _Atomic uint8_t providers[OPERATOR_COUNT];

static bool is_runtime(const struct link_map *module)
{
    const char *name = text_file_name(module->l_name);
    return text_after(name, "libstdc++") || text_after(name, "libc++");
}

static bool is_ours_or_runtimes(const char *name, const struct link_map *next_provider)
{
    return (!next_provider || is_runtime(next_provider)) && !lookup_earlier(name);
}

static NEVER_INLINE void find_providers(void)
{
    const struct link_map *modules[OPERATOR_COUNT] = {0};
    process_prepare();
    /*
     * The runtime's operators call one another. If the program replaces any, we must not bypass the others.
     */
    bool is_all_runtime = is_ours_or_runtimes("malloc", NULL);
    for (Operator which = 0; which < OPERATOR_COUNT; which++) {
        functions[which] = lookup_next(names[which], &modules[which]);
        /* A module from dlopen may be unloaded, and only some of the other modules would bind to it. */
        if (modules[which] && !real_is_permanent(modules[which])) {
            functions[which] = NULL;
            modules[which] = NULL;
        }
        is_all_runtime = is_all_runtime && is_ours_or_runtimes(names[which], modules[which]);
    }
    for (Operator which = 0; which < OPERATOR_COUNT; which++)
        providers[which] = is_all_runtime || !modules[which]         ? PROVIDER_RUNTIME
                           : modules[which] == real.allocator_module ? PROVIDER_ALLOCATOR
                                                                     : PROVIDER_OTHER;
}

ALWAYS_INLINE Provider provider_of(Operator which)
{
    if (UNLIKELY(providers[which] == PROVIDER_UNKNOWN))
        find_providers();
    return providers[which];
}

/* A C++ runtime that came from dlopen is looked up at each call. We call it only when memory has run out. */
static void *next_function(Operator which)
{
    void *function = functions[which] ? functions[which] : lookup_next(names[which], NULL);
    if (!function)
        abort();
    return function;
}

/* What the runtime would ask of the allocator; NULL if that fails. */
ALWAYS_INLINE void *runtime_allocate(size_t size, size_t alignment)
{
    size = size ? size : 1;
    if (!alignment)
        return real.malloc(size);
    alignment = alignment < sizeof(void *) ? sizeof(void *) : alignment;
    size_t rounded = (size + alignment - 1) & -alignment;
    return rounded < size || alignment & (alignment - 1) ? NULL : REAL(aligned_alloc)(alignment, rounded);
}

/* A failure is not recorded here: the runtime tries again, through a C hook. */
ALWAYS_INLINE void *runtime_new(size_t size, size_t alignment, Registers caller)
{
    Lane *lane = sampler_skips(size) ? NULL : enter_allocation(size);
    if (UNLIKELY(!lane))
        return runtime_allocate(size, alignment);
    lane_before_call(lane);
    void *block = runtime_allocate(size, alignment);
    record_allocation(lane, block, ALIGNED(size, alignment), caller);
    return block;
}

#define DEFINE_NEW(name, parameters, arguments, alignment)                                                   \
    EXPORTED void *name parameters;                                                                          \
    void *name parameters                                                                                    \
    {                                                                                                        \
        Provider provider = provider_of(OPERATOR##name);                                                     \
        void *block =                                                                                        \
            LIKELY(provider == PROVIDER_RUNTIME) ? runtime_new(size, alignment, CALLER_REGISTERS) : NULL;    \
        last_result = last_result_make(block, size);                                                         \
        if (LIKELY(block))                                                                                   \
            return block;                                                                                    \
        __typeof__(&(name)) next = (__typeof__(&(name)))next_function(OPERATOR##name);                       \
        if (provider != PROVIDER_ALLOCATOR)                                                                  \
            return next arguments;                                                                           \
        uint64_t begun = unless_seen_begin(size);                                                            \
        block = next arguments;                                                                              \
        unless_seen_record(begun, block, ALIGNED(size, alignment), CALLER_REGISTERS);                        \
        return block;                                                                                        \
    }

#define DEFINE_DELETE(name, parameters, arguments, unused)                                                   \
    EXPORTED void name parameters;                                                                           \
    void name parameters                                                                                     \
    {                                                                                                        \
        Provider provider = provider_of(OPERATOR##name);                                                     \
        __typeof__(&(name)) next = (__typeof__(&(name)))functions[OPERATOR##name];                           \
        if (UNLIKELY(provider == PROVIDER_OTHER))                                                            \
            return next arguments;                                                                           \
        if (sampled_blocks_exclude(block))                                                                   \
            return provider == PROVIDER_RUNTIME ? real.free(block) : next arguments;                         \
        RETURN_FREED(provider == PROVIDER_RUNTIME ? real.free(block) : next arguments, block);               \
    }

// NOLINTBEGIN(bugprone-reserved-identifier)
ALL_NEW(DEFINE_NEW)
ALL_DELETE(DEFINE_DELETE)
// NOLINTEND(bugprone-reserved-identifier)
