/* Every event of a scanned process passes through this loop while the program runs. */
#include "companion/scan/followed_heap.h"

#include "analyzer/heap/figures.h"

enum { PREFETCH_DISTANCE = 48, CACHED_BLOCKS = 16384 };

void followed_heap_init(FollowedHeap *heap)
{
    *heap = (FollowedHeap){0};
    live_blocks_init(&heap->blocks);
}

void followed_heap_clear(FollowedHeap *heap)
{
    g_clear_pointer(&heap->shelf, block_shelf_free);
    live_blocks_destroy(&heap->blocks);
}

void followed_heap_forget(FollowedHeap *heap)
{
    followed_heap_clear(heap);
    live_blocks_init(&heap->blocks);
    heap->block_count = heap->live_bytes = 0;
}

void followed_heap_shelve(FollowedHeap *heap, BlockIndex *index)
{
    heap->shelf = block_shelf_new(&heap->blocks, heap->block_count, index, heap->tick);
}

void followed_heap_restore(FollowedHeap *heap, const StackId *stacks)
{
    if (heap->shelf)
        block_shelf_restore(heap->shelf, &heap->blocks, stacks);
    g_clear_pointer(&heap->shelf, block_shelf_free);
}

KnownAmount followed_heap_birth_tick(const FollowedHeap *heap, const BlockIndex *index, uint32_t block)
{
    const Block *now = indexed_block_now(&index->blocks[block], &heap->blocks);
    return now           ? amount_known(now->birth_tick)
           : heap->shelf ? block_shelf_birth_tick(heap->shelf, block)
                         : (KnownAmount){0};
}

/* Any event on its address ends a block. */
static void end_shelved(FollowedHeap *heap, const Event *event, const Event *end)
{
    for (; event < end; event++) {
        const IndexedBlock *block = block_shelf_take(heap->shelf, event->address);
        heap->live_bytes -= block ? (uint64_t)block->size_bytes : 0;
        heap->block_count -= block != NULL;
    }
}

/* It works on a copy, which the stores into the table cannot alias. */
static void apply_events(FollowedHeap *heap, const Event *event, const Event *end)
{
    if (heap->shelf)
        end_shelved(heap, event, end);
    FollowedHeap now = *heap;
    uint64_t address_bits = 0;
    const Event *ahead = now.block_count > CACHED_BLOCKS ? event : end;
    for (; ahead < end && ahead - event < PREFETCH_DISTANCE; ahead++)
        live_blocks_prefetch(&heap->blocks, ahead->address);
    for (; event < end; event++) {
        if (ahead < end)
            live_blocks_prefetch(&heap->blocks, ahead++->address);
        uint64_t address = event->address & BLOCK_FIELD_MAX(BLOCK_ADDRESS_BITS);
        Block freed;
        if (event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE) {
            uint64_t size_bytes = MIN(event->size_bytes, BLOCK_FIELD_MAX(BLOCK_SIZE_BITS));
            Block *slot = live_blocks_claim(&heap->blocks, address);
            if (G_UNLIKELY(slot->is_used)) {
                now.live_bytes -= slot->size_bytes;
                now.block_count--;
            }
            block_fill(slot, address, 0, true, size_bytes, 0, event->stack & BLOCK_FIELD_MAX(BLOCK_SITE_BITS),
                       now.tick);
            now.live_bytes += size_bytes;
            now.block_count++;
            now.calls++;
            address_bits |= address;
        } else if (live_blocks_take(&heap->blocks, address, &freed)) {
            now.live_bytes -= freed.size_bytes;
            now.block_count--;
        }
    }
    now.has_reported_blocks |= (address_bits & RAW_ADDRESS_REPORTED) != 0;
    now.blocks = heap->blocks;
    *heap = now;
}

static void apply_old_blocks(FollowedHeap *heap, const Batch *batch)
{
    uint64_t tick = heap->tick;
    for (size_t i = 0; i < batch->event_count; i++) {
        heap->tick = amount_less(tick, batch->old_blocks[i].age_ticks);
        apply_events(heap, &batch->events[i], &batch->events[i + 1]);
    }
    heap->tick = tick;
    heap->calls -= batch->event_count;
}

void followed_heap_apply(FollowedHeap *heap, const Batch *batch)
{
    heap->tick = batch->time_ns / TICK_NS;
    if (batch->kind == BATCH_EVENTS)
        apply_events(heap, batch->events, batch->events + batch->event_count);
    else if (batch->kind == BATCH_OLD_BLOCKS)
        apply_old_blocks(heap, batch);
    for (size_t i = 0; batch->kind == BATCH_TURNOVER && i < batch->event_count; i++)
        heap->calls += batch->turnovers[i].calls;
}
