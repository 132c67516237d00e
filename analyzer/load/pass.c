/* Follows the range, the threads and the phases, and sets up the heap's observers. */
#include "analyzer/load/pass.h"

#include "analyzer/base/turns.h"
#include "analyzer/symbols/own_line.h"

PassContext *pass_context_new(const SymbolOptions *symbols, TimeRange range,
                              const SelectionOptions *selection, CellKind cells)
{
    PassContext *context = g_new(PassContext, 1);
    *context = (PassContext){range,
                             cells,
                             HISTORY_MOST_CELLS,
                             stack_table_new(),
                             .lines = row_index_make(GROUP_LINE),
                             .forks = fork_tree_new(),
                             .strings = g_string_chunk_new(4096)};
    context->fingerprints = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    context->symbolizer = symbolizer_new(context->stacks, symbols);
    context->selection = selection_new(context->symbolizer, selection);
    context->unseen_heaps = unseen_heaps_new(context->symbolizer);
    return context;
}

void pass_context_free(PassContext *context)
{
    heap_free(context->spare_heap);
    unseen_heaps_free(context->unseen_heaps);
    g_array_unref(context->fingerprints);
    g_string_chunk_free(context->strings);
    row_index_clear(&context->lines);
    fork_tree_free(context->forks);
    selection_free(context->selection);
    symbolizer_free(context->symbolizer);
    stack_table_free(context->stacks);
    g_free(context);
}

static StackOrigin find_origin(void *data, StackId stack)
{
    Pass *pass = data;
    uint32_t number = id_map_get(&pass->origin_of_stack, stack);
    if (number)
        return g_array_index(pass->origins, StackOrigin, number - 1);
    turn_take();
    PassContext *context = pass->context;
    return (StackOrigin){row_index_add(&context->lines, own_line_find(context->symbolizer, stack)),
                         allocator_use_find(&pass->allocators, context->stacks, stack),
                         own_line_grows_buffer(context->symbolizer, stack)};
}

void pass_foresee(Pass *pass, const Batch *batch)
{
    pass->origins = pass->origins ?: g_array_new(FALSE, FALSE, sizeof(StackOrigin));
    for (const Event *event = batch->events; event < batch->events + batch->event_count; event++) {
        /* One branch, since the kinds alone could not be predicted. */
        bool is_free = (event->kind == RAW_FREE) | (event->kind == RAW_RELEASE);
        if (G_LIKELY(id_map_get(&pass->origin_of_stack, event->stack) | is_free))
            continue;
        StackOrigin origin = find_origin(pass, event->stack);
        id_map_set(&pass->origin_of_stack, event->stack, g_array_append_val(pass->origins, origin)->len);
    }
}

static bool is_selected(void *selection, StackId stack)
{
    return selection_keeps(selection, stack);
}

static RowId tag_of_change(void *labels, const HeapUpdate *update, const BlockChange *change)
{
    return label_tracker_change_group(labels, update, change);
}

static void enter_range(Pass *pass, uint64_t time_ns)
{
    const PassContext *context = pass->context;
    pass->stage = PASS_IN_RANGE;
    pass->start_ns = time_ns;
    pass->peak_rss_bytes = pass->rss_bytes;
    HistoryOptions options = {time_axis_from(context->range.from.time_ns),
                              context->cells,
                              context->most_cells,
                              is_selected,
                              context->selection,
                              .tags = pass->labels};
    if (selection_options(context->selection)->has_tagged_cells)
        options.tag_of_change = tag_of_change;
    pass->history = history_tracker_new(pass->heap, &options, time_ns, pass->rss_bytes);
    pass->selected = selection_tracker_new(pass->heap, context->selection, pass->labels, time_ns);
    heap_start_counting(pass->heap, time_ns);
}

static void move_clock(Pass *pass, uint64_t log_time_ns)
{
    const TimeRange *range = &pass->context->range;
    if (pass->stage == PASS_AFTER_RANGE)
        return;
    uint64_t time_ns = MAX(pass->time_ns, pass->offset_ns + log_time_ns);
    if (pass->stage == PASS_BEFORE_RANGE && !range->from.phase && time_ns >= range->from.time_ns &&
        (range->to.phase || pass->time_ns < range->to.time_ns))
        enter_range(pass, MAX(pass->time_ns, range->from.time_ns));
    if (!range->to.phase && time_ns >= range->to.time_ns) {
        pass->stage = PASS_AFTER_RANGE;
        time_ns = range->to.time_ns;
        heap_apply(pass->heap, NULL, MAX(time_ns - 1, pass->start_ns));
    }
    pass->time_ns = time_ns;
}

Pass *pass_new(PassContext *context, const LogInfo *log, const LogProcess *process, uint64_t offset_ns)
{
    const LogSummary *summary = &log->summary;
    Pass *pass = g_new(Pass, 1);
    *pass = (Pass){
        .context = context,
        .allocators = allocator_use_make(log),
        .offset_ns = offset_ns,
        .time_ns = offset_ns + process->start_ns,
        .heap = context->spare_heap ? g_steal_pointer(&context->spare_heap) : heap_new(),
        .node = fork_tree_add(context->forks, log, process, offset_ns),
        .threads = g_array_new(FALSE, TRUE, sizeof(PassThread)),
        .phases = g_array_new(FALSE, FALSE, sizeof(Phase)),
    };
    heap_reset(pass->heap, (OriginFinder){find_origin, pass}, summary->sample_interval_bytes);
    RssOptions options = {
        .axis = time_axis_from(context->range.from.time_ns),
        .page_bytes = summary->page_bytes ? summary->page_bytes : 4096,
        .has_every_block = !summary->sample_interval_bytes && !log->was_paused,
        .has_older_heap = process->is_fork || log->is_attached,
        .symbolizer = context->symbolizer,
        .node = pass->node,
    };
    pass->rss = rss_tracker_new(pass->heap, &options, pass->time_ns);
    pass->failures = failure_tracker_new(pass->heap, pass->time_ns);
    pass->mappings = mapping_tracker_new(pass->heap, pass->time_ns);
    pass->labels = label_tracker_new(pass->heap, context->selection, pass->time_ns);
    move_clock(pass, process->start_ns);
    return pass;
}

void pass_free(Pass *pass)
{
    if (!pass)
        return;
    allocator_use_clear(&pass->allocators);
    rss_tracker_free(pass->rss);
    fork_node_release(pass->node);
    failure_tracker_free(pass->failures);
    mapping_tracker_free(pass->mappings);
    history_tracker_free(pass->history);
    selection_tracker_free(pass->selected);
    label_tracker_free(pass->labels);
    heap_free(pass->context->spare_heap);
    pass->context->spare_heap = pass->heap;
    g_clear_pointer(&pass->origins, g_array_unref);
    id_map_clear(&pass->origin_of_stack);
    g_array_unref(pass->threads);
    g_array_unref(pass->phases);
    g_free(pass);
}

void pass_advance(Pass *pass, uint64_t time_ns)
{
    move_clock(pass, time_ns);
    if (pass->stage != PASS_AFTER_RANGE)
        heap_apply(pass->heap, NULL, pass->time_ns);
}

static const char *keep(const Pass *pass, const char *text)
{
    return text ? g_string_chunk_insert_const(pass->context->strings, text) : NULL;
}

static void note_gap(Pass *pass, uint64_t rss_bytes)
{
    enum { LEAST_MOVE_BYTES = 8 << 20, RSS_PER_MOVE = 4 };
    ReadingGap gap = {MAX(pass->reading_ns, pass->start_ns), pass->time_ns, pass->rss_bytes, rss_bytes};
    uint64_t high_bytes = MAX(gap.from_bytes, gap.to_bytes);
    uint64_t move_bytes = high_bytes - MIN(gap.from_bytes, gap.to_bytes);
    if (pass->stage == PASS_IN_RANGE && move_bytes >= MAX(LEAST_MOVE_BYTES, high_bytes / RSS_PER_MOVE) &&
        gap.to_ns - gap.from_ns > pass->longest_gap.to_ns - pass->longest_gap.from_ns)
        pass->longest_gap = gap;
    pass->reading_ns = pass->time_ns;
}

static void note_reading(Pass *pass, const MemoryReading *reading)
{
    note_gap(pass, reading->rss_bytes);
    pass->rss_bytes = reading->rss_bytes;
    pass->peak_rss_bytes = MAX(pass->peak_rss_bytes, reading->high_rss_bytes);
    pass->has_outside_reading |= reading->is_from_outside;
    pass->profiler_bytes = MAX(pass->profiler_bytes, reading->profiler_bytes);
}

static void note_thread(Pass *pass, const Batch *batch)
{
    PassThread *thread = ARRAY_REACH(pass->threads, PassThread, batch->thread);
    if (batch->kind == BATCH_THREAD)
        thread->tid = batch->tid;
    thread->name = keep(pass, batch->text);
}

static void note_phase(Pass *pass, const char *name)
{
    const TimeRange *range = &pass->context->range;
    bool is_last = g_strcmp0(name, range->to.phase) == 0;
    if (pass->is_in_last_phase && !is_last) {
        pass->stage = PASS_AFTER_RANGE;
        return;
    }
    g_array_append_val(pass->phases, ((Phase){pass->time_ns, keep(pass, name)}));
    if (pass->stage == PASS_BEFORE_RANGE && g_strcmp0(name, range->from.phase) == 0)
        enter_range(pass, pass->time_ns);
    pass->is_in_last_phase = is_last && pass->stage == PASS_IN_RANGE;
}

/* A checkpoint has figures only at its waypoints, so a range that starts between two starts at the first. */
static void fit_range_to_waypoint(Pass *pass, const Batch *batch)
{
    const TimeRange *range = &pass->context->range;
    uint64_t waypoint_ns = pass->offset_ns + batch->waypoint_ns;
    if (pass->stage == PASS_BEFORE_RANGE && !range->from.phase &&
        pass->offset_ns + batch->time_ns >= range->from.time_ns &&
        (range->to.phase || waypoint_ns < range->to.time_ns))
        enter_range(pass, MIN(waypoint_ns, range->from.time_ns));
    if (pass->stage == PASS_IN_RANGE)
        pass->last_waypoint_ns = MAX(waypoint_ns, pass->start_ns);
}

bool pass_feed(Pass *pass, const Batch *batch)
{
    if (batch->is_folded)
        fit_range_to_waypoint(pass, batch);
    move_clock(pass, batch->time_ns);
    if (pass->stage == PASS_AFTER_RANGE)
        return false;
    /* These come all the time, and take the turn only where they have a question. */
    if (batch->kind != BATCH_EVENTS && batch->kind != BATCH_TIMING && batch->kind != BATCH_READING)
        turn_take();
    heap_apply(pass->heap, batch, pass->time_ns);
    if (batch->kind == BATCH_READING)
        note_reading(pass, &batch->reading);
    else if (batch->kind == BATCH_THREAD || batch->kind == BATCH_THREAD_NAME)
        note_thread(pass, batch);
    else if (batch->kind == BATCH_LINKED_CALLER)
        allocator_use_note(&pass->allocators, pass->context->stacks, batch);
    else if (batch->kind == BATCH_MAPPING)
        unseen_heaps_note_mapping(pass->context->unseen_heaps, &batch->mapping, &pass->mapping_signs);
    else if (batch->kind == BATCH_PHASE)
        note_phase(pass, batch->text ? batch->text : "");
    return pass->stage != PASS_AFTER_RANGE;
}
