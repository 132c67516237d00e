/* Thresholds and chores that the rules share. */
#include "analyzer/diagnose/evidence.h"

#include "analyzer/diagnose/trend.h"
#include "analyzer/profile/wording.h"

enum { LARGE_SHARE = 4, NOTABLE_SHARE = 10, LINES_PER_CAUSE = 3 };

bool evidence_is_large(const Evidence *evidence, uint64_t bytes)
{
    return bytes >= LARGE_BYTES && bytes >= evidence->moment->rss_bytes / LARGE_SHARE;
}

bool evidence_is_notable(const Evidence *evidence, uint64_t bytes)
{
    return bytes >= LARGE_BYTES && bytes >= evidence->moment->rss_bytes / NOTABLE_SHARE;
}

Finding *evidence_add(Evidence *evidence, Cause cause, Urgency urgency, RowId row, uint64_t bytes)
{
    Finding finding = {.cause = cause,
                       .urgency = urgency,
                       .row = row,
                       .bytes = bytes,
                       .cause_bytes = bytes,
                       .from_ns = evidence->start_ns,
                       .to_ns = evidence->moment->time_ns};
    g_array_append_val(evidence->findings, finding);
    return &g_array_index(evidence->findings, Finding, evidence->findings->len - 1);
}

bool evidence_weigh_free_space(const Evidence *evidence, RssPart part, Urgency *urgency)
{
    if (!evidence->measured)
        return false;
    const uint64_t *parts = evidence->measured->parts;
    const uint64_t *now = evidence->moment->parts;
    uint64_t free_bytes = parts[PART_PINNED] + parts[PART_RELEASABLE];
    uint64_t wasted_bytes =
        amount_less(MIN(free_bytes, now[PART_PINNED] + now[PART_RELEASABLE]), evidence->reused_bytes);
    uint64_t bytes = amount_scaled(wasted_bytes, amount_share(parts[part], free_bytes));
    /* Free space that is large only when both kinds are added goes to the greater. */
    bool is_large = evidence_is_large(evidence, bytes) ||
                    (parts[part] * 2 >= free_bytes && wasted_bytes >= evidence->measured->rss_bytes / 3);
    *urgency = !is_large                                             ? URGENCY_MINOR
               : trend_of_part(evidence, part).shape == SHAPE_RISING ? URGENCY_GROWING
                                                                     : URGENCY_NORMAL;
    return evidence_is_notable(evidence, bytes);
}

static int compare_greatest_first(const void *first, const void *second)
{
    const RowBytes *a = first;
    const RowBytes *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void evidence_keep_greatest(GArray *row_bytes, uint64_t least_bytes)
{
    g_array_sort(row_bytes, compare_greatest_first);
    guint count = 0;
    while (count < MIN(row_bytes->len, LINES_PER_CAUSE) &&
           g_array_index(row_bytes, RowBytes, count).bytes >= (count ? MAX(least_bytes, 1) : 1))
        count++;
    g_array_set_size(row_bytes, count);
}

char *evidence_place(const Evidence *evidence, RowId row)
{
    return wording_place(row != ROW_NONE ? evidence_row(evidence, row)->location : NULL, 0);
}
