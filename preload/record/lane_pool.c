/*
 * All the lanes of the process. Nothing tells us when a thread ends: it can still allocate after the last
 * destructor that we could register. So a new thread looks for a lane whose owner is gone.
 */
#include "preload/record/lane_pool.h"

#include "preload/sys/lock.h"
#include "preload/sys/pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { OWNERS_ASKED_AFTER = 8, MAX_INTERRUPTED_HOOKS = 32, BUCKET_BITS = 8 };

static Lock lock;
static Lane *_Atomic first;
static Lane *next_to_ask;
static Lane *buckets[1 << BUCKET_BITS];

static Lane **bucket_of(uintptr_t thread_pointer)
{
    return &buckets[thread_pointer * GOLDEN_FACTOR >> (64 - BUCKET_BITS)];
}

static void set_thread_pointer(Lane *lane)
{
    Lane **link = bucket_of(lane->thread_pointer);
    while (*link && *link != lane)
        link = &(*link)->next_in_bucket;
    if (*link)
        *link = lane->next_in_bucket;
    lane->thread_pointer = (uintptr_t)__builtin_thread_pointer();
    lane->next_in_bucket = *bucket_of(lane->thread_pointer);
    *bucket_of(lane->thread_pointer) = lane;
}

bool lane_pool_is_ours(const Lane *lane)
{
    return lane->thread_pointer == (uintptr_t)__builtin_thread_pointer();
}

bool lane_pool_has_lost_owner(const Lane *lane, uint32_t pid)
{
    return !lane->is_tid_doubtful && KERNEL(SYS_tgkill, pid, lane->tid, 0) == -ESRCH;
}

/*
 * libc gives a thread's control block to another only after its end. A busy lane of this very thread belongs
 * to a hook that a signal interrupted. That hook may yet go on, unless there are more than handlers ever
 * nest.
 */
static Lane *find_ours(uint32_t pid)
{
    Lane *stalest = NULL;
    unsigned busy_count = 0;
    for (Lane *lane = *bucket_of((uintptr_t)__builtin_thread_pointer()); lane; lane = lane->next_in_bucket) {
        if (!lane_pool_is_ours(lane))
            continue;
        if (!lane->is_busy || lane_pool_has_lost_owner(lane, pid))
            return lane;
        if (!stalest || lane->slow_entry_ns < stalest->slow_entry_ns)
            stalest = lane;
        busy_count++;
    }
    return busy_count >= MAX_INTERRUPTED_HOOKS ? stalest : NULL;
}

static Lane *find_unowned(uint32_t pid)
{
    for (unsigned asked = 0; first && asked < OWNERS_ASKED_AFTER && asked <= first->index; asked++) {
        Lane *lane = next_to_ask ? next_to_ask : first;
        next_to_ask = lane->next;
        if (lane_pool_has_lost_owner(lane, pid))
            return lane;
    }
    return NULL;
}

static bool lane_start(Lane *lane, uint32_t index)
{
    lane_drop_buffer(lane);
    lane->index = index;
    lane->stamp = log_writer_now_ns() >> RAW_TICK_SHIFT << STAMP_LANE_BITS | index;
    lane->next_stack = RAW_STACK_FIRST;
    lane->random = (lane->stamp + 1) * GOLDEN_FACTOR;
    return walker_start(&lane->walker);
}

/* A hook that never finished may have left the tree half changed, or ahead of the log. */
static bool lane_repair(Lane *lane)
{
    walker_stop(&lane->walker);
    lane->walker.has_new_tree = true;
    return walker_start(&lane->walker);
}

static Lane *lane_new(void)
{
    uint32_t index = first ? first->index + 1 : 0;
    Lane *lane = index < LOG_MAX_STREAMS ? pages_map(sizeof *lane) : NULL;
    if (!lane || !lane_start(lane, index)) {
        log_writer_stop(index < LOG_MAX_STREAMS ? LOG_STOP_NO_MEMORY : LOG_STOP_TOO_MANY_THREADS);
        return NULL;
    }
    lane->next = first;
    first = lane;
    return lane;
}

Lane *lane_pool_take(uint32_t pid, uint32_t generation)
{
    lock_take(&lock);
    Lane *lane = find_ours(pid);
    if (!lane)
        lane = find_unowned(pid);
    if (lane && lane->is_busy && !lane_repair(lane))
        lane = NULL;
    if (!lane)
        lane = lane_new();
    if (lane) {
        long tid = KERNEL(SYS_gettid);
        lane->is_tid_doubtful = tid <= 0 || kernel_pid() != pid;
        lane->tid = lane->is_tid_doubtful ? pid : (uint32_t)tid;
        set_thread_pointer(lane);
        lane->generation = generation;
        lane->logged_tid = 0;
        lane->is_busy = false;
        lane->countdown = lane->granted = 0;
        walker_forget_stack(&lane->walker);
    }
    lock_release(&lock);
    return lane;
}

Lane *lane_pool_first(void)
{
    return first;
}

bool lane_pool_disown_interrupted(void)
{
    bool has_any = false;
    for (Lane *lane = first; lane; lane = lane->next) {
        if (lane->is_busy && lane_pool_is_ours(lane)) {
            lane_disown(lane);
            has_any = true;
        }
    }
    return has_any;
}

void lane_pool_drop_all(void)
{
    /* The lanes themselves stay mapped, since a thread may still point to its own. */
    lane_pool_disown_interrupted();
    for (Lane *lane = first; lane; lane = lane->next) {
        if (lane->is_parents)
            continue;
        lane_drop_buffer(lane);
        walker_stop(&lane->walker);
    }
    lock = LOCK_FREE;
    first = next_to_ask = NULL;
    memset((void *)buckets, 0, sizeof buckets);
}

/* Leaves what ties the lane to its thread and to the list, and `is_busy`, which the owner may be setting. */
static void lane_clear(Lane *lane)
{
    lane_drop_buffer(lane);
    walker_stop(&lane->walker);
    pages_unmap(lane->defined_far_frames, LANE_FAR_FRAMES_BYTES);
    char *start = (char *)lane;
    memset(&lane->change_mark, 0, offsetof(Lane, index) - offsetof(Lane, change_mark));
    memset(&lane->event_count, 0, page_bytes - offsetof(Lane, event_count));
    /* A program that has locked its memory keeps the pages. */
    if (KERNEL(SYS_madvise, start + page_bytes, pages_round_up(sizeof *lane) - page_bytes, MADV_DONTNEED))
        memset(start + page_bytes, 0, sizeof *lane - page_bytes);
    lane_drop_buffer(lane);
}

void lane_pool_release(void)
{
    lock_take(&lock);
    for (Lane *lane = first; lane; lane = lane->next)
        lane_clear(lane);
    lock_release(&lock);
}

void lane_pool_restart(void)
{
    lock_take(&lock);
    for (Lane *lane = first; lane; lane = lane->next) {
        lane_clear(lane);
        if (!lane_start(lane, lane->index))
            log_writer_stop(LOG_STOP_NO_MEMORY);
    }
    lock_release(&lock);
}

static uint64_t mapped_bytes(const Buffer *buffer)
{
    return buffer->capacity && buffer->kind != BUFFER_PRIVATE
               ? pages_round_up(sizeof(RawBuffer) + buffer->capacity * sizeof(RawEvent))
               : 0;
}

uint64_t lane_pool_mapped_bytes(void)
{
    uint64_t bytes = 0;
    for (const Lane *lane = first; lane; lane = lane->next)
        bytes += mapped_bytes(&lane->buffer) + mapped_bytes(&lane->handed);
    return bytes;
}
