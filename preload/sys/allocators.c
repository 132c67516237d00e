/* The table of allocators. */
#include "preload/sys/allocators.h"

#include "preload/sys/compiler.h"

#include <string.h>

static void add_numbers(Text *text, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add(text, i ? "." : "");
        text_add_number(text, (uint64_t)numbers[i], 10, 1);
    }
}

static void add_glibc_version(Text *text, void *gnu_get_libc_version)
{
    text_add(text, ((const char *(*)(void))gnu_get_libc_version)());
}

/* 2.0.9 is 209. From 2.3 and 3.3 on, the last two parts have two digits each: 3.6.0 is 30600. */
static void add_mimalloc_version(Text *text, void *mi_version)
{
    int number = ((int (*)(void))mi_version)();
    int base = number >= 10000 ? 100 : 10;
    add_numbers(text, (int[]){number / base / base, number / base % base, number % base}, 3);
}

static void add_tcmalloc_version(Text *text, void *tc_version)
{
    int numbers[2] = {0};
    ((const char *(*)(int *, int *, const char **))tc_version)(&numbers[0], &numbers[1], NULL);
    add_numbers(text, numbers, COUNT_OF(numbers));
}

static const Allocator allocators[] = {
    {
        .name = "glibc",
        .markers = {"gnu_get_libc_version"},
        .variable_prefixes = {"MALLOC_", "GLIBC_TUNABLES="},
        .add_version = add_glibc_version,
        .is_libc = true,
    },
    {
        .name = "mimalloc",
        .markers = {"mi_version"},
        .function_prefixes = {"mi_", "_aligned_malloc"},
        .variable_prefixes = {"MIMALLOC_"},
        .add_version = add_mimalloc_version,
        .statistics = {MIMALLOC_STATISTICS},
        .ask = statistics_ask_mimalloc,
        .thread_locals = {"_mi_heap", "_mi_theap"},
        .sign = "mi_free",
        .bundler = "PyObject_Malloc",
        .mappers = {"mi_os_", "_mi_prim_alloc", "mi_unix_mmap"},
        .groups = ENTRIES_OF_MIMALLOC,
        .own_malloc = "mi_malloc",
        .has_layered_entries = true,
    },
    {
        .name = "tcmalloc",
        .markers = {"tc_version"},
        .function_prefixes = {"tc_"},
        .variable_prefixes = {"TCMALLOC_"},
        .add_version = add_tcmalloc_version,
        .statistics = {TCMALLOC_STATISTICS},
        .ask = statistics_ask_tcmalloc,
        .thread_locals = {"tcmalloc"},
        .sign = "tc_malloc",
        .mappers = {"SysAllocator", "TCMalloc_System"},
        .groups = ENTRIES_OF_TCMALLOC, /* its standard names are aliases of these */
    },
    /* Asking jemalloc for its version would start it, and we may be inside its start already. */
    {
        .name = "jemalloc",
        .markers = {"mallctl", "je_mallctl", "_rjem_mallctl"},
        .function_prefixes = {"mallocx", "rallocx", "xallocx", "je_", "_rjem_"},
        .variable_prefixes = {"MALLOC_CONF="},
        .statistics = {JEMALLOC_STATISTICS},
        .ask = statistics_ask_jemalloc,
        .thread_locals = {"tsd_tls"},
        .sign = "*malloc_message",
        .added_prefix = "_rjem_",
        /* Not every build gives these a prefix. The last two call the program's extent hooks under a lock. */
        .mappers = {"pages_map", "pages_boot", "pages_commit", "extent_alloc_dss", "arenas_create_ctl",
                    "arena_i_destroy_ctl"},
        .groups = ENTRIES_OF_JEMALLOC | ENTRIES_OF_C,
        .operators_sign = "_ZL9handleOOM",
    },
};

static const Allocator *const allocators_end = allocators + COUNT_OF(allocators);

/* An entry point's name has a word of the first list in it, and none of the second. */
static const char *const entry_words[] = {"alloc", "memalign", "_new",   "tc_delete", "free",
                                          "dup",   "realpath", "expand", "destroy",   NULL};
static const char *const query_words[] = {"malloc_size", "good_size",     "usable_size", "nallocx",
                                          "sallocx",     "_stats",        "malloc_conf", "malloc_message",
                                          "new_mode",    "deferred_free", "heap_new",    "profiler",
                                          "subproc_new", "wdupenv",       NULL};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && (**prefixes != *text || !text_after(text, *prefixes)))
        prefixes++;
    return *prefixes != NULL;
}

static bool contains_any(const char *text, const char *const *words)
{
    while (*words && !strstr(text, *words))
        words++;
    return *words != NULL;
}

const Allocator *allocator_identify(FunctionSource source, Text *version)
{
    for (const Allocator *allocator = allocators; allocator < allocators_end; allocator++) {
        for (const char *const *name = allocator->markers; *name; name++) {
            void *marker = source.find(source.context, *name);
            if (marker && version && allocator->add_version)
                allocator->add_version(version, marker);
            if (marker)
                return allocator;
        }
    }
    return NULL;
}

const Allocator *allocator_by_sign(const char *name, size_t *prefix_bytes)
{
    size_t length = strlen(name);
    for (const Allocator *allocator = allocators; allocator < allocators_end; allocator++) {
        const char *ending = allocator->sign && *allocator->sign == '*' ? allocator->sign + 1 : NULL;
        *prefix_bytes = ending && length > strlen(ending) ? length - strlen(ending) : 0;
        if (allocator->sign && strcmp(name + *prefix_bytes, ending ? ending : allocator->sign) == 0)
            return allocator;
    }
    return NULL;
}

bool allocator_owns_thread_local(const char *name)
{
    for (const Allocator *allocator = allocators; allocator < allocators_end; allocator++)
        if (contains_any(name, allocator->thread_locals))
            return true;
    return false;
}

bool allocator_is_mapper(const Allocator *allocator, const char *function)
{
    return contains_any(function, allocator->mappers);
}

bool allocator_is_setting(const char *entry)
{
    /* A jemalloc with a prefix has it on its variable too. */
    const char *prefixed = strstr(entry, "MALLOC_CONF=");
    if (prefixed && prefixed < strchr(entry, '='))
        return true;
    for (const Allocator *allocator = allocators; allocator < allocators_end; allocator++)
        if (starts_with_any(entry, allocator->variable_prefixes))
            return true;
    return false;
}

bool allocator_has_entry_word(const char *name)
{
    return contains_any(name, entry_words) && !contains_any(name, query_words);
}

bool allocator_is_entry_name(const char *name)
{
    for (const Allocator *allocator = allocators; allocator < allocators_end; allocator++)
        if (starts_with_any(name, allocator->function_prefixes))
            return allocator_has_entry_word(name);
    return false;
}
