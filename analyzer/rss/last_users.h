/*
 * Whose block last lay at each mark of the heap. Only the blocks that cover a mark are noted, which leaves
 * most frees of small blocks free of cost.
 */
#pragma once

#include "analyzer/heap/block_change.h"

#include <glib.h>

typedef struct {
    uint32_t site;
    uint32_t size_bytes; /* 1 at least, and cut to fit; 0 if no block is known to have lain here */
} LastUser;

/* Starts as all zeroes. */
typedef struct {
    unsigned shift;  /* its steps are 2^this marks long */
    bool rounds_out; /* a block takes each step that it touches */
    GHashTable *leaves;
    uint64_t last_number; /* of `last_leaf`, which is NULL if there is no such leaf */
    LastUser *last_leaf;
} LastUsers;

static inline uint64_t last_users_step_bytes(const LastUsers *users)
{
    return (uint64_t)MARK_STEP_BYTES << users->shift;
}

/* Unless the user `replaces` others, it takes only places that have none. */
void last_users_note(LastUsers *users, uint64_t address, uint64_t size_bytes, LastUser user, bool replaces);

/* The user of the nearest step that has one, if any is close. */
LastUser last_users_find(LastUsers *users, uint64_t address);

/* Visits each step that has a user, by rising address. */
void last_users_visit(const LastUsers *users, void (*visit)(void *context, uint64_t address, LastUser user),
                      void *context);

void last_users_clear(LastUsers *users);
