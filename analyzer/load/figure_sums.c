/* Moves figures from a heap's tallies into tables. */
#include "analyzer/load/figure_sums.h"

G_STATIC_ASSERT(offsetof(Row, self) == 0 && offsetof(StackTotal, figures) == 0);

typedef struct {
    FigureSums *sums;
    const Pass *pass;
    RowId group_offset;
    bool is_peaking;
    SumTable table; /* that accounts are being added to */
    guint row_room; /* of that table, if it was empty; else 0 */
} Addition;

static void row_clear(void *row)
{
    details_clear(&((Row *)row)->details);
}

static GArray *rows_new(guint expected_count)
{
    GArray *rows = g_array_sized_new(FALSE, TRUE, sizeof(Row), expected_count);
    g_array_set_clear_func(rows, row_clear);
    return rows;
}

FigureSums figure_sums_make(const GArray *suppressions)
{
    FigureSums sums = {.suppressions = g_array_new(FALSE, FALSE, sizeof(Suppression))};
    if (suppressions)
        g_array_append_vals(sums.suppressions, suppressions->data, suppressions->len);
    sums.search = suppression_search_make(sums.suppressions);
    for (SumTable table = 0; table < SUM_TABLE_COUNT; table++) {
        sums.tables[table] =
            table == SUMS_OF_STACKS ? g_array_new(FALSE, FALSE, sizeof(StackTotal)) : rows_new(0);
        sums.peaks[table] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    }
    return sums;
}

FigureSums figure_sums_copy(const FigureSums *sums)
{
    FigureSums copy = figure_sums_make(sums->suppressions);
    copy.totals = sums->totals;
    copy.waste = sums->waste;
    copy.highest_selected_peak_bytes = sums->highest_selected_peak_bytes;
    copy.total_of_stack = id_map_copy(&sums->total_of_stack);
    for (SumTable table = 0; table < SUM_TABLE_COUNT; table++) {
        g_array_append_vals(copy.tables[table], sums->tables[table]->data, sums->tables[table]->len);
        g_array_append_vals(copy.peaks[table], sums->peaks[table]->data, sums->peaks[table]->len);
        for (guint i = 0; table != SUMS_OF_STACKS && i < copy.tables[table]->len; i++) {
            Details *details = &g_array_index(copy.tables[table], Row, i).details;
            *details = (Details){0};
            details_merge(details, &g_array_index(sums->tables[table], Row, i).details);
        }
    }
    return copy;
}

void figure_sums_clear(FigureSums *sums)
{
    for (SumTable table = 0; table < SUM_TABLE_COUNT; table++) {
        g_clear_pointer(&sums->tables[table], g_array_unref);
        g_clear_pointer(&sums->peaks[table], g_array_unref);
    }
    id_map_clear(&sums->total_of_stack);
    suppression_search_clear(&sums->search);
    g_clear_pointer(&sums->suppressions, g_array_unref);
}

static Figures *figures_at(const FigureSums *sums, SumTable table, uint32_t index)
{
    GArray *items = sums->tables[table];
    return (Figures *)(void *)(items->data +
                               (size_t)index * (table == SUMS_OF_STACKS ? sizeof(StackTotal) : sizeof(Row)));
}

static void forget_peaks(FigureSums *sums)
{
    sums->totals.peak_bytes = sums->totals.peak_blocks = 0;
    for (SumTable table = 0; table < SUM_TABLE_COUNT; table++) {
        for (guint i = 0; i < sums->peaks[table]->len; i++) {
            Figures *figures = figures_at(sums, table, g_array_index(sums->peaks[table], uint32_t, i));
            figures->peak_bytes = figures->peak_blocks = 0;
        }
        g_array_set_size(sums->peaks[table], 0);
    }
}

/* Most stacks hold nothing, now or at a peak. Changing single fields of a copy would stall the next copy. */
static inline Figures figures_of(const Addition *addition, const Tally *tally)
{
    if (!tally->figures.live_blocks && !tally->figures.live_bytes && !tally->figures.peak_blocks &&
        !tally->figures.peak_bytes)
        return tally->figures;
    Figures figures = tally_figures(tally, addition->pass->heap->peak_number);
    if (!addition->is_peaking)
        figures.peak_bytes = figures.peak_blocks = 0;
    return figures;
}

static void add_figures(FigureSums *sums, SumTable table, uint32_t index, const Figures *figures)
{
    figures_add(figures_at(sums, table, index), figures);
    if (figures->peak_blocks)
        g_array_append_val(sums->peaks[table], index);
}

static void reserve_totals(GArray *totals, guint count)
{
    guint length = totals->len;
    if (count <= length)
        return;
    g_array_set_size(totals, count);
    large_array_populate(&g_array_index(totals, StackTotal, length), (count - length) * sizeof(StackTotal));
    g_array_set_size(totals, length);
}

static void add_site(const Addition *addition, const Site *site)
{
    FigureSums *sums = addition->sums;
    Figures figures = figures_of(addition, &site->tally);
    figures_add(&sums->totals, &figures);
    if (!(figures.calls || figures.max_live_bytes || figures.live_blocks))
        return;
    uint32_t number = id_map_get(&sums->total_of_stack, site->stack);
    if (number) {
        add_figures(sums, SUMS_OF_STACKS, number - 1, &figures);
        return;
    }
    GArray *totals = sums->tables[SUMS_OF_STACKS];
    uint32_t index = totals->len;
    g_array_index(g_array_set_size(totals, index + 1), StackTotal, index) =
        (StackTotal){figures, site->stack, site->line->row};
    id_map_set(&sums->total_of_stack, site->stack, index + 1);
    if (figures.peak_blocks)
        g_array_append_val(sums->peaks[SUMS_OF_STACKS], index);
}

static Row *row_of(const Addition *addition, SumTable table, RowId row)
{
    enum { POPULATED_ROWS = 4096 };
    GArray *rows = addition->sums->tables[table];
    RowId id = row + (table == SUMS_OF_GROUPS ? addition->group_offset : 0);
    if (id >= rows->len && id % POPULATED_ROWS == 0 && id + POPULATED_ROWS <= addition->row_room)
        large_array_populate(&g_array_index(rows, Row, id), POPULATED_ROWS * sizeof(Row));
    if (id >= rows->len)
        g_array_set_size(rows, id + 1);
    g_array_index(rows, Row, id).id = id;
    return &g_array_index(rows, Row, id);
}

static void add_account(void *data, Account *account)
{
    const Addition *addition = data;
    bool can_move = addition->row_room && addition->pass->is_over;
    Figures figures = figures_of(addition, &account->tally);
    Row *row = row_of(addition, addition->table, account->row);
    add_figures(addition->sums, addition->table, row->id, &figures);
    if (can_move) {
        row->details = account->details;
        account->details = (Details){0};
    } else {
        details_merge(&row->details, &account->details);
    }
}

/* There may be millions, so those of a pass that is over are freed as their rows are made. */
static void add_accounts(Addition addition, SumTable table, Accounts *accounts)
{
    /* Rows that are added one by one would be moved again and again. */
    GArray **rows = &addition.sums->tables[table];
    addition.table = table;
    if (!(*rows)->len && accounts->list->len) {
        g_array_unref(*rows);
        *rows = rows_new(addition.row_room = accounts->list->len + 1);
    }
    if (addition.pass->is_over)
        accounts_drain(accounts, add_account, &addition);
    for (guint i = 0; i < accounts->list->len; i++)
        add_account(&addition, accounts->list->pdata[i]);
}

/* What a block that is still live changes: it has lived until now, and may be hidden. */
typedef struct {
    uint64_t age_ticks;
    uint64_t aged_blocks;
    Weight hidden;
    bool is_older_than_range;
} Remainder;

static void settle_figures(Figures *figures, const Remainder *remainder)
{
    figures->lifetime_ticks += remainder->age_ticks * remainder->aged_blocks;
    figures->live_blocks -= remainder->hidden.blocks;
    figures->live_bytes -= remainder->hidden.bytes;
}

static void settle_row(const Addition *addition, SumTable table, RowId id, const Remainder *remainder)
{
    if (id == ROW_NONE)
        return;
    Row *row = row_of(addition, table, id);
    settle_figures(&row->self, remainder);
    /* A hidden block was not given back, so it leaves both ends of the gain. */
    if (remainder->is_older_than_range)
        row->details.start_live_bytes -= remainder->hidden.bytes;
    if (!remainder->aged_blocks)
        return;
    histogram_add(&row->details.lifetimes, remainder->age_ticks, remainder->aged_blocks);
    histogram_add(&row->details.live_ages, remainder->age_ticks, remainder->aged_blocks);
}

static void settle_block(const Addition *addition, const Block *block)
{
    FigureSums *sums = addition->sums;
    const Pass *pass = addition->pass;
    const Site *site = heap_site(pass->heap, block->site);
    Weight weight = heap_block_weight(pass->heap, block);
    Remainder remainder = {block_age_ticks(block, pass->time_ns / TICK_NS),
                           .aged_blocks = block->is_in_range ? weight.blocks : 0,
                           .is_older_than_range = !block->is_in_range};
    int hider = sums->suppressions->len
                    ? suppression_search_find(&sums->search, pass->context->symbolizer, site->stack)
                    : -1;
    if (hider >= 0 || pass->is_heap_gone)
        remainder.hidden = weight;
    if (hider >= 0) {
        g_array_index(sums->suppressions, Suppression, hider).blocks += weight.blocks;
        g_array_index(sums->suppressions, Suppression, hider).bytes += weight.bytes;
    }
    settle_figures(&sums->totals, &remainder);
    uint32_t number = id_map_get(&sums->total_of_stack, site->stack);
    if (number)
        settle_figures(figures_at(sums, SUMS_OF_STACKS, number - 1), &remainder);
    settle_row(addition, SUMS_OF_LINES, heap_block_line(pass->heap, block), &remainder);
    if (pass->selected) {
        BlockRows rows = selection_tracker_rows(pass->selected, pass->heap, block);
        settle_row(addition, SUMS_OF_SELECTED_LINES, rows.line, &remainder);
        settle_row(addition, SUMS_OF_GROUPS, rows.group, &remainder);
    }
}

static uint64_t selected_peak_bytes(const Pass *pass)
{
    if (!selection_filters(selection_options(pass->context->selection)))
        return pass->heap->peak_bytes;
    const GPtrArray *accounts = pass->selected->lines.list;
    uint64_t bytes = 0;
    for (guint i = 0; i < accounts->len; i++)
        bytes +=
            tally_figures(&((const Account *)accounts->pdata[i])->tally, pass->heap->peak_number).peak_bytes;
    return bytes;
}

uint64_t figure_sums_add(FigureSums *sums, const Pass *pass, uint32_t first_thread, bool is_peaking)
{
    Heap *heap = pass->heap;
    bool is_by_thread = selection_options(pass->context->selection)->group == GROUP_THREAD;
    Addition addition = {sums, pass, is_by_thread ? first_thread : 0, .is_peaking = is_peaking};
    if (is_peaking)
        forget_peaks(sums);
    reserve_totals(sums->tables[SUMS_OF_STACKS], heap->sites->len);
    for (guint i = 0; i < heap->sites->len; i++)
        add_site(&addition, heap_site(heap, i));
    sums->totals.max_live_bytes = MAX(sums->totals.max_live_bytes, heap->peak_bytes);
    sums->highest_selected_peak_bytes = MAX(sums->highest_selected_peak_bytes, selected_peak_bytes(pass));
    add_accounts(addition, SUMS_OF_LINES, &heap->lines);
    if (pass->selected) {
        add_accounts(addition, SUMS_OF_SELECTED_LINES, &pass->selected->lines);
        add_accounts(addition, SUMS_OF_GROUPS, &pass->selected->groups);
    }
    uint64_t live_bytes = sums->totals.live_bytes;
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));)
        settle_block(&addition, block);
    return live_bytes - sums->totals.live_bytes;
}

static void add_waste(const FigureSums *sums, SumTable table, RowId row, const Waste *waste)
{
    if (row != ROW_NONE && row < sums->tables[table]->len)
        waste_add(&g_array_index(sums->tables[table], Row, row).details.waste, waste);
}

void figure_sums_add_wastes(FigureSums *sums, const Pass *pass, const GArray *wastes)
{
    const PassContext *context = pass->context;
    for (guint i = 0; wastes && i < wastes->len; i++) {
        const StackWaste *waste = &g_array_index(wastes, StackWaste, i);
        if (waste->amounts.lost_blocks && sums->suppressions->len &&
            (suppression_search_find(&sums->search, context->symbolizer, waste->stack) >= 0 ||
             suppression_search_find(&sums->search, context->symbolizer, waste->head_stack) >= 0))
            continue;
        waste_add(&sums->waste, &waste->amounts);
        add_waste(sums, SUMS_OF_LINES, waste->row, &waste->amounts);
        if (!pass->selected || waste->row == ROW_NONE || !selection_keeps(context->selection, waste->stack))
            continue;
        add_waste(sums, SUMS_OF_SELECTED_LINES, waste->row, &waste->amounts);
        add_waste(sums, SUMS_OF_GROUPS, selection_group(context->selection, waste->stack), &waste->amounts);
    }
}
