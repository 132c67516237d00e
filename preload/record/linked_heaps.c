/* The table of linked-in allocators. */
#include "preload/record/linked_heaps.h"

LinkedHeap linked_heaps[LINKED_MAX_HEAPS];
size_t linked_heap_count;

bool linked_heaps_share_module(const void *code)
{
    for (size_t i = 0; i < linked_heap_count; i++)
        if (range_holds(linked_heaps[i].module, code))
            return true;
    return false;
}

bool linked_heaps_have_mapper(uintptr_t return_address)
{
    for (const LinkedHeap *heap = linked_heaps; heap < linked_heaps + linked_heap_count; heap++)
        for (size_t i = 0; heap->log_id && i < heap->mapper_count; i++)
            if (range_holds(heap->mappers[i], (const void *)(return_address - 1)))
                return true;
    return false;
}

bool linked_heaps_divert(const void *function)
{
    for (size_t i = 0; i < linked_heap_count; i++)
        if (linked_heaps[i].log_id && detours_divert(&linked_heaps[i].detours, function))
            return true;
    return false;
}

bool linked_heaps_serve_malloc(void)
{
    for (size_t i = 0; i < linked_heap_count; i++)
        if (linked_heaps[i].serves_malloc)
            return true;
    return false;
}

const LinkedHeap *linked_heaps_find(const void *original)
{
    for (size_t i = 0; i < linked_heap_count; i++)
        if (range_holds(linked_heaps[i].detours.pages, original))
            return &linked_heaps[i];
    return NULL;
}
