/* Decides which calls are recorded in a sampled run and during a pause. */
#include "preload/record/selection.h"

#include "preload/record/allocator_watch.h"
#include "preload/record/inner_blocks.h"
#include "preload/record/lane_entry.h"
#include "preload/record/memory_watch.h"
#include "preload/record/sampled_blocks.h"
#include "preload/record/sampler.h"
#include "preload/sys/settings.h"

static void watch_memory(void)
{
    static THREAD_LOCAL uint64_t last_coarse;
    uint64_t coarse = clock_coarse();
    /* One pause in a call is enough. */
    if ((coarse != last_coarse || !clock_has_coarse()) && !memory_watch_poll(log_writer_now_ns()) &&
        allocator_watch_is_on)
        allocator_watch_poll();
    last_coarse = coarse;
}

static bool is_sampled(size_t size)
{
    bool is_chosen = sampler_chooses(size, process.generation, process.pid);
    if (!is_chosen)
        watch_memory();
    return is_chosen;
}

typedef enum { NEW_NONE, NEW_BY_CHANCE, NEW_FOR_CERTAIN } NewBlock;

static bool keeps_new(NewBlock new_block, size_t size)
{
    return new_block != NEW_NONE &&
           (new_block == NEW_FOR_CERTAIN || !settings.sample_interval_bytes || is_sampled(size)) &&
           !process.is_paused;
}

static bool keeps_old(const void *block)
{
    return block && (!settings.sample_interval_bytes || sampled_blocks_take(block));
}

static void mark_if_short_lived(Lane *lane, const void *block, uint64_t ordinal)
{
    for (size_t i = 0; i < COUNT_OF(lane->recent_samples); i++) {
        RecentSample *recent = &lane->recent_samples[i];
        if (recent->block == block && ordinal - recent->ordinal <= SAMPLER_SHORT_LIVED_CALLS) {
            lane_append_record(lane, RECORD_SHORT_LIVED, "", 0);
            recent->block = NULL;
        }
    }
}

static Lane *enter(const void *old_block, NewBlock new_block, size_t size)
{
    bool is_recording = process_prepare();
    /* Calls that go unrecorded would run the countdown down until it wrapped. */
    if (thread_lane && thread_lane->countdown < -1)
        thread_lane->countdown = -1;
    if (!is_recording)
        return NULL;
    uint64_t ordinal = sampler_ordinal;
    bool has_old = keeps_old(old_block);
    bool has_new = keeps_new(new_block, size);
    if (UNLIKELY(allocator_watch_is_on) && (has_old || has_new))
        allocator_watch_note_call(has_new - has_old);
    Lane *lane = has_old || has_new ? lane_enter_slowly() : NULL;
    if (!lane)
        return NULL;
    lane->keeps_old = has_old;
    lane->keeps_new = has_new;
    if (has_old && settings.sample_interval_bytes)
        mark_if_short_lived(lane, old_block, ordinal);
    return lane;
}

Lane *selection_enter_allocation(size_t size)
{
    return enter(NULL, NEW_BY_CHANCE, size);
}

Lane *selection_enter_for_certain(void)
{
    return enter(NULL, NEW_FOR_CERTAIN, 0);
}

Lane *selection_enter_free(const void *block)
{
    return enter(block, NEW_NONE, 0);
}

Lane *selection_enter_reallocation(const void *old_block, size_t size)
{
    return enter(old_block, NEW_BY_CHANCE, size);
}

void selection_track(Lane *lane, const void *block, size_t size)
{
    if (!settings.sample_interval_bytes)
        return;
    sampled_blocks_add(block);
    inner_blocks_expect((uintptr_t)block, size);
    uint64_t ordinal = sampler_ordinal;
    lane->recent_samples[ordinal % COUNT_OF(lane->recent_samples)] = (RecentSample){block, ordinal};
}
