/* Moves figures from a replay into a profile. */
#include "analyzer/load/ledger.h"

#include "analyzer/profile/attribution.h"

/* A row, or else an index in the stack totals. */
typedef struct {
    RowId row;
    uint32_t total;
} PeakHolder;

static StackTotal *total_at(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->stack_totals, StackTotal, index);
}

static Figures *holder_figures(const Profile *profile, PeakHolder holder)
{
    return holder.row != ROW_NONE ? &profile_row(profile, holder.row)->self
                                  : &total_at(profile, holder.total)->figures;
}

static void forget_peaks(Ledger *ledger, Profile *profile)
{
    if (!ledger->peaks)
        ledger->peaks = g_array_new(FALSE, FALSE, sizeof(PeakHolder));
    for (guint i = 0; i < ledger->peaks->len; i++) {
        Figures *figures = holder_figures(profile, g_array_index(ledger->peaks, PeakHolder, i));
        figures->peak_bytes = figures->peak_blocks = 0;
    }
    g_array_set_size(ledger->peaks, 0);
    profile->totals.peak_bytes = profile->totals.peak_blocks = 0;
}

static void add_figures(Ledger *ledger, Profile *profile, PeakHolder holder, const Figures *figures,
                        bool is_lead)
{
    Figures *sum = holder_figures(profile, holder);
    figures_merge(sum, figures);
    if (is_lead && figures->peak_blocks) {
        sum->peak_bytes = figures->peak_bytes;
        sum->peak_blocks = figures->peak_blocks;
        g_array_append_val(ledger->peaks, holder);
    }
}

static void add_site(Ledger *ledger, Profile *profile, const Heap *heap, const Site *site, bool is_lead)
{
    Figures figures = heap_figures(heap, &site->tally);
    figures_merge(&profile->totals, &figures);
    if (is_lead) {
        profile->totals.peak_bytes += figures.peak_bytes;
        profile->totals.peak_blocks += figures.peak_blocks;
    }
    if (!site->line || !(figures.calls || figures.max_live_bytes || figures.live_blocks))
        return;
    uint32_t number = id_map_get(&ledger->total_of_stack, site->stack);
    if (!number) {
        StackTotal total = {.stack = site->stack, .line = site->line->row};
        g_array_append_val(profile->stack_totals, total);
        number = profile->stack_totals->len;
        id_map_set(&ledger->total_of_stack, site->stack, number);
        if (site->group)
            id_map_set(&ledger->group_of_total, number - 1, site->group->row);
    }
    add_figures(ledger, profile, (PeakHolder){.total = number - 1}, &figures, is_lead);
}

static void add_lifetime(Profile *profile, const Account *account, uint64_t age_ticks, uint64_t blocks)
{
    if (!account)
        return;
    Row *row = profile_row(profile, account->row);
    row->self.lifetime_ticks += age_ticks * blocks;
    histogram_add(&row->details.lifetimes, age_ticks, blocks);
}

/* Blocks that are still live have lived until now. */
static void add_open_lifetimes(const Ledger *ledger, Profile *profile, const Replay *replay)
{
    const Heap *heap = &replay->heap;
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));) {
        if (!block->is_in_range)
            continue;
        const Site *site = &g_array_index(heap->sites, Site, block->site);
        uint64_t age_ticks = block_age_ticks(block, replay->time_ns / TICK_NS);
        uint64_t blocks = heap_block_weight(heap, block).blocks;
        profile->totals.lifetime_ticks += age_ticks * blocks;
        uint32_t number = id_map_get(&ledger->total_of_stack, site->stack);
        if (number)
            total_at(profile, number - 1)->figures.lifetime_ticks += age_ticks * blocks;
        add_lifetime(profile, site->line, age_ticks, blocks);
        add_lifetime(profile, heap_block_group(heap, site, block->thread), age_ticks, blocks);
    }
}

void ledger_add_process(Ledger *ledger, Profile *profile, const Replay *replay, bool is_lead)
{
    const Heap *heap = &replay->heap;
    if (is_lead)
        forget_peaks(ledger, profile);
    for (guint i = 0; i < heap->sites->len; i++)
        add_site(ledger, profile, heap, &g_array_index(heap->sites, Site, i), is_lead);
    profile->totals.max_live_bytes = MAX(profile->totals.max_live_bytes, heap->peak_bytes);
    for (guint i = 0; i < heap->accounts->len; i++) {
        const Account *account = g_ptr_array_index(heap->accounts, i);
        Figures figures = heap_figures(heap, &account->tally);
        add_figures(ledger, profile, (PeakHolder){.row = account->row}, &figures, is_lead);
        details_merge(&profile_row(profile, account->row)->details, &account->details);
    }
    add_open_lifetimes(ledger, profile, replay);
}

static void take_live(Figures *figures, Weight weight)
{
    figures->live_blocks -= weight.blocks;
    figures->live_bytes -= weight.bytes;
}

uint64_t ledger_suppress(Ledger *ledger, Profile *profile, const Replay *replay)
{
    const Heap *heap = &replay->heap;
    uint64_t hidden_bytes = 0;
    BlockCursor cursor = {0};
    for (const Block *block;
         profile->suppressions->len && (block = live_blocks_next(&heap->blocks, &cursor));) {
        const Site *site = &g_array_index(heap->sites, Site, block->site);
        Suppression *suppression = suppression_of_stack(&ledger->suppressed, profile, site->stack);
        if (!suppression)
            continue;
        Weight weight = heap_block_weight(heap, block);
        suppression->blocks += weight.blocks;
        suppression->bytes += weight.bytes;
        hidden_bytes += weight.bytes;
        take_live(&profile->totals, weight);
        if (!site->line)
            continue;
        take_live(&total_at(profile, id_map_get(&ledger->total_of_stack, site->stack) - 1)->figures, weight);
        take_live(&profile_row(profile, site->line->row)->self, weight);
        const Account *group = heap_block_group(heap, site, block->thread);
        if (group)
            take_live(&profile_row(profile, group->row)->self, weight);
    }
    return hidden_bytes;
}

/* For each stack, whether it ends in STACK_CUT. */
static bool *find_cut_stacks(const StackTable *stacks)
{
    uint32_t count = stack_table_stack_count(stacks);
    const StackNode *nodes = stack_table_stacks(stacks);
    bool *is_cut = g_new0(bool, count);
    is_cut[STACK_CUT] = true;
    for (StackId stack = STACK_FIRST; stack < count; stack++)
        is_cut[stack] = is_cut[nodes[stack].parent];
    return is_cut;
}

void ledger_close(Ledger *ledger, Profile *profile)
{
    g_autofree bool *is_cut = find_cut_stacks(profile->stacks);
    g_autofree uint64_t *most_calls = g_new0(uint64_t, profile->rows->len);
    for (guint i = 0; i < profile->stack_totals->len; i++) {
        const StackTotal *total = total_at(profile, i);
        figures_merge(&profile->selected, &total->figures);
        profile->selected.peak_bytes += total->figures.peak_bytes;
        profile->selected.peak_blocks += total->figures.peak_blocks;
        profile->cut_stack_calls += is_cut[total->stack] ? total->figures.calls : 0;
        RowId rows[] = {total->line, id_map_get(&ledger->group_of_total, i)};
        for (size_t j = 0; j < G_N_ELEMENTS(rows) && rows[j] != ROW_NONE; j++) {
            Row *row = profile_row(profile, rows[j]);
            row->has_cut_stack |= is_cut[total->stack];
            if (total->figures.calls > most_calls[rows[j]] || !most_calls[rows[j]]) {
                most_calls[rows[j]] = total->figures.calls;
                row->stack = total->stack;
            }
        }
    }
    profile->selected.max_live_bytes = 0;
}

Ledger ledger_copy(const Ledger *ledger)
{
    return (Ledger){.total_of_stack = id_map_copy(&ledger->total_of_stack),
                    .peaks = ledger->peaks ? g_array_copy(ledger->peaks) : NULL,
                    .group_of_total = id_map_copy(&ledger->group_of_total)};
}

void ledger_clear(Ledger *ledger)
{
    id_map_clear(&ledger->total_of_stack);
    id_map_clear(&ledger->group_of_total);
    suppression_cache_clear(&ledger->suppressed);
    g_clear_pointer(&ledger->peaks, g_array_unref);
}
