/* Applies what a checkpoint tells: sums in place of blocks, and then the blocks that outlived them. */
#include "analyzer/heap/heap_state.h"

static BlockChange *add_change(HeapState *state, BlockChangeKind kind, StackId stack)
{
    const Heap *heap = &state->heap;
    BlockChange *change = &state->changes[state->change_count++];
    *change = (BlockChange){.kind = kind,
                            .block = {.site = id_map_get(&state->site_of_stack, stack) - 1},
                            .peak_number = heap->peak_number,
                            .heap_live_bytes = heap->live_bytes};
    return change;
}

void heap_tell_turnover(HeapState *state, const Turnover *turnover, bool is_in_range)
{
    BlockChange *change = add_change(state, BLOCKS_TURNED, turnover->stack);
    change->block.thread = MIN(turnover->thread, BLOCK_FIELD_MAX(BLOCK_THREAD_BITS));
    change->block.is_in_range = is_in_range;
    change->turnover = turnover;
    change->frame = state->frame;
}

static void note_level(HeapState *state, const Turnover *turnover)
{
    Turnover *sum = ARRAY_REACH(state->sums, Turnover, turnover->track);
    *sum = (Turnover){turnover->track,
                      turnover->stack,
                      turnover->thread,
                      .tag = turnover->tag,
                      .block_change = sum->block_change + turnover->block_change,
                      .byte_change = sum->byte_change + turnover->byte_change};
}

void heap_apply_turnover(HeapState *state, HeapThread *thread, const Turnover *turnover)
{
    Heap *heap = &state->heap;
    state->frame.is_past_whole &= heap->is_counting;
    heap->live_bytes += (uint64_t)turnover->byte_change;
    heap_tell_turnover(state, turnover, heap->is_counting);
    const BlockChange *change = &state->changes[state->change_count - 1];
    Site *site = heap_site(heap, change->block.site);
    tally_turn(&site->tally, NULL, change);
    tally_turn(&site->line->tally, &site->line->details, change);
    note_level(state, turnover);
    if (heap->is_counting) {
        thread->calls.blocks += turnover->calls;
        thread->calls.bytes += turnover->bytes;
    }
    state->high_bytes = MAX(state->high_bytes, heap->live_bytes);
    if (turnover->byte_change > 0 && heap->live_bytes >= heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_ns = state->time_ns;
        heap->peak_number++;
    }
}

/* The block begins as it once did, but as if before the range, so that no call is counted. */
void heap_apply_old_block(HeapState *state, HeapThread *thread, uint32_t thread_index, const Event *event,
                          const OldBlock *old)
{
    Heap *heap = &state->heap;
    const Heap before = *heap;
    uint32_t ordinal = thread->ordinal;
    uint64_t *recent = &thread->recent[old->ordinal % G_N_ELEMENTS(thread->recent)];
    uint64_t recent_address = *recent;
    heap->tick = amount_less(heap->tick, old->age_ticks);
    heap->is_counting = false;
    thread->ordinal = old->ordinal - 1U;
    heap_apply_events(state, thread, thread_index, event, event + 1);

    Block *block = live_blocks_find(&heap->blocks, event->address & BLOCK_FIELD_MAX(BLOCK_ADDRESS_BITS));
    block->is_in_range =
        before.is_counting && (state->frame.is_past_whole || heap->tick >= state->counting_tick);
    block->is_grown = old->is_grown;
    *recent = old->is_recent ? *recent : recent_address;
    thread->ordinal = ordinal;
    thread->last_site = 0;
    thread->fresh_bytes = 0;
    heap->tick = before.tick;
    heap->is_counting = before.is_counting;
    heap->peak_ns = before.peak_ns;
}

void heap_tell_freed(HeapState *state, const FreedPlace *place)
{
    BlockChange *change = add_change(state, BLOCK_LAY, place->stack);
    change->block.address = place->address;
    change->block.size_bytes = place->size_bytes;
    change->weight.bytes = place->span_bytes;
}
