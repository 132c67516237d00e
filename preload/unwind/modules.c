/* The modules that stacks have passed through. */
#include "preload/unwind/modules.h"

#include "preload/sys/dynamic.h"
#include "preload/sys/pages.h"

#include <dlfcn.h>
#include <string.h>

enum { MAX_MODULES = 1 << 15 };

static LoadedModule *modules;
static _Atomic uint32_t claimed_count;

bool modules_start(void)
{
    if (!modules)
        modules = pages_map(MAX_MODULES * sizeof *modules);
    return modules != NULL;
}

static LoadedModule *modules_end(void)
{
    uint32_t count = claimed_count;
    return modules + (count < MAX_MODULES ? count : MAX_MODULES);
}

const uint8_t *module_build_id(const LoadedModule *module, size_t *size_bytes)
{
    Segments segments = dynamic_segments(module->map);
    for (size_t i = 0; i < segments.count; i++) {
        const ElfW(Phdr) *segment = &segments.headers[i];
        if (segment->p_type != PT_NOTE)
            continue;
        uintptr_t padding = segment->p_align == 8 ? 7 : 3;
        uintptr_t at = module->bias + segment->p_vaddr;
        uintptr_t end = at + segment->p_filesz;
        while (at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
            uintptr_t value = (at + sizeof *note + note->n_namesz + padding) & ~padding;
            at = (value + note->n_descsz + padding) & ~padding;
            if (value + note->n_descsz <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                memcmp(note + 1, "GNU", 4) == 0) {
                *size_bytes = note->n_descsz;
                return (const uint8_t *)value;
            }
        }
    }
    return NULL;
}

static uint64_t fingerprint_of(const LoadedModule *module)
{
    size_t size_bytes = 0;
    const uint8_t *build_id = module_build_id(module, &size_bytes);
    if (!build_id)
        return 0;
    uint64_t hash = 1;
    for (size_t i = 0; i < size_bytes; i++)
        hash = (hash ^ build_id[i]) * 0x100000001b3U;
    for (const char *at = module->map->l_name; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x100000001b3U;
    return hash;
}

/* Two threads may add the same module at once. That costs an entry and harms nothing. */
static LoadedModule *module_add(const struct dl_find_object *found)
{
    LoadedModule fresh = {
        .map = found->dlfo_link_map,
        .start = found->dlfo_map_start,
        .bias = found->dlfo_link_map->l_addr,
        .eh_frame_header = found->dlfo_eh_frame,
    };
    fresh.fingerprint = fingerprint_of(&fresh);
    /* A plugin that is loaded again at the same address reuses its entry, and with it its unwind rules. */
    LoadedModule *module = modules;
    LoadedModule *end = modules_end();
    while (module < end && !(fresh.fingerprint && module->fingerprint == fresh.fingerprint &&
                             module->start == fresh.start && !module->is_loaded))
        module++;
    if (module == end) {
        uint32_t index = claimed_count < MAX_MODULES ? atomic_fetch_add(&claimed_count, 1) : MAX_MODULES;
        if (index >= MAX_MODULES)
            return NULL;
        module = &modules[index];
        module->start = fresh.start;
        module->bias = fresh.bias;
        module->eh_frame_header = fresh.eh_frame_header;
        module->fingerprint = fresh.fingerprint;
    }
    module->map = fresh.map;
    module->is_loaded = true;
    return module;
}

LoadedModule *modules_find(uintptr_t runtime_address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)runtime_address, &found) != 0)
        return NULL;
    for (LoadedModule *module = modules, *end = modules_end(); module < end; module++)
        if (module->is_loaded && module->map == found.dlfo_link_map)
            return module;
    return module_add(&found);
}

bool modules_notice_unloads(void)
{
    bool has_noticed = false;
    for (LoadedModule *module = modules, *end = modules_end(); module < end; module++) {
        struct dl_find_object found;
        if (module->is_loaded &&
            (_dl_find_object((void *)module->start, &found) != 0 || found.dlfo_link_map != module->map)) {
            module->is_loaded = false;
            has_noticed = true;
        }
    }
    return has_noticed;
}

void modules_forget_log_ids(void)
{
    for (LoadedModule *module = modules, *end = modules_end(); module < end; module++) {
        module->log_id = 0;
        module->is_loaded = false;
    }
}
