/* Records changes to the address space. */
#include "preload/record/mappings.h"

#include "preload/record/failures.h"
#include "preload/record/lane_entry.h"
#include "preload/record/linked_heaps.h"
#include "preload/sys/real.h"

/* Between a mapper and the kernel lie at most a few helpers, whose names could be anyone's. */
enum { MAPPER_DEPTH = 5 };

/*
 * The module of a linked-in allocator also has the program's code, so only the stack can tell. `entered` is
 * NULL inside another hook.
 */
static bool is_allocators(Lane *entered, bool is_gain, Registers caller)
{
    const void *code = (const void *)caller.return_address;
    if (range_holds(real.allocator, code) || !linked_heaps_share_module(code))
        return range_holds(real.allocator, code);
    if (!entered || !is_gain)
        return !entered;
    /* A shortcut would give the stack's id without its levels. */
    Walker *walker = &entered->walker;
    walker_forget_stack(walker);
    lane_stack(entered, caller);
    for (size_t i = 0; i < MAPPER_DEPTH && i < walker->depth; i++)
        if (linked_heaps_have_mapper(walker->levels[walker->depth - i].registers.return_address))
            return true;
    return false;
}

void record_mapping_failure(size_t size, Registers caller)
{
    /* Not lane_enter_now(), whose ticks would keep a loop's records from repeating. */
    Lane *entered = LANE_ENTER(lane_enter_slowly());
    bool is_programs = entered && !is_allocators(entered, true, caller);
    if (entered) {
        entered->is_timing = false;
        lane_leave(entered);
    }
    if (is_programs)
        record_failure(FAILURE_OF_MAPPING, size, caller);
}

void record_mapping(MappingRecord record, Registers caller)
{
    Lane *entered = lane_enter_now();
    bool is_gain = record.kind == MAPPING_MAP || record.kind == MAPPING_REMAP || record.kind == MAPPING_BREAK;
    record.is_allocators = is_allocators(entered, is_gain, caller);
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
