/* What each allocator's statistics say of the space in use, the gaps and the empty pages. */
#include "preload/sys/statistics.h"

#include "preload/sys/amounts.h"
#include "preload/sys/compiler.h"
#include "preload/sys/lookup.h"
#include "preload/sys/text.h"

#include <sys/single_threaded.h>

typedef int (*Mallctl)(const char *name, void *old, size_t *old_bytes, void *new, size_t new_bytes);

/* The name of the sum of all arenas, from jemalloc 5 on. */
#define ALL_ARENAS "stats.arenas.4096."

/* Reads a value of `bytes` bytes. Both processors are little-endian. */
static bool read_jemalloc(Mallctl mallctl, const char *name, size_t bytes, uint64_t *value)
{
    *value = 0;
    return mallctl(name, value, &bytes, NULL, 0) == 0;
}

static bool read_bin(Mallctl mallctl, const char *list, uint64_t bin, const char *field, size_t bytes,
                     uint64_t *value)
{
    char buffer[64];
    Text name = text_over(buffer, sizeof buffer);
    text_add(&name, list);
    text_add_number(&name, bin, 10, 1);
    text_add(&name, field);
    return read_jemalloc(mallctl, buffer, bytes, value);
}

/* Fails if jemalloc was built without statistics. */
static bool add_bins(Mallctl mallctl, HeapSpace *space)
{
    uint64_t count = 0;
    if (!read_jemalloc(mallctl, "arenas.nbins", sizeof(unsigned), &count))
        return false;
    for (uint64_t bin = 0, least_bytes = 0; bin < count; bin++) {
        uint64_t size_bytes = 0;
        uint64_t per_slab = 0;
        uint64_t slabs = 0;
        uint64_t blocks = 0;
        if (!read_bin(mallctl, "arenas.bin.", bin, ".size", sizeof(size_t), &size_bytes) ||
            !read_bin(mallctl, "arenas.bin.", bin, ".nregs", sizeof(uint32_t), &per_slab) ||
            !read_bin(mallctl, ALL_ARENAS "bins.", bin, ".curslabs", sizeof(size_t), &slabs) ||
            !read_bin(mallctl, ALL_ARENAS "bins.", bin, ".curregs", sizeof(size_t), &blocks))
            return false;
        SizeUse size = {least_bytes, size_bytes, blocks * size_bytes,
                        less(slabs * per_slab, blocks) * size_bytes};
        heap_space_offer(space, size);
        space->pinned_bytes += size.pinned_bytes;
        least_bytes = size_bytes + 1;
    }
    return true;
}

bool statistics_ask_jemalloc(StatisticsSource source, HeapSpace *space)
{
    Mallctl mallctl = (Mallctl)source.symbols[0];
    const int *start_state = source.symbols[1];
    /* Asking would start one that the program has not used. Its state is 0 once it has started. */
    if (!mallctl || (source.is_linked && (!start_state || *start_state)))
        return false;
    uint64_t epoch = 1;
    uint64_t page_bytes = 0;
    uint64_t active = 0;
    uint64_t dirty = 0;
    uint64_t muzzy = 0;
    if (mallctl("epoch", NULL, NULL, &epoch, sizeof epoch) != 0 ||
        !read_jemalloc(mallctl, "arenas.page", sizeof(size_t), &page_bytes) ||
        !read_jemalloc(mallctl, ALL_ARENAS "pactive", sizeof(size_t), &active) ||
        !read_jemalloc(mallctl, ALL_ARENAS "pdirty", sizeof(size_t), &dirty) ||
        !read_jemalloc(mallctl, ALL_ARENAS "pmuzzy", sizeof(size_t), &muzzy))
        return false;
    if (!add_bins(mallctl, space))
        *space = (HeapSpace){.flags = SPACE_HIDES_PINNED};
    space->used_bytes = less(active * page_bytes, space->pinned_bytes);
    space->releasable_bytes = (dirty + muzzy) * page_bytes;
    return true;
}

/* The least request that can get a block of this size, where a doubling has at least four sizes. */
static uint64_t least_request_bytes(uint64_t size_bytes)
{
    uint64_t step_bytes = size_bytes > 128 ? (uint64_t)1 << (61 - __builtin_clzll(size_bytes - 1)) : 16;
    return size_bytes <= 16 ? (size_bytes > 8) * 9 : size_bytes - step_bytes + 1;
}

/* The places in MIMALLOC_STATISTICS. A function that visits is followed by the one that gives it a heap. */
enum { MI_HEAP_VISIT, MI_PROCESS_INFO = 2, MI_VERSION, MI_HEAP_NEW, MI_THEAP_VISIT };

/* The start of mi_heap_area_t, which every version has. */
typedef struct {
    void *blocks;
    size_t reserved_bytes;
    size_t committed_bytes;
    size_t block_count;
    size_t block_bytes;
} MimallocArea;

typedef struct {
    HeapSpace *space;
    TimeBudget *budget;
    SizeUse sizes[96];
    size_t last; /* areas of one size mostly follow one another */
    uint64_t area_count;
    uint64_t reserved_bytes;
} AreaSums;

/* No larger block shares an area, and a class that is lacking only loses its name. */
enum { MIMALLOC_MOST_SHARING_BYTES = 512 << 10, MIMALLOC_SEGMENT_BYTES = 32 << 20, AREAS_PER_LOOK = 256 };

static bool add_area(const void *heap, const MimallocArea *area, void *block, size_t block_bytes,
                     void *context)
{
    (void)heap, (void)block, (void)block_bytes;
    AreaSums *sums = context;
    uint64_t used_bytes = area->block_count * area->block_bytes;
    uint64_t pinned_bytes = less(area->committed_bytes, used_bytes);
    sums->space->used_bytes += used_bytes;
    sums->space->pinned_bytes += used_bytes ? pinned_bytes : 0;
    sums->reserved_bytes += used_bytes ? area->reserved_bytes : 0;
    if (used_bytes && area->block_bytes <= MIMALLOC_MOST_SHARING_BYTES) {
        SizeUse *size = &sums->sizes[sums->last];
        if (size->most_bytes != area->block_bytes)
            for (size = sums->sizes; size < sums->sizes + COUNT_OF(sums->sizes) - 1 && size->most_bytes &&
                                     size->most_bytes != area->block_bytes;)
                size++;
        *size = (SizeUse){least_request_bytes(area->block_bytes), area->block_bytes,
                          size->used_bytes + used_bytes, size->pinned_bytes + pinned_bytes};
        sums->last = (size_t)(size - sums->sizes);
    }
    return ++sums->area_count % AREAS_PER_LOOK || !time_budget_is_spent(sums->budget);
}

/* With one thread, no module can be unloaded meanwhile. */
static bool has_one_mimalloc_heap(StatisticsSource source)
{
    if (!__libc_single_threaded || (source.is_linked && source.symbols[MI_HEAP_NEW]))
        return false;
    for (const struct link_map *module = lookup_first_module(); module; module = module->l_next)
        if (lookup_imports(module, "mi_heap_new") || lookup_imports(module, "mi_heap_new_in_arena"))
            return false;
    return true;
}

/* A release build counts no blocks, and only a heap's own thread may visit it. */
bool statistics_ask_mimalloc(StatisticsSource source, HeapSpace *space)
{
    /* From 3.2 on, all threads share a "heap", and a thread's own is a "theap". */
    void *const *visiting =
        source.symbols + (source.symbols[MI_THEAP_VISIT] ? MI_THEAP_VISIT : MI_HEAP_VISIT);
    bool (*visit)(void *, bool, __typeof__(&add_area), void *) = visiting[0];
    void *(*own_heap)(void) = visiting[1];
    void (*process_info)(size_t *, size_t *, size_t *, size_t *, size_t *, size_t *, size_t *, size_t *) =
        source.symbols[MI_PROCESS_INFO];
    int (*version)(void) = source.symbols[MI_VERSION];
    if (!visit || !own_heap)
        return false;
    AreaSums sums = {space, .budget = source.budget};
    /* It also fails for a heap with no areas. From 3.0 on, a heap lets go of the areas that are full. */
    bool is_whole = (visit(own_heap(), false, add_area, &sums) || !sums.area_count) &&
                    has_one_mimalloc_heap(source) && !(version && version() >= 300);
    for (size_t i = 0; i < COUNT_OF(sums.sizes) - 1; i++)
        heap_space_offer(space, sums.sizes[i]);
    space->flags = is_whole ? 0 : SPACE_IS_PARTIAL;
    /* 2.0 commits a segment at a time. Later versions commit whole arenas, so their count tells nothing. */
    if (is_whole && process_info && version && version() / 10 == 20) {
        size_t committed_bytes = 0;
        process_info(NULL, NULL, NULL, NULL, NULL, &committed_bytes, NULL, NULL);
        space->releasable_bytes = less(committed_bytes, sums.reserved_bytes + MIMALLOC_SEGMENT_BYTES);
    }
    return true;
}

/* The table by size comes only with a count of the free spans, which visits each of them under a lock. */
enum { TCMALLOC_TEXT_BYTES = 32 << 10, TCMALLOC_FREE_BYTES_PER_NS = 128 };

static uint64_t read_next_number(const char **cursor)
{
    *cursor += strcspn(*cursor, "0123456789\n");
    return text_read_number(cursor, 10);
}

/* The lines are like "class 19 [ 320 bytes ] : 90000 objs; ...", for each size that has free blocks. */
static void add_tcmalloc_sizes(void (*get_stats)(char *, int), HeapSpace *space)
{
    char text[TCMALLOC_TEXT_BYTES] = "";
    /* It only divides by powers of two, which sets no floating-point flag. */
    get_stats(text, sizeof text);
    uint64_t last_bytes = 0;
    for (const char *cursor = text; (cursor = strstr(cursor, "\nclass "));) {
        cursor++;
        read_next_number(&cursor);
        uint64_t size_bytes = read_next_number(&cursor);
        uint64_t free_bytes = read_next_number(&cursor) * size_bytes;
        uint64_t least_bytes = least_request_bytes(size_bytes);
        heap_space_offer(space,
                         (SizeUse){least_bytes > last_bytes ? least_bytes : last_bytes + 1, size_bytes, 0,
                                   free_bytes < space->pinned_bytes ? free_bytes : space->pinned_bytes});
        last_bytes = size_bytes;
    }
}

bool statistics_ask_tcmalloc(StatisticsSource source, HeapSpace *space)
{
    int (*get)(const char *, size_t *) = source.symbols[0];
    size_t heap_bytes = 0;
    size_t unmapped_bytes = 0;
    if (!get || !get("generic.heap_size", &heap_bytes) ||
        !get("tcmalloc.pageheap_unmapped_bytes", &unmapped_bytes) ||
        !get("tcmalloc.pageheap_free_bytes", &space->releasable_bytes) ||
        !get("tcmalloc.central_cache_free_bytes", &space->pinned_bytes))
        return false;
    uint64_t spare_bytes = unmapped_bytes + space->releasable_bytes;
    space->used_bytes = less(heap_bytes, spare_bytes + space->pinned_bytes);
    if (source.symbols[1] && space->pinned_bytes >= SPACE_LEAST_RSS_BYTES &&
        spare_bytes / TCMALLOC_FREE_BYTES_PER_NS < source.budget->limit_ns)
        add_tcmalloc_sizes(source.symbols[1], space);
    return true;
}
