/* Finds the allocator that comes after us, and names it. */
#include "preload/sys/real.h"

#include "preload/sys/lookup.h"
#include "preload/sys/text.h"

#include <dlfcn.h>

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

static void *find_export(const void *module, const char *name)
{
    return lookup_in(module, name);
}

FunctionSource real_exports_of(const struct link_map *module)
{
    return (FunctionSource){find_export, module};
}

static void identify_allocator(void)
{
    Text version = text_over(real.allocator_version, sizeof real.allocator_version);
    const Allocator *known = allocator_identify(real_exports_of(real.allocator_module), &version);
    real.allocator_name = known ? known->name : text_file_name(real.allocator_module->l_name);
    if (!known || !known->is_libc)
        real.allocator = range_around((const void *)real.malloc);
}

void real_resolve(void)
{
    real.malloc = (void *(*)(size_t))lookup_next("malloc", &real.allocator_module);
    real.free = (void (*)(void *))lookup_next("free", NULL);
    real.calloc = (void *(*)(size_t, size_t))lookup_next("calloc", NULL);
    real.realloc = (void *(*)(void *, size_t))lookup_next("realloc", NULL);
    lookup_next("gnu_get_libc_version", &real.libc);
    real.is_hidden = lookup_earlier("free") && lookup_earlier("free") != (void *)real.free;
    real.other_malloc = lookup_earlier("malloc");
    real.loader = range_around(lookup_next("__tls_get_addr", NULL));
    real.profiler = range_around((const void *)real_resolve);
    /* After an attach, the modules that follow the allocator may have come from dlopen. */
    for (last_permanent = real.allocator_module; last_permanent->l_next && !lookup_is_late();)
        last_permanent = last_permanent->l_next;
    identify_allocator();
}

bool real_is_permanent(const struct link_map *module)
{
    const struct link_map *permanent = last_permanent;
    while (permanent && permanent != module)
        permanent = permanent->l_prev;
    return permanent != NULL;
}

const struct link_map *real_first_plugin(void)
{
    return last_permanent->l_next;
}

void *real_find(void **cache, const char *name)
{
    *cache = lookup_next(name, NULL);
    return *cache;
}
