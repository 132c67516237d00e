/* Thresholds and chores that the rules share. */
#include "analyzer/diagnose/evidence.h"

#include "analyzer/profile/wording.h"

enum { LARGE_SHARE = 4, NOTABLE_SHARE = 10, LINES_PER_CAUSE = 3 };

bool bytes_are_large(uint64_t bytes, uint64_t rss_bytes)
{
    return bytes >= LARGE_BYTES && bytes >= rss_bytes / LARGE_SHARE;
}

bool evidence_is_large(const Evidence *evidence, uint64_t bytes)
{
    return bytes_are_large(bytes, evidence->moment->rss_bytes);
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

static int compare_greatest_first(const void *first, const void *second)
{
    return COMPARE(((const RowBytes *)second)->bytes, ((const RowBytes *)first)->bytes);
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
