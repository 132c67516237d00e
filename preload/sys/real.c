/* Finds the allocator that comes after us, and names it. */
#include "preload/sys/real.h"

#include "preload/sys/lookup.h"
#include "preload/sys/text.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

Real real;

static const struct link_map *last_permanent;

static AddressRange range_around(const void *address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return (AddressRange){0};
    uintptr_t start = (uintptr_t)found.dlfo_map_start;
    return (AddressRange){start, (uintptr_t)found.dlfo_map_end - start};
}

static void add_version(Text *text, int major, int minor, int patch)
{
    text_add_number(text, (uint64_t)major, 10, 1);
    text_add(text, ".");
    text_add_number(text, (uint64_t)minor, 10, 1);
    if (patch >= 0) {
        text_add(text, ".");
        text_add_number(text, (uint64_t)patch, 10, 1);
    }
}

static const char *name_allocator(const struct link_map *module, Text *version)
{
    if (lookup_in(module, "gnu_get_libc_version")) {
        text_add(version, gnu_get_libc_version());
        real.allocator = (AddressRange){0};
        return "glibc";
    }
    int (*mi_version)(void) = (int (*)(void))lookup_in(module, "mi_version");
    if (mi_version) {
        add_version(version, mi_version() / 100, mi_version() / 10 % 10, mi_version() % 10);
        return "mimalloc";
    }
    void *tc_version = lookup_in(module, "tc_version");
    if (tc_version) {
        int major = 0;
        int minor = 0;
        ((const char *(*)(int *, int *, const char **))tc_version)(&major, &minor, NULL);
        add_version(version, major, minor, -1);
        return "tcmalloc";
    }
    /* Asking jemalloc for its version would start it, and we may be inside its start already. */
    return lookup_in(module, "mallctl") ? "jemalloc" : text_file_name(module->l_name);
}

void real_resolve(void)
{
    real.malloc = (void *(*)(size_t))lookup_next("malloc", &real.allocator_module);
    real.free = (void (*)(void *))lookup_next("free", NULL);
    real.calloc = (void *(*)(size_t, size_t))lookup_next("calloc", NULL);
    real.realloc = (void *(*)(void *, size_t))lookup_next("realloc", NULL);
    real.is_hidden = lookup_earlier("free") && lookup_earlier("free") != (void *)real.free;
    real.loader = range_around(lookup_next("__tls_get_addr", NULL));
    real.profiler = range_around((const void *)real_resolve);
    real.allocator = range_around((const void *)real.malloc);
    /* Late in a program's life, what follows the allocator may have come from dlopen. */
    for (last_permanent = real.allocator_module; last_permanent->l_next && !lookup_is_late();)
        last_permanent = last_permanent->l_next;
    Text version = text_over(real.allocator_version, sizeof real.allocator_version);
    real.allocator_name = name_allocator(real.allocator_module, &version);
}

bool real_is_permanent(const struct link_map *module)
{
    const struct link_map *permanent = last_permanent;
    while (permanent && permanent != module)
        permanent = permanent->l_prev;
    return permanent != NULL;
}

void *real_find(void **cache, const char *name)
{
    *cache = lookup_next(name, NULL);
    return *cache;
}
