/* Keeps cohorts in a hash set, and makes it anew whenever the slices widen. */
#include "analyzer/history/cohorts.h"

enum { MOST_SLICES = 512 };

static guint cohort_hash(const void *data)
{
    const Cohort *cohort = data;
    uint64_t owner = block_hash((uint64_t)cohort->thread << 32 | cohort->stack);
    return (guint)(block_hash(owner ^ ((uint64_t)cohort->birth_slice << 32 | cohort->death_slice)) >> 32);
}

static gboolean cohort_equal(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(Cohort, calls)) == 0;
}

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(cohort_hash, cohort_equal, g_free, NULL);
}

Cohorts *cohorts_new(unsigned shift, size_t most_cohorts, unsigned least_slices)
{
    Cohorts *cohorts = g_new(Cohorts, 1);
    *cohorts = (Cohorts){set_new(), shift, UINT64_MAX, 0, most_cohorts, least_slices, 0};
    return cohorts;
}

void cohorts_free(Cohorts *cohorts)
{
    if (cohorts)
        g_hash_table_unref(cohorts->set);
    g_free(cohorts);
}

static void set_add(GHashTable *set, const Cohort *blocks)
{
    Cohort *cohort = g_hash_table_lookup(set, blocks);
    if (cohort) {
        cohort->calls += blocks->calls;
        cohort->bytes += blocks->bytes;
    } else {
        g_hash_table_add(set, g_memdup2(blocks, sizeof *blocks));
    }
}

static void widen(Cohorts *cohorts)
{
    g_autoptr(GHashTable) narrow = cohorts->set;
    cohorts->set = set_new();
    cohorts->shift++;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, narrow);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL); g_hash_table_iter_remove(&iterator)) {
        Cohort cohort = *(Cohort *)entry;
        cohort.birth_slice /= 2;
        cohort.death_slice = cohort.death_slice == COHORT_LIVE ? COHORT_LIVE : cohort.death_slice / 2;
        set_add(cohorts->set, &cohort);
    }
}

static bool is_too_fine(const Cohorts *cohorts)
{
    uint64_t slices = (cohorts->last_tick - cohorts->first_tick) >> cohorts->shift;
    return slices > MOST_SLICES || cohorts->last_tick >> cohorts->shift >= COHORT_LIVE ||
           (slices >= 2 * cohorts->least_slices && g_hash_table_size(cohorts->set) > cohorts->most_cohorts);
}

void cohorts_add(Cohorts *cohorts, Cohort blocks, uint64_t birth_tick, uint64_t death_tick)
{
    bool is_live = death_tick == UINT64_MAX;
    cohorts->first_tick = MIN(cohorts->first_tick, birth_tick);
    cohorts->last_tick = MAX(cohorts->last_tick, is_live ? birth_tick : MAX(birth_tick, death_tick));
    while (is_too_fine(cohorts))
        widen(cohorts);
    blocks.birth_slice = (uint32_t)(birth_tick >> cohorts->shift);
    blocks.death_slice = is_live ? COHORT_LIVE : (uint32_t)(death_tick >> cohorts->shift);
    set_add(cohorts->set, &blocks);
}

static void add_block(Cohorts *cohorts, const Heap *heap, const Block *block, uint64_t death_tick)
{
    const Site *site = &g_array_index(heap->sites, Site, block->site);
    if (!block->is_in_range || !site->line)
        return;
    Weight weight = heap_block_weight(heap, block);
    Cohort blocks = {.thread = cohorts->first_thread + block->thread,
                     .stack = site->stack,
                     .calls = weight.blocks,
                     .bytes = weight.bytes};
    cohorts_add(cohorts, blocks, heap->tick - block_age_ticks(block, heap->tick), death_tick);
}

void cohorts_add_ended_block(Cohorts *cohorts, const Heap *heap, const Block *block)
{
    add_block(cohorts, heap, block, heap->tick);
}

void cohorts_add_live_blocks(Cohorts *cohorts, const Heap *heap)
{
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));)
        add_block(cohorts, heap, block, UINT64_MAX);
}
