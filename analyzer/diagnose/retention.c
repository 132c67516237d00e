/* Retention: empty pages that the allocator has not given back. */
#include "analyzer/diagnose/lineless_space.h"
#include "analyzer/diagnose/retention_glibc.h"
#include "analyzer/diagnose/rules.h"

static const Setting background_thread = {.key = "background_thread", .value = "true"};
static const Setting dirty_decay = {.key = "dirty_decay_ms"};
static const Setting no_huge_pages = {.key = "thp", .value = "never"};
static const Setting purge_decommits = {"MIMALLOC_PURGE_DECOMMITS", .value = "1"};
static const Setting disallow_huge_pages = {"MIMALLOC_ALLOW_THP", .value = "0"};

static char *advise_setting(const AllocatorSetup *setup, const Setting *setting)
{
    return setup_advise(setup, (const Setting *[]){setting, NULL});
}

/* These return the words that follow the line's bytes. */
static char *explain_huge_pages(const AllocatorSetup *setup, Finding *finding)
{
    g_autofree char *change = NULL;
    if (setup->allocator == ALLOCATOR_JEMALLOC)
        change = advise_setting(setup, &no_huge_pages);
    else if (setup->allocator == ALLOCATOR_MIMALLOC && setup_is_at_least(setup, "3.6"))
        change = advise_setting(setup, &disallow_huge_pages);
    finding->mechanism = "huge-pages";
    finding->advice = g_strconcat(change ? change : "call prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) at the start",
                                  ", at some cost in speed.", NULL);
    return g_strdup(
        " that no block has used: the kernel backs the heap with huge pages, each resident as a whole");
}

static char *explain_lazily_freed(const AllocatorSetup *setup, const Row *row, Finding *finding)
{
    g_autofree char *change = NULL;
    /* With no delay, jemalloc and the older mimalloc skip the lazy stage. */
    if (setup->allocator == ALLOCATOR_MIMALLOC && setup_is_at_least(setup, "2.1.2"))
        change = advise_setting(setup, &purge_decommits);
    else if (setup->allocator != ALLOCATOR_TCMALLOC)
        change = free_space_release_advice(setup, row);
    finding->mechanism = "lazily-freed";
    finding->advice =
        change ? g_strdup_printf("if RSS itself must fall, %s.", change)
               : g_strdup("judge this process by its RSS less LazyFree in /proc/PID/smaps_rollup.");
    return g_strdup(": they were given up with MADV_FREE, and stay in RSS until the kernel needs them");
}

static char *explain_jemalloc(const AllocatorSetup *setup, const char *change, Finding *finding)
{
    int64_t decay_ms = 10000;
    setup_number(setup, &dirty_decay, &decay_ms);
    g_autofree char *background = decay_ms > 0 ? advise_setting(setup, &background_thread) : NULL;
    finding->advice = background ? g_strdup_printf("%s; or, to purge at once, %s.", background, change)
                                 : g_strconcat(change, ", at some cost in speed.", NULL);
    if (decay_ms < 0)
        return g_strdup(": jemalloc is set never to purge them");
    return g_strdup_printf(": jemalloc purges them over %g s%s", (double)decay_ms / 1000,
                           background ? ", and by default only while it is called" : "");
}

static char *explain_decay(const AllocatorSetup *setup, const Row *row, Finding *finding)
{
    const Allocator *allocator = setup->allocator;
    g_autofree char *change = free_space_release_advice(setup, row);
    finding->mechanism = "decay";
    if (allocator == ALLOCATOR_REPORTED) {
        finding->is_of_pool = true;
        finding->advice =
            g_strdup("make the pool free its empty chunks, or release their pages by MADV_DONTNEED.");
        finding->futile = FUTILE_ALLOCATOR;
        return g_strdup(": the pool that reports these blocks has not given them back");
    }
    if (allocator->name)
        finding->futile = "malloc_trim, which is glibc's.";
    if (!change) {
        finding->advice = g_strdup("compare other allocators on this run with 'heapprof replay'.");
        if (!allocator->name)
            return g_strdup(": the allocator has not given them back");
        return g_strdup_printf(
            ": %s is set to purge at once, so they lie in its caches or in slabs that are in use",
            allocator->name);
    }
    if (allocator == ALLOCATOR_JEMALLOC)
        return explain_jemalloc(setup, change, finding);
    if (allocator == ALLOCATOR_MIMALLOC) {
        finding->advice = g_strconcat(change, ", at some cost in speed.", NULL);
        return g_strdup(": mimalloc purges them after a delay, and only while it is called");
    }
    finding->advice =
        g_strdup_printf("call MallocExtension_ReleaseFreeMemory() after the frees, or %s.", change);
    return g_strdup(": tcmalloc returns pages only a few at a time, during later frees");
}

/* The kernel tells of lazily freed pages by mapping. Those in no mapping of the program's are the heap's. */
static bool is_lazily_freed(const RssPoint *point)
{
    uint64_t bytes = point->facts.states[STATE_LAZY_FREE].value;
    for (guint i = 0; i < point->lines->len; i++)
        bytes = amount_less(bytes, g_array_index(point->lines, LineLevel, i).lazy_free_bytes);
    return bytes > point->parts[PART_RELEASABLE] / 2;
}

/* The settings tell the same where the kernel's figure is unknown or old. */
static bool purges_lazily_at_once(const AllocatorSetup *setup, const Row *row)
{
    int64_t decommits = 1;
    setup_number(setup, &purge_decommits, &decommits);
    g_autofree char *change = free_space_release_advice(setup, row);
    return setup->allocator == ALLOCATOR_MIMALLOC && setup_is_at_least(setup, "2.1.2") && !decommits &&
           !change;
}

static const EmptyPages *find_most_alike(const PageCensus *census, RowId row)
{
    const EmptyPages *most = NULL;
    for (guint i = 0; i < census->empty_pages->len; i++) {
        const EmptyPages *pages = &g_array_index(census->empty_pages, EmptyPages, i);
        if (pages->row == row && (!most || pages->bytes > most->bytes))
            most = pages;
    }
    return most;
}

static void explain(const Evidence *evidence, Finding *finding)
{
    const EmptyPages *pages =
        finding->row == ROW_NONE ? NULL : find_most_alike(evidence->measured->census, finding->row);
    const Row *row = evidence_row(evidence, finding->row);
    AllocatorSetup setup = free_space_setup(evidence, finding->row);
    bool is_unused = pages && pages->freed == FREED_NOTHING;
    g_autofree char *reason = NULL;
    if (is_unused)
        reason = explain_huge_pages(&setup, finding);
    else if (setup.allocator == ALLOCATOR_GLIBC)
        reason = pages ? retention_explain_glibc(evidence, pages, finding)
                       : retention_explain_glibc_lineless(evidence, finding);
    else if (is_lazily_freed(evidence->moment) || purges_lazily_at_once(&setup, row))
        reason = explain_lazily_freed(&setup, row, finding);
    else
        reason = explain_decay(&setup, row, finding);
    if (!pages) {
        lineless_space_explain_empty_pages(evidence, reason, finding);
        return;
    }
    finding->evidence = g_strdup_printf(
        "%s %s%s.%s", is_unused ? "Around its blocks lie" : "Its freed blocks left",
        label_bytes(finding->bytes).text, reason, is_unused ? evidence_huge_page_caveat(evidence) : "");
}

void retention_find(Evidence *evidence)
{
    Urgency urgency = URGENCY_MINOR;
    if (!trend_weigh_free_space(evidence, PART_RELEASABLE, &urgency))
        return;
    const PageCensus *census = evidence->measured->census;
    uint64_t releasable_bytes = evidence->measured->parts[PART_RELEASABLE];
    g_autoptr(GArray) freers = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (guint i = 0; i < census->lines->len; i++) {
        const LinePages *line = &g_array_index(census->lines, LinePages, i);
        g_array_append_val(freers, ((RowBytes){line->row, line->releasable_bytes}));
    }
    lineless_space_offer(evidence, census->lineless.releasable_bytes, freers);
    evidence_keep_greatest(freers, releasable_bytes);
    for (guint i = 0; i < freers->len; i++) {
        RowBytes freer = g_array_index(freers, RowBytes, i);
        Finding *finding = evidence_add(evidence, CAUSE_RETENTION, urgency, freer.row, freer.bytes);
        finding->error_bytes = page_census_line(census, freer.row).releasable_error_bytes;
        finding->cause_bytes = releasable_bytes;
        finding->summary = g_strdup_printf("%s of %s resident is empty pages that the allocator keeps.",
                                           label_bytes(releasable_bytes).text,
                                           label_bytes(evidence->measured->rss_bytes).text);
        explain(evidence, finding);
        callers_name_among(evidence, census->freers);
    }
}
