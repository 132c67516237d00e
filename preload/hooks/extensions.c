/*
 * The entry points that only jemalloc, tcmalloc or mimalloc have. Programs look for these with weak symbols
 * to tell which allocator they run on, so we do not export them. We redirect them when their allocator is
 * there. Each takes at most four words, and each hook passes on four.
 */
#include "preload/hooks/extensions.h"

#include "preload/hooks/deep_binding.h"
#include "preload/record/calls.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

/* Each entry is a name and the size, in terms of the arguments a, b and c. */
#define ALLOCATING(X)                                                                                        \
    X(mallocx, a)                                                                                            \
    X(tc_malloc, a)                                                                                          \
    X(tc_malloc_skip_new_handler, a)                                                                         \
    X(tc_calloc, (a * b))                                                                                    \
    X(tc_memalign, b)                                                                                        \
    X(tc_valloc, a)                                                                                          \
    X(tc_pvalloc, a)                                                                                         \
    X(mi_malloc, a)                                                                                          \
    X(mi_zalloc, a)                                                                                          \
    X(mi_malloc_small, a)                                                                                    \
    X(mi_zalloc_small, a)                                                                                    \
    X(mi_malloc_aligned, a)                                                                                  \
    X(mi_zalloc_aligned, a)                                                                                  \
    X(mi_calloc, (a * b))                                                                                    \
    X(mi_mallocn, (a * b))                                                                                   \
    X(mi_calloc_aligned, (a * b))
#define REALLOCATING(X)                                                                                      \
    X(rallocx, b)                                                                                            \
    X(tc_realloc, b)                                                                                         \
    X(mi_realloc, b)                                                                                         \
    X(mi_rezalloc, b)                                                                                        \
    X(mi_realloc_aligned, b)                                                                                 \
    X(mi_reallocn, (b * c))                                                                                  \
    X(mi_recalloc, (b * c))
#define FREEING(X)                                                                                           \
    X(dallocx, 0)                                                                                            \
    X(sdallocx, 0)                                                                                           \
    X(tc_free, 0)                                                                                            \
    X(tc_free_sized, 0)                                                                                      \
    X(tc_cfree, 0)                                                                                           \
    X(mi_free, 0)                                                                                            \
    X(mi_free_size, 0)                                                                                       \
    X(mi_free_aligned, 0)                                                                                    \
    X(mi_free_size_aligned, 0)
#define ALL(X) ALLOCATING(X) REALLOCATING(X) FREEING(X) X(xallocx, 0)

#define AS_ENUMERATOR(name, size) ENTRY_##name,
enum { ALL(AS_ENUMERATOR) ENTRY_COUNT };

static Redirection entries[ENTRY_COUNT];

#define PARAMETERS size_t a, size_t b, size_t c, size_t d
#define CALL(name) ((void *(*)(size_t, size_t, size_t, size_t))entries[ENTRY_##name].from)(a, b, c, d)

#define DEFINE_ALLOCATING(name, size)                                                                        \
    static void *hook_##name(PARAMETERS)                                                                     \
    {                                                                                                        \
        RETURN_ALLOCATED(CALL(name), size);                                                                  \
    }
#define DEFINE_REALLOCATING(name, size)                                                                      \
    static void *hook_##name(PARAMETERS)                                                                     \
    {                                                                                                        \
        RETURN_REALLOCATED(CALL(name), (void *)a, size, (size) == 0);                                        \
    }
#define DEFINE_FREEING(name, size)                                                                           \
    static void hook_##name(PARAMETERS)                                                                      \
    {                                                                                                        \
        RETURN_FREED(CALL(name), (void *)a);                                                                 \
    }

ALLOCATING(DEFINE_ALLOCATING)
REALLOCATING(DEFINE_REALLOCATING)
FREEING(DEFINE_FREEING)

/* Resizes in place, and returns the size reached; less than was asked for is a failure. */
static size_t hook_xallocx(PARAMETERS)
{
    Lane *lane = enter_reallocation((void *)a, b);
    if (!lane)
        return (size_t)CALL(xallocx);
    record_reallocation_start(lane, (void *)a);
    size_t reached = (size_t)CALL(xallocx);
    record_reallocation_end(lane, (void *)a, reached >= b ? (void *)a : NULL, b, false, CALLER_REGISTERS);
    return reached;
}

static void *definition_of(const char *name)
{
    const struct link_map *owner = NULL;
    void *function = lookup_next(name, &owner);
    return owner == real.allocator_module && !lookup_earlier(name) ? function : NULL;
}

_Static_assert((int)ENTRY_COUNT <= EXTENSIONS_MAX_COUNT, "the extensions do not fit");

size_t extensions_find(Redirection found[EXTENSIONS_MAX_COUNT])
{
    if (!real.allocator.size_bytes)
        return 0;
#define FILL(name, size)                                                                                     \
    entries[ENTRY_##name] = (Redirection){#name, definition_of(#name), (void *)hook_##name};
    ALL(FILL)
    size_t count = 0;
    for (size_t i = 0; i < ENTRY_COUNT; i++)
        if (entries[i].from)
            found[count++] = entries[i];
    return count;
}

void hooks_start(void)
{
    deep_binding_install();
    Redirection found[EXTENSIONS_MAX_COUNT];
    size_t count = extensions_find(found);
    if (!count)
        return;
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next)
        redirect_imports(module, found, count);
    redirect_exports(real.allocator_module, found, count);
}
