/* Finds the allocator calls that a module can make without reaching a hook. */
#include "preload/record/unhooked_imports.h"

#include "preload/record/linked_heaps.h"
#include "preload/sys/allocators.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

#include <string.h>

/* A redirected import leads into our library, and a weak one that nothing defines leads nowhere. */
static bool leads_to_allocator(const Reference *import)
{
    const void *target = lookup_is_unbound(import) ? lookup_next(import->name, NULL) : *import->slot;
    const struct link_map *owner = target ? lookup_module(target) : NULL;
    return owner && allocator_identify(real_exports_of(owner), NULL) && !linked_heaps_divert(target);
}

static void add_if_unhooked(const Reference *import, void *argument)
{
    Text *names = argument;
    if (!allocator_is_entry_name(import->name) || !leads_to_allocator(import))
        return;
    size_t size_bytes = strlen(import->name) + 1;
    if (names->length + size_bytes < names->capacity)
        text_add_bytes(names, import->name, size_bytes);
}

void unhooked_imports_list(const struct link_map *module, Text *names)
{
    /* A library that builds malloc on another allocator's entry points is recorded at its malloc. */
    if (module != real.allocator_module)
        lookup_each_reference(module, REFERENCES_TO_IMPORTS, add_if_unhooked, names);
}
