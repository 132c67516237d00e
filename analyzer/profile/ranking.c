/* Sorts rows, in an order that does not depend on the order of the events. */
#include "analyzer/profile/ranking.h"

uint64_t row_value(const Row *row, Figure figure, bool is_inclusive)
{
    switch (figure) {
    case FIGURE_MAX_LIVE:
        return row->self.max_live_bytes;
    case FIGURE_GAIN:
        return (uint64_t)row_gain_bytes(row) + GAIN_OFFSET;
    case FIGURE_SIZE:
        return histogram_typical(&row->details.sizes);
    case FIGURE_LIFETIME:
        return histogram_typical(&row->details.lifetimes);
    case FIGURE_SHORT_LIVED:
        return row->self.short_lived_calls;
    case FIGURE_GROWTH: {
        const Growth *growth = details_growth(&row->details);
        return growth ? growth->steps : 0;
    }
    case FIGURE_TIME: {
        uint64_t duration_ns = 0;
        return details_allocator_ns(&row->details, &duration_ns) ? duration_ns : 0;
    }
    case FIGURE_LOST:
    case FIGURE_UNUSED:
    case FIGURE_DUPLICATE:
        return waste_bytes(&row->details.waste, figure);
    default:
        figure = (int)figure <= FIGURE_LIVE ? figure : FIGURE_CALLS;
        return is_inclusive ? row->inclusive[figure] : row->self.main[figure];
    }
}

static int compare_places(const Row *a, const Row *b)
{
    if (!a->location || !b->location)
        return a->location || b->location ? COMPARE(!a->location, !b->location) : COMPARE(a->id, b->id);
    int order = COMPARE(a->location->code_class, b->location->code_class);
    if (!order)
        order = g_strcmp0(a->location->file, b->location->file);
    if (!order)
        order = COMPARE(a->location->line, b->location->line);
    return order ? order : strcmp(a->location->function, b->location->function);
}

static uint64_t held_bytes(const Row *row, bool is_inclusive)
{
    return MAX(row_value(row, FIGURE_PEAK, is_inclusive), row_value(row, FIGURE_LIVE, is_inclusive));
}

static int compare_rows(const void *first, const void *second, void *data)
{
    const Row *a = *(const Row *const *)first;
    const Row *b = *(const Row *const *)second;
    const Ranking *ranking = data;
    uint64_t held_by_a = held_bytes(a, ranking->is_inclusive);
    uint64_t held_by_b = held_bytes(b, ranking->is_inclusive);
    if (ranking->is_by_memory && held_by_a != held_by_b)
        return COMPARE(held_by_b, held_by_a);
    const Figure keys[] = {ranking->is_by_memory ? FIGURE_MAX_LIVE : ranking->sort, FIGURE_BYTES,
                           FIGURE_CALLS};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        uint64_t of_a = row_value(a, keys[i], ranking->is_inclusive);
        uint64_t of_b = row_value(b, keys[i], ranking->is_inclusive);
        if (of_a != of_b)
            return COMPARE(of_b, of_a);
    }
    int order = COMPARE(b->inclusive[FIGURE_CALLS], a->inclusive[FIGURE_CALLS]);
    return order ? order : compare_places(a, b);
}

/* The row's greatest share of the calls, the bytes or the peak. */
static double prominence(const Row *row, const Figures *whole, bool is_inclusive)
{
    double share = 0;
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_PEAK; figure++)
        share =
            MAX(share, (double)row_value(row, figure, is_inclusive) / (double)MAX(whole->main[figure], 1));
    return share;
}

typedef struct {
    const Row *row;
    double score;
} Scored;

static int compare_scores(const void *first, const void *second)
{
    return COMPARE(((const Scored *)second)->score, ((const Scored *)first)->score);
}

/* Keeps the leader by each of calls, bytes and peak, then the most prominent of the rest. */
static void keep_prominent(GPtrArray *rows, const Figures *whole, const Ranking *ranking)
{
    g_autoptr(GArray) scored = g_array_sized_new(FALSE, FALSE, sizeof(Scored), rows->len);
    for (guint i = 0; i < rows->len; i++) {
        Scored entry = {rows->pdata[i], prominence(rows->pdata[i], whole, ranking->is_inclusive)};
        g_array_append_val(scored, entry);
    }
    for (Figure key = FIGURE_CALLS; key <= FIGURE_PEAK; key++) {
        guint leader = 0;
        for (guint i = 1; i < rows->len; i++)
            if (row_value(rows->pdata[i], key, ranking->is_inclusive) >
                row_value(rows->pdata[leader], key, ranking->is_inclusive))
                leader = i;
        g_array_index(scored, Scored, leader).score += 16 >> key;
    }
    g_array_sort(scored, compare_scores);
    g_ptr_array_set_size(rows, 0);
    for (guint i = 0; i < ranking->top; i++)
        g_ptr_array_add(rows, (void *)g_array_index(scored, Scored, i).row);
}

/* Keeps the wanted lines that are among the rows, then the first of the rest. */
static void keep_wanted(GPtrArray *rows, const View *view, const Ranking *ranking)
{
    guint kept = 0;
    for (guint i = 0; i < ranking->wanted_lines->len; i++) {
        const Row *row = &view->lines[g_array_index(ranking->wanted_lines, RowId, i)];
        guint place = 0;
        if (g_ptr_array_find(rows, row, &place) && place >= kept)
            g_ptr_array_insert(rows, (int)kept++, g_ptr_array_remove_index(rows, place));
    }
    g_ptr_array_set_size(rows, (int)ranking->top);
}

GPtrArray *view_rank_rows(const View *view, GroupKind kind, const Ranking *ranking, size_t *row_count)
{
    GPtrArray *rows = g_ptr_array_new();
    uint32_t count = 0;
    const Row *all = view_rows(view, kind, &count);
    for (RowId id = ROW_NONE + 1; id < count; id++)
        if (ranking->is_inclusive || ranking->has_callers ? row_has_figures(&all[id])
                                                          : row_allocates(&all[id]))
            g_ptr_array_add(rows, (void *)&all[id]);
    *row_count = rows->len;
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)ranking);
    if (!ranking->top || ranking->top >= rows->len)
        return rows;
    if (ranking->is_by_memory && ranking->wanted_lines)
        keep_wanted(rows, view, ranking);
    else if (ranking->sort == FIGURE_NONE && !ranking->is_by_memory)
        keep_prominent(rows, &view->totals, ranking);
    g_ptr_array_set_size(rows, (int)ranking->top);
    g_ptr_array_sort_with_data(rows, compare_rows, (void *)ranking);
    return rows;
}
