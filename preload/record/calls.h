/* Records allocator calls. Each takes the lane that it was entered with, and leaves it. */
#pragma once

#include "preload/record/failures.h"
#include "preload/record/lane_entry.h"
#include "preload/record/linked_callers.h"
#include "preload/record/order.h"
#include "preload/record/sampled_blocks.h"
#include "preload/record/sampler.h"
#include "preload/record/selection.h"

#include <errno.h>

/* What a call asks for. The alignment is 0 if it names none. */
typedef struct {
    size_t size;
    size_t alignment;
    const void *original; /* the function that serves it, if that may be a linked-in allocator's; or NULL */
} Request;

#define PLAIN(size) ((Request){size, 0, NULL})
#define ALIGNED(size, alignment) ((Request){size, alignment, NULL})

/* The size to record if the call fails. One with a bad alignment is refused, and is not short of memory. */
ALWAYS_INLINE size_t failed_bytes(Request request)
{
    return request.alignment & (request.alignment - 1) ? 0 : request.size;
}

ALWAYS_INLINE Lane *enter_allocation(size_t size)
{
    return LANE_ENTER(selection_enter_allocation(size));
}

ALWAYS_INLINE Lane *enter_free(const void *block)
{
    return LANE_ENTER(selection_enter_free(block));
}

ALWAYS_INLINE Lane *enter_reallocation(const void *old_block, size_t size)
{
    return LANE_ENTER(selection_enter_reallocation(old_block, size));
}

ALWAYS_INLINE void record_block(Lane *lane, RawKind kind, const void *block, Request request,
                                Registers caller)
{
    uint32_t stack = lane_stack(lane, caller);
    if (request.original && UNLIKELY(stack >= lane->first_unlinked_stack))
        linked_callers_note(lane, stack, caller.return_address, request.original);
    lane->last_block = block;
    if (UNLIKELY(lane->is_selective))
        selection_track(lane, block, request.size);
    order_stamp(lane, (uintptr_t)block);
    uint64_t head = raw_head(kind, (uintptr_t)block);
    if (request.alignment > RAW_PLAIN_ALIGNMENT_BYTES)
        lane_append_aligned(lane, head, raw_block_body(stack, request.size), request.alignment);
    else
        lane_append(lane, head, raw_block_body(stack, request.size));
}

/* After the real call. */
ALWAYS_INLINE void record_allocation(Lane *lane, const void *block, Request request, Registers caller)
{
    lane_after_call(lane);
    if (LIKELY(block))
        record_block(lane, RAW_ALLOCATE, block, request, caller);
    else
        lane->is_timing = false;
    lane_leave_call(lane);
}

/* Before the real call, since another thread may get the block at once. record_free_end() follows it. */
ALWAYS_INLINE void record_free_start(Lane *lane, const void *block)
{
    order_stamp(lane, (uintptr_t)block);
    lane_append(lane, raw_head(RAW_FREE, (uintptr_t)block), 0);
    lane_before_call(lane);
}

ALWAYS_INLINE void record_free_end(Lane *lane)
{
    lane_after_call(lane);
    lane_leave_call(lane);
}

/* Stamps the old block now; whether it is released shows only after the real call. */
ALWAYS_INLINE void record_reallocation_start(Lane *lane, const void *old_block)
{
    if (old_block)
        order_stamp(lane, (uintptr_t)old_block);
    lane_before_call(lane);
}

/* `is_freed` says that a NULL result is no failure: the size was 0, and the old block is gone. */
ALWAYS_INLINE void record_reallocation_end(Lane *lane, const void *old_block, const void *block,
                                           Request request, bool is_freed, Registers caller)
{
    lane_after_call(lane);
    if (UNLIKELY(lane->is_selective)) {
        is_freed = is_freed || block;
        old_block = lane->keeps_old ? old_block : NULL;
        block = lane->keeps_new ? block : NULL;
        if (old_block && !is_freed)
            selection_track(lane, old_block, 0);
    }
    if (old_block && (block || is_freed))
        lane_append(lane, raw_head(block ? RAW_RELEASE : RAW_FREE, (uintptr_t)old_block), 0);
    if (block)
        record_block(lane, old_block ? RAW_REALLOCATE : RAW_ALLOCATE, block, request, caller);
    else
        lane->is_timing = false;
    lane_leave_call(lane);
}

/* The body of a hook that allocates. `call` is evaluated once and gives the block. */
#define RETURN_ALLOCATED(call, request)                                                                      \
    do {                                                                                                     \
        Request asked = request;                                                                             \
        Lane *lane = enter_allocation(asked.size);                                                           \
        if (UNLIKELY(!lane))                                                                                 \
            RETURN_CHECKED(call, failed_bytes(asked));                                                       \
        lane_before_call(lane);                                                                              \
        void *allocated = call;                                                                              \
        record_allocation(lane, allocated, asked, CALLER_REGISTERS);                                         \
        RETURN_CHECKED(allocated, failed_bytes(asked));                                                      \
    } while (0)

/* The same for one that stores the block at `place`, and gives 0 or an error number. */
#define RETURN_ALLOCATED_INTO(call, place, request)                                                          \
    do {                                                                                                     \
        Request asked = request;                                                                             \
        Lane *lane = enter_allocation(asked.size);                                                           \
        if (LIKELY(lane))                                                                                    \
            lane_before_call(lane);                                                                          \
        int error = call;                                                                                    \
        if (LIKELY(lane))                                                                                    \
            record_allocation(lane, error ? NULL : *(void **)(place), asked, CALLER_REGISTERS);              \
        last_result = last_result_make(error ? NULL : *(void **)(place), asked.size);                        \
        if (UNLIKELY(error) && error != EINVAL)                                                              \
            record_failure(FAILURE_OF_BLOCK, asked.size, CALLER_REGISTERS);                                  \
        return error;                                                                                        \
    } while (0)

/* `may_decline` says that the call only tries to resize in place, so NULL is no failure. */
#define RETURN_REALLOCATED(call, old_block, request, is_freed, may_decline)                                  \
    do {                                                                                                     \
        Request asked = request;                                                                             \
        Lane *lane = enter_reallocation(old_block, asked.size);                                              \
        if (UNLIKELY(!lane))                                                                                 \
            RETURN_CHECKED(call, (may_decline) ? 0 : failed_bytes(asked));                                   \
        record_reallocation_start(lane, old_block);                                                          \
        void *allocated = call;                                                                              \
        record_reallocation_end(lane, old_block, allocated, asked, is_freed, CALLER_REGISTERS);              \
        RETURN_CHECKED(allocated, (may_decline) ? 0 : failed_bytes(asked));                                  \
    } while (0)

/* No allocator does anything for NULL, so that is not passed on. */
#define RETURN_FREED(call, block)                                                                            \
    do {                                                                                                     \
        if (!(block))                                                                                        \
            return;                                                                                          \
        Lane *lane = enter_free(block);                                                                      \
        if (LIKELY(lane))                                                                                    \
            record_free_start(lane, block);                                                                  \
        call;                                                                                                \
        if (LIKELY(lane))                                                                                    \
            record_free_end(lane);                                                                           \
        return;                                                                                              \
    } while (0)
