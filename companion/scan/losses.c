/* Keeps what one scan could not reach for the next. */
#include "companion/scan/losses.h"

#include "companion/attach/unwinder.h"

#include <string.h>

G_STATIC_ASSERT(SCAN_BIRTH_BITS == 1 << INDEX_BIRTH_BITS);

struct Losses {
    const Snapshot *snapshot;
    GArray *unreached; /* addresses, for the next scan */
    bool is_unsorted;
    guint next_earlier;
    GHashTable *by_sites; /* ScanLoss */
    ScanLoss *last;
};

Losses *losses_new(const Snapshot *snapshot)
{
    Losses *losses = g_new(Losses, 1);
    *losses = (Losses){snapshot, g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                       .by_sites = g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free)};
    return losses;
}

void losses_free(Losses *losses)
{
    g_array_unref(losses->unreached);
    g_hash_table_unref(losses->by_sites);
    g_free(losses);
}

/* The plain blocks are asked for by rising address. */
static bool was_unreached(Losses *losses, uint32_t number, uint64_t address)
{
    const GArray *earlier = losses->snapshot->plan.follower->unreached;
    if (number >= losses->snapshot->search.index->plain_count)
        return g_array_binary_search((GArray *)earlier, &address, uint64_compare, NULL);
    while (losses->next_earlier < earlier->len &&
           g_array_index(earlier, uint64_t, losses->next_earlier) < address)
        losses->next_earlier++;
    return losses->next_earlier < earlier->len &&
           g_array_index(earlier, uint64_t, losses->next_earlier) == address;
}

/* tcmalloc loses a block as the loader starts it, which is no fault of the program's. */
static bool is_from_allocators_start(const StackTable *table, StackId stack)
{
    bool is_in_allocator = false;
    for (; stack >= STACK_FIRST; stack = stack_table_stacks(table)[stack].parent) {
        const Module *module = stack_table_module(
            table, stack_table_frames(table)[stack_table_stacks(table)[stack].frame].module);
        if (module->role != MODULE_ALLOCATOR && module->role != MODULE_PROFILER)
            return is_in_allocator && strstr(module->path, "/ld-");
        is_in_allocator |= module->role == MODULE_ALLOCATOR;
    }
    return false;
}

static bool is_sure(void *context, uint32_t number)
{
    Losses *losses = context;
    const Snapshot *snapshot = losses->snapshot;
    const Follower *follower = snapshot->plan.follower;
    const IndexedBlock *block = &snapshot->search.index->blocks[number];
    if (snapshot->has_gaps ||
        is_from_allocators_start(follower->shared->stacks, snapshot->sites.stacks[block->site]))
        return false;
    if (snapshot->plan.exit)
        return true;
    uint64_t address = block->address;
    g_array_append_val(losses->unreached, address);
    losses->is_unsorted |= number >= snapshot->search.index->plain_count;
    if (!was_unreached(losses, number, address))
        return false;
    KnownAmount birth_tick = followed_heap_birth_tick(&follower->heap, snapshot->search.index, number);
    return birth_tick.is_known && birth_tick.value < follower->unreached_tick;
}

static void doubt_few_heads(const Snapshot *snapshot, Reach *reach)
{
    const BlockIndex *index = snapshot->search.index;
    uint32_t most_unseen = FRAME_SAVED_REGISTERS;
    for (guint i = 0; i < snapshot->threads->len; i++)
        most_unseen += !g_array_index(snapshot->threads, ThreadCopy, i).has_registers;
    g_autofree uint32_t *counts = g_new0(uint32_t, snapshot->sites.count);
    for (uint32_t block = 0; block < index->count; block++)
        if (reach->heads[block] >= HEAD_LOST)
            counts[index->blocks[block].site]++;
    for (uint32_t block = 0; block < index->count; block++)
        if (reach->heads[block] && counts[index->blocks[block].site] <= most_unseen)
            reach->heads[block] = HEAD_UNSURE;
}

Reach losses_find_reach(Losses *losses, PointerGraph *graph, const uint32_t *ranks)
{
    const Snapshot *snapshot = losses->snapshot;
    Follower *follower = snapshot->plan.follower;
    Reach reach = reach_find(graph, snapshot->search.index, ranks, (LossJudge){is_sure, losses});
    if (snapshot->plan.exit)
        return reach;
    doubt_few_heads(snapshot, &reach);
    if (losses->is_unsorted)
        g_array_sort(losses->unreached, uint64_compare);
    g_array_unref(follower->unreached);
    follower->unreached = g_array_ref(losses->unreached);
    follower->unreached_tick = snapshot->tick;
    return reach;
}

void losses_note(void *context, uint32_t number, uint32_t head)
{
    Losses *losses = context;
    const IndexedBlock *blocks = losses->snapshot->search.index->blocks;
    ScanLoss key = {blocks[number].site, .head_stack = blocks[head].site};
    if (!losses->last || losses->last->stack != key.stack || losses->last->head_stack != key.head_stack) {
        void *packed = GSIZE_TO_POINTER(key.stack << 32 | key.head_stack);
        if (!(losses->last = g_hash_table_lookup(losses->by_sites, packed)))
            g_hash_table_insert(losses->by_sites, packed, losses->last = g_memdup2(&key, sizeof key));
    }
    losses->last->bytes += block_index_own_bytes(losses->snapshot->search.index, number);
    losses->last->blocks++;
    losses->last->births |= (uint64_t)1 << blocks[number].birth;
}

static int compare_losses(const void *first, const void *second)
{
    return COMPARE(((const ScanLoss *)second)->bytes, ((const ScanLoss *)first)->bytes);
}

GArray *losses_list(const Losses *losses)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(ScanLoss));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, losses->by_sites);
    for (void *loss; g_hash_table_iter_next(&iterator, NULL, &loss);)
        g_array_append_vals(list, loss, 1);
    g_array_sort(list, compare_losses);
    return list;
}
