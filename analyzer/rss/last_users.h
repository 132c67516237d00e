/*
 * Whose block last lay at each mark of the heap. Only the blocks that cover a mark are noted, which leaves
 * most frees of small blocks free of cost.
 */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/rss/rss_point.h"

typedef struct {
    uint32_t site;
    uint32_t size_bytes; /* 1 at least, and cut to fit; 0 if no block is known to have lain here */
} LastUser;

typedef struct {
    const Heap *heap;
    uint64_t page_bytes;
    RowBytes largest_unmapped; /* see PageCensus */
    unsigned shift;            /* its steps are 2^this marks long */
    GHashTable *leaves;
    uint64_t last_number; /* of `last_leaf`, which is NULL if there is no such leaf */
    LastUser *last_leaf;
} LastUsers;

LastUsers last_users_make(const Heap *heap, uint64_t page_bytes);
void last_users_clear(LastUsers *users);

static inline uint64_t last_users_step_bytes(const LastUsers *users)
{
    return (uint64_t)MARK_STEP_BYTES << users->shift;
}

/* In a sampled log every end counts, so the observer must want every change. */
static inline bool last_users_want(const LastUsers *users, const BlockChange *change)
{
    return change->is_notable || change->kind == BLOCK_LAY ||
           (users->heap->sample_interval_bytes && change->kind == BLOCK_ENDED && !change->is_loan);
}

/* Takes a change that they want. */
void last_users_take(LastUsers *users, const BlockChange *change);

/* The user of the nearest step that has one, if any is close. */
LastUser last_users_find(LastUsers *users, uint64_t address);

/* Visits each step that has a user, by rising address. */
void last_users_visit(const LastUsers *users, void (*visit)(void *context, uint64_t address, LastUser user),
                      void *context);
