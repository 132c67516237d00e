/* Adds each new mapping to the tally of its stack. */
#include "analyzer/profile/mapping_tracker.h"

struct MappingTracker {
    HeapObserver observer;
    GArray *stacks;              /* MappedStack */
    GHashTable *number_of_stack; /* plus one */
};

static void observe(HeapObserver *observer, const HeapUpdate *update)
{
    MappingTracker *tracker = (MappingTracker *)observer;
    if (!update->batch || update->batch->kind != BATCH_MAPPING || !mapping_has_line(&update->batch->mapping))
        return;
    const Mapping *mapping = &update->batch->mapping;
    void *key = GUINT_TO_POINTER(mapping->stack);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tracker->number_of_stack, key));
    if (!number) {
        const OriginFinder *origins = &update->heap->origins;
        MappedStack added = {mapping->stack, .line = origins->find(origins->context, mapping->stack).line};
        number = g_array_append_val(tracker->stacks, added)->len;
        g_hash_table_insert(tracker->number_of_stack, key, GUINT_TO_POINTER(number));
    }
    MappedStack *stack = &g_array_index(tracker->stacks, MappedStack, number - 1);
    stack->calls++;
    stack->bytes += mapping->size_bytes;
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
