/* Gives stacks their sites, hands events to the hot loop, and tells the observers. */
#include "analyzer/heap/heap_state.h"

static HeapState *state_of(const Heap *heap)
{
    return (HeapState *)heap;
}

Heap *heap_new(void)
{
    HeapState *state = g_new0(HeapState, 1);
    state->heap.sites = g_array_new(FALSE, FALSE, sizeof(Site));
    state->threads = g_ptr_array_new_with_free_func(g_free);
    state->observers = g_ptr_array_new();
    state->sums = g_array_new(FALSE, TRUE, sizeof(Turnover));
    return &state->heap;
}

static void clear_process(Heap *heap)
{
    live_blocks_destroy(&heap->blocks);
    g_clear_pointer(&heap->sampled_loans, sampled_loans_free);
    g_clear_pointer(&heap->lenders, lenders_free);
    accounts_clear(&heap->lines);
}

void heap_free(Heap *heap)
{
    if (!heap)
        return;
    HeapState *state = state_of(heap);
    clear_process(heap);
    g_array_unref(heap->sites);
    id_map_clear(&heap->line_of_site);
    id_map_clear(&state->site_of_stack);
    g_ptr_array_unref(state->threads);
    g_ptr_array_unref(state->observers);
    g_array_unref(state->sums);
    g_free(state);
}

void heap_reset(Heap *heap, OriginFinder origins, uint64_t sample_interval_bytes)
{
    HeapState *state = state_of(heap);
    for (uint32_t i = 0; i < heap->sites->len; i++)
        id_map_set(&state->site_of_stack, heap_site(heap, i)->stack, 0);
    clear_process(heap);
    *heap = (Heap){origins, sample_interval_bytes, .sites = g_array_set_size(heap->sites, 0),
                   .lines = accounts_make(), .line_of_site = heap->line_of_site};
    live_blocks_init(&heap->blocks);
    state->tells_every_change = false;
    state->high_bytes = state->alarm_bytes = 0;
    g_ptr_array_set_size(state->threads, 0);
    g_ptr_array_set_size(state->observers, 0);
    g_array_set_size(state->sums, 0);
    state->frame = (TraitsFrame){.is_past_whole = true};
}

static void tell(HeapState *state, const Batch *batch, void *const *observers, guint count)
{
    HeapUpdate update = {&state->heap,      batch,          state->time_ns,
                         state->high_bytes, state->changes, state->change_count};
    state->alarm_bytes = 0;
    for (guint i = 0; i < count; i++) {
        HeapObserver *observer = observers[i];
        observer->observe(observer, &update);
        state->alarm_bytes = MAX(state->alarm_bytes, observer->alarm_bytes);
    }
    state->change_count = 0;
    state->high_bytes = state->heap.live_bytes;
}

static void tell_all(HeapState *state, const Batch *batch)
{
    tell(state, batch, state->observers->pdata, state->observers->len);
}

static void set_time(HeapState *state, uint64_t time_ns)
{
    state->time_ns = time_ns;
    state->heap.tick = time_ns / TICK_NS;
}

void heap_add_observer(Heap *heap, HeapObserver *observer, uint64_t time_ns)
{
    HeapState *state = state_of(heap);
    set_time(state, time_ns);
    g_ptr_array_add(state->observers, observer);
    state->tells_every_change |= observer->wants_every_change;
    uint64_t alarm_bytes = state->alarm_bytes;
    BlockCursor cursor = {0};
    for (const Block *block;
         observer->wants_every_change && (block = live_blocks_next(&heap->blocks, &cursor));) {
        state->changes[state->change_count++] = (BlockChange){.kind = BLOCK_BEGAN,
                                                              .block = *block,
                                                              .weight = heap_block_weight(heap, block),
                                                              .peak_number = heap->peak_number,
                                                              .heap_live_bytes = heap->live_bytes};
        if (state->change_count == CHANGES_PER_UPDATE)
            tell(state, NULL, (void *[]){observer}, 1);
    }
    for (guint i = 0; observer->wants_every_change && i < state->sums->len; i++) {
        const Turnover *sum = &g_array_index(state->sums, Turnover, i);
        if (sum->block_change || sum->byte_change)
            heap_tell_turnover(state, sum, false);
        if (state->change_count == CHANGES_PER_UPDATE)
            tell(state, NULL, (void *[]){observer}, 1);
    }
    tell(state, NULL, (void *[]){observer}, 1);
    state->alarm_bytes = MAX(alarm_bytes, observer->alarm_bytes);
}

void heap_start_counting(Heap *heap, uint64_t time_ns)
{
    for (uint32_t i = 0; i < heap->sites->len; i++) {
        Figures *figures = &heap_site(heap, i)->tally.figures;
        figures->max_live_bytes = figures->live_bytes;
    }
    for (uint32_t i = 0; i < heap->lines.list->len; i++) {
        Account *account = heap->lines.list->pdata[i];
        Figures *figures = &account->tally.figures;
        account->details.start_live_bytes = figures->max_live_bytes = figures->live_bytes;
    }
    heap->is_counting = true;
    state_of(heap)->counting_tick = time_ns / TICK_NS;
    heap->peak_bytes = heap->live_bytes;
    heap->peak_ns = time_ns;
    heap->peak_number++;
}

static bool lacks_site(const HeapState *state, const Event *event)
{
    return (event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE) &&
           !id_map_get(&state->site_of_stack, event->stack);
}

static void expect_reported_blocks(Heap *heap)
{
    heap->lenders = lenders_new();
    heap->sampled_loans = heap->sample_interval_bytes ? sampled_loans_new(heap->lenders) : NULL;
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));)
        heap_add_to_loans(heap, block);
}

static void add_site(HeapState *state, const Event *event)
{
    Heap *heap = &state->heap;
    StackId stack = event->stack;
    bool is_reported = event->address & RAW_ADDRESS_REPORTED;
    if (is_reported && !heap->lenders)
        expect_reported_blocks(heap);
    StackOrigin origin = heap->origins.find(heap->origins.context, stack);
    Site site = {.line = accounts_open(&heap->lines, origin.line),
                 .stack = stack,
                 .grows_buffer = origin.grows_buffer};
    site.line->details.has_growing_stack |= origin.grows_buffer;
    if (!site.line->allocator)
        site.line->allocator = is_reported ? ALLOCATOR_REPORTED : origin.allocator;
    id_map_set(&heap->line_of_site, heap->sites->len, origin.line);
    g_array_append_val(heap->sites, site);
    id_map_set(&state->site_of_stack, stack, heap->sites->len);
}

static uint32_t thread_index(const Batch *batch)
{
    return (uint32_t)MIN(batch->thread, BLOCK_FIELD_MAX(BLOCK_THREAD_BITS));
}

static HeapThread *thread_for(HeapState *state, uint32_t index)
{
    if (index >= state->threads->len)
        g_ptr_array_set_size(state->threads, (int)index + 1);
    if (!state->threads->pdata[index])
        state->threads->pdata[index] = g_new0(HeapThread, 1);
    return state->threads->pdata[index];
}

static void apply_events(HeapState *state, const Batch *batch)
{
    HeapThread *thread = thread_for(state, thread_index(batch));
    const Event *end = batch->events + batch->event_count;
    for (const Event *event = batch->events;
         (event = heap_apply_events(state, thread, thread_index(batch), event, end)) < end;) {
        if (state->change_count)
            tell_all(state, batch);
        if (!lacks_site(state, event))
            continue;
        for (const Event *later = event; later < end; later++)
            if (lacks_site(state, later))
                add_site(state, later);
    }
}

static void apply_timing(HeapState *state, const Batch *batch)
{
    const HeapThread *thread = thread_for(state, thread_index(batch));
    if (!state->heap.is_counting || !thread->last_site)
        return;
    BlockChange change = {.kind = BLOCK_TIMED,
                          .block = {.site = thread->last_site - 1, .thread = thread_index(batch)},
                          .weight.blocks = batch->timing.weight * thread->last_blocks,
                          .duration_ns = batch->timing.duration_ns};
    account_time(heap_site(&state->heap, change.block.site)->line, &change);
    state->changes[state->change_count++] = change;
}

static Event event_of_item(const Batch *batch, size_t index)
{
    if (batch->kind == BATCH_OLD_BLOCKS)
        return batch->events[index];
    if (batch->kind == BATCH_FREED)
        return (Event){.stack = batch->freed[index].stack};
    const Turnover *turnover = &batch->turnovers[index];
    return (Event){turnover->is_reported ? RAW_ADDRESS_REPORTED : 0, .stack = turnover->stack};
}

static void apply_past(HeapState *state, const Batch *batch)
{
    state->frame.offset_ticks = amount_less(state->time_ns, batch->time_ns) / TICK_NS;
    for (size_t i = 0; batch->kind == BATCH_OLD_BLOCKS && i < batch->event_count; i++)
        live_blocks_prefetch(&state->heap.blocks, batch->events[i].address);
    for (size_t i = 0; i < batch->event_count; i++) {
        Event event = event_of_item(batch, i);
        if (lacks_site(state, &event))
            add_site(state, &event);
        if (batch->kind == BATCH_TURNOVER)
            heap_apply_turnover(state, thread_for(state, batch->turnovers[i].thread), &batch->turnovers[i]);
        else if (batch->kind == BATCH_OLD_BLOCKS)
            heap_apply_old_block(state, thread_for(state, thread_index(batch)), thread_index(batch), &event,
                                 &batch->old_blocks[i]);
        else
            heap_tell_freed(state, &batch->freed[i]);
        if (state->change_count >= CHANGES_PER_UPDATE)
            tell_all(state, batch);
    }
}

void heap_apply(Heap *heap, const Batch *batch, uint64_t time_ns)
{
    HeapState *state = state_of(heap);
    set_time(state, time_ns);
    if (batch && batch->kind == BATCH_EVENTS)
        apply_events(state, batch);
    else if (batch && batch->kind == BATCH_TIMING)
        apply_timing(state, batch);
    else if (batch && batch->kind == BATCH_THREAD && batch->ordinal)
        thread_for(state, thread_index(batch))->ordinal = batch->ordinal;
    else if (batch &&
             (batch->kind == BATCH_TURNOVER || batch->kind == BATCH_OLD_BLOCKS || batch->kind == BATCH_FREED))
        apply_past(state, batch);
    tell_all(state, batch);
}

uint32_t heap_thread_count(const Heap *heap)
{
    return state_of(heap)->threads->len;
}

static const HeapThread *find_thread(const Heap *heap, uint32_t thread)
{
    static const HeapThread idle;
    return (thread < heap_thread_count(heap) ? state_of(heap)->threads->pdata[thread] : NULL) ?: &idle;
}

Weight heap_thread_calls(const Heap *heap, uint32_t thread)
{
    return find_thread(heap, thread)->calls;
}

uint32_t heap_thread_ordinal(const Heap *heap, uint32_t thread)
{
    return find_thread(heap, thread)->ordinal & BLOCK_FIELD_MAX(BLOCK_ORDINAL_BITS);
}

bool heap_block_is_recent(const Heap *heap, const Block *block)
{
    return find_thread(heap, block->thread)->recent[block->ordinal] == block->address;
}
