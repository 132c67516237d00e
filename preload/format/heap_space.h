/* A statement: how an allocator's heap is used, by its own headers or statistics. It travels as details. */
#pragma once

#include "preload/format/details.h"

/* Blocks that the allocator treats alike. */
typedef struct {
    uint64_t least_bytes; /* these two are of the requests */
    uint64_t most_bytes;
    uint64_t used_bytes; /* 0 if unknown */
    uint64_t pinned_bytes;
} SizeUse;

typedef enum {
    SPACE_IS_RESIDENT = 1,  /* only resident pages count as free. Statistics do not know which those are */
    SPACE_IS_PARTIAL = 2,   /* it may leave out some of the heap, so its figures are lower bounds */
    SPACE_HIDES_PINNED = 4, /* the used bytes are whole pages and slabs, with their free space */
} SpaceFlag;

enum { SPACE_MAX_PINNERS = 8, SPACE_MAX_DETAILS = 1 + SPACE_MAX_PINNERS };

/* A process with less RSS has too little free space for a verdict, and gets no statement. */
enum { SPACE_LEAST_RSS_BYTES = 8 << 20 };

typedef struct {
    char allocator[16]; /* "" if there is no statement */
    uint64_t flags;
    uint64_t used_bytes;       /* with padding, and with the free blocks in threads' caches */
    uint64_t pinned_bytes;     /* free, on pages or in slabs that are in use */
    uint64_t releasable_bytes; /* pages that are wholly free */
    /* Under glibc, the parts of those at the top of the main heap, and of all and of one threads' arenas. */
    uint64_t main_top_bytes;
    uint64_t thread_top_bytes;
    uint64_t largest_top_bytes;
    SizeUse pinners[SPACE_MAX_PINNERS]; /* those that pin most, greatest first; the rest are zeroes */
} HeapSpace;

/* Lists the class if it is among those that pin most. The totals stay as they are. */
static inline void heap_space_offer(HeapSpace *space, SizeUse size)
{
    for (SizeUse *listed = space->pinners; listed < space->pinners + SPACE_MAX_PINNERS; listed++) {
        if (size.pinned_bytes > listed->pinned_bytes) {
            SizeUse lesser = *listed;
            *listed = size;
            size = lesser;
        }
    }
}

static inline uint64_t heap_space_all_bytes(const HeapSpace *space)
{
    return space->used_bytes + space->pinned_bytes + space->releasable_bytes;
}

/* Of several allocators in one process, only the largest counts. Either may be no statement. */
static inline bool heap_space_replaces(const HeapSpace *space, const HeapSpace *earlier)
{
    return *space->allocator && (strcmp(space->allocator, earlier->allocator) == 0 ||
                                 heap_space_all_bytes(space) >= heap_space_all_bytes(earlier));
}

/* Returns how many details it wrote. They borrow from `space`. */
static inline size_t heap_space_to_details(const HeapSpace *space, Detail details[SPACE_MAX_DETAILS])
{
    size_t count = 0;
    details[count++] =
        (Detail){DETAIL_HEAP_SPACE,
                 {space->flags, space->used_bytes, space->pinned_bytes, space->releasable_bytes,
                  space->main_top_bytes, space->thread_top_bytes, space->largest_top_bytes},
                 space->allocator,
                 strlen(space->allocator)};
    for (const SizeUse *size = space->pinners; count < SPACE_MAX_DETAILS && size->pinned_bytes; size++)
        details[count++] = (Detail){DETAIL_SIZE_CLASS, .numbers = {size->least_bytes, size->most_bytes,
                                                                   size->used_bytes, size->pinned_bytes}};
    return count;
}

/* Takes a detail of either kind. No amount exceeds `most_bytes` afterwards. */
static inline void heap_space_take_detail(HeapSpace *space, const Detail *detail, uint64_t most_bytes)
{
    uint64_t n[DETAIL_MAX_NUMBERS];
    for (size_t i = 0; i < DETAIL_MAX_NUMBERS; i++)
        n[i] = detail->numbers[i] < most_bytes ? detail->numbers[i] : most_bytes;
    if (detail->kind == DETAIL_SIZE_CLASS) {
        heap_space_offer(space, (SizeUse){n[0], n[1], n[2], n[3]});
        return;
    }
    *space = (HeapSpace){"", detail->numbers[0], n[1], n[2], n[3], n[4], n[5], .largest_top_bytes = n[6]};
    if (detail->text_bytes < sizeof space->allocator)
        memcpy(space->allocator, detail->text, detail->text_bytes);
}
