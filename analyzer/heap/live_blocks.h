/*
 * The blocks that are live at this point of a log, by address. Every event passes through here, so the
 * table is our own: open addressing over 24-byte entries. A large table costs at most 46 bytes a block, also
 * while it grows.
 *
 * Blocks mostly lie in rows, which a multiplication by the golden ratio spreads more evenly than chance
 * would, so that searches are short even in a full table. It bunches up rows of some steps, though. A table
 * whose searches get long therefore changes for good to a hash that scrambles.
 */
#pragma once

#include "analyzer/base/hash.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_ADDRESS_BITS = 56,
    BLOCK_ORDINAL_BITS = 5,
    BLOCK_SIZE_BITS = 42,
    BLOCK_THREAD_BITS = 22,
    BLOCK_SITE_BITS = 28,
    BLOCK_TICK_BITS = 36,
    BLOCK_HALF_FULL_CAPACITY = 1 << 20, /* a larger table gets fuller, and its probes longer */
};

/* The greatest value of a field that is `bits` wide. */
#define BLOCK_FIELD_MAX(bits) (((uint64_t)1 << (bits)) - 1)

typedef union {
    struct {
        uint64_t address : BLOCK_ADDRESS_BITS;
        uint64_t ordinal : BLOCK_ORDINAL_BITS; /* its place among its thread's recent calls */
        uint64_t is_used : 1;
        uint64_t is_in_range : 1; /* it was allocated in the chosen range of time */
        uint64_t is_grown : 1;    /* it replaced a smaller block */
        uint64_t size_bytes : BLOCK_SIZE_BITS;
        uint64_t thread : BLOCK_THREAD_BITS;
        uint64_t site : BLOCK_SITE_BITS;
        uint64_t birth_tick : BLOCK_TICK_BITS;
    };
    /* Stores to single fields stall the wider loads that follow, so the hot path writes these. */
    uint64_t words[3];
} Block;

typedef struct {
    Block *slots;
    size_t capacity;         /* a multiple of 64 */
    size_t room;             /* how many more blocks it takes before it grows */
    int64_t spare_steps;     /* how many more its searches may take before it scrambles */
    int32_t steps_per_claim; /* that each new block adds to those */
    bool is_scrambled;
} LiveBlocks;

/* Starts as all zeroes. */
typedef struct {
    size_t end;    /* of the 64 slots that are being visited */
    uint64_t left; /* a bit for each of their blocks that is still to come */
} BlockCursor;

void live_blocks_init(LiveBlocks *blocks);
void live_blocks_destroy(LiveBlocks *blocks);

/* Grows or scrambles the table, as it needs. */
void live_blocks_rebuild(LiveBlocks *blocks);

/* Moves a cursor on to the next slots that hold a block. Returns false at the end. */
bool live_blocks_advance(const LiveBlocks *blocks, BlockCursor *cursor);

/* Visits each block once, in no useful order, then returns NULL. */
static inline const Block *live_blocks_next(const LiveBlocks *blocks, BlockCursor *cursor)
{
    if (!cursor->left && !live_blocks_advance(blocks, cursor))
        return NULL;
    const Block *block = &blocks->slots[cursor->end - 64 + (size_t)__builtin_ctzll(cursor->left)];
    cursor->left &= cursor->left - 1;
    return block;
}

/*
 * Makes `slot` a used block that has not grown. Only the ordinal and the tick may be wider than their fields.
 */
static inline void block_fill(Block *slot, uint64_t address, uint64_t ordinal, bool is_in_range,
                              uint64_t size_bytes, uint64_t thread, uint64_t site, uint64_t birth_tick)
{
    uint64_t flags = 1 | (uint64_t)is_in_range << 1;
    slot->words[0] = address | ((ordinal & BLOCK_FIELD_MAX(BLOCK_ORDINAL_BITS)) | flags << BLOCK_ORDINAL_BITS)
                                   << BLOCK_ADDRESS_BITS;
    slot->words[1] = size_bytes | thread << BLOCK_SIZE_BITS;
    slot->words[2] = site | birth_tick << BLOCK_SITE_BITS;
}

static inline void block_mark_grown(Block *block)
{
    /* The empty statement keeps the compiler from storing only the byte that changes. */
    uint64_t first = block->words[0];
    __asm__("" : "+r"(first));
    block->words[0] = first | (Block){.is_grown = true}.words[0];
}

static inline void block_copy(Block *to, const Block *from)
{
    /* The empty statement keeps the compiler from joining the loads into one that spans two recent stores. */
    uint64_t first = from->words[0];
    __asm__("" : "+r"(first));
    uint64_t second = from->words[1];
    __asm__("" : "+r"(second));
    to->words[0] = first;
    to->words[1] = second;
    to->words[2] = from->words[2];
}

/* Homes keep their order when the table grows. */
static inline Block *live_blocks_home(const LiveBlocks *blocks, uint64_t address)
{
    uint64_t hash = __builtin_expect(blocks->is_scrambled, 0)
                        ? hash_number(address)
                        : (address >> 4 | address << 60) * GOLDEN_FACTOR;
    return &blocks->slots[(size_t)(((unsigned __int128)hash * blocks->capacity) >> 64)];
}

/* The block at `address`, or else the unused slot where it belongs. */
static inline Block *live_blocks_probe(const LiveBlocks *blocks, uint64_t address)
{
    Block *slot = live_blocks_home(blocks, address);
    while (slot->is_used && slot->address != address)
        if (++slot == blocks->slots + blocks->capacity)
            slot = blocks->slots;
    return slot;
}

/* Unless this is inlined at once, gcc finds that it has no effect and drops the call. */
static inline __attribute__((always_inline)) void live_blocks_prefetch(const LiveBlocks *blocks,
                                                                       uint64_t address)
{
    const char *home = (const char *)live_blocks_home(blocks, address);
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + 64, 1);
    if (blocks->capacity > BLOCK_HALF_FULL_CAPACITY) {
        __builtin_prefetch(home + 128, 1);
        __builtin_prefetch(home + 192, 1);
    }
}

/* The slot for `address`, which the caller must fill. If it `is_used`, it holds an older block. */
static inline Block *live_blocks_claim(LiveBlocks *blocks, uint64_t address)
{
    if (__builtin_expect(!blocks->room || blocks->spare_steps < 0, 0))
        live_blocks_rebuild(blocks);
    int64_t steps = 0;
    Block *slot = live_blocks_home(blocks, address);
    for (; slot->is_used && slot->address != address; steps++)
        if (++slot == blocks->slots + blocks->capacity)
            slot = blocks->slots;
    blocks->spare_steps += blocks->steps_per_claim - steps;
    blocks->room -= !slot->is_used;
    return slot;
}

/* NULL if no block is live at `address`. The pointer lasts until the table changes. */
static inline Block *live_blocks_find(LiveBlocks *blocks, uint64_t address)
{
    Block *slot = live_blocks_probe(blocks, address);
    return slot->is_used ? slot : NULL;
}

/* Moves the block at `address` out of the table. Returns false if there is none. */
static inline __attribute__((always_inline)) bool live_blocks_take(LiveBlocks *blocks, uint64_t address,
                                                                   Block *block)
{
    const LiveBlocks table = *blocks;
    Block *hole = live_blocks_probe(&table, address);
    if (!hole->is_used)
        return false;
    block_copy(block, hole);
    blocks->room++;
    /* Later entries of the run move back into the hole, so the table never holds tombstones. */
    for (Block *slot = hole;;) {
        if (++slot == table.slots + table.capacity)
            slot = table.slots;
        if (!slot->is_used)
            break;
        const Block *home = live_blocks_home(&table, slot->address);
        /* Unsigned differences keep the order of the distances when the run wraps around. */
        bool may_move = (uintptr_t)slot - (uintptr_t)home >= (uintptr_t)slot - (uintptr_t)hole;
        /* A copy into the hole does no harm either way, and spares a branch that cannot be predicted. */
        block_copy(hole, slot);
        hole = may_move ? slot : hole;
    }
    hole->words[0] = 0;
    return true;
}
