/* Adds each new mapping to the tally of its stack. */
#include "analyzer/profile/mapping_tracker.h"

struct MappingTracker {
    HeapObserver observer;
    GArray *stacks;              /* MappedStack */
    GHashTable *number_of_stack; /* plus one */
};

static void count(MappingTracker *tracker, const Heap *heap, StackId id, uint64_t calls, uint64_t bytes)
{
    guint number = number_table_get(tracker->number_of_stack, id);
    if (!number) {
        MappedStack added = {id, .line = heap->origins.find(heap->origins.context, id).line};
        number = g_array_append_val(tracker->stacks, added)->len;
        number_table_set(tracker->number_of_stack, id, number);
    }
    MappedStack *stack = &g_array_index(tracker->stacks, MappedStack, number - 1);
    stack->calls += calls;
    stack->bytes += bytes;
}

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    MappingTracker *tracker = (MappingTracker *)observer;
    const Batch *batch = update->batch;
    if (batch && batch->kind == BATCH_MAPPING && mapping_has_line(&batch->mapping))
        count(tracker, update->heap, batch->mapping.stack, 1, batch->mapping.size_bytes);
    else if (batch && batch->kind == BATCH_GONE_MAPPINGS)
        count(tracker, update->heap, batch->stack, batch->gone.calls, batch->gone.bytes);
}

MappingTracker *mapping_tracker_new(Heap *heap, uint64_t time_ns)
{
    MappingTracker *tracker = g_new(MappingTracker, 1);
    *tracker = (MappingTracker){{observe, .wants_every_change = false},
                                g_array_new(FALSE, FALSE, sizeof(MappedStack)),
                                g_hash_table_new(NULL, NULL)};
    heap_add_observer(heap, &tracker->observer, time_ns);
    return tracker;
}

void mapping_tracker_free(MappingTracker *tracker)
{
    g_array_unref(tracker->stacks);
    g_hash_table_unref(tracker->number_of_stack);
    g_free(tracker);
}

static int by_bytes(const void *first, const void *second)
{
    return COMPARE(((const MappedStack *)second)->bytes, ((const MappedStack *)first)->bytes);
}

GArray *mapping_tracker_stacks(const MappingTracker *tracker)
{
    GArray *stacks = g_array_copy(tracker->stacks);
    g_array_sort(stacks, by_bytes);
    return stacks;
}
