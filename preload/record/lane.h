/*
 * A lane is what one thread records with: a buffer, a stack walker and a clock. When its thread ends it
 * passes to another, so the number of lanes follows the number of threads alive at once. Its events form a
 * stream.
 */
#pragma once

#include "preload/logfile/log_writer.h"
#include "preload/sys/lock.h"
#include "preload/unwind/walker.h"

#include <stdatomic.h>

/* A stamp is a time above the lane's number, so stamps compare as the reader merges. */
enum { STAMP_LANE_BITS = 15 };

enum { LANE_NEAR_FRAMES = 1 << 16, LANE_FAR_FRAMES_BYTES = RAW_MAX_FRAMES / 8 };

typedef struct {
    const void *block;
    uint64_t ordinal;
} RecentSample;

/* The failed calls that a thread has made in quick succession. */
typedef struct {
    uint64_t start_ns;
    uint64_t calls;
    FailureRecord largest[8]; /* by stack; one that is replaced starts again */
} FailureBurst;

typedef struct {
    uint8_t length; /* 0 for no tag */
    char name[RAW_TAG_BYTES - 1];
} Tag;

typedef struct Lane {
    /* What every call touches. */
    atomic_bool is_busy; /* the owner is inside a hook */
    bool is_ordered;     /* the process has had a second thread */
    bool is_alone;       /* but no other has made a call lately; see order.h */
    bool is_timing;
    bool is_selective;    /* not every call is recorded */
    int32_t countdown;    /* the calls until lane_enter_slowly() */
    uint64_t change_mark; /* the coarse clock plus the epoch, as of lane_enter_slowly() */
    Buffer buffer;
    const void *last_block; /* the last one allocated */
    uint64_t stamp;
    uint64_t last_call_cycles;
    uint64_t tick_cycles;

    uint64_t company_cycles; /* when it last found that another lane had ticked */
    uint64_t epoch;
    uint64_t slow_entry_ns;
    uint64_t call_count;
    uint64_t last_timed_call;
    uint64_t next_timed_call;
    uint64_t timing_start_ns;
    int64_t timed_ns;
    uint64_t random;
    int32_t granted; /* what the countdown started from */
    uint32_t stride;

    bool keeps_old; /* which halves of a selected realloc are recorded */
    bool keeps_new;
    RecentSample recent_samples[32];
    FailureBurst failures;

    /* From `index` to `next_in_bucket`, a lane stays as it is from one attach to the next. */
    uint32_t index;
    uint32_t generation; /* of the process: a forked child or an attach starts a new one */
    uint32_t tid;
    uintptr_t thread_pointer;
    bool is_tid_doubtful; /* taken in a vfork child, so the tid's end says nothing of the owner's */
    struct Lane *next;
    struct Lane *next_in_bucket; /* of those whose thread pointers have one hash */

    uint64_t event_count;          /* before those in the buffer */
    uint32_t next_stack;           /* the first that the stream has not defined */
    uint32_t first_unlinked_stack; /* these two are those of linked_callers.h */
    uint32_t linked_callers[256];
    uint32_t tree;
    uint32_t logged_tid;
    bool is_parents; /* a signal handler forked in the middle of its hook, and this is the child */
    BufferKind wanted_buffer;
    Lock buffer_lock;     /* held to empty or move the buffer, and by another thread to save it */
    uint64_t swept_count; /* of the events that another thread has saved */
    Buffer handed;        /* the last full one, if that went to the companion */
    Tag tag;
    Tag logged_tag;

    Walker walker;
    uint64_t defined_frames[LANE_NEAR_FRAMES / 64];
    uint64_t *defined_far_frames; /* mapped when needed: with many threads, even untouched pages add up */
} Lane;

/* Makes room for `count` events in a row. Returns false once the log has stopped. */
bool lane_make_room(Lane *lane, uint32_t count);

/* Raising the count is what puts an event into the log. */
ALWAYS_INLINE void lane_append(Lane *lane, uint64_t head, uint64_t body)
{
    RawBuffer *raw = lane->buffer.raw;
    uint32_t count = raw->header.event_count;
    if (UNLIKELY(count >= lane->buffer.capacity)) {
        if (!lane_make_room(lane, 1))
            return;
        raw = lane->buffer.raw;
        count = raw->header.event_count;
    }
    raw->events[count] = (RawEvent){head, body};
    __atomic_store_n(&raw->header.event_count, count + 1, __ATOMIC_RELEASE);
}

/*
 * Puts a block's event into the log together with its alignment, so that no reader finds one without the
 * other.
 */
void lane_append_aligned(Lane *lane, uint64_t head, uint64_t body, size_t alignment);

void lane_append_record(Lane *lane, RecordType type, const void *payload, size_t size_bytes);

/* Gives the following events a time, in the units of a TICK, that is after the lane's last. */
void lane_tick(Lane *lane, uint64_t time);

static inline uint64_t lane_time_ns(const Lane *lane)
{
    return lane->stamp >> STAMP_LANE_BITS << RAW_TICK_SHIFT;
}

/* Writes the stacks and frames that the last walk found new. */
void lane_define_stacks(Lane *lane);

ALWAYS_INLINE uint32_t lane_stack(Lane *lane, Registers caller)
{
    Walker *walker = &lane->walker;
    uint32_t stack = walker_walk(walker, caller.return_address, caller.sp, caller.fp);
    if (UNLIKELY(stack >= lane->next_stack || walker->has_new_tree))
        lane_define_stacks(lane);
    return stack;
}

/* Saves the buffer's events and gives the buffer up. Call it inside deep_run(). */
void lane_close_buffer(Lane *lane);

/* Writes out the events of a private buffer that has held them for too long. */
void lane_save_if_due(Lane *lane, uint64_t now_ns);

/* From any thread, in deep_run(): writes out a private buffer's events, and leaves them in it too. */
void lane_save_for_owner(Lane *lane);

/* Before a sandbox, in deep_run(): saves a private buffer, or claims all the space of the largest slot. */
void lane_stock_up(void *lane);

/* In a forked child, lets a hook that was under way run to its end without touching the parent's buffer. */
void lane_disown(Lane *lane);

/* Forgets the buffer without a word to the log: it is the parent's, or there is none yet. */
void lane_drop_buffer(Lane *lane);
