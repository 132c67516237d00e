/* Keeps a history of RSS within bounds, and looks up its lines. */
#include "analyzer/rss/memory_history.h"

#include <stdlib.h>

enum { MAX_POINTS = 320, THINNED_POINTS = 128, RECENT_POINTS = 32 };

void page_census_free(PageCensus *census)
{
    if (!census)
        return;
    g_array_unref(census->lines);
    g_array_unref(census->stretches);
    g_free(census);
}

static void point_clear(void *data)
{
    MemoryPoint *point = data;
    g_array_unref(point->lines);
    page_census_free(point->census);
}

static void point_release(void *point)
{
    g_rc_box_release_full(point, point_clear);
}

MemoryPoint *memory_point_new(void)
{
    MemoryPoint *point = g_rc_box_new0(MemoryPoint);
    point->lines = g_array_new(FALSE, TRUE, sizeof(LineLevel));
    return point;
}

MemoryHistory *memory_history_new(const Allocator *allocator)
{
    MemoryHistory *history = g_new(MemoryHistory, 1);
    *history =
        (MemoryHistory){.allocator = allocator, .points = g_ptr_array_new_with_free_func(point_release)};
    return history;
}

void memory_history_free(MemoryHistory *history)
{
    if (history)
        g_ptr_array_unref(history->points);
    g_free(history);
}

MemoryHistory *memory_history_copy(const MemoryHistory *history)
{
    MemoryHistory *copy = memory_history_new(history->allocator);
    copy->has_older_heap = history->has_older_heap;
    for (guint i = 0; i < history->points->len; i++)
        g_ptr_array_add(copy->points, g_rc_box_acquire(history->points->pdata[i]));
    return copy;
}

int row_id_compare(const void *first, const void *second)
{
    RowId a = *(const RowId *)first;
    RowId b = *(const RowId *)second;
    return (a > b) - (a < b);
}

static void *find_row(GArray *lines, RowId row)
{
    return lines->len
               ? bsearch(&row, lines->data, lines->len, g_array_get_element_size(lines), row_id_compare)
               : NULL;
}

LineLevel memory_point_line(const MemoryPoint *point, RowId row)
{
    const LineLevel *line = find_row(point->lines, row);
    return line ? *line : (LineLevel){.row = row};
}

LinePages page_census_line(const PageCensus *census, RowId row)
{
    const LinePages *line = find_row(census->lines, row);
    return line ? *line : (LinePages){.row = row};
}

/* Lets a point also cover the time of the one before it. */
static void absorb(MemoryPoint *point, const MemoryPoint *earlier)
{
    point->high_rss_bytes = MAX(point->high_rss_bytes, earlier->high_rss_bytes);
    point->low_bytes = MIN(point->low_bytes, earlier->low_bytes);
    point->high_bytes = MAX(point->high_bytes, earlier->high_bytes);
    point->low_ns = MAX(point->low_ns, earlier->low_ns);
    for (guint i = 0; i < point->lines->len; i++) {
        LineLevel *line = &g_array_index(point->lines, LineLevel, i);
        line->low_bytes = MIN(line->low_bytes, memory_point_line(earlier, line->row).low_bytes);
    }
}

/* A peak must outlast thinning, and so should a census. Else the later point is the better. */
static bool is_worth_more(const MemoryPoint *earlier, const MemoryPoint *later)
{
    if (earlier->rss_bytes / 5 * 4 > later->rss_bytes || later->rss_bytes / 5 * 4 > earlier->rss_bytes)
        return earlier->rss_bytes > later->rss_bytes;
    return earlier->census && !later->census;
}

/* Keeps the best point of each equal span of time and its last, and every recent one. */
static void thin(GPtrArray *points)
{
    MemoryPoint **all = (MemoryPoint **)points->pdata;
    uint64_t start_ns = all[0]->time_ns;
    uint64_t span_ns = (all[points->len - 1]->time_ns - start_ns) / THINNED_POINTS + 1;
    for (guint i = 1; i + RECENT_POINTS < points->len;) {
        bool shares_span =
            (all[i]->time_ns - start_ns) / span_ns == (all[i + 1]->time_ns - start_ns) / span_ns;
        bool follows_best =
            (all[i - 1]->time_ns - start_ns) / span_ns == (all[i]->time_ns - start_ns) / span_ns;
        if (shares_span && follows_best && i > 1 && !is_worth_more(all[i - 1], all[i])) {
            absorb(all[i], all[i - 1]);
            g_ptr_array_remove_index(points, --i);
        } else if (shares_span && (follows_best || !is_worth_more(all[i], all[i + 1]))) {
            absorb(all[i + 1], all[i]);
            g_ptr_array_remove_index(points, i);
        } else {
            i++;
        }
    }
}

void memory_history_add(MemoryHistory *history, MemoryPoint *point)
{
    g_ptr_array_add(history->points, point);
    if (history->points->len >= MAX_POINTS)
        thin(history->points);
}

const char *rss_part_name(RssPart part)
{
    static const char *const names[] = {"live",   "padding", "pinned", "releasable", "mappings",
                                        "stacks", "files",   "older",  "remainder"};
    return names[part];
}
