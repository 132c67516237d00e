/* Fragmentation: free space on pages that a few survivors keep in use. */
#include "analyzer/diagnose/free_space.h"
#include "analyzer/diagnose/lineless_space.h"
#include "analyzer/diagnose/rules.h"

/* The survivors come from the same stacks as freed blocks do, so nothing sets them apart in advance. */
static bool is_thinned(const LinePages *line)
{
    return line->thinned_bytes > line->live_bytes / 2;
}

/* Whether the step from one of the line's live blocks to the next aligned address explains its gaps. */
static bool is_spaced_by_alignment(const Row *row, const LinePages *line)
{
    uint64_t alignment_bytes = free_space_alignment_bytes(row);
    if (!alignment_bytes || !line->blocks)
        return false;
    uint64_t footprint_bytes = allocator_footprint_bytes(line->allocator, line->live_bytes / line->blocks);
    return -footprint_bytes % alignment_bytes >= line->pinned_bytes / 2 / line->blocks;
}

/* These return a sentence on where the gaps came from, with no full stop; or NULL. */
static char *explain_spacing(const Row *row, Finding *finding)
{
    finding->mechanism = "aligned";
    finding->related_row = ROW_NONE;
    finding->advice = g_strdup("ask for a smaller alignment.");
    return g_strdup_printf("Each is aligned to %s, which leaves a gap before the next",
                           label_bytes(row->details.alignment_bytes).text);
}

static char *explain_aligned_gaps(const Evidence *evidence, Finding *finding)
{
    g_autofree char *place = evidence_place(evidence, finding->related_row);
    g_autofree char *blocks = g_strconcat("the blocks of ", place, NULL);
    g_autofree char *advice = free_space_alignment_advice(blocks);
    g_autofree char *reason = free_space_alignment_reason(evidence_row(evidence, finding->related_row));
    finding->mechanism = "aligned";
    finding->advice = g_strconcat(advice, ".", NULL);
    return g_strdup_printf("The gaps were left by %s: %s", blocks, reason);
}

/* Moving the survivors only empties pages. No allocator can be relied on to give those back unasked. */
static char *advise_moving(const Evidence *evidence, const LinePages *line, bool shares_line)
{
    const Row *row = evidence_row(evidence, line->row);
    AllocatorSetup setup = free_space_setup(evidence, line->row);
    g_autofree char *release = free_space_release_advice(&setup, row);
    GString *text = g_string_new(NULL);
    if (is_thinned(line))
        g_string_printf(
            text, "copy the survivors %s and free the old ones",
            advice_in_language(row, "into one new array", "into a new std::vector", "into a new Vec"));
    else
        g_string_printf(text, "give %s %s", shares_line ? "the blocks that live on" : "these blocks",
                        advice_in_language(row, "a pool or an array of their own",
                                           "a std::pmr pool or one reserved vector",
                                           "an arena (bumpalo) or one Vec of values"));
    g_string_append_printf(text, "%s%s.", release ? ", and " : "", release ? release : "");
    return g_string_free(text, FALSE);
}

static char *explain_survivors(const Evidence *evidence, const LinePages *line, Finding *finding)
{
    bool is_own = finding->related_row == line->row;
    finding->mechanism = is_thinned(line) ? "thinned" : "mixed";
    finding->advice = advise_moving(evidence, line, is_own);
    finding->futile = free_space_futile(evidence, line->allocator, is_thinned(line));
    if (is_own)
        return g_strdup(is_thinned(line) ? "This line's own blocks were freed around them"
                                         : "The gaps were left by other callers of this line");
    g_autofree char *place = evidence_place(evidence, finding->related_row);
    return finding->related_row != ROW_NONE ? g_strconcat("The gaps were left by ", place, NULL) : NULL;
}

static void explain(const Evidence *evidence, const LinePages *line, Finding *finding)
{
    const Row *row = evidence_row(evidence, line->row);
    finding->is_of_pool = line->allocator == ALLOCATOR_REPORTED;
    finding->related_row = line->own_gap_bytes >= line->pinned_bytes / 2 ? line->row : line->gap_row;
    g_autofree char *gaps = NULL;
    if (is_spaced_by_alignment(row, line))
        gaps = explain_spacing(row, finding);
    else if (line->allocator == ALLOCATOR_GLIBC &&
             free_space_is_from_alignment(evidence, finding->related_row, line->pinned_bytes))
        gaps = explain_aligned_gaps(evidence, finding);
    else
        gaps = explain_survivors(evidence, line, finding);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s%s blocks (%s) pin %s", line->sample_count ? "About " : "",
                    label_count(line->blocks).text, label_bytes(line->live_bytes).text,
                    label_bytes(line->pinned_bytes).text);
    if (line->alone_bytes < amount_scaled(line->pinned_bytes, 1 - LEVEL_BAND))
        g_string_append_printf(text, ", %s of it with no other line's help",
                               label_bytes(line->alone_bytes).text);
    g_string_append_printf(text, "%s%s.", gaps ? ". " : "", gaps ? gaps : "");
    finding->evidence = g_string_free(text, FALSE);
}

void fragmentation_find(Evidence *evidence)
{
    Urgency urgency = URGENCY_MINOR;
    if (!trend_weigh_free_space(evidence, PART_PINNED, &urgency))
        return;
    const PageCensus *census = evidence->measured->census;
    uint64_t pinned_bytes = evidence->measured->parts[PART_PINNED];
    g_autoptr(GArray) pinners = g_array_new(FALSE, FALSE, sizeof(RowBytes));
    for (guint i = 0; i < census->lines->len; i++) {
        const LinePages *line = &g_array_index(census->lines, LinePages, i);
        g_array_append_val(pinners, ((RowBytes){line->row, line->pinned_bytes}));
    }
    lineless_space_offer(evidence, census->lineless.pinned_bytes, pinners);
    evidence_keep_greatest(pinners, pinned_bytes);
    for (guint i = 0; i < pinners->len; i++) {
        RowBytes pinner = g_array_index(pinners, RowBytes, i);
        LinePages line = page_census_line(census, pinner.row);
        Finding *finding = evidence_add(evidence, CAUSE_FRAGMENTATION, urgency, pinner.row, pinner.bytes);
        finding->error_bytes = line.pinned_error_bytes;
        finding->cause_bytes = pinned_bytes;
        finding->summary =
            g_strdup_printf("%s of %s resident is gaps between live blocks.", label_bytes(pinned_bytes).text,
                            label_bytes(evidence->measured->rss_bytes).text);
        if (pinner.row == ROW_NONE)
            lineless_space_explain_gaps(evidence, finding);
        else
            explain(evidence, &line, finding);
        callers_name_among(evidence, census->pinners);
    }
}
