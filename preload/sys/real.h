/* The functions that the hooks pass their calls on to. */
#pragma once

#include "preload/sys/allocators.h"
#include "preload/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct link_map;

typedef struct {
    uintptr_t start;
    size_t size_bytes;
} AddressRange;

static inline bool range_holds(AddressRange range, const void *address)
{
    return (uintptr_t)address - range.start < range.size_bytes;
}

typedef struct {
    void *(*malloc)(size_t);
    void (*free)(void *);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    bool is_hidden;     /* the program, or an earlier preload, defines malloc and free */
    void *other_malloc; /* that one, or NULL */
    AddressRange loader;
    AddressRange profiler;
    AddressRange allocator; /* the code of malloc's allocator; empty for glibc's, which reaches no hook */
    const struct link_map *allocator_module; /* the one that defines malloc */
    const struct link_map *libc;
    const char *allocator_name;
    char allocator_version[32];
} Real;

extern INTERNAL Real real;

/* Fills `real`. Allocates nothing, and may run before any constructor. */
void real_resolve(void);

/* Whether a module was there at real_resolve(), and so came with the program. */
bool real_is_permanent(const struct link_map *module);

FunctionSource real_exports_of(const struct link_map *module);

/* The first module that came later, or NULL; the others follow it through l_next. */
const struct link_map *real_first_plugin(void);

/* For REAL(). */
void *real_find(void **cache, const char *name);

/* The next definition of a function that is declared here, or NULL; looked up on first use. */
#define REAL(name)                                                                                           \
    ({                                                                                                       \
        static void *cache;                                                                                  \
        (__typeof__(&(name)))(LIKELY(cache) ? cache : real_find(&cache, #name));                             \
    })
