/*
 * Whose block last lay at each place of the heap. Only blocks that cover a multiple of OWNER_STEP_BYTES are
 * noted: a share chosen by bytes, which leaves most frees of small blocks free of cost.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { OWNER_STEP_BYTES = 16 << 10, OWNER_MARGIN_BYTES = 16 };

typedef struct {
    uint32_t row;
    uint32_t thread; /* plus one; 0 if no block is known to have lain here */
} PageOwner;

/* Starts as all zeroes. */
typedef struct {
    GHashTable *leaves;
    uint64_t last_number; /* of `last_leaf`, which is NULL if there is no such leaf */
    PageOwner *last_leaf;
} PageOwners;

/* The margin takes in the allocator's header, so that some block covers nearly every step. */
static inline bool block_covers_owner_step(uint64_t address, uint64_t size_bytes)
{
    return ((address - OWNER_MARGIN_BYTES) ^ (address + size_bytes + OWNER_MARGIN_BYTES)) >= OWNER_STEP_BYTES;
}

/* Unless the owner `replaces` others, it takes only places that have none. */
void page_owners_note(PageOwners *owners, uint64_t address, uint64_t size_bytes, PageOwner owner,
                      bool replaces);

/* The owner of the nearest step that has one, if any is close. */
PageOwner page_owners_find(PageOwners *owners, uint64_t address);

void page_owners_clear(PageOwners *owners);
