/* Thresholds and chores that the rules share. */
#include "analyzer/diagnose/inquiry.h"

#include "analyzer/diagnose/trend.h"
#include "analyzer/profile/wording.h"

enum { LARGE_SHARE = 4, NOTABLE_SHARE = 10, LINES_PER_CAUSE = 3 };

bool inquiry_is_large(const Inquiry *inquiry, uint64_t bytes)
{
    return bytes >= LARGE_BYTES && bytes >= inquiry->moment->rss_bytes / LARGE_SHARE;
}

bool inquiry_is_notable(const Inquiry *inquiry, uint64_t bytes)
{
    return bytes >= LARGE_BYTES && bytes >= inquiry->moment->rss_bytes / NOTABLE_SHARE;
}

Finding *inquiry_add(Inquiry *inquiry, Cause cause, Urgency urgency, RowId row, uint64_t bytes)
{
    Finding finding = {.cause = cause,
                       .urgency = urgency,
                       .row = row,
                       .bytes = bytes,
                       .cause_bytes = bytes,
                       .from_ns = inquiry->start_ns,
                       .to_ns = inquiry->moment->time_ns};
    g_array_append_val(inquiry->findings, finding);
    return &g_array_index(inquiry->findings, Finding, inquiry->findings->len - 1);
}

bool inquiry_weigh_free_space(const Inquiry *inquiry, RssPart part, Urgency *urgency)
{
    if (!inquiry->measured)
        return false;
    const uint64_t *parts = inquiry->measured->parts;
    const uint64_t *now = inquiry->moment->parts;
    uint64_t free_bytes = parts[PART_PINNED] + parts[PART_RELEASABLE];
    uint64_t wasted_bytes =
        amount_less(MIN(free_bytes, now[PART_PINNED] + now[PART_RELEASABLE]), inquiry->reused_bytes);
    uint64_t bytes = amount_scaled(wasted_bytes, amount_share(parts[part], free_bytes));
    /* Free space that is large only when both kinds are added goes to the greater. */
    bool is_large = inquiry_is_large(inquiry, bytes) ||
                    (parts[part] * 2 >= free_bytes && wasted_bytes >= inquiry->measured->rss_bytes / 3);
    *urgency = !is_large                                            ? URGENCY_MINOR
               : trend_of_part(inquiry, part).shape == SHAPE_RISING ? URGENCY_GROWING
                                                                    : URGENCY_NORMAL;
    return inquiry_is_notable(inquiry, bytes);
}

static int compare_greatest_first(const void *first, const void *second)
{
    const RowBytes *a = first;
    const RowBytes *b = second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void inquiry_keep_greatest(GArray *row_bytes, uint64_t least_bytes)
{
    g_array_sort(row_bytes, compare_greatest_first);
    guint count = 0;
    while (count < MIN(row_bytes->len, LINES_PER_CAUSE) &&
           g_array_index(row_bytes, RowBytes, count).bytes >= (count ? MAX(least_bytes, 1) : 1))
        count++;
    g_array_set_size(row_bytes, count);
}

char *inquiry_place(const Inquiry *inquiry, RowId row)
{
    return wording_place(row != ROW_NONE ? inquiry_row(inquiry, row)->location : NULL, 0);
}
