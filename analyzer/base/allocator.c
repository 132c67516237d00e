/* The allocators. */
#include "analyzer/base/allocator.h"

#include <glib.h>

const Allocator allocators[] = {
    {
        .name = "glibc",
        .header_bytes = 8,
        .least_bytes = 32,
        .least_mapped_bytes = 128 << 10,
        .always_mapped_bytes = 32 << 20,
        .release = "malloc_trim",
        .libraries = "",
        .variable_prefixes = {"MALLOC_", "GLIBC_TUNABLES="},
        /* Setting the mmap threshold stops glibc from raising it, and the one for trimming, by itself. */
        .presets = {{"glibc", .settings = ""},
                    {"glibc-one-arena", "MALLOC_ARENA_MAX=1", .needs_threads = true},
                    {"glibc-mmap", .settings = "MALLOC_MMAP_THRESHOLD_=131072"},
                    {"glibc-trim", "", .trims = true}},
    },
    {
        .name = "jemalloc",
        .least_bytes = 8,
        .class_bits = 2,
        .release = "purging",
        .keeps_because = "jemalloc purges them over 10 s, and only while it is called",
        .release_advice =
            "set MALLOC_CONF=background_thread:true, or dirty_decay_ms:0,muzzy_decay_ms:0 to purge at once.",
        .library_prefix = "libjemalloc",
        .functions = {"mallocx", "je_mallocx", "je_malloc", "_rjem_malloc", "_rjem_mallocx",
                      "je_malloc_default"},
        .message = {"<jemalloc>: ", "Error in munmap(): "},
        .libraries = "libjemalloc.so.2 libjemalloc.so",
        .package = "libjemalloc2",
        .variable_prefixes = {"MALLOC_CONF="},
        .presets = {{"jemalloc", .settings = ""},
                    {"jemalloc-background", .settings = "MALLOC_CONF=background_thread:true"},
                    {"jemalloc-eager", .settings = "MALLOC_CONF=dirty_decay_ms:0,muzzy_decay_ms:0"}},
    },
    {
        .name = "mimalloc",
        .least_bytes = 8,
        .class_bits = 2,
        .release = "purging",
        .keeps_because = "mimalloc purges them late, and only while it is called",
        .release_advice = "call mi_collect(true) after the frees, or set MIMALLOC_PURGE_DELAY=0 (before 2.1, "
                          "MIMALLOC_DECOMMIT_DELAY=0).",
        .library_prefix = "libmimalloc",
        .functions = {"mi_malloc", "mi_malloc_aligned", "_mi_malloc_generic"},
        .message = {"mimalloc: ", "warning: "},
        .libraries = "libmimalloc.so.3 libmimalloc.so.2 libmimalloc.so",
        .package = "libmimalloc-dev",
        .variable_prefixes = {"MIMALLOC_"},
        /* The eager one has one setting, under its name since 2.1 and under the one before. */
        .presets = {{"mimalloc", .settings = ""},
                    {"mimalloc-eager", .settings = "MIMALLOC_PURGE_DELAY=0 MIMALLOC_DECOMMIT_DELAY=0"}},
    },
    {
        .name = "tcmalloc",
        .least_bytes = 8,
        .class_bits = 3,
        .release = "purging",
        .keeps_because = "tcmalloc releases its page heap slowly",
        .release_advice =
            "call MallocExtension_ReleaseFreeMemory() after the frees, or raise TCMALLOC_RELEASE_RATE.",
        .library_prefix = "libtcmalloc",
        .functions = {"tc_malloc", "tc_memalign", "TCMallocInternalMalloc"},
        .message = {"tcmalloc: ", "allocation failed"},
        .libraries = "libtcmalloc_minimal.so.4 libtcmalloc.so.4 libtcmalloc.so",
        .package = "libtcmalloc-minimal4",
        .variable_prefixes = {"TCMALLOC_"},
        .presets = {{"tcmalloc", .settings = ""},
                    {"tcmalloc-eager", .settings = "TCMALLOC_AGGRESSIVE_DECOMMIT=true"}},
    },
    {
        .least_bytes = 8,
        .class_bits = 3,
        .release = "purging",
        .keeps_because = "the allocator keeps them for later",
        .release_advice = "use the allocator's call or setting that returns free pages.",
    },
};

const Allocator *allocator_find(const char *name)
{
    const Allocator *allocator = allocators;
    while (allocator->name && g_strcmp0(allocator->name, name) != 0)
        allocator++;
    return allocator;
}
