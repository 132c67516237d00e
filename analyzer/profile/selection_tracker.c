/* Applies each change to the accounts of the block's line and group. */
#include "analyzer/profile/selection_tracker.h"

typedef struct {
    BlockAccounts accounts;
    bool is_known;
    bool is_kept;
} SiteAccounts;

BlockAccounts selection_tracker_accounts(SelectionTracker *tracker, const Heap *heap, const Block *block)
{
    const SelectionOptions *options = selection_options(tracker->selection);
    if (block->site >= tracker->sites->len)
        g_array_set_size(tracker->sites, heap->sites->len);
    SiteAccounts *known = &g_array_index(tracker->sites, SiteAccounts, block->site);
    if (!known->is_known) {
        const Site *site = heap_site(heap, block->site);
        known->is_known = true;
        known->is_kept = selection_keeps(tracker->selection, site->stack);
        RowId group = known->is_kept ? selection_group(tracker->selection, site->stack) : ROW_NONE;
        if (known->is_kept && selection_filters(options))
            known->accounts.line = accounts_open(&tracker->lines, site->line->row);
        if (group != ROW_NONE)
            known->accounts.group = accounts_open(&tracker->groups, group);
    }
    RowId thread_row = (RowId)block->thread + 1;
    if (options->group == GROUP_THREAD && known->is_kept &&
        (!known->accounts.group || known->accounts.group->row != thread_row))
        known->accounts.group = accounts_open(&tracker->groups, thread_row);
    return known->accounts;
}

static void apply(const Heap *heap, Account *account, const Account *old_account, const BlockChange *change)
{
    const Block *block = &change->block;
    account->details.has_growing_stack |=
        change->kind == BLOCK_GREW && heap_site(heap, block->site)->grows_buffer;
    if (change->kind == BLOCK_BEGAN && !block->is_in_range)
        account->details.start_live_bytes += change->weight.bytes;
    if (change->kind == BLOCK_BEGAN)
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
        BlockAccounts old = change->kind == BLOCK_GREW
                                ? selection_tracker_accounts(tracker, update->heap, &change->old)
                                : (BlockAccounts){0};
        BlockAccounts accounts = selection_tracker_accounts(tracker, update->heap, &change->block);
        if (accounts.line)
            apply(update->heap, accounts.line, old.line, change);
        if (accounts.group)
            apply(update->heap, accounts.group, old.group, change);
    }
}

SelectionTracker *selection_tracker_new(Heap *heap, Selection *selection, uint64_t time_ns)
{
    if (!selection_filters(selection_options(selection)) && selection_options(selection)->group == GROUP_LINE)
        return NULL;
    SelectionTracker *tracker = g_new(SelectionTracker, 1);
    *tracker = (SelectionTracker){{observe, .wants_every_change = true},
                                  selection,
                                  accounts_make(),
                                  accounts_make(),
                                  g_array_new(FALSE, TRUE, sizeof(SiteAccounts))};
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
