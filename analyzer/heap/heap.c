/* Applies events to a heap. This is the analyzer's hot path. */
#include "analyzer/heap/heap.h"

#include "analyzer/history/cohorts.h"
#include "analyzer/history/series.h"
#include "preload/format/layout.h"

#include "analyzer/rss/page_owners.h"

#include <math.h>

#define HOT static inline __attribute__((always_inline))

enum {
    PREFETCH_DISTANCE = 16,
    CACHED_BLOCKS = 4096,
    CACHED_SITES = 16384,
    TURN_MASK = (1 << BLOCK_TURN_BITS) - 1
};

static void account_free(void *account)
{
    details_clear(&((Account *)account)->details);
    g_free(account);
}

void heap_init(Heap *heap, const HeapGrouping *grouping)
{
    *heap = (Heap){
        .grouping = *grouping,
        .sites = g_array_new(FALSE, FALSE, sizeof(Site)),
        .accounts = g_ptr_array_new_with_free_func(account_free),
        .lines = g_ptr_array_new(),
        .threads = g_ptr_array_new_with_free_func(g_free),
    };
    live_blocks_init(&heap->blocks);
}

void heap_destroy(Heap *heap)
{
    live_blocks_destroy(&heap->blocks);
    g_array_unref(heap->sites);
    g_ptr_array_unref(heap->accounts);
    g_ptr_array_unref(heap->lines);
    g_ptr_array_unref(heap->threads);
    id_map_clear(&heap->site_of_stack);
    id_map_clear(&heap->line_of_site);
    id_map_clear(&heap->account_of_row);
}

HOT Site *site_at(const Heap *heap, uint32_t index)
{
    return &g_array_index(heap->sites, Site, index);
}

void heap_reset(Heap *heap, uint64_t sample_interval_bytes)
{
    for (uint32_t i = 0; i < heap->sites->len; i++)
        id_map_set(&heap->site_of_stack, site_at(heap, i)->stack, 0);
    for (uint32_t i = 0; i < heap->accounts->len; i++)
        id_map_set(&heap->account_of_row, ((Account *)g_ptr_array_index(heap->accounts, i))->row, 0);
    g_array_set_size(heap->sites, 0);
    g_ptr_array_set_size(heap->accounts, 0);
    g_ptr_array_set_size(heap->lines, 0);
    g_ptr_array_set_size(heap->threads, 0);
    live_blocks_destroy(&heap->blocks);
    live_blocks_init(&heap->blocks);
    heap->sample_interval_bytes = sample_interval_bytes;
    heap->is_counting = false;
    heap->series = NULL;
    heap->live_bytes = heap->block_count = heap->peak_bytes = 0;
}

void heap_start_counting(Heap *heap, uint64_t time_ns)
{
    for (uint32_t i = 0; i < heap->sites->len; i++) {
        Figures *figures = &site_at(heap, i)->tally.figures;
        figures->max_live_bytes = figures->live_bytes;
    }
    for (uint32_t i = 0; i < heap->accounts->len; i++) {
        Figures *figures = &((Account *)g_ptr_array_index(heap->accounts, i))->tally.figures;
        figures->max_live_bytes = figures->live_bytes;
    }
    heap->is_counting = true;
    heap->peak_bytes = heap->live_bytes;
    heap->peak_ns = time_ns;
    heap->peak_number++;
}

static Account *account_for(Heap *heap, RowId row)
{
    if (row == ROW_NONE)
        return NULL;
    if (!id_map_get(&heap->account_of_row, row)) {
        Account *account = g_new0(Account, 1);
        account->row = row;
        g_ptr_array_add(heap->accounts, account);
        id_map_set(&heap->account_of_row, row, heap->accounts->len);
    }
    return g_ptr_array_index(heap->accounts, id_map_get(&heap->account_of_row, row) - 1);
}

/* Returns the new site's index plus one. */
static __attribute__((noinline)) uint32_t add_site(Heap *heap, StackId stack)
{
    StackRows rows = heap->grouping.rows_of_stack(heap->grouping.context, stack);
    Site site = {
        .line = account_for(heap, rows.line), .group = account_for(heap, rows.group), .stack = stack};
    if (site.line && !site.line->is_line) {
        site.line->is_line = true;
        g_ptr_array_add(heap->lines, site.line);
    }
    id_map_set(&heap->line_of_site, heap->sites->len, rows.line);
    g_array_append_val(heap->sites, site);
    id_map_set(&heap->site_of_stack, stack, heap->sites->len);
    return heap->sites->len;
}

static uint32_t thread_index(const Batch *batch)
{
    return (uint32_t)MIN(batch->thread, BLOCK_FIELD_MAX(BLOCK_THREAD_BITS));
}

static HeapThread *thread_for(Heap *heap, uint32_t index)
{
    if (index >= heap->threads->len)
        g_ptr_array_set_size(heap->threads, (int)index + 1);
    HeapThread *thread = g_ptr_array_index(heap->threads, index);
    if (!thread) {
        heap->threads->pdata[index] = thread = g_new0(HeapThread, 1);
        if (heap->grouping.row_of_thread)
            thread->group = account_for(heap, heap->grouping.row_of_thread(heap->grouping.context, index));
    }
    return thread;
}

/* A sampled block stands for the inverse of its chance to be picked. */
static Weight sampled_weight(uint64_t interval_bytes, uint64_t size_bytes, uint64_t seed)
{
    double blocks = -1 / expm1(-(double)(size_bytes + LOG_SAMPLE_EXTRA_BYTES) / (double)interval_bytes);
    blocks = MIN(blocks, 0x1p42);
    /* Rounding by a fraction that is fixed for the block, but even over many, keeps counts unbiased. */
    double fraction = (double)(block_hash(seed) >> 11) * 0x1p-53;
    return (Weight){(uint64_t)(blocks + fraction), (uint64_t)MIN(blocks * (double)size_bytes + 0.5, 0x1p62)};
}

/* With `is_plain`, a constant, the compiler drops all that is_heap_plain() rules out. */
HOT Weight weight_of(const Heap *heap, const Block *block, bool is_plain)
{
    if (is_plain || G_LIKELY(!heap->sample_interval_bytes))
        return (Weight){1, block->size_bytes};
    uint64_t seed = (uint64_t)block->address ^ (uint64_t)block->birth_tick << 28 ^ block->turn;
    return sampled_weight(heap->sample_interval_bytes, block->size_bytes, seed);
}

Weight heap_block_weight(const Heap *heap, const Block *block)
{
    return weight_of(heap, block, false);
}

HOT void tally_begin_block(Tally *tally, const Heap *heap, Weight weight, bool is_in_range)
{
    Figures *figures = &tally->figures;
    tally_save_peak(tally, heap->peak_number);
    figures->live_bytes += weight.bytes;
    figures->live_blocks += weight.blocks;
    figures->max_live_bytes = MAX(figures->max_live_bytes, figures->live_bytes);
    if (is_in_range) {
        figures->calls += weight.blocks;
        figures->bytes += weight.bytes;
    }
}

HOT void account_begin_block(Account *account, const Heap *heap, uint64_t size_bytes, Weight weight,
                             bool is_in_range)
{
    if (!account)
        return;
    tally_begin_block(&account->tally, heap, weight, is_in_range);
    if (!is_in_range)
        return;
    histogram_add(&account->details.sizes, size_bytes, weight.blocks);
    if (G_UNLIKELY(weight.blocks > 1))
        details_add_sample(&account->details, weight.blocks, size_bytes);
}

typedef struct {
    Weight weight;
    uint64_t age_ticks;
    bool is_in_range;
    bool is_short_lived;
} Ending;

HOT void tally_end_block(Tally *tally, const Heap *heap, const Ending *ending)
{
    Figures *figures = &tally->figures;
    tally_save_peak(tally, heap->peak_number);
    figures->live_bytes -= ending->weight.bytes;
    figures->live_blocks -= ending->weight.blocks;
    if (ending->is_in_range) {
        figures->short_lived_calls += ending->is_short_lived * ending->weight.blocks;
        figures->lifetime_ticks += ending->age_ticks * ending->weight.blocks;
    }
}

HOT void account_end_block(Account *account, const Heap *heap, const Ending *ending)
{
    if (!account)
        return;
    tally_end_block(&account->tally, heap, ending);
    if (ending->is_in_range)
        histogram_add(&account->details.lifetimes, ending->age_ticks, ending->weight.blocks);
}

HOT void end_block(Heap *heap, const Block *block, bool is_short_lived, bool is_plain)
{
    Ending ending = {weight_of(heap, block, is_plain), block_age_ticks(block, heap->tick), block->is_in_range,
                     is_short_lived};
    Site *site = site_at(heap, block->site);
    tally_end_block(&site->tally, heap, &ending);
    account_end_block(site->line, heap, &ending);
    account_end_block(is_plain ? site->group : heap_block_group(heap, site, block->thread), heap, &ending);
    heap->live_bytes -= ending.weight.bytes;
    heap->block_count--;
    if (!is_plain && heap->series)
        series_end_block(heap->series, heap, block, is_short_lived);
    if (!is_plain && heap->cohorts)
        cohorts_add_ended_block(heap->cohorts, heap, block);
}

/* For a block whose free the log does not have. */
static __attribute__((noinline)) void end_overwritten_block(Heap *heap, const Block *block)
{
    end_block(heap, block, false, false);
}

static void add_growth(Heap *heap, const Block *old, Block *block, bool is_realloc)
{
    block->is_grown = true;
    if (!block->is_in_range)
        return;
    const Site *site = site_at(heap, block->site);
    const Site *old_site = site_at(heap, old->site);
    Account *accounts[] = {site->line, heap_block_group(heap, site, block->thread)};
    const Account *old_accounts[] = {old_site->line, heap_block_group(heap, old_site, old->thread)};
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (!accounts[i])
            continue;
        Details *details = &accounts[i]->details;
        bool is_first = !old->is_grown || !old->is_in_range || accounts[i] != old_accounts[i];
        growth_add_step(is_realloc ? &details->reallocated : &details->moved, old->size_bytes,
                        block->size_bytes, is_first, old->address != block->address);
    }
}

HOT void allocate(Heap *heap, HeapThread *thread, uint32_t index, const Event *event, uint64_t time_ns,
                  bool is_plain)
{
    uint32_t site_number = id_map_get(&heap->site_of_stack, event->stack);
    if (G_UNLIKELY(!site_number))
        site_number = add_site(heap, event->stack);
    uint64_t address = event->address & BLOCK_FIELD_MAX(BLOCK_ADDRESS_BITS);
    uint64_t size_bytes = MIN(event->size_bytes, BLOCK_FIELD_MAX(BLOCK_SIZE_BITS));
    uint32_t site_index = (site_number - 1) & BLOCK_FIELD_MAX(BLOCK_SITE_BITS);
    bool is_in_range = is_plain || heap->is_counting;
    Block *slot = live_blocks_claim(&heap->blocks, address);
    if (G_UNLIKELY(slot->is_used))
        end_overwritten_block(heap, slot);
    uint32_t turn = ++thread->turn;
    block_fill(slot, address, turn, is_in_range, size_bytes, index, site_index, heap->tick);
    thread->recent[turn & TURN_MASK] = address;
    thread->last_site = site_number;
    thread->fresh_bytes = event->kind == RAW_ALLOCATE ? size_bytes : 0;
    if (G_UNLIKELY(thread->released.is_used)) {
        thread->released.is_used = false;
        if (event->kind == RAW_REALLOCATE && size_bytes > thread->released.size_bytes)
            add_growth(heap, &thread->released, slot, true);
    }

    Weight weight = is_plain ? (Weight){1, size_bytes} : weight_of(heap, slot, false);
    thread->last_blocks = weight.blocks;
    Site *site = site_at(heap, site_index);
    tally_begin_block(&site->tally, heap, weight, is_in_range);
    account_begin_block(site->line, heap, size_bytes, weight, is_in_range);
    account_begin_block(is_plain ? site->group : heap_block_group(heap, site, index), heap, size_bytes,
                        weight, is_in_range);
    if (is_in_range) {
        thread->calls += weight.blocks;
        thread->bytes += weight.bytes;
    }
    heap->live_bytes += weight.bytes;
    heap->block_count++;
    heap->batch_high_bytes = MAX(heap->batch_high_bytes, heap->live_bytes);
    if (heap->live_bytes >= heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_ns = time_ns;
        heap->peak_number++;
    }
    if (!is_plain && heap->series)
        series_begin_block(heap->series, heap, slot);
}

/* Whether the block that the thread has just allocated is a larger home for `old`, as in std::vector. */
HOT bool is_outgrown(const Heap *heap, const HeapThread *thread, const Block *old)
{
    enum { HEADER_BYTES = 32 };
    uint64_t old_bytes = old->size_bytes;
    uint64_t least_bytes = (old_bytes * 3 + 1) / 2;
    uint64_t most_bytes = old_bytes * 2 + MIN(old_bytes / 8, HEADER_BYTES);
    return thread->fresh_bytes - least_bytes <= most_bytes - least_bytes && old_bytes &&
           site_at(heap, old->site)->line == site_at(heap, thread->last_site - 1)->line;
}

HOT void release(Heap *heap, HeapThread *thread, uint32_t index, const Event *event, bool is_plain)
{
    Block block;
    if (!live_blocks_take(&heap->blocks, event->address & BLOCK_FIELD_MAX(BLOCK_ADDRESS_BITS), &block)) {
        thread->last_site = 0;
        thread->fresh_bytes = 0;
        thread->released.is_used = false;
        return;
    }
    /* While a block lives no later call can return its address, so a match proves the turn is its own. */
    bool is_short_lived = (block.thread == index) & (thread->recent[block.turn] == block.address) &
                          (((thread->turn - block.turn) & TURN_MASK) <= SHORT_LIVED_CALLS);
    end_block(heap, &block, !is_plain && heap->sample_interval_bytes ? event->is_short_lived : is_short_lived,
              is_plain);
    if (G_UNLIKELY(block_covers_owner_step(block.address, block.size_bytes) ||
                   heap_mass(heap) < heap->watcher.alarm_mass) &&
        heap->watcher.on_release) {
        Block old = block;
        heap->watcher.on_release(heap->watcher.context, &old, event->kind == RAW_RELEASE);
    }
    if (event->kind == RAW_RELEASE) {
        thread->released = block;
    } else if (G_UNLIKELY(is_outgrown(heap, thread, &block))) {
        Block old = block;
        Block *fresh = live_blocks_find(&heap->blocks, thread->recent[thread->turn & TURN_MASK]);
        if (fresh)
            add_growth(heap, &old, fresh, false);
    }
    thread->last_site = (uint32_t)block.site + 1;
    thread->last_blocks = weight_of(heap, &block, is_plain).blocks;
    thread->fresh_bytes = 0;
}

/* The first fetch is of what names the event's site, and the second, a little later, of the site. */
HOT void prefetch_sites(const Heap *heap, const Event *far, const Event *near)
{
    if (far->stack < heap->site_of_stack.length)
        __builtin_prefetch(&heap->site_of_stack.values[far->stack]);
    const Block *home = live_blocks_home(&heap->blocks, near->address);
    const Block *next = home + (home + 1 < heap->blocks.slots + heap->blocks.capacity);
    uint32_t freed_site = (home->address == near->address ? home : next)->site;
    uint32_t number = id_map_get(&heap->site_of_stack, near->stack);
    const char *site = (const char *)site_at(heap, number && near->stack ? number - 1 : freed_site);
    __builtin_prefetch(site, 1);
    __builtin_prefetch(site + sizeof(Site) / 2, 1);
    __builtin_prefetch(site + sizeof(Site) - 1, 1);
}

HOT void apply_events(Heap *heap, const Batch *batch, uint64_t time_ns, bool is_plain)
{
    uint32_t index = thread_index(batch);
    HeapThread *thread = thread_for(heap, index);
    const Event *end = batch->events + batch->event_count;
    bool has_many_sites = heap->sites->len > CACHED_SITES;
    bool is_large = heap->block_count > CACHED_BLOCKS || has_many_sites;
    for (size_t i = 0; is_large && i < MIN(batch->event_count, PREFETCH_DISTANCE); i++)
        live_blocks_prefetch(&heap->blocks, batch->events[i].address);
    for (const Event *event = batch->events; event < end; event++) {
        if (is_large && end - event > PREFETCH_DISTANCE) {
            live_blocks_prefetch(&heap->blocks, event[PREFETCH_DISTANCE].address);
            if (has_many_sites)
                prefetch_sites(heap, event + PREFETCH_DISTANCE, event + PREFETCH_DISTANCE / 2);
        }
        if (event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE)
            allocate(heap, thread, index, event, time_ns, is_plain);
        else
            release(heap, thread, index, event, is_plain);
    }
}

/* Whether this is the usual replay: an exact log, within the range, and nothing kept by thread or by time. */
static bool is_heap_plain(const Heap *heap)
{
    return !heap->sample_interval_bytes && heap->is_counting && !heap->grouping.row_of_thread &&
           !heap->series && !heap->cohorts;
}

void heap_apply_events(Heap *heap, const Batch *batch, uint64_t time_ns)
{
    heap->tick = time_ns / TICK_NS;
    heap->batch_high_bytes = heap->live_bytes;
    if (is_heap_plain(heap))
        apply_events(heap, batch, time_ns, true);
    else
        apply_events(heap, batch, time_ns, false);
}

void heap_apply_timing(Heap *heap, const Batch *batch)
{
    const HeapThread *thread = thread_for(heap, thread_index(batch));
    if (!heap->is_counting || !thread->last_site)
        return;
    const Site *site = site_at(heap, thread->last_site - 1);
    Account *accounts[] = {site->line, heap_block_group(heap, site, thread_index(batch))};
    int64_t duration_ns = batch->timing.duration_ns;
    uint64_t weight = batch->timing.weight * thread->last_blocks;
    for (size_t i = 0; i < G_N_ELEMENTS(accounts); i++) {
        if (!accounts[i])
            continue;
        Details *details = &accounts[i]->details;
        details->timed_calls++;
        histogram_add(&details->durations, (uint64_t)MAX(duration_ns, 0), weight);
        details->undershoot_ns -= (uint64_t)MIN(duration_ns, 0) * weight;
    }
}
