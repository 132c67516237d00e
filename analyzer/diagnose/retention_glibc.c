/* glibc gives back only the top of an arena, and only if that has merged and is above a threshold. */
#include "analyzer/diagnose/retention_glibc.h"

static const Setting mmap_threshold = {"MALLOC_MMAP_THRESHOLD_", "glibc.malloc.mmap_threshold", "131072"};
static const Setting trim_threshold = {"MALLOC_TRIM_THRESHOLD_", "glibc.malloc.trim_threshold", "131072"};
static const Setting top_pad = {"MALLOC_TOP_PAD_", "glibc.malloc.top_pad", "131072"};
static const Setting no_mmap = {"MALLOC_MMAP_MAX_", "glibc.malloc.mmap_max", "0"};
static const Setting one_arena = {"MALLOC_ARENA_MAX", "glibc.malloc.arena_max", "1"};
static const Setting no_fast_bins = {.key = "glibc.malloc.mxfast", .value = "0"};
static const Setting no_thread_cache = {.key = "glibc.malloc.tcache_count", .value = "0"};

typedef struct {
    const Evidence *evidence;
    const EmptyPages *pages;
    AllocatorSetup setup;
    bool has_fast_bins; /* by its version */
    RowBytes raiser;    /* the freed block that raised the thresholds; all zeroes if none did */
    char *trim;         /* the advice to call malloc_trim */
} Case;

static bool is_set(const Case *c, const Setting *setting)
{
    return setup_number(&c->setup, setting, &(int64_t){0});
}

/* A negative number stands for a very large one, as in glibc. */
static bool is_set_to_at_least(const Case *c, const Setting *setting, uint64_t bytes)
{
    int64_t number = 0;
    return setup_number(&c->setup, setting, &number) && (uint64_t)number >= bytes;
}

static char *describe_raise(const Case *c, Finding *finding, const char *threshold)
{
    finding->related_row = c->raiser.row;
    g_autofree char *place = evidence_place(c->evidence, c->raiser.row);
    return g_strdup_printf("freeing a block of %s from %s raised glibc's %s threshold",
                           label_bytes(c->raiser.bytes).text, place, threshold);
}

/* The block that held the top may have been freed since, and hold it still from a cache. */
static RowId find_top_row(const Evidence *evidence, uint64_t least_bytes)
{
    for (guint i = evidence->moment_index + 1; i-- > 0;) {
        const PageCensus *census = rss_point_at(evidence->points, i)->census;
        uint64_t beneath_bytes = 0;
        for (guint j = 0; census && j < census->empty_pages->len; j++) {
            const EmptyPages *pages = &g_array_index(census->empty_pages, EmptyPages, j);
            beneath_bytes += pages->is_in_break && !pages->is_top ? pages->bytes : 0;
        }
        if (census && beneath_bytes >= least_bytes)
            return census->top_row;
    }
    return ROW_NONE;
}

/* Why a top that has merged is not trimmed, and the setting that would trim it; or NULL. */
static char *explain_untrimmed(const Case *c, Finding *finding, const Setting **setting)
{
    uint64_t top_bytes = c->pages->largest_top_bytes;
    *setting = &trim_threshold;
    if (is_set_to_at_least(c, &trim_threshold, top_bytes))
        return g_strdup("glibc's trim threshold is set higher than that");
    /* The trim threshold becomes twice the block's size. */
    if (c->raiser.bytes * 2 >= top_bytes)
        return describe_raise(c, finding, "trim");
    *setting = is_set_to_at_least(c, &top_pad, top_bytes / 2) ? &top_pad : NULL;
    return *setting ? g_strdup("glibc's top pad is set to keep them") : NULL;
}

static void advise_on_top(const Case *c, Finding *finding, const Setting *threshold, bool may_be_cached)
{
    const Setting *settings[4] = {threshold};
    const Setting **next = settings + (threshold != NULL);
    if (may_be_cached && c->has_fast_bins)
        *next++ = &no_fast_bins;
    if (may_be_cached)
        *next = &no_thread_cache;
    g_autofree char *change = setup_advise(&c->setup, settings);
    const char *cost = may_be_cached ? ", at some cost in speed" : "";
    /*
     * malloc_trim leaves the top of a thread's arena. It does return what lies beneath a block in a thread's
     * cache, but it first merges those in fast bins into the top.
     */
    if (c->pages->is_in_break || (!threshold && !c->has_fast_bins))
        finding->advice =
            change ? g_strdup_printf("%s, or %s%s.", c->trim, change, cost) : g_strconcat(c->trim, ".", NULL);
    else
        finding->advice =
            change ? g_strconcat(change, cost, ".", NULL)
                   : g_strdup("look for a call to mallopt that raises M_TRIM_THRESHOLD or M_TOP_PAD.");
    if (!c->pages->is_in_break && !may_be_cached)
        finding->futile = "malloc_trim, which leaves the top of a thread's arena.";
}

static char *explain_top(const Case *c, Finding *finding)
{
    const EmptyPages *pages = c->pages;
    const Setting *threshold = NULL;
    g_autofree char *reason = explain_untrimmed(c, finding, &threshold);
    advise_on_top(c, finding, threshold, !threshold || pages->freed <= FREED_SMALL);
    finding->mechanism = finding->related_row != ROW_NONE ? "mmap-threshold" : "heap-top";
    if (pages->freed == FREED_TINY && c->has_fast_bins && !setup_has(&c->setup, &no_fast_bins)) {
        finding->mechanism = "fast-bins";
        finding->related_row = ROW_NONE;
        g_free(reason);
        reason = g_strdup("blocks this small wait unmerged in glibc's fast bins");
    } else if (!reason) {
        finding->related_row = pages->is_in_break ? find_top_row(c->evidence, pages->bytes / 2) : ROW_NONE;
        reason = g_strdup(pages->freed <= FREED_SMALL ? "freed blocks in glibc's caches hold it"
                                                      : "a freed block in glibc's caches can hold it");
    }
    if (!pages->is_in_break)
        finding->mechanism = "arena-top";
    return g_strdup_printf(" at the top of %s: %s", pages->is_in_break ? "the heap" : "threads' arenas",
                           reason);
}

/* One arena is of use only if the threads did not all need their space at once. */
static bool would_share(const Case *c)
{
    const uint64_t *parts = c->evidence->measured->parts;
    uint64_t heap_bytes = parts[PART_LIVE] + parts[PART_PINNED] + parts[PART_RELEASABLE];
    return profile_lead(c->evidence->profile)->peak_bytes + c->pages->bytes / 2 <= heap_bytes;
}

static char *explain_arenas(const Case *c, Finding *finding)
{
    finding->mechanism = "thread-arenas";
    g_autofree char *change =
        would_share(c) ? setup_advise(&c->setup, (const Setting *[]){&one_arena, NULL}) : NULL;
    finding->advice =
        change ? g_strdup_printf(
                     "%s, or %s so that threads reuse each other's space, at some cost in contention.",
                     c->trim, change)
               : g_strconcat(c->trim, ".", NULL);
    return g_strdup(" in threads' arenas: glibc shrinks each only from its top");
}

static char *explain_unmapped(const Case *c, Finding *finding)
{
    finding->mechanism = "mmap-threshold";
    g_autofree char *change = setup_advise(&c->setup, (const Setting *[]){&mmap_threshold, NULL});
    finding->advice = c->pages->is_in_break ? g_strdup_printf("%s, or %s.", change, c->trim)
                                            : g_strconcat(change, ".", NULL);
    if (!c->raiser.bytes)
        return g_strdup(": glibc's mmap threshold is set so high that these came from the heap");
    g_autofree char *raise = describe_raise(c, finding, "mmap");
    return g_strdup_printf(": %s, so these came from the heap", raise);
}

static char *explain_beneath(const Case *c, Finding *finding)
{
    const Row *row = evidence_row(c->evidence, finding->row);
    if (free_space_is_from_alignment(c->evidence, finding->row, finding->bytes)) {
        finding->mechanism = "aligned";
        g_autofree char *advice = free_space_alignment_advice("these blocks");
        g_autofree char *reason = free_space_alignment_reason(row);
        finding->advice = g_strconcat(advice, ".", NULL);
        return g_strconcat(": ", reason, NULL);
    }
    if (c->pages->freed == FREED_LARGE && !setup_has(&c->setup, &no_mmap) &&
        (c->raiser.bytes || is_set_to_at_least(c, &mmap_threshold, ALLOCATOR_GLIBC->least_mapped_bytes + 1)))
        return explain_unmapped(c, finding);
    if (!c->pages->is_in_break)
        return explain_arenas(c, finding);
    finding->mechanism = "heap-top";
    finding->advice = g_strconcat(c->trim, ".", NULL);
    if (c->pages->freed != FREED_LARGE)
        finding->futile = "a lower trim threshold, since glibc shrinks the heap only from its top.";
    finding->related_row = c->evidence->measured->census->top_row;
    if (finding->related_row == ROW_NONE)
        return g_strdup(evidence_is_exact(c->evidence)
                            ? ": memory that is older than the recording lies above them"
                            : ": a block in use sits above them in the heap");
    g_autofree char *place = evidence_place(c->evidence, finding->related_row);
    return g_strdup_printf(": a block from %s sits above them at the top of the heap", place);
}

/* The line's other pages that malloc_trim may not reach. */
static uint64_t find_arena_top_bytes(const Case *c)
{
    const GArray *all = c->evidence->measured->census->empty_pages;
    uint64_t bytes = 0;
    for (guint i = 0; i < all->len; i++) {
        const EmptyPages *pages = &g_array_index(all, EmptyPages, i);
        if (pages != c->pages && pages->row == c->pages->row && pages->is_top && !pages->is_in_break)
            bytes += pages->bytes;
    }
    return bytes;
}

char *retention_explain_glibc(const Evidence *evidence, const EmptyPages *pages, Finding *finding)
{
    Case c = {evidence, pages, .setup = free_space_setup(evidence, pages->row)};
    g_autofree char *trim = free_space_release_advice(&c.setup, evidence_row(evidence, pages->row));
    c.trim = trim;
    c.has_fast_bins = !setup_is_at_least(&c.setup, "2.43");
    /* Setting any of these stops glibc from raising the thresholds by itself. */
    if (!is_set(&c, &mmap_threshold) && !is_set(&c, &trim_threshold) && !is_set(&c, &top_pad) &&
        !is_set(&c, &no_mmap))
        c.raiser = evidence->measured->census->largest_unmapped;
    g_autofree char *reason = pages->is_top ? explain_top(&c, finding) : explain_beneath(&c, finding);
    uint64_t top_bytes = find_arena_top_bytes(&c);
    if (!strstr(finding->advice, trim) || !evidence_is_notable(evidence, top_bytes))
        return g_steal_pointer(&reason);
    return g_strdup_printf("%s. malloc_trim may not reach the %s at the top of threads' arenas", reason,
                           label_bytes(top_bytes).text);
}

char *retention_explain_glibc_lineless(const Evidence *evidence, Finding *finding)
{
    const HeapSpace *space = &evidence->measured->census->stated;
    AllocatorSetup setup = free_space_setup(evidence, ROW_NONE);
    if (space->thread_top_bytes <= space->releasable_bytes / 2) {
        finding->advice = g_strdup("call malloc_trim(0) after large frees, or every few seconds.");
        return g_strdup(space->main_top_bytes > space->releasable_bytes / 2
                            ? " at the top of the heap"
                            : ": glibc shrinks a heap only from its top");
    }
    g_autofree char *change = setup_advise(&setup, (const Setting *[]){&trim_threshold, NULL});
    finding->advice = change
                          ? g_strconcat(change, ", at some cost in speed.", NULL)
                          : g_strdup("look for a call to mallopt that raises M_TRIM_THRESHOLD or M_TOP_PAD.");
    finding->futile = "malloc_trim, which leaves the top of a thread's arena.";
    return g_strdup(" at the top of threads' arenas");
}
