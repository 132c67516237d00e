/* The running figures of a stack or a row, and how a change of a block moves them. */
#pragma once

#include "analyzer/heap/block_change.h"
#include "analyzer/heap/figures.h"
#include "analyzer/symbols/row_index.h"
#include "preload/format/hints.h"

/*
 * Running figures. A new heap peak touches no tally: it only gets the next number. A tally that is about to
 * change, and has not yet seen that number, still holds what it held at the peak, and saves it then.
 */
typedef struct {
    Figures figures;
    uint64_t peak_number;
} Tally;

/* A row within one process. */
typedef struct {
    Tally tally;
    Details details;
    RowId row;
    uint32_t index;             /* in its list */
    const Allocator *allocator; /* of a line: the one that its blocks come from */
} Account;

typedef struct {
    GPtrArray *list; /* Account, in order of first use */
    GHashTable *of_row;
} Accounts;

Accounts accounts_make(void);
void accounts_clear(Accounts *accounts);

/* The row's account. If it has none, the first gives NULL and the second opens one. */
Account *accounts_find(const Accounts *accounts, RowId row);
Account *accounts_open(Accounts *accounts, RowId row);

/*
 * Hands each account to `take`, which may keep the parts of its details and leave zeroes, and gives their
 * memory back as it goes. No account is left.
 */
void accounts_drain(Accounts *accounts, void (*take)(void *context, Account *account), void *context);

void account_align(Account *account, Weight weight, uint8_t alignment_shift);
void account_time(Account *account, const BlockChange *change);

/* Takes a BLOCKS_TURNED. `details` may be NULL. */
void tally_turn(Tally *tally, Details *details, const BlockChange *change);

ALWAYS_INLINE void tally_save_peak(Tally *tally, uint64_t peak_number)
{
    if (tally->peak_number != peak_number) {
        tally->peak_number = peak_number;
        tally->figures.peak_bytes = tally->figures.live_bytes;
        tally->figures.peak_blocks = tally->figures.live_blocks;
    }
}

/* A tally's figures as of now. The lifetimes of blocks that are still live are not in them. */
static inline Figures tally_figures(const Tally *tally, uint64_t peak_number)
{
    Tally copy = *tally;
    tally_save_peak(&copy, peak_number);
    return copy.figures;
}

/* These take single values, so that the hot path need not build a BlockChange. */
ALWAYS_INLINE void tally_begin(Tally *tally, uint64_t peak_number, Weight weight, bool is_in_range)
{
    Figures *figures = &tally->figures;
    tally_save_peak(tally, peak_number);
    figures->live_bytes += weight.bytes;
    figures->live_blocks += weight.blocks;
    figures->max_live_bytes = MAX(figures->max_live_bytes, figures->live_bytes);
    if (is_in_range) {
        figures->calls += weight.blocks;
        figures->bytes += weight.bytes;
    }
}

ALWAYS_INLINE void account_begin(Account *account, uint64_t peak_number, Weight weight, bool is_in_range,
                                 uint64_t size_bytes)
{
    tally_begin(&account->tally, peak_number, weight, is_in_range);
    if (!is_in_range)
        return;
    histogram_add(&account->details.sizes, size_bytes, weight.blocks);
    if (G_UNLIKELY(weight.blocks > 1))
        details_add_sample(&account->details, weight.blocks, size_bytes);
}

ALWAYS_INLINE void tally_end(Tally *tally, uint64_t peak_number, Weight weight, bool is_in_range,
                             uint64_t age_ticks, bool is_short_lived)
{
    Figures *figures = &tally->figures;
    tally_save_peak(tally, peak_number);
    figures->live_bytes -= weight.bytes;
    figures->live_blocks -= weight.blocks;
    if (is_in_range) {
        figures->short_lived_calls += is_short_lived * weight.blocks;
        figures->lifetime_ticks += age_ticks * weight.blocks;
    }
}

ALWAYS_INLINE void account_end(Account *account, uint64_t peak_number, Weight weight, bool is_in_range,
                               uint64_t age_ticks, bool is_short_lived)
{
    tally_end(&account->tally, peak_number, weight, is_in_range, age_ticks, is_short_lived);
    if (is_in_range)
        histogram_add(&account->details.lifetimes, age_ticks, weight.blocks);
}

/* `old_account` is that of the block that was replaced. */
ALWAYS_INLINE void account_grow(Account *account, const Account *old_account, const Block *old,
                                const Block *block, bool is_realloc)
{
    bool is_first = !old->is_grown || !old->is_in_range || account != old_account;
    growth_add_step(details_open_growth(&account->details, is_realloc ? GROWTH_BY_REALLOC : GROWTH_BY_MOVE),
                    old->size_bytes, block->size_bytes, block->birth_tick, is_first,
                    old->address != block->address);
}
