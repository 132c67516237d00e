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

typedef struct {
    const Ranking *ranking;
    const View *view;
    const Row *leaders[FIGURE_PEAK + 1]; /* by each figure */
} Order;

static int compare_stacks(const StackTable *table, StackId a, StackId b)
{
    const StackNode *nodes = stack_table_stacks(table);
    const Frame *frames = stack_table_frames(table);
    for (; a != b && a >= STACK_FIRST && b >= STACK_FIRST; a = nodes[a].parent, b = nodes[b].parent)
        if (frames[nodes[a].frame].file_address != frames[nodes[b].frame].file_address)
            return COMPARE(frames[nodes[a].frame].file_address, frames[nodes[b].frame].file_address);
    return COMPARE(MIN(a, STACK_FIRST), MIN(b, STACK_FIRST));
}

static int compare_places(const Row *a, const Row *b)
{
    if (!a->location || !b->location || a->location == b->location)
        return COMPARE(!a->location, !b->location);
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
    const Order *order = data;
    const Ranking *ranking = order->ranking;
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
    return COMPARE(b->inclusive[FIGURE_CALLS], a->inclusive[FIGURE_CALLS]) ?: compare_places(a, b)
           ?: compare_stacks(order->view->profile->stack_table, a->stack, b->stack) ?: COMPARE(a->id, b->id);
}

/* Keeps the first so many, in order. Of a million rows, nearly all are turned away by one comparison. */
static void keep_first(GPtrArray *rows, size_t count, GCompareDataFunc compare, Order *order)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    void *last = NULL;
    for (guint i = 0; i < rows->len; i++) {
        if (!last || compare(&rows->pdata[i], &last, order) < 0)
            g_ptr_array_add(kept, rows->pdata[i]);
        if (kept->len < 2 * count && i + 1 < rows->len)
            continue;
        g_ptr_array_sort_with_data(kept, compare, order);
        g_ptr_array_set_size(kept, (int)count);
        last = kept->pdata[count - 1];
    }
    g_ptr_array_set_size(rows, 0);
    g_ptr_array_extend(rows, kept, NULL, NULL);
}

/* The row's greatest share of the calls, the bytes or the peak. The leader by each of those is above all. */
static double prominence(const Row *row, const Order *order)
{
    double share = 0;
    int lead = 0;
    for (Figure figure = FIGURE_CALLS; figure <= FIGURE_PEAK; figure++) {
        share = MAX(share, (double)row_value(row, figure, order->ranking->is_inclusive) /
                               (double)MAX(order->view->totals.main[figure], 1));
        lead += row == order->leaders[figure] ? 16 >> figure : 0;
    }
    return share + lead;
}

static int compare_prominence(const void *first, const void *second, void *order)
{
    return COMPARE(prominence(*(const Row *const *)second, order),
                   prominence(*(const Row *const *)first, order))
               ?: compare_rows(first, second, order);
}

static void find_leaders(const GPtrArray *rows, Order *order)
{
    bool is_inclusive = order->ranking->is_inclusive;
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = rows->pdata[i];
        for (Figure key = FIGURE_CALLS; key <= FIGURE_PEAK; key++) {
            const Row **leader = &order->leaders[key];
            if (!*leader || (COMPARE(row_value(*leader, key, is_inclusive), row_value(row, key, is_inclusive))
                                 ?: compare_rows(&row, leader, order)) < 0)
                *leader = row;
        }
    }
}

/* The wanted lines come first, in their own order. */
static int compare_wishes(const void *first, const void *second, void *data)
{
    const Order *order = data;
    const GArray *wanted = order->ranking->wanted_lines;
    for (guint i = 0; i < wanted->len; i++) {
        const Row *row = &order->view->lines[g_array_index(wanted, RowId, i)];
        if (row == *(const Row *const *)first || row == *(const Row *const *)second)
            return COMPARE(row == *(const Row *const *)second, row == *(const Row *const *)first);
    }
    return compare_rows(first, second, data);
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
    Order order = {ranking, .view = view};
    bool is_prominent = ranking->sort == FIGURE_NONE && !ranking->is_by_memory;
    if (ranking->top && ranking->top < rows->len) {
        if (is_prominent)
            find_leaders(rows, &order);
        keep_first(rows, ranking->top,
                   is_prominent                                     ? compare_prominence
                   : ranking->is_by_memory && ranking->wanted_lines ? compare_wishes
                                                                    : compare_rows,
                   &order);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, &order);
    return rows;
}
