/* Labels each block as it begins: by its batch's tag, or by the test on its stack or behind its thread. */
#include "analyzer/profile/label_tracker.h"

struct LabelTracker {
    HeapObserver observer;
    Selection *selection;
    RowId unlabelled;
    bool is_by_test;
    bool is_idle;            /* no tag has come yet, so there is nothing to remember */
    LiveBlocks labelled;     /* a block's `site` is its group */
    IdMap group_of_change;   /* of the present update */
    IdMap test_of_thread;    /* the last that was on its stack, or else the next */
    IdMap starter_of_thread; /* the test that started it, directly or through other threads */
};

static RowId find_test(LabelTracker *tracker, const Heap *heap, const Block *block)
{
    bool is_cut = false;
    RowId test = selection_test_group(tracker->selection, heap_site(heap, block->site)->stack, &is_cut);
    if (test != ROW_NONE)
        id_map_set(&tracker->test_of_thread, block->thread, test);
    else
        test = id_map_get(is_cut ? &tracker->test_of_thread : &tracker->starter_of_thread, block->thread);
    return test != ROW_NONE ? test : tracker->unlabelled;
}

/* A checkpoint's sums have no blocks to remember. */
static RowId label_turnover(LabelTracker *tracker, const Heap *heap, const BlockChange *change)
{
    return tracker->is_by_test ? find_test(tracker, heap, &change->block)
                               : selection_label_group(tracker->selection, change->turnover->tag);
}

static RowId follow_change(LabelTracker *tracker, const Heap *heap, const BlockChange *change, RowId tag)
{
    uint64_t address = change->block.address;
    Block ended;
    if (change->is_loan)
        return label_tracker_block_group(tracker, &change->block);
    if (change->kind == BLOCK_ENDED)
        return live_blocks_take(&tracker->labelled, address, &ended) ? (RowId)ended.site
                                                                     : tracker->unlabelled;
    RowId group = tag != ROW_NONE ? tag : find_test(tracker, heap, &change->block);
    if (change->kind == BLOCK_BEGAN && group != tracker->unlabelled)
        block_fill(live_blocks_claim(&tracker->labelled, address), address, 0, false, 0, 0, group, 0);
    return group;
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    LabelTracker *tracker = (LabelTracker *)observer;
    const Batch *batch = update->batch;
    if (batch && batch->kind == BATCH_THREAD && batch->has_starter) {
        RowId test = id_map_get(&tracker->test_of_thread, batch->starter);
        id_map_set(&tracker->test_of_thread, batch->thread, test);
        id_map_set(&tracker->starter_of_thread, batch->thread, test);
    }
    if (!batch || !update->change_count || batch->kind == BATCH_TURNOVER || batch->kind == BATCH_FREED)
        return;
    tracker->is_idle &= !batch->tag;
    if (tracker->is_idle)
        return;
    RowId tag = tracker->is_by_test ? ROW_NONE : selection_label_group(tracker->selection, batch->tag);
    for (uint32_t i = 0; i < update->change_count; i++)
        id_map_set(&tracker->group_of_change, i,
                   follow_change(tracker, update->heap, &update->changes[i], tag));
}

LabelTracker *label_tracker_new(Heap *heap, Selection *selection, uint64_t time_ns)
{
    const SelectionOptions *options = selection_options(selection);
    if (!group_kind_is_label(options->group) && !options->has_tagged_cells)
        return NULL;
    LabelTracker *tracker = g_new(LabelTracker, 1);
    *tracker = (LabelTracker){{observe, .wants_every_change = true},
                              selection,
                              .unlabelled = selection_label_group(selection, NULL),
                              .is_by_test = options->group == GROUP_TEST,
                              .is_idle = options->group != GROUP_TEST};
    live_blocks_init(&tracker->labelled);
    heap_add_observer(heap, &tracker->observer, time_ns);
    return tracker;
}

void label_tracker_free(LabelTracker *tracker)
{
    if (!tracker)
        return;
    live_blocks_destroy(&tracker->labelled);
    id_map_clear(&tracker->group_of_change);
    id_map_clear(&tracker->test_of_thread);
    id_map_clear(&tracker->starter_of_thread);
    g_free(tracker);
}

RowId label_tracker_block_group(LabelTracker *tracker, const Block *block)
{
    const Block *known = live_blocks_find(&tracker->labelled, block->address);
    return known ? (RowId)known->site : tracker->unlabelled;
}

RowId label_tracker_change_group(LabelTracker *tracker, const HeapUpdate *update, const BlockChange *change)
{
    if (change->kind == BLOCKS_TURNED)
        return label_turnover(tracker, update->heap, change);
    if (tracker->is_idle)
        return tracker->unlabelled;
    /* Changes with no batch are the live blocks, which begin for an observer that joins late. */
    return update->batch ? id_map_get(&tracker->group_of_change, (uint32_t)(change - update->changes))
                         : label_tracker_block_group(tracker, &change->block);
}
