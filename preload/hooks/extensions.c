/*
 * Hooks for the entry points that only some allocators have. Programs look for these with weak symbols to
 * tell which allocator they run on, so we do not export them. We redirect them when their allocator is there.
 */
#include "preload/hooks/extensions.h"

#include "preload/hooks/bypass.h"
#include "preload/hooks/entry_hooks.h"
#include "preload/record/module_log.h"
#include "preload/sys/deep.h"
#include "preload/sys/lookup.h"
#include "preload/sys/real.h"

#define AS_ENUMERATOR(kind, name, ...) ENTRY_##name,
enum { ALLOCATOR_ENTRY_POINTS(AS_ENUMERATOR) ENTRY_COUNT };

_Static_assert((int)ENTRY_COUNT <= EXTENSIONS_MAX_COUNT, "the extensions do not fit");

static void *originals[ENTRY_COUNT];

ALLOCATOR_ENTRY_POINTS(DEFINE_HOOK)
// NOLINTBEGIN(bugprone-reserved-identifier)
C_ENTRY_POINTS(DEFINE_HOOK)
CXX_ENTRY_POINTS(DEFINE_HOOK)
GLIBC_ENTRY_POINTS(DEFINE_HOOK)
// NOLINTEND(bugprone-reserved-identifier)

/* What a linked-in allocator's stubs do, for the shared one: it adds the last argument, and jumps. */
#define DEFINE_SHARED(kind, name, parameters, ...)                                                           \
    static RESULT_##kind shared_##name(WORDS parameters)                                                     \
    {                                                                                                        \
        return hook_##name(UNWRAP parameters, original_from(originals[ENTRY_##name]));                       \
    }
ALLOCATOR_ENTRY_POINTS(DEFINE_SHARED)

static NEVER_INLINE size_t add_if_found(FunctionSource source, const char *name, void *hook, void **original,
                                        Redirection *found)
{
    *original = source.find(source.context, name);
    if (*original)
        *found = (Redirection){name, *original, hook};
    return *original != NULL;
}

/* This is code and not an array, whose pointers the loader would have to relocate in every process. */
static size_t extensions_find(FunctionSource source, Redirection found[EXTENSIONS_MAX_COUNT])
{
    size_t count = 0;
#define ADD(kind, name, ...)                                                                                 \
    count += add_if_found(source, #name, (void *)shared_##name, &originals[ENTRY_##name], &found[count]);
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

static void note_destruction(void *original)
{
    const LinkedHeap *heap = linked_heaps_find(original);
    LoadedModule *module = heap ? modules_find(heap->text.start) : NULL;
    if (module)
        module_log_note_unhooked(module, "mi_heap_destroy");
}

/* It frees blocks that we cannot name. Every linked-in mimalloc has it, so only a call is a sign. */
static void hook_mi_heap_destroy(void *heap, Original original)
{
    static _Atomic uint32_t noted_generation;
    if (process_prepare() && atomic_exchange(&noted_generation, process.generation) != process.generation)
        deep_run(note_destruction, original_function(original));
    ((void (*)(void *))original_function(original))(heap);
}

static Bypass bypass_for(EntryKind kind)
{
    if (kind == KIND_FREES)
        return bypass_of_free();
    return kind == KIND_ALLOCATES_SIZE ? bypass_of_allocation() : (Bypass){0};
}

/*
 * mi_expand's kind is left out. It calls nothing, so a compiler that sees its code may count on registers
 * that a hook would overwrite; and it changes no block.
 */
static NEVER_INLINE size_t list_entry(EntryPoint *place, const char *name, void *hook, EntryGroup group,
                                      EntryKind kind)
{
    *place = (EntryPoint){name, hook, group, bypass_for(kind)};
    return kind != KIND_RESIZES_OR_KEEPS;
}

size_t extensions_list(EntryPoint entries[EXTENSIONS_MAX_LISTED])
{
    size_t count = 0;
    EntryGroup group = ENTRIES_OF_MIMALLOC;
#define LIST(kind, name, ...)                                                                                \
    count += list_entry(&entries[count], #name, (void *)hook_##name, group, KIND_##kind);
    MIMALLOC_ENTRY_POINTS(LIST)
    entries[count++] =
        (EntryPoint){.name = "mi_heap_destroy", .hook = (void *)hook_mi_heap_destroy, .group = group};
    group = ENTRIES_OF_TCMALLOC;
    TCMALLOC_ENTRY_POINTS(LIST)
    group = ENTRIES_OF_JEMALLOC;
    JEMALLOC_ENTRY_POINTS(LIST)
    group = ENTRIES_OF_C;
    C_ENTRY_POINTS(LIST)
    group = ENTRIES_OF_CXX;
    CXX_ENTRY_POINTS(LIST)
    group = ENTRIES_OF_LIBC;
    LIBC_NAMED_ENTRY_POINTS(LIST)
    GLIBC_ENTRY_POINTS(LIST)
    return count;
}
