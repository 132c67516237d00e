/* Fragmentation: free space on pages that a few survivors keep in use. */
#include "analyzer/diagnose/rules.h"

#include <string.h>

/* The gaps are the line's own, or those of a line whose blocks survive among them just the same. */
static bool is_thinned(const PageCensus *census, const LinePages *line)
{
    if (line->own_gap_bytes >= line->pinned_bytes / 2)
        return true;
    return line->gap_row != ROW_NONE &&
           page_census_line(census, line->gap_row).pinned_bytes >= line->pinned_bytes / 3;
}

static char *describe_survivors(const Evidence *evidence, const LinePages *line, RowId gap_row)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s blocks (%s) pin %s", label_count(line->blocks).text,
                    label_bytes(line->live_bytes).text, label_bytes(line->pinned_bytes).text);
    if (line->alone_bytes < line->pinned_bytes - line->pinned_bytes / 8)
        g_string_append_printf(text, ", %s of it with no other line's help",
                               label_bytes(line->alone_bytes).text);
    g_autofree char *place = evidence_place(evidence, gap_row);
    if (gap_row == line->row)
        g_string_append(text, ". Most of this line's own blocks were freed around them");
    else if (gap_row != ROW_NONE)
        g_string_append_printf(text, ". The gaps were left by %s", place);
    g_string_append_c(text, '.');
    return g_string_free(text, FALSE);
}

/* From 2.43 on, freed blocks in glibc's thread cache can keep an emptied heap from shrinking by itself. */
static bool needs_trim(const Evidence *evidence, const Allocator *allocator)
{
    return allocator == ALLOCATOR_GLIBC &&
           strverscmp(profile_lead(evidence->profile)->allocator, "glibc 2.43") >= 0;
}

static void advise(const Evidence *evidence, Finding *finding, const Allocator *allocator,
                   bool is_thinned_out)
{
    const Row *row = evidence_row(evidence, finding->row);
    bool is_glibc = allocator == ALLOCATOR_GLIBC;
    const char *release = allocator->release;
    if (is_thinned_out) {
        finding->mechanism = "thinned";
        finding->advice = g_strdup_printf(
            "after the frees, copy the survivors %s and free the old ones%s.",
            advice_in_language(row, "into one new array", "into a new std::vector", "into a new Vec"),
            is_glibc ? ", then call malloc_trim(0)" : "");
        finding->futile =
            g_strdup_printf("a pool, which would be thinned out just the same, or %s alone.", release);
        return;
    }
    finding->mechanism = "mixed";
    bool has_trim = needs_trim(evidence, allocator);
    finding->advice = g_strdup_printf("give these blocks %s%s.",
                                      advice_in_language(row, "a pool or an array of their own",
                                                         "a std::pmr pool or one reserved vector",
                                                         "an arena (bumpalo) or one Vec of values"),
                                      has_trim ? ", and call malloc_trim(0) after the frees" : "");
    finding->futile =
        g_strdup_printf("%s%s, since these pages are not empty.", release, has_trim ? " alone" : "");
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
    evidence_keep_greatest(pinners, pinned_bytes);
    for (guint i = 0; i < pinners->len; i++) {
        LinePages line = page_census_line(census, g_array_index(pinners, RowBytes, i).row);
        Finding *finding = evidence_add(evidence, CAUSE_FRAGMENTATION, urgency, line.row, line.pinned_bytes);
        bool is_own = line.own_gap_bytes >= line.pinned_bytes / 2;
        finding->cause_bytes = pinned_bytes;
        finding->related_row = is_own ? line.row : line.gap_row;
        finding->summary =
            g_strdup_printf("%s of %s resident is gaps between live blocks.", label_bytes(pinned_bytes).text,
                            label_bytes(evidence->measured->rss_bytes).text);
        finding->evidence = describe_survivors(evidence, &line, finding->related_row);
        advise(evidence, finding, line.allocator, is_thinned(census, &line));
    }
}
