/*
 * The analyzer's hot loop. It is compiled three times. `is_plain` is a constant that stands for an exact log,
 * within the range, with no reported blocks and no observer that wants every change. Of those, a heap that
 * fits the cache has a loop of its own.
 */
#include "analyzer/heap/heap_state.h"

#include <math.h>

enum {
    PREFETCH_DISTANCE = 16,
    CACHED_BLOCKS = 4096,
    CACHED_SITES = 16384,
    ORDINAL_MASK = (1 << BLOCK_ORDINAL_BITS) - 1
};

/* A sampled block stands for the inverse of its chance to be picked. */
static Weight sampled_weight(uint64_t interval_bytes, uint64_t size_bytes, uint64_t seed)
{
    double blocks = -1 / expm1(-(double)(size_bytes + LOG_SAMPLE_EXTRA_BYTES) / (double)interval_bytes);
    blocks = MIN(blocks, 0x1p42);
    /* Rounding by a fraction that is fixed for the block, but even over many, keeps counts unbiased. */
    double fraction = (double)(hash_number(seed) >> 11) * 0x1p-53;
    return (Weight){(uint64_t)(blocks + fraction), (uint64_t)MIN(blocks * (double)size_bytes + 0.5, 0x1p62)};
}

ALWAYS_INLINE Weight whole_weight_of(const Heap *heap, const Block *block, bool is_plain)
{
    if (is_plain || G_LIKELY(!heap->sample_interval_bytes) || block->address & RAW_ADDRESS_LEVELS)
        return (Weight){1, block->size_bytes};
    uint64_t seed = (uint64_t)block->address ^ (uint64_t)block->birth_tick << 28 ^ block->ordinal;
    return sampled_weight(heap->sample_interval_bytes, block->size_bytes, seed);
}

ALWAYS_INLINE Weight weight_of(const Heap *heap, const Block *block, bool is_plain)
{
    const Lender *lender = !is_plain && heap->lenders ? lenders_find_own(heap->lenders, block) : NULL;
    Weight weight = whole_weight_of(heap, block, is_plain);
    weight.bytes -= lender ? lender->lent_bytes : 0;
    return weight;
}

Weight heap_block_weight(const Heap *heap, const Block *block)
{
    return weight_of(heap, block, false);
}

/* Call it once the figures have moved, but before the peak does. The other flags start as false. */
ALWAYS_INLINE BlockChange *add_change(HeapState *state, BlockChangeKind kind, const Block *block,
                                      Weight weight)
{
    const Heap *heap = &state->heap;
    BlockChange *change = &state->changes[state->change_count++];
    change->kind = kind;
    change->is_realloc = change->is_short_lived = change->is_notable = change->is_alarm = change->is_loan =
        false;
    change->alignment_shift = 0;
    block_copy(&change->block, block);
    change->weight = weight;
    change->age_ticks = block_age_ticks(block, heap->tick);
    change->peak_number = heap->peak_number;
    change->heap_live_bytes = heap->live_bytes;
    change->line_live_bytes = heap_site(heap, block->site)->line->tally.figures.live_bytes;
    return change;
}

ALWAYS_INLINE Weight end_block(Heap *heap, const Block *block, bool is_short_lived, bool is_plain)
{
    Weight weight = weight_of(heap, block, is_plain);
    uint64_t age_ticks = block_age_ticks(block, heap->tick);
    Site *site = heap_site(heap, block->site);
    tally_end(&site->tally, heap->peak_number, weight, block->is_in_range, age_ticks, is_short_lived);
    account_end(site->line, heap->peak_number, weight, block->is_in_range, age_ticks, is_short_lived);
    heap->live_bytes -= weight.bytes;
    heap->block_count--;
    return weight;
}

/* Moves bytes out of the block that lends them, or back. No call is counted. */
static void count_loan(HeapState *state, Loan loan)
{
    Heap *heap = &state->heap;
    const Block *holder = live_blocks_find(&heap->blocks, loan.address);
    bool is_lending = loan.is_lending;
    Weight weight = {0, loan.bytes};
    Site *site = heap_site(heap, holder->site);
    Tally *tallies[] = {&site->tally, &site->line->tally};
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++) {
        if (is_lending)
            tally_end(tallies[i], heap->peak_number, weight, false, 0, false);
        else
            tally_begin(tallies[i], heap->peak_number, weight, false);
    }
    heap->live_bytes -= is_lending ? weight.bytes : -weight.bytes;
    if (state->tells_every_change) {
        BlockChange *change = add_change(state, is_lending ? BLOCK_ENDED : BLOCK_BEGAN, holder, weight);
        change->is_loan = true;
        change->block.is_in_range = false;
    }
}

/* What this leaves unsettled waits for the next block. */
static void settle_sampled_loans(HeapState *state)
{
    Loan loan;
    for (int i = 0; i < LOANS_PER_BLOCK && sampled_loans_settle(state->heap.sampled_loans, &loan); i++)
        count_loan(state, loan);
}

/* In an exact log, takes bytes from the block around a reported one, or else gives them back. */
static void change_loan(HeapState *state, const Block *block, uint64_t bytes, bool is_lending)
{
    Lender *lender = lenders_find_around(state->heap.lenders, block);
    if (!lender || !live_blocks_find(&state->heap.blocks, lender->address))
        return;
    uint64_t whole_bytes = lender->end - lender->start;
    bytes = MIN(bytes, is_lending ? whole_bytes - lender->lent_bytes : lender->lent_bytes);
    lender->lent_bytes += is_lending ? bytes : -bytes;
    lender->is_pool |= lender->lent_bytes >= whole_bytes / 2;
    count_loan(state, (Loan){lender->address, bytes, is_lending});
}

static LoanSample sample_of(const Heap *heap, const Block *block)
{
    return (LoanSample){*block, whole_weight_of(heap, block, false).bytes, heap_block_line(heap, block)};
}

void heap_add_to_loans(Heap *heap, const Block *block)
{
    if (heap->sampled_loans)
        sampled_loans_add(heap->sampled_loans, sample_of(heap, block));
    else
        lenders_add(heap->lenders, block);
}

/* Before the block's own bytes are counted, so that the live bytes never pass what they will be. */
static void begin_loans(HeapState *state, const Block *block)
{
    heap_add_to_loans(&state->heap, block);
    if (!state->heap.sampled_loans)
        change_loan(state, block, block->size_bytes, true);
    else if (block->address & RAW_ADDRESS_REPORTED)
        settle_sampled_loans(state);
}

/*
 * Once the block's own end is counted and told, so that the live bytes never pass what they were. Blocks that
 * still live inside it now have their bytes from the one around it.
 */
static void end_loans(HeapState *state, const Block *block, Weight weight)
{
    if (state->heap.sampled_loans) {
        sampled_loans_remove(state->heap.sampled_loans, sample_of(&state->heap, block));
        settle_sampled_loans(state);
    } else {
        lenders_remove(state->heap.lenders, block);
        change_loan(state, block, weight.bytes, false);
    }
}

/* An exact log gives no levels. This finds that of the innermost reported block that starts at an address. */
static uint64_t innermost_address(Heap *heap, uint64_t address)
{
    if (!(address & RAW_ADDRESS_REPORTED) || heap->sample_interval_bytes)
        return address;
    while ((address & RAW_ADDRESS_LEVELS) != RAW_ADDRESS_LEVELS &&
           live_blocks_find(&heap->blocks, address + RAW_ADDRESS_LEVEL_STEP))
        address += RAW_ADDRESS_LEVEL_STEP;
    return address;
}

/* A pool's first block may start where its chunk does. One that is no smaller takes the other's place. */
static uint64_t address_for_new(Heap *heap, uint64_t address, uint64_t size_bytes)
{
    if (!(address & RAW_ADDRESS_REPORTED) || heap->sample_interval_bytes)
        return address;
    address = innermost_address(heap, address);
    const Block *there = live_blocks_find(&heap->blocks, address);
    bool is_inside = there && there->size_bytes > size_bytes &&
                     raw_block_can_lend(address, there->size_bytes) &&
                     (address & RAW_ADDRESS_LEVELS) != RAW_ADDRESS_LEVELS;
    return is_inside ? address + RAW_ADDRESS_LEVEL_STEP : address;
}

/* For a block whose free the log does not have. */
static __attribute__((noinline)) void end_overwritten_block(HeapState *state, const Block *block)
{
    Weight weight = end_block(&state->heap, block, false, false);
    if (state->tells_every_change)
        add_change(state, BLOCK_ENDED, block, weight);
    if (state->heap.lenders)
        end_loans(state, block, weight);
}

static void add_growth(HeapState *state, const Block *old, Block *block, bool is_realloc)
{
    block_mark_grown(block);
    if (!block->is_in_range)
        return;
    account_grow(heap_site(&state->heap, block->site)->line, heap_site(&state->heap, old->site)->line, old,
                 block, is_realloc);
    if (state->tells_every_change) {
        BlockChange *change = add_change(state, BLOCK_GREW, block, (Weight){0});
        change->is_realloc = is_realloc;
        change->old = *old;
    }
}

ALWAYS_INLINE void allocate(HeapState *state, HeapThread *thread, uint32_t index, const Event *event,
                            uint32_t site_number, bool is_plain)
{
    Heap *heap = &state->heap;
    uint64_t address = event->address & BLOCK_FIELD_MAX(BLOCK_ADDRESS_BITS);
    uint64_t size_bytes = MIN(event->size_bytes, BLOCK_FIELD_MAX(BLOCK_SIZE_BITS));
    uint32_t site_index = (site_number - 1) & BLOCK_FIELD_MAX(BLOCK_SITE_BITS);
    bool is_in_range = is_plain || heap->is_counting;
    if (!is_plain && heap->lenders)
        address = address_for_new(heap, address, size_bytes);
    Block *slot = live_blocks_claim(&heap->blocks, address);
    if (G_UNLIKELY(slot->is_used))
        end_overwritten_block(state, slot);
    uint32_t ordinal = ++thread->ordinal;
    block_fill(slot, address, ordinal, is_in_range, size_bytes, index, site_index, heap->tick);
    if (!is_plain && heap->lenders)
        begin_loans(state, slot);
    thread->recent[ordinal & ORDINAL_MASK] = address;
    thread->last_site = site_number;
    thread->fresh_bytes = event->kind == RAW_ALLOCATE ? size_bytes : 0;
    if (G_UNLIKELY(thread->released.is_used)) {
        thread->released.is_used = false;
        if (event->kind == RAW_REALLOCATE && size_bytes > thread->released.size_bytes)
            add_growth(state, &thread->released, slot, true);
    }

    Weight weight = is_plain ? (Weight){1, size_bytes} : whole_weight_of(heap, slot, false);
    thread->last_blocks = weight.blocks;
    Site *site = heap_site(heap, site_index);
    tally_begin(&site->tally, heap->peak_number, weight, is_in_range);
    account_begin(site->line, heap->peak_number, weight, is_in_range, size_bytes);
    if (is_in_range) {
        thread->calls.blocks += weight.blocks;
        thread->calls.bytes += weight.bytes;
        if (G_UNLIKELY(event->alignment_shift))
            account_align(site->line, weight, event->alignment_shift);
    }
    heap->live_bytes += weight.bytes;
    heap->block_count++;
    if (!is_plain && state->tells_every_change)
        add_change(state, BLOCK_BEGAN, slot, weight)->alignment_shift = event->alignment_shift;
    if (!is_plain && heap->sampled_loans && !(address & RAW_ADDRESS_REPORTED))
        settle_sampled_loans(state);
    state->high_bytes = MAX(state->high_bytes, heap->live_bytes);
    if (heap->live_bytes >= heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_ns = state->time_ns;
        heap->peak_number++;
    }
}

/* Whether the block that the thread has just allocated is a larger home for `old`, as in std::vector. */
ALWAYS_INLINE bool is_outgrown(const Heap *heap, const HeapThread *thread, const Block *old)
{
    enum { HEADER_BYTES = 32 };
    uint64_t old_bytes = old->size_bytes;
    uint64_t least_bytes = (old_bytes * 3 + 1) / 2;
    uint64_t most_bytes = old_bytes * 2 + MIN(old_bytes / 8, HEADER_BYTES);
    return thread->fresh_bytes - least_bytes <= most_bytes - least_bytes && old_bytes &&
           heap_site(heap, old->site)->line == heap_site(heap, thread->last_site - 1)->line;
}

/* Returns whether the observers must be told now. */
ALWAYS_INLINE bool release(HeapState *state, HeapThread *thread, uint32_t index, const Event *event,
                           bool is_plain)
{
    Heap *heap = &state->heap;
    uint64_t address = event->address & BLOCK_FIELD_MAX(BLOCK_ADDRESS_BITS);
    if (!is_plain && heap->lenders)
        address = innermost_address(heap, address);
    Block block;
    if (!live_blocks_take(&heap->blocks, address, &block)) {
        thread->last_site = 0;
        thread->fresh_bytes = 0;
        thread->released.is_used = false;
        return false;
    }
    /* While a block lives no later call can return its address, so a match proves the ordinal is its own. */
    bool is_short_lived = (block.thread == index) & (thread->recent[block.ordinal] == block.address) &
                          (((thread->ordinal - block.ordinal) & ORDINAL_MASK) <= SHORT_LIVED_CALLS);
    if (!is_plain && heap->sample_interval_bytes)
        is_short_lived = event->is_short_lived;
    Weight weight = end_block(heap, &block, is_short_lived, is_plain);
    if (event->kind == RAW_RELEASE) {
        block_copy(&thread->released, &block);
    } else if (G_UNLIKELY(is_outgrown(heap, thread, &block))) {
        Block old;
        block_copy(&old, &block);
        Block *fresh = live_blocks_find(&heap->blocks, thread->recent[thread->ordinal & ORDINAL_MASK]);
        if (fresh)
            add_growth(state, &old, fresh, false);
    }
    thread->last_site = (uint32_t)block.site + 1;
    thread->last_blocks = weight.blocks;
    thread->fresh_bytes = 0;

    bool is_alarm = heap_spread_bytes(heap) < state->alarm_bytes;
    bool is_notable = block_covers_mark(block.address, block.size_bytes) || is_alarm;
    bool is_told = G_UNLIKELY(is_notable) || (!is_plain && state->tells_every_change);
    if (is_told) {
        BlockChange *change = add_change(state, BLOCK_ENDED, &block, weight);
        change->is_realloc = event->kind == RAW_RELEASE;
        change->is_short_lived = is_short_lived;
        change->is_notable = is_notable;
        change->is_alarm = is_alarm;
    }
    if (!is_plain && heap->lenders)
        end_loans(state, &block, weight);
    return is_told && (is_alarm || state->change_count >= CHANGES_PER_UPDATE);
}

/* The first fetch is of what names the event's site, and the second, a little later, of the site. */
ALWAYS_INLINE void prefetch_sites(const HeapState *state, const Event *far, const Event *near)
{
    const Heap *heap = &state->heap;
    if (far->stack < state->site_of_stack.length)
        __builtin_prefetch(&state->site_of_stack.values[far->stack]);
    const Block *home = live_blocks_home(&heap->blocks, near->address);
    const Block *next = home + (home + 1 < heap->blocks.slots + heap->blocks.capacity);
    uint32_t freed_site = (home->address == near->address ? home : next)->site;
    uint32_t number = id_map_get(&state->site_of_stack, near->stack);
    const char *site = (const char *)heap_site(heap, number && near->stack ? number - 1 : freed_site);
    __builtin_prefetch(site, 1);
    __builtin_prefetch(site + sizeof(Site) / 2, 1);
    __builtin_prefetch(site + sizeof(Site) - 1, 1);
}

ALWAYS_INLINE const Event *apply_events(HeapState *state, HeapThread *thread, uint32_t index,
                                        const Event *event, const Event *end, bool is_plain, bool is_large)
{
    const Heap *heap = &state->heap;
    bool has_many_sites = heap->sites->len > CACHED_SITES;
    for (ptrdiff_t i = 0; is_large && i < MIN(end - event, PREFETCH_DISTANCE); i++)
        live_blocks_prefetch(&heap->blocks, event[i].address);
    for (; event < end; event++) {
        if (is_large && end - event > PREFETCH_DISTANCE) {
            live_blocks_prefetch(&heap->blocks, event[PREFETCH_DISTANCE].address);
            if (has_many_sites)
                prefetch_sites(state, event + PREFETCH_DISTANCE, event + PREFETCH_DISTANCE / 2);
        }
        if (event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE) {
            uint32_t site_number = id_map_get(&state->site_of_stack, event->stack);
            if (G_UNLIKELY(!site_number))
                return event;
            allocate(state, thread, index, event, site_number, is_plain);
            if (!is_plain && state->change_count >= CHANGES_PER_UPDATE)
                return event + 1;
        } else if (G_UNLIKELY(release(state, thread, index, event, is_plain))) {
            return event + 1;
        }
    }
    return end;
}

const Event *heap_apply_events(HeapState *state, HeapThread *thread, uint32_t thread_index,
                               const Event *event, const Event *end)
{
    const Heap *heap = &state->heap;
    bool is_large = heap->block_count > CACHED_BLOCKS || heap->sites->len > CACHED_SITES;
    if (heap->sample_interval_bytes || !heap->is_counting || state->tells_every_change || heap->lenders)
        return apply_events(state, thread, thread_index, event, end, false, is_large);
    return is_large ? apply_events(state, thread, thread_index, event, end, true, true)
                    : apply_events(state, thread, thread_index, event, end, true, false);
}
