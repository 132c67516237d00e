/* Keeps a list of points within bounds, and looks up their lines. */
#include "analyzer/rss/rss_point.h"

#include <stdlib.h>

enum { RECENT_POINTS = 32 };

PageCensus *page_census_new(RowBytes largest_unmapped)
{
    PageCensus census = {.lines = g_array_new(FALSE, FALSE, sizeof(LinePages)),
                         .stretches = g_array_new(FALSE, FALSE, sizeof(PageStretch)),
                         .empty_pages = g_array_new(FALSE, FALSE, sizeof(EmptyPages)),
                         .largest_unmapped = largest_unmapped};
    return g_memdup2(&census, sizeof census);
}

static void page_census_free(PageCensus *census)
{
    if (!census)
        return;
    g_array_unref(census->lines);
    g_array_unref(census->stretches);
    g_array_unref(census->empty_pages);
    g_free(census->pinners);
    g_free(census->freers);
    g_free(census);
}

static void point_clear(void *data)
{
    RssPoint *point = data;
    g_array_unref(point->lines);
    g_free(point->stacks);
    g_free(point->mappers);
    page_census_free(point->census);
}

static void point_release(void *point)
{
    g_rc_box_release_full(point, point_clear);
}

RssPoint *rss_point_new(void)
{
    RssPoint *point = g_rc_box_new0(RssPoint);
    point->lines = g_array_new(FALSE, TRUE, sizeof(LineLevel));
    return point;
}

GPtrArray *rss_points_new(void)
{
    return g_ptr_array_new_with_free_func(point_release);
}

GPtrArray *rss_points_copy(const GPtrArray *points)
{
    GPtrArray *copy = rss_points_new();
    for (guint i = 0; i < points->len; i++)
        g_ptr_array_add(copy, g_rc_box_acquire(points->pdata[i]));
    return copy;
}

static void *find_row(GArray *lines, RowId row)
{
    return lines->len
               ? bsearch(&row, lines->data, lines->len, g_array_get_element_size(lines), uint32_compare)
               : NULL;
}

LineLevel rss_point_line(const RssPoint *point, RowId row)
{
    const LineLevel *line = find_row(point->lines, row);
    return line ? *line : (LineLevel){.row = row};
}

LinePages page_census_line(const PageCensus *census, RowId row)
{
    const LinePages *line = find_row(census->lines, row);
    return line ? *line : (LinePages){.row = row};
}

uint64_t rss_point_lineless_shared_bytes(const RssPoint *point)
{
    uint64_t mapped_bytes = point->parts[PART_MAPPINGS];
    uint64_t shared_bytes = point->facts.states[STATE_SHARED].value;
    for (guint i = 0; i < point->lines->len; i++) {
        const LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        mapped_bytes = amount_less(mapped_bytes, line->mapped_bytes);
        shared_bytes = amount_less(shared_bytes, line->shared_bytes);
    }
    return MIN(mapped_bytes, shared_bytes);
}

/* Lets a point also cover the time of the one before it. */
static void absorb(RssPoint *point, const RssPoint *earlier)
{
    point->high_rss_bytes = MAX(point->high_rss_bytes, earlier->high_rss_bytes);
    point->low_bytes = MIN(point->low_bytes, earlier->low_bytes);
    point->high_bytes = MAX(point->high_bytes, earlier->high_bytes);
    point->low_ns = MAX(point->low_ns, earlier->low_ns);
    for (guint i = 0; i < point->lines->len; i++) {
        LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        line->low_bytes = MIN(line->low_bytes, rss_point_line(earlier, line->row).low_bytes);
    }
}

/* A peak must outlast thinning, and so should a census. Else the later point is the better. */
static bool is_worth_more(const RssPoint *earlier, const RssPoint *later)
{
    if (earlier->rss_bytes / 5 * 4 > later->rss_bytes || later->rss_bytes / 5 * 4 > earlier->rss_bytes)
        return earlier->rss_bytes > later->rss_bytes;
    return earlier->census && !later->census;
}

/* Keeps the best point of each bucket, and its last. */
void rss_points_thin(GPtrArray *points, TimeAxis axis)
{
    RssPoint **all = (RssPoint **)points->pdata;
    axis = time_axis_fit(axis, all[0]->time_ns, all[points->len - 1]->time_ns, AXIS_BUCKETS);
    for (guint i = 1; i + RECENT_POINTS < points->len;) {
        uint64_t bucket = time_axis_bucket(axis, all[i]->time_ns);
        bool shares_bucket = time_axis_bucket(axis, all[i + 1]->time_ns) == bucket;
        bool follows_best = time_axis_bucket(axis, all[i - 1]->time_ns) == bucket;
        if (shares_bucket && follows_best && i > 1 && !is_worth_more(all[i - 1], all[i])) {
            absorb(all[i], all[i - 1]);
            g_ptr_array_remove_index(points, --i);
        } else if (shares_bucket && (follows_best || !is_worth_more(all[i], all[i + 1]))) {
            absorb(all[i + 1], all[i]);
            g_ptr_array_remove_index(points, i);
        } else {
            i++;
        }
    }
}

const char *rss_part_name(RssPart part)
{
    static const char *const names[] = {"live",   "padding", "pinned", "releasable", "mappings",
                                        "stacks", "files",   "older",  "remainder"};
    return names[part];
}

const char *page_state_name(PageState state)
{
    static const char *const names[] = {"shared", "huge", "lazy_free", "locked", "swapped"};
    return names[state];
}
