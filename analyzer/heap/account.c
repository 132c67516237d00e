/* The list of accounts, and the changes that are too rare to inline. */
#include "analyzer/heap/account.h"

#include "analyzer/base/large_array.h"

/* A stack that is a group has an account, so there may be millions. Slabs double in size up to this. */
enum { SLAB_ACCOUNTS = 4096 };

static bool starts_slab(uint32_t index)
{
    return index % SLAB_ACCOUNTS == 0 || (index < SLAB_ACCOUNTS && !(index & (index - 1)));
}

Accounts accounts_make(void)
{
    return (Accounts){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
}

void accounts_drain(Accounts *accounts, void (*take)(void *context, Account *account), void *context)
{
    Account *slab = NULL;
    g_hash_table_remove_all(accounts->of_row);
    for (uint32_t i = 0; i < accounts->list->len; i++) {
        Account *account = accounts->list->pdata[i];
        slab = starts_slab(i) ? account : slab;
        if (take)
            take(context, account);
        details_clear(&account->details);
        if (starts_slab(i + 1) || i + 1 == accounts->list->len)
            large_array_free(slab, (size_t)(account + 1 - slab) * sizeof *slab);
    }
    g_ptr_array_set_size(accounts->list, 0);
}

void accounts_clear(Accounts *accounts)
{
    if (accounts->list)
        accounts_drain(accounts, NULL, NULL);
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
        uint32_t index = accounts->list->len;
        account = starts_slab(index) ? FILLED_ARRAY_NEW(Account, CLAMP(index, 1, SLAB_ACCOUNTS))
                                     : (Account *)accounts->list->pdata[index - 1] + 1;
        account->row = row;
        account->index = index;
        g_ptr_array_add(accounts->list, account);
        g_hash_table_insert(accounts->of_row, GUINT_TO_POINTER(row), account);
    }
    return account;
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
