/* Sets what the recorder says of linked-in allocators beside what the files and the stacks show. */
#include "analyzer/load/unseen_heaps.h"

#include "analyzer/symbols/allocator_signs.h"

#include <sys/mman.h>

/* A Rust program that never calls malloc and maps this much has an allocator of its own. */
enum { TELLING_MAPPED_BYTES = 4 << 20 };

struct UnseenHeaps {
    Symbolizer *symbolizer;
    GHashTable *signs; /* a path and a build id to AllocatorSigns */
};

UnseenHeaps *unseen_heaps_new(Symbolizer *symbolizer)
{
    UnseenHeaps *unseen = g_new(UnseenHeaps, 1);
    *unseen = (UnseenHeaps){symbolizer, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return unseen;
}

void unseen_heaps_free(UnseenHeaps *unseen)
{
    g_hash_table_unref(unseen->signs);
    g_free(unseen);
}

void unseen_heaps_note_mapping(UnseenHeaps *unseen, const Mapping *mapping, MappingSigns *signs)
{
    bool is_anonymous =
        mapping->kind == MAPPING_BREAK || (mapping->kind == MAPPING_MAP && mapping->detail & MAP_ANONYMOUS);
    if (mapping->is_allocators || !is_anonymous)
        return;
    signs->anonymous_bytes += mapping->size_bytes;
    signs->is_by_global_allocator =
        signs->is_by_global_allocator || allocator_signs_is_inside_global(unseen->symbolizer, mapping->stack);
}

static AllocatorSigns *signs_of(UnseenHeaps *unseen, Module module)
{
    g_autofree char *key = g_strjoin(" ", module.path, module.build_id, NULL);
    AllocatorSigns *signs = g_hash_table_lookup(unseen->signs, key);
    if (!signs) {
        signs = g_new(AllocatorSigns, 1);
        *signs = allocator_signs_read(unseen->symbolizer, &module);
        g_hash_table_insert(unseen->signs, g_steal_pointer(&key), signs);
    }
    return signs;
}

static AllocatorSigns *signs_of_program(UnseenHeaps *unseen, const LogInfo *log)
{
    return signs_of(unseen, (Module){log->executable, log->executable_build_id, .role = MODULE_PROGRAM});
}

static AllocatorSigns *signs_of_linked(UnseenHeaps *unseen, const LogLinked *linked)
{
    return signs_of(unseen, (Module){linked->module_path, linked->module_build_id, .role = MODULE_LIBRARY});
}

void unseen_heaps_prepare(UnseenHeaps *unseen, const LogInfo *log)
{
    if (log->has_reported_blocks)
        return;
    signs_of_program(unseen, log);
    for (guint i = 0; i < log->linked->len; i++)
        signs_of_linked(unseen, &g_array_index(log->linked, LogLinked, i));
}

static const char *how_to_do_without(const AllocatorSigns *signs)
{
    return signs->language == LANGUAGE_RUST
               ? "Wrap it in heapprof::Reported, or build without the #[global_allocator] line"
               : "Link the allocator as a shared library, or build without it";
}

static char *word(const char *path, const char *allocator, const char *reason, const char *remedy)
{
    return g_strdup_printf("%s has %s linked into it, and calls to that allocator are not recorded: %s. %s, "
                           "and record again.",
                           path, allocator, reason, remedy);
}

static char *find_reason(const LogLinked *linked)
{
    switch (linked->state) {
    case LINKED_IMMOVABLE:
        return g_strdup_printf("the code of %s cannot be moved safely", linked->culprit);
    case LINKED_UNKNOWN_ENTRY:
        return g_strdup_printf("its function %s is unknown to heapprof", linked->culprit);
    case LINKED_NOT_WRITABLE:
        return g_strdup("this process may not change its code, as under MemoryDenyWriteExecute or SELinux");
    case LINKED_NO_ROOM:
        return g_strdup("there is no free address near its code");
    case LINKED_OTHER_PROCESSOR:
        return g_strdup("that works only on x86-64");
    case LINKED_NOT_STOPPED:
        return g_strdup("its threads could not all be held still outside its code");
    default:
        return g_strdup("the recorder declined");
    }
}

static char *describe_declined(const LogLinked *linked, const AllocatorSigns *signs, const LogInfo *log)
{
    g_autofree char *reason = find_reason(linked);
    const char *remedy = how_to_do_without(signs);
    if (linked->state == LINKED_NOT_WRITABLE)
        remedy = "Lift that rule or link the allocator as a shared library";
    else if (linked->state == LINKED_NOT_STOPPED && log->is_attached)
        remedy = "Choose a quieter moment or start it under heapprof";
    return word(linked->module_path, linked->allocator, reason, remedy);
}

static bool is_recorded(const LogInfo *log, const char *path, const Allocator *allocator)
{
    for (guint i = 0; log->linked && i < log->linked->len; i++) {
        const LogLinked *linked = &g_array_index(log->linked, LogLinked, i);
        if (linked->state == LINKED_RECORDED && g_str_equal(linked->module_path, path) &&
            g_str_equal(linked->allocator, allocator->name))
            return true;
    }
    return false;
}

/* An allocator that the file shows, and that the recorder did not find or that calls can bypass. */
static char *describe_missed(const char *path, const AllocatorSigns *signs, const LogInfo *log)
{
    if (signs->inlined && signs->inlined->name)
        return word(path, signs->inlined->name, "its functions were inlined into their callers",
                    "Compile the allocator apart and without -flto");
    const Allocator *allocator = allocators;
    while (allocator->name && (!signs->holds[allocator - allocators] || is_recorded(log, path, allocator)))
        allocator++;
    if (!allocator->name)
        return NULL;
    if (!signs->is_stripped)
        return word(path, allocator->name, "the recorder did not find its functions in time, or not all",
                    how_to_do_without(signs));
    return word(path, allocator->name, "the file is stripped of its symbols",
                signs->language == LANGUAGE_RUST
                    ? "Set strip = false under [profile.release] in Cargo.toml, or install its debug file"
                    : "Leave out -s and strip, or install its debug file");
}

static char *describe_known(UnseenHeaps *unseen, const LogInfo *log, const AllocatorSigns *of_program)
{
    char *text = NULL;
    for (guint i = 0; !text && log->linked && i < log->linked->len; i++) {
        const LogLinked *linked = &g_array_index(log->linked, LogLinked, i);
        const AllocatorSigns *signs = signs_of_linked(unseen, linked);
        text = linked->state <= LINKED_UNEXAMINED ? describe_missed(linked->module_path, signs, log)
                                                  : describe_declined(linked, signs, log);
    }
    return text ? text : describe_missed(log->executable, of_program, log);
}

/* A global allocator that only counts, or picks among those that we record, shows by its calls. */
static bool has_unseen_global(UnseenHeaps *unseen, AllocatorSigns *signs, const LogInfo *log,
                              const Heap *heap, MappingSigns mappings)
{
    for (guint i = 0; signs->global != GLOBAL_SYSTEM && i < heap->sites->len; i++)
        if (allocator_signs_may_be_global(unseen->symbolizer, heap_site(heap, i)->stack))
            signs->global = GLOBAL_SYSTEM;
    for (const Allocator *allocator = allocators; allocator->name; allocator++)
        if (is_recorded(log, log->executable, allocator))
            return false;
    bool has_every_call = !log->is_attached && !log->summary.sample_interval_bytes && !log->was_paused;
    return signs->global == GLOBAL_OTHER ||
           (signs->global == GLOBAL_UNTOLD && signs->language == LANGUAGE_RUST && has_every_call &&
            mappings.anonymous_bytes >= TELLING_MAPPED_BYTES);
}

char *unseen_heaps_describe(UnseenHeaps *unseen, const LogInfo *log, const LogProcess *process,
                            const Heap *heap, MappingSigns mappings)
{
    if (log->has_reported_blocks)
        return NULL;
    AllocatorSigns *signs = signs_of_program(unseen, log);
    char *text = describe_known(unseen, log, signs);
    if (text)
        return text;
    if (log->is_malloc_hidden)
        return g_strdup_printf(
            "%s: the program or an earlier preload defines malloc, so its calls went unseen; "
            "build it with the system's allocator, and put libheapprof.so first in LD_PRELOAD",
            log->executable);
    /* A forked child may make no call at all, and its parent speaks for the program. */
    if (mappings.is_by_global_allocator ||
        (!process->is_fork && has_unseen_global(unseen, signs, log, heap, mappings)))
        return g_strdup_printf("%s has a global allocator of its own, whose calls are not recorded. %s, and "
                               "record again.",
                               log->executable, how_to_do_without(signs));
    return NULL;
}
