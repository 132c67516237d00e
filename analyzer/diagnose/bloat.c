/* Bloat: resident memory that the program does not use, or holds twice. */
#include "analyzer/diagnose/rules.h"

#include "analyzer/base/large_array.h"

static Finding *add_bloat(Evidence *evidence, RowBytes line, uint64_t all_bytes, const char *mechanism)
{
    Finding *finding = evidence_add(evidence, CAUSE_BLOAT, URGENCY_NORMAL, line.row, line.bytes);
    finding->cause_bytes = all_bytes;
    finding->mechanism = mechanism;
    return finding;
}

static void find_padding(Evidence *evidence)
{
    const RssPoint *measured = evidence->measured;
    uint64_t all_bytes = MIN(measured->parts[PART_PADDING], evidence->moment->parts[PART_PADDING]);
    if (!evidence_is_dominant(evidence, all_bytes))
        return;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (guint i = 0; i < measured->census->lines->len; i++) {
        const LinePages *line = &g_array_index(measured->census->lines, LinePages, i);
        g_array_append_val(lines, ((RowBytes){line->row, MIN(line->padding_bytes, all_bytes)}));
    }
    evidence_keep_greatest(lines, all_bytes);
    for (guint i = 0; i < lines->len; i++) {
        RowBytes padded = g_array_index(lines, RowBytes, i);
        LinePages line = page_census_line(measured->census, padded.row);
        Finding *finding = add_bloat(evidence, padded, all_bytes, "padding");
        if (line.sample_count)
            finding->error_bytes =
                estimate_error((double)padded.bytes * (double)padded.bytes / (double)line.sample_count);
        finding->summary =
            g_strdup_printf("%s of %s resident is the allocator's headers and rounding.",
                            label_bytes(all_bytes).text, label_bytes(measured->rss_bytes).text);
        finding->evidence = g_strdup_printf(
            "Its %s blocks ask for %s each on average, and take %s.", label_count(line.blocks).text,
            label_bytes(line.live_bytes / MAX(line.blocks, 1)).text,
            label_bytes((line.live_bytes + line.padding_bytes) / MAX(line.blocks, 1)).text);
        finding->advice =
            g_strdup("keep these values inline in what owns them, or many of them in one block.");
        finding->futile = "malloc_trim, since these blocks are live.";
        callers_name(evidence, FROM_NOTHING, evidence->moment_index);
    }
}

/* Large blocks that are resident only in a huge page or two each. How much was written is unknown. */
static bool is_sparse(const LinePages *line)
{
    return line->live_bytes >= line->blocks * HUGE_PAGE_BYTES &&
           line->resident_bytes < amount_scaled(line->live_bytes, MOST_SHARE) &&
           line->resident_bytes >= line->blocks * HUGE_PAGE_BYTES / 2 &&
           line->resident_bytes <= line->blocks * HUGE_PAGE_BYTES * 2;
}

static void find_huge_pages(Evidence *evidence)
{
    const PageCensus *census = evidence->measured->census;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    uint64_t all_bytes = 0;
    for (guint i = 0; i < census->lines->len; i++) {
        const LinePages *line = &g_array_index(census->lines, LinePages, i);
        all_bytes += is_sparse(line) ? line->resident_bytes : 0;
        g_array_append_val(lines, ((RowBytes){line->row, is_sparse(line) ? line->resident_bytes : 0}));
    }
    /* The huge pages must be too many to lie elsewhere. */
    const RssPoint *moment = evidence->moment;
    uint64_t huge_bytes = amount_less(moment->huge_bytes, amount_less(moment->rss_bytes, all_bytes));
    if (!evidence_is_large(evidence, all_bytes) || huge_bytes < all_bytes / 2)
        return;
    evidence_keep_greatest(lines, all_bytes);
    for (guint i = 0; i < lines->len; i++) {
        RowBytes sparse = g_array_index(lines, RowBytes, i);
        Finding *finding = add_bloat(evidence, sparse, all_bytes, "huge-pages");
        finding->summary =
            g_strdup_printf("%s of %s resident is huge pages under buffers that are partly used.",
                            label_bytes(all_bytes).text, label_bytes(moment->rss_bytes).text);
        finding->evidence = g_strdup_printf(
            "One written byte makes 2 MiB resident, so its %s buffers may use little of their %s.%s",
            label_count(page_census_line(census, sparse.row).blocks).text, label_bytes(sparse.bytes).text,
            evidence_huge_page_caveat(evidence));
        finding->advice =
            g_strdup("make the buffers smaller, or call prctl(PR_SET_THP_DISABLE, 1) at the start.");
        finding->futile = "malloc_trim, since these blocks are live.";
    }
}

static void find_copies(Evidence *evidence)
{
    const ForkCopies *copies = profile_lead(evidence->profile)->copies;
    if (!copies || !evidence_is_large(evidence, copies->bytes))
        return;
    RowBytes line = copies->lines[0].row != ROW_NONE ? copies->lines[0] : (RowBytes){ROW_NONE, copies->bytes};
    Finding *finding = add_bloat(evidence, line, copies->bytes, "copy-on-write");
    finding->to_ns = copies->time_ns;
    /* Filling empty pages that a child shares has them copied too, and for that the fault is retention. */
    finding->cause_bytes = amount_less(copies->bytes, evidence->moment->parts[PART_RELEASABLE]);
    finding->summary = g_strdup_printf("Writes after a fork had %s copied, which no process's RSS shows.",
                                       label_bytes(copies->bytes).text);
    finding->evidence =
        g_strdup_printf("At %s, %s of the copies were of pages that it had filled before the fork.",
                        label_duration(copies->time_ns).text, label_bytes(line.bytes).text);
    finding->advice = g_strdup(
        "write less to this data while a child lives, or keep what changes apart from what does not.");
}

void bloat_find(Evidence *evidence)
{
    if (evidence->measured)
        find_padding(evidence);
    if (evidence_is_exact(evidence))
        find_huge_pages(evidence);
    find_copies(evidence);
}
