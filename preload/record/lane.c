/* Writes a lane's stream: its buffers, its ticks, and the definitions of its stacks. */
#include "preload/record/lane.h"

#include "preload/record/module_log.h"
#include "preload/sys/deep.h"
#include "preload/sys/kernel.h"
#include "preload/sys/pages.h"
#include "preload/unwind/sites.h"

#include <string.h>
#include <sys/mman.h>

/* Stands in for a closed buffer, so that the hot path needs no test for one. It is never written. */
static RawBuffer no_buffer;

static RawBuffer next_buffer_start(const Lane *lane)
{
    return (RawBuffer){
        .chunk = {.stream = lane->index, .time_ns = lane_time_ns(lane)},
        .header = {lane->event_count, 0, lane->next_stack, lane->tree, lane->logged_tid, lane_time_ns(lane)},
    };
}

static void drop_handed(Lane *lane)
{
    lane->handed.raw = NULL;
    lane->handed.capacity = 0;
    window_close(&lane->handed.window);
}

void lane_drop_buffer(Lane *lane)
{
    drop_handed(lane);
    lane->buffer.raw = &no_buffer;
    lane->buffer.capacity = 0;
    window_close(&lane->buffer.window);
}

void lane_disown(Lane *lane)
{
    const Window *window = &lane->buffer.window;
    lane->is_parents = true;
    drop_handed(lane);
    if (window->pages)
        KERNEL(SYS_mmap, window->pages, window->size_bytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void lane_close_buffer(Lane *lane)
{
    if (lane->buffer.raw == &no_buffer)
        return;
    if (lane->handed.raw)
        log_writer_close_buffer(&lane->handed);
    lane->event_count += lane->buffer.raw->header.event_count;
    log_writer_close_buffer(&lane->buffer);
    lane_drop_buffer(lane);
}

/* Goes on in an empty buffer. The companion packs the old events if it `may_hand_over` and is ready. */
static void empty_buffer(Lane *lane, bool may_hand_over)
{
    uint32_t count = lane->buffer.raw->header.event_count;
    RawBuffer next = next_buffer_start(lane);
    next.header.first_event += count;
    if (!may_hand_over || !log_writer_hand_over(&lane->buffer, &lane->handed, &next)) {
        if (!log_writer_pack_buffer(&lane->buffer))
            return;
        log_writer_restart_buffer(&lane->buffer, &next);
    }
    lane->event_count += count;
}

/* Without a slot the log is larger and slower, but the program keeps its address space. */
static BufferKind affordable_buffer(BufferKind wanted)
{
    if (wanted == BUFFER_LARGE_SLOT && pages_can_afford(LOG_LARGE_SLOT_BYTES))
        return wanted;
    return wanted != BUFFER_IN_PLACE && pages_can_afford(LOG_SMALL_SLOT_BYTES) ? BUFFER_SMALL_SLOT
                                                                               : BUFFER_IN_PLACE;
}

/*
 * A lane gets a larger buffer once it has filled a smaller one, so idle threads and short processes stay
 * cheap.
 */
static void renew_locked_buffer(Lane *lane)
{
    Buffer *buffer = &lane->buffer;
    bool is_open = buffer->raw != &no_buffer;
    if (is_open && buffer->capacity < buffer->most) {
        log_writer_grow_buffer(buffer);
        return;
    }
    if (is_open && buffer->kind != BUFFER_IN_PLACE && buffer->kind >= lane->wanted_buffer) {
        empty_buffer(lane, true);
        return;
    }
    lane_close_buffer(lane);
    RawBuffer start = next_buffer_start(lane);
    if (!log_writer_open_buffer(buffer, affordable_buffer(lane->wanted_buffer), &start))
        lane_drop_buffer(lane);
    else if (buffer->kind < lane->wanted_buffer)
        lane->wanted_buffer = BUFFER_SMALL_SLOT;
    else if (lane->wanted_buffer < BUFFER_LARGE_SLOT)
        lane->wanted_buffer++;
}

static void renew_buffer(void *argument)
{
    Lane *lane = argument;
    if (lane->is_parents)
        return;
    lock_take(&lane->buffer_lock);
    renew_locked_buffer(lane);
    lock_release(&lane->buffer_lock);
}

static void save_buffer(void *argument)
{
    Lane *lane = argument;
    if (lane->is_parents)
        return;
    lock_take(&lane->buffer_lock);
    empty_buffer(lane, false);
    lock_release(&lane->buffer_lock);
}

void lane_save_for_owner(Lane *lane)
{
    lock_take(&lane->buffer_lock);
    uint64_t count = lane->event_count + lane->buffer.raw->header.event_count;
    if (count != lane->swept_count && log_writer_pack_buffer(&lane->buffer))
        lane->swept_count = count;
    lock_release(&lane->buffer_lock);
}

void lane_save_if_due(Lane *lane, uint64_t now_ns)
{
    if (log_writer_is_save_due(&lane->buffer, now_ns))
        deep_run(save_buffer, lane);
}

void lane_stock_up(void *argument)
{
    Lane *lane = argument;
    if (lane->buffer.kind == BUFFER_PRIVATE && lane->buffer.capacity)
        save_buffer(lane);
    if (lane->buffer.kind < BUFFER_LARGE_SLOT) {
        lane_close_buffer(lane);
        lane->wanted_buffer = BUFFER_LARGE_SLOT;
        renew_buffer(lane);
    }
    while (lane->buffer.capacity && lane->buffer.capacity < lane->buffer.most &&
           log_writer_grow_buffer(&lane->buffer))
        continue;
}

bool lane_make_room(Lane *lane, uint32_t count)
{
    while (lane->buffer.raw->header.event_count + count > lane->buffer.capacity) {
        if (log_writer_is_stopped() || lane->is_parents) {
            /* Nothing may follow an event that was dropped. */
            lane->buffer.capacity = 0;
            return false;
        }
        if (!deep_run(renew_buffer, lane))
            log_writer_stop_silently();
    }
    return true;
}

void lane_append_aligned(Lane *lane, uint64_t head, uint64_t body, size_t alignment)
{
    if (!lane_make_room(lane, 2))
        return;
    RawBuffer *raw = lane->buffer.raw;
    RawEvent *event = &raw->events[raw->header.event_count];
    /* glibc's memalign rounds up to a power of two. */
    event[0] =
        (RawEvent){raw_head(RAW_RECORD, RECORD_ALIGNMENT), (uint64_t)(64 - __builtin_clzll(alignment - 1))};
    event[1] = (RawEvent){head, body};
    __atomic_store_n(&raw->header.event_count, raw->header.event_count + 2, __ATOMIC_RELEASE);
}

void lane_append_record(Lane *lane, RecordType type, const void *payload, size_t size_bytes)
{
    uint32_t span = (uint32_t)raw_record_span(size_bytes);
    if (!lane_make_room(lane, 1 + span))
        return;
    RawBuffer *raw = lane->buffer.raw;
    RawEvent *event = &raw->events[raw->header.event_count];
    event[span] = (RawEvent){0};
    *event = (RawEvent){raw_head(RAW_RECORD, size_bytes << 8 | type), 0};
    memcpy(event + 1, payload, size_bytes);
    __atomic_store_n(&raw->header.event_count, raw->header.event_count + 1 + span, __ATOMIC_RELEASE);
}

void lane_tick(Lane *lane, uint64_t time)
{
    uint64_t least = (lane->stamp >> STAMP_LANE_BITS) + 1;
    time = time > least ? time : least;
    lane_append(lane, raw_head(RAW_TICK, 0), time);
    lane->stamp = time << STAMP_LANE_BITS | lane->index;
    if (lane->buffer.capacity)
        lane->buffer.raw->header.last_ns = lane_time_ns(lane);
}

/* NULL for a far frame, until the first of those is defined. */
ALWAYS_INLINE uint64_t *defined_frames_for(Lane *lane, uint32_t frame)
{
    return LIKELY(frame < LANE_NEAR_FRAMES) ? lane->defined_frames : lane->defined_far_frames;
}

static NEVER_INLINE void define_frame(Lane *lane, uint32_t frame, uintptr_t return_address)
{
    LoadedModule *module = frame == RAW_FRAME_UNKNOWN ? NULL : modules_find(return_address - 1);
    if (module)
        lane_append(lane, raw_head(RAW_FRAME, return_address - 1 - module->bias),
                    (uint64_t)module_log_id(module) << 32 | frame);
    if (!defined_frames_for(lane, frame))
        lane->defined_far_frames = pages_map(LANE_FAR_FRAMES_BYTES);
    uint64_t *defined = defined_frames_for(lane, frame);
    if (defined)
        defined[frame / 64] |= (uint64_t)1 << frame % 64;
}

static void stop_for_memory(void *unused)
{
    (void)unused;
    log_writer_stop(LOG_STOP_NO_MEMORY);
}

void lane_define_stacks(Lane *lane)
{
    Walker *walker = &lane->walker;
    if (UNLIKELY(sites.is_full) && !log_writer_is_stopped() && !deep_run(stop_for_memory, NULL))
        log_writer_stop_silently();
    if (UNLIKELY(walker->has_new_tree)) {
        lane_append(lane, raw_head(RAW_NEW_TREE, 0), 0);
        walker->has_new_tree = false;
        lane->tree++;
        lane->first_unlinked_stack = 0;
        lane->next_stack = RAW_STACK_FIRST;
    }
    const Level *end = &walker->levels[walker->depth + 1];
    for (const Level *level = end - (walker->tree.count - lane->next_stack); level < end; level++) {
        uint32_t frame = walker->tree.nodes[level->stack].frame;
        const uint64_t *defined = defined_frames_for(lane, frame);
        if (UNLIKELY(!defined || !(defined[frame / 64] >> frame % 64 & 1)))
            define_frame(lane, frame, level->registers.return_address);
        lane_append(lane, raw_head(RAW_NODE, frame), level[-1].stack);
        lane->next_stack++;
    }
}
