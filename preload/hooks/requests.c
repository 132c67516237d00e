/* What a program tells us through heapprof.h. */
#include "preload/api/heapprof.h"
#include "preload/record/calls.h"
#include "preload/record/inner_blocks.h"
#include "preload/record/process_notes.h"
#include "preload/record/tags.h"
#include "preload/sys/settings.h"

#include <string.h>

EXPORTED HeapprofRequest heapprof_request;

_Static_assert((int)HEAPPROF_TAG_BYTES == (int)RAW_TAG_BYTES, "a saved tag must fit");

/*
 * A pool's first block can have the address of the malloc block that holds the pool. A bit tells them apart.
 */
static uintptr_t marked(const void *block)
{
    return (uintptr_t)block | RAW_ADDRESS_REPORTED;
}

static void note_once(ChunkKind kind, _Atomic uint32_t *noted_generation)
{
    if (*noted_generation != process.generation || !process.generation) {
        process_note_fact(kind);
        *noted_generation = process.generation;
    }
}

/* A wrapper reports the block that a hook has just given it. A pool's first block is much smaller. */
static bool is_seen_by_hook(const void *block, size_t size)
{
    LastResult last = last_result;
    last_result.negated_address = 0;
    return last.negated_address == -(uintptr_t)block && (size > last.size / 2 || size == last.size);
}

/* The allocator has done its work already, so there is nothing to time. */
static void note_gain(RawKind kind, const void *block, size_t size, Registers caller)
{
    static _Atomic uint32_t noted_generation;
    note_once(CHUNK_REPORTED, &noted_generation);
    failures_expect_small(); /* for the sake of last_result */
    if (is_seen_by_hook(block, size))
        return;
    uintptr_t name =
        settings.sample_interval_bytes ? inner_blocks_name_new(marked(block), size) : marked(block);
    Lane *lane = name != marked(block) ? LANE_ENTER(selection_enter_for_certain())
                 : sampler_skips(size) ? NULL
                                       : enter_allocation(size);
    if (!lane)
        return;
    lane->is_timing = false;
    record_block(lane, kind, (const void *)name, PLAIN(size), caller);
    lane_leave(lane);
}

static void note_loss(RawKind kind, const void *block)
{
    if (sampled_blocks_exclude(block))
        return;
    uintptr_t name = settings.sample_interval_bytes ? inner_blocks_name_live(marked(block)) : marked(block);
    Lane *lane = enter_free((const void *)name);
    if (!lane)
        return;
    lane->is_timing = false;
    order_stamp(lane, name);
    lane_append(lane, raw_head(kind, name), 0);
    lane_leave(lane);
}

static void set_paused(bool is_paused)
{
    static _Atomic uint32_t noted_generation;
    if (!process_prepare())
        return;
    if (is_paused)
        note_once(CHUNK_PAUSED, &noted_generation);
    process.is_paused = is_paused;
    process_alert_lanes();
}

static void note_phase(const char *name)
{
    Lane *lane = lane_enter_now();
    if (!lane)
        return;
    lane_append_record(lane, RECORD_PHASE, name, strnlen(name, RAW_MAX_RECORD_BYTES));
    lane_leave(lane);
}

void heapprof_request(int request, const void *pointer, size_t size)
{
    if (request == HEAPPROF_PAUSE || request == HEAPPROF_RESUME)
        set_paused(request == HEAPPROF_PAUSE);
    else if (request == HEAPPROF_TAG)
        tag_set(pointer, size);
    else if (!pointer)
        return;
    else if (request == HEAPPROF_ALLOCATION || request == HEAPPROF_RESIZE_END)
        note_gain(request == HEAPPROF_ALLOCATION ? RAW_ALLOCATE : RAW_REALLOCATE, pointer, size,
                  CALLER_REGISTERS);
    else if (request == HEAPPROF_FREE || request == HEAPPROF_RESIZE_START)
        note_loss(request == HEAPPROF_FREE ? RAW_FREE : RAW_RELEASE, pointer);
    else if (request == HEAPPROF_PHASE)
        note_phase(pointer);
    else if (request == HEAPPROF_SAVE_TAG)
        tag_save((char *)pointer, size);
}
