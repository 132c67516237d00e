/* Writes RECORD_LINKED_CALLER. */
#include "preload/record/linked_callers.h"

#include "preload/record/linked_heaps.h"

void linked_callers_note(Lane *lane, uint32_t stack, uintptr_t return_address, const void *original)
{
    const LinkedHeap *heap = linked_heaps_find(original);
    lane->first_unlinked_stack = lane->next_stack;
    if (!heap)
        return;
    /* Many stacks end in one frame. To forget a frame costs only a second record. */
    uint32_t key = (uint32_t)return_address + heap->log_id;
    uint32_t *noted = &lane->linked_callers[(key * 0x9e3779b9U >> 16) % COUNT_OF(lane->linked_callers)];
    if (*noted != key)
        lane_append_record(lane, RECORD_LINKED_CALLER, &(LinkedCallerRecord){stack, heap->log_id},
                           sizeof(LinkedCallerRecord));
    *noted = key;
}
