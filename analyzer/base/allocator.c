/* The allocators. */
#include "analyzer/base/allocator.h"

#include <glib.h>

/* The fewest pages that its blocks fill with nothing left over. */
static uint64_t jemalloc_slab_bytes(uint64_t footprint_bytes, uint64_t page_bytes)
{
    if (footprint_bytes >= 4 * page_bytes)
        return 0;
    return footprint_bytes / MIN(footprint_bytes & -footprint_bytes, page_bytes) * page_bytes;
}

static uint64_t mimalloc_slab_bytes(uint64_t footprint_bytes, uint64_t page_bytes G_GNUC_UNUSED)
{
    return footprint_bytes <= 16 << 10 ? 64 << 10 : footprint_bytes <= 64 << 10 ? 512 << 10 : 0;
}

/* Many of its spans are longer, by rules that differ between versions. */
static uint64_t tcmalloc_slab_bytes(uint64_t footprint_bytes G_GNUC_UNUSED, uint64_t page_bytes)
{
    return MAX(8 << 10, page_bytes);
}

const Allocator allocators[] = {
    {
        .name = "glibc",
        .header_bytes = 8,
        .least_bytes = 32,
        .least_mapped_bytes = 128 << 10,
        .always_mapped_bytes = 32 << 20,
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
        .slab_bytes = jemalloc_slab_bytes,
        .library_prefix = "libjemalloc",
        .functions = {"mallocx", "je_mallocx", "je_malloc", "_rjem_malloc", "_rjem_mallocx",
                      "je_malloc_default"},
        .name_pattern = "^_rjem_|(^|_)je_|jemalloc|^mallctl|allocx($|_)|^free_default|^_Z.*(fallback_impl|"
                        "fallbackNewImpl|DeleteImpl)",
        .slow_path_pattern = "(^|je_)(malloc|free|sdallocx)_default($|\\.(?!cold))",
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
        .slab_step_bytes = 64 << 10,
        .slab_bytes = mimalloc_slab_bytes,
        .library_prefix = "libmimalloc",
        .functions = {"mi_malloc", "mi_malloc_aligned", "_mi_malloc_generic"},
        .name_pattern = "(^|[_0-9])mi_",
        .slow_path_pattern =
            "mi_(malloc|free)_generic|^mi_(malloc|zalloc|calloc|realloc|free|new)\\.(?!cold)",
        .bundler = "PyObject_Malloc",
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
        .slab_step_bytes = 8 << 10,
        .slab_bytes = tcmalloc_slab_bytes,
        .library_prefix = "libtcmalloc",
        .functions = {"tc_malloc", "tc_memalign", "TCMallocInternalMalloc"},
        .name_pattern = "^tc_|(?i:tcmalloc)",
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
    },
    {0},
};

const char allocator_standard_pattern[] = "^(__libc_|__)?(malloc\\w*|[cv]?free(_\\w*sized)?|(c|re|p?v|"
                                          "aligned_)alloc(f|arr|array)?|(posix_)?memalign|"
                                          "strn?dup|realpath)($|\\.)|^_Z(n[wa]m|d[la]Pv)";

G_STATIC_ASSERT(G_N_ELEMENTS(allocators) == ALLOCATOR_COUNT);

const Allocator *allocator_find(const char *name)
{
    const Allocator *allocator = allocators;
    while (allocator->name && g_strcmp0(allocator->name, name) != 0)
        allocator++;
    return allocator;
}
