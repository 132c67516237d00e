/* Describes modules in the log. */
#include "preload/record/module_log.h"

#include "preload/logfile/log_writer.h"
#include "preload/record/module_path.h"
#include "preload/record/unhooked_imports.h"
#include "preload/sys/deep.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"
#include "preload/sys/status_file.h"
#include "preload/sys/text.h"

#include <limits.h>
#include <string.h>

typedef struct {
    ModulePayload fixed;
    char path[PATH_MAX];
} Description;

typedef struct {
    UnhookedPayload fixed;
    char names[1024];
} UnhookedList;

static uint32_t role_of(const LoadedModule *module)
{
    if (!module->map->l_prev)
        return MODULE_PROGRAM;
    if (module->map == real.allocator_module)
        return MODULE_ALLOCATOR;
    return module->map == lookup_module((const void *)role_of) ? MODULE_PROFILER : MODULE_LIBRARY;
}

/* Returns the bytes of the names. */
static size_t list_unhooked(const struct link_map *module, UnhookedList *list)
{
    Text names = text_over(list->names, sizeof list->names);
    unhooked_imports_list(module, &names);
    return names.length;
}

static void describe_unhooked(const LoadedModule *module)
{
    UnhookedList list;
    list.fixed.module = module->log_id;
    size_t name_bytes = list_unhooked(module->map, &list);
    ChunkHeader chunk = {.kind = CHUNK_UNHOOKED, .payload_bytes = (uint32_t)(sizeof list.fixed + name_bytes)};
    if (name_bytes)
        log_writer_append(chunk, &list);
}

void module_log_note_unhooked(LoadedModule *module, const char *function)
{
    UnhookedList list;
    list.fixed.module = module_log_id(module);
    Text names = text_over(list.names, sizeof list.names);
    text_add(&names, function);
    log_writer_append((ChunkHeader){.kind = CHUNK_UNHOOKED,
                                    .payload_bytes = (uint32_t)(sizeof list.fixed + names.length + 1)},
                      &list);
}

static uint32_t flags_of(const LinkedHeap *heap)
{
    uint32_t flags = heap->serves_malloc ? LINKED_SERVES_MALLOC : 0;
    for (const ElfW(Dyn) *entry = lookup_first_module()->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_PREINIT_ARRAYSZ && entry->d_un.d_val && real_is_permanent(heap->map))
            flags |= LINKED_AFTER_PREINIT;
    return flags;
}

/* `heap` is NULL if none was found. */
static uint32_t describe_linked(uint32_t module_id, const LinkedHeap *heap)
{
    struct {
        LinkedPayload fixed;
        char strings[256];
    } payload = {{log_writer_new_module_id(), module_id, heap ? heap->state : LINKED_UNEXAMINED,
                  heap ? flags_of(heap) : 0},
                 ""};
    Text text = text_over(payload.strings, sizeof payload.strings);
    if (heap) {
        const char *strings[] = {heap->linked.allocator->name, heap->version, heap->linked.prefix,
                                 heap->culprit};
        for (size_t i = 0; i < COUNT_OF(strings); i++)
            text_add_bytes(&text, strings[i], strlen(strings[i]) + 1);
    }
    log_writer_append(
        (ChunkHeader){.kind = CHUNK_LINKED, .payload_bytes = (uint32_t)(sizeof payload.fixed + text.length)},
        &payload);
    return payload.fixed.id;
}

uint32_t module_log_add_linked(const LinkedHeap *heap)
{
    LoadedModule *module = modules_find(heap->module.start);
    return describe_linked(module ? module_log_id(module) : 0, heap);
}

static void describe(void *argument)
{
    LoadedModule *module = argument;
    Description description;
    description.fixed = (ModulePayload){.id = log_writer_new_module_id(), .role = role_of(module)};
    size_t build_id_bytes = 0;
    const uint8_t *build_id = module_build_id(module, &build_id_bytes);
    if (build_id && build_id_bytes <= LOG_MAX_BUILD_ID_BYTES) {
        description.fixed.build_id_bytes = (uint32_t)build_id_bytes;
        memcpy(description.fixed.build_id, build_id, build_id_bytes);
    }
    Text path = text_over(description.path, sizeof description.path);
    module_path_add(&path, module);
    ChunkHeader chunk = {.kind = CHUNK_MODULE,
                         .payload_bytes = (uint32_t)(sizeof(ModulePayload) + path.length)};
    if (!log_writer_append(chunk, &description))
        return;
    module->log_id = description.fixed.id;
    describe_unhooked(module);
    if (description.fixed.role == MODULE_LIBRARY && linked_allocator_is_possible(module->map) &&
        !linked_heaps_share_module(module->map->l_ld))
        describe_linked(module->log_id, NULL);
}

uint32_t module_log_id(LoadedModule *module)
{
    if (!module->log_id)
        deep_run(describe, module);
    return module->log_id;
}

static bool is_installed(const char *path)
{
    return !strchr(path, '/') || strncmp(path, "/usr/lib", 8) == 0 || strncmp(path, "/lib", 4) == 0;
}

/* The user's own libraries are described even if they never allocate, since a check may ask just that. */
static void describe_if_notable(void *argument)
{
    const struct link_map *map = argument;
    UnhookedList list;
    bool is_loaded = lookup_module(map->l_ld) == map;
    LoadedModule *module = is_loaded && (!is_installed(map->l_name) || list_unhooked(map, &list))
                               ? modules_find((uintptr_t)map->l_ld)
                               : NULL;
    if (module)
        module_log_id(module);
}

void module_log_check(const struct link_map *module)
{
    deep_run(describe_if_notable, (void *)module);
}

static void check_from(void *first)
{
    for (struct link_map *module = first; module; module = module->l_next)
        describe_if_notable(module);
}

void module_log_check_all(void)
{
    deep_run(check_from, (void *)lookup_first_module());
}

static const struct r_debug *loader_state(void)
{
    const struct link_map *loader = lookup_module((const void *)real.loader.start);
    return loader ? lookup_in(loader, "_r_debug") : NULL;
}

/* The loader's lock may never be released, so we do without it where nothing can be unloading a module. */
void module_log_check_plugins(void)
{
    const struct r_debug *loader = real_first_plugin() ? loader_state() : NULL;
    StatusFile status;
    if (loader && loader->r_state == RT_CONSISTENT && status_file_read(&status) && status.thread_count == 1)
        check_from((void *)real_first_plugin());
}
