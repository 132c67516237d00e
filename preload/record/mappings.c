/* Records changes to the address space. */
#include "preload/record/mappings.h"

#include "preload/record/lane_entry.h"
#include "preload/sys/real.h"

void record_mapping(MappingRecord record, Registers caller)
{
    Lane *entered = lane_enter_now();
    record.is_allocators = range_holds(real.allocator, (const void *)caller.return_address);
    /*
     * An allocator maps from inside a hook, between two of its events. It gets no tick there, because that
     * could date a realloc's release later than another thread's allocation of the same block.
     */
    bool is_in_hook = thread_lane && thread_lane->is_busy;
    Lane *lane = entered || (record.is_allocators && is_in_hook) ? thread_lane : NULL;
    if (!lane)
        return;
    if (record.kind == MAPPING_UNMAP || record.kind == MAPPING_DETACH)
        walker_forget_pages(&lane->walker);
    else if (!record.is_allocators && record.kind != MAPPING_ADVISE)
        record.stack = lane_stack(lane, caller);
    lane_append_record(lane, RECORD_MAPPING, &record, sizeof record);
    if (entered)
        lane_leave(lane);
}
