/* The list of accounts, and the changes that are too rare to inline. */
#include "analyzer/heap/account.h"

static void account_free(void *account)
{
    details_clear(&((Account *)account)->details);
    g_free(account);
}

Accounts accounts_make(void)
{
    return (Accounts){g_ptr_array_new_with_free_func(account_free), g_hash_table_new(NULL, NULL)};
}

void accounts_clear(Accounts *accounts)
{
    g_clear_pointer(&accounts->list, g_ptr_array_unref);
    g_clear_pointer(&accounts->of_row, g_hash_table_unref);
}

Account *accounts_find(const Accounts *accounts, RowId row)
{
    return g_hash_table_lookup(accounts->of_row, GUINT_TO_POINTER(row));
}

Account *accounts_open(Accounts *accounts, RowId row)
{
    Account *account = accounts_find(accounts, row);
    if (!account) {
        account = g_new0(Account, 1);
        account->row = row;
        account->index = accounts->list->len;
        g_ptr_array_add(accounts->list, account);
        g_hash_table_insert(accounts->of_row, GUINT_TO_POINTER(row), account);
    }
    return account;
}

void account_grow(Account *account, const Account *old_account, const Block *old, const Block *block,
                  bool is_realloc)
{
    bool is_first = !old->is_grown || !old->is_in_range || account != old_account;
    growth_add_step(is_realloc ? &account->details.reallocated : &account->details.moved, old->size_bytes,
                    block->size_bytes, block->birth_tick, is_first, old->address != block->address);
}

void account_align(Account *account, Weight weight, uint8_t alignment_shift)
{
    Details *details = &account->details;
    details->aligned_calls += weight.blocks;
    details->alignment_bytes = MAX(details->alignment_bytes, (uint64_t)1 << alignment_shift);
}

void account_time(Account *account, const BlockChange *change)
{
    Details *details = &account->details;
    details->timed_calls++;
    histogram_add(&details->durations, (uint64_t)MAX(change->duration_ns, 0), change->weight.blocks);
    details->undershoot_ns -= (uint64_t)MIN(change->duration_ns, 0) * change->weight.blocks;
}

void tally_turn(Tally *tally, Details *details, const BlockChange *change)
{
    const Turnover *turnover = change->turnover;
    Figures *figures = &tally->figures;
    tally_begin(tally, change->peak_number,
                (Weight){(uint64_t)turnover->block_change, (uint64_t)turnover->byte_change}, false);
    if (!change->block.is_in_range)
        return;
    figures->calls += turnover->calls;
    figures->bytes += turnover->bytes;
    figures->short_lived_calls += turnover->short_lived_calls;
    if (turnover->calls)
        traits_add_share(figures, details, turnover, change->frame);
}
