/* Applies each change to the accounts of the block's line and group. */
#include "analyzer/profile/selection_tracker.h"

/* Of its BlockRows, or NULL. */
typedef struct {
    Account *line;
    Account *group;
} BlockAccounts;

typedef struct {
    BlockAccounts accounts;
    RowId group; /* if the stack alone decides that */
    bool is_known;
    bool is_kept;
} SiteAccounts;

/* `label` is the block's group if those are tags or tests, and else ROW_NONE. */
static BlockAccounts find_accounts(SelectionTracker *tracker, const Heap *heap, const Block *block,
                                   RowId label)
{
    const SelectionOptions *options = selection_options(tracker->selection);
    if (block->site >= tracker->sites->len)
        g_array_set_size(tracker->sites, heap->sites->len);
    SiteAccounts *known = &g_array_index(tracker->sites, SiteAccounts, block->site);
    if (!known->is_known) {
        const Site *site = heap_site(heap, block->site);
        known->is_known = true;
        known->is_kept = selection_keeps(tracker->selection, site->stack);
        known->group = known->is_kept ? selection_group(tracker->selection, site->stack) : ROW_NONE;
        if (known->is_kept && selection_filters(options))
            known->accounts.line = accounts_open(&tracker->lines, site->line->row);
        if (known->group != ROW_NONE)
            known->accounts.group = accounts_open(&tracker->groups, known->group);
    }
    RowId own_row = options->group == GROUP_THREAD ? (RowId)block->thread + 1 : label;
    if (own_row != ROW_NONE && known->is_kept &&
        (!known->accounts.group || known->accounts.group->row != own_row))
        known->accounts.group = accounts_open(&tracker->groups, own_row);
    return known->accounts;
}

BlockRows selection_tracker_rows(const SelectionTracker *tracker, const Heap *heap, const Block *block)
{
    const SelectionOptions *options = selection_options(tracker->selection);
    const SiteAccounts *known = &g_array_index(tracker->sites, SiteAccounts, block->site);
    if (!known->is_kept)
        return (BlockRows){0};
    return (BlockRows){selection_filters(options) ? heap_block_line(heap, block) : ROW_NONE,
                       options->group == GROUP_THREAD ? (RowId)block->thread + 1
                       : tracker->labels              ? label_tracker_block_group(tracker->labels, block)
                                                      : known->group};
}

static void apply(const HeapUpdate *update, Account *account, const Account *old_account,
                  const BlockChange *change)
{
    const Block *block = &change->block;
    bool is_turnover = change->kind == BLOCKS_TURNED;
    account->details.has_growing_stack |=
        (change->kind == BLOCK_GREW || is_turnover) && heap_site(update->heap, block->site)->grows_buffer;
    if (!block->is_in_range && !change->is_loan && !heap_update_is_handover(update, change))
        account->details.start_live_bytes += is_turnover ? (uint64_t)change->turnover->byte_change
                                             : change->kind == BLOCK_BEGAN ? change->weight.bytes
                                                                           : 0;
    if (is_turnover)
        tally_turn(&account->tally, &account->details, change);
    else if (change->kind == BLOCK_BEGAN)
        account_begin(account, change->peak_number, change->weight, block->is_in_range, block->size_bytes);
    else if (change->kind == BLOCK_ENDED)
        account_end(account, change->peak_number, change->weight, block->is_in_range, change->age_ticks,
                    change->is_short_lived);
    else if (change->kind == BLOCK_GREW)
        account_grow(account, old_account, &change->old, block, change->is_realloc);
    else
        account_time(account, change);
    if (change->alignment_shift && block->is_in_range)
        account_align(account, change->weight, change->alignment_shift);
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    SelectionTracker *tracker = (SelectionTracker *)observer;
    for (const BlockChange *change = update->changes; change < update->changes + update->change_count;
         change++) {
        if (change->kind == BLOCK_LAY)
            continue;
        RowId label =
            tracker->labels ? label_tracker_change_group(tracker->labels, update, change) : ROW_NONE;
        BlockAccounts old = change->kind == BLOCK_GREW
                                ? find_accounts(tracker, update->heap, &change->old, label)
                                : (BlockAccounts){0};
        BlockAccounts accounts = find_accounts(tracker, update->heap, &change->block, label);
        if (accounts.line)
            apply(update, accounts.line, old.line, change);
        if (accounts.group)
            apply(update, accounts.group, old.group, change);
    }
}

SelectionTracker *selection_tracker_new(Heap *heap, Selection *selection, LabelTracker *labels,
                                        uint64_t time_ns)
{
    if (!selection_filters(selection_options(selection)) && selection_options(selection)->group == GROUP_LINE)
        return NULL;
    SelectionTracker *tracker = g_new(SelectionTracker, 1);
    *tracker = (SelectionTracker){{observe, .wants_every_change = true},
                                  selection,
                                  accounts_make(),
                                  accounts_make(),
                                  g_array_new(FALSE, TRUE, sizeof(SiteAccounts)),
                                  group_kind_is_label(selection_options(selection)->group) ? labels : NULL};
    heap_add_observer(heap, &tracker->observer, time_ns);
    return tracker;
}

void selection_tracker_free(SelectionTracker *tracker)
{
    if (!tracker)
        return;
    accounts_clear(&tracker->lines);
    accounts_clear(&tracker->groups);
    g_array_unref(tracker->sites);
    g_free(tracker);
}
