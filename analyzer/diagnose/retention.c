/* Retention: empty pages that the allocator has not given back. */
#include "analyzer/diagnose/rules.h"

enum { GLIBC_FAST_BYTES = 120 };

static const char *trim_call(const Row *row)
{
    return advice_in_language(row, "malloc_trim(0)", "malloc_trim(0)", "libc::malloc_trim(0)");
}

/* A small block at the top still blocks it after its free, from glibc's cache. An earlier census saw it. */
static RowId find_top_row(const Evidence *evidence, uint64_t releasable_bytes)
{
    for (guint i = evidence->moment_index + 1; i-- > 0;) {
        const RssPoint *point = rss_point_at(evidence->points, i);
        if (point->census && point->census->break_releasable_bytes >= releasable_bytes / 2)
            return point->census->top_row;
    }
    return ROW_NONE;
}

/* Each of these returns the reason, as a clause. */
static char *explain_glibc(const Evidence *evidence, Finding *finding)
{
    const PageCensus *census = evidence->measured->census;
    const Row *row = evidence_row(evidence, finding->row);
    uint64_t size_bytes = histogram_typical(&row->details.sizes);
    RowId top_row = find_top_row(evidence, finding->cause_bytes);
    if (size_bytes >= ALLOCATOR_GLIBC->least_mapped_bytes) {
        finding->mechanism = "mmap-threshold";
        finding->advice =
            g_strdup_printf("set MALLOC_MMAP_THRESHOLD_=131072, or call %s after the frees.", trim_call(row));
        return g_strdup(
            "freeing a large block raised glibc's mmap threshold, so the later ones came from the heap");
    }
    if (census->releasing_threads > 1 && top_row == ROW_NONE) {
        finding->mechanism = "thread-arenas";
        finding->advice =
            g_strdup_printf("call %s after the frees, or set MALLOC_ARENA_MAX=1 so that threads "
                            "reuse each other's space, at some cost in contention.",
                            trim_call(row));
        return g_strdup_printf("each of %u threads keeps its own in its arena", census->releasing_threads);
    }
    finding->advice = g_strdup_printf("call %s after the frees, or take these blocks from one large block.",
                                      trim_call(row));
    if (size_bytes <= GLIBC_FAST_BYTES) {
        finding->mechanism = "fast-bins";
        return g_strdup("blocks this small wait unmerged in glibc's fast bins");
    }
    finding->mechanism = "heap-top";
    if (top_row == ROW_NONE)
        return g_strdup("glibc shrinks a heap only from its top");
    finding->related_row = top_row;
    g_autofree char *place = evidence_place(evidence, top_row);
    return g_strdup_printf("a block from %s sits above them at the top of the heap", place);
}

static char *explain_decay(const Allocator *allocator, Finding *finding)
{
    finding->mechanism = "decay";
    finding->advice = g_strdup(allocator->release_advice);
    return g_strdup(allocator->keeps_because);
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
    evidence_keep_greatest(freers, releasable_bytes);
    for (guint i = 0; i < freers->len; i++) {
        RowBytes freer = g_array_index(freers, RowBytes, i);
        const Allocator *allocator = page_census_line(census, freer.row).allocator;
        bool is_glibc = allocator == ALLOCATOR_GLIBC;
        Finding *finding = evidence_add(evidence, CAUSE_RETENTION, urgency, freer.row, freer.bytes);
        finding->cause_bytes = releasable_bytes;
        finding->summary = g_strdup_printf("%s of %s resident is empty pages that the allocator keeps.",
                                           label_bytes(releasable_bytes).text,
                                           label_bytes(evidence->measured->rss_bytes).text);
        g_autofree char *reason =
            is_glibc ? explain_glibc(evidence, finding) : explain_decay(allocator, finding);
        finding->evidence =
            g_strdup_printf("Its freed blocks left %s: %s.", label_bytes(freer.bytes).text, reason);
        finding->futile = g_strdup(!is_glibc ? "malloc_trim, which is glibc's, or a hunt for leaks."
                                             : "a hunt for leaks, since these blocks were freed.");
    }
}
