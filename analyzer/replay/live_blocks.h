/*
 * The blocks that are live at this point of a replay, by address. Every event passes through here, so the
 * table is our own: open addressing over 24-byte entries, in shards that grow one at a time. A large table
 * costs at most 46 bytes a block, also while it grows.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BLOCK_ADDRESS_BITS = 56,
    BLOCK_TURN_BITS = 5,
    BLOCK_SIZE_BITS = 42,
    BLOCK_THREAD_BITS = 22,
    BLOCK_SITE_BITS = 28,
    BLOCK_TICK_BITS = 36,
    BLOCK_SHARD_BITS = 5,
    BLOCK_SHARD_COUNT = 1 << BLOCK_SHARD_BITS,
};

/* The greatest value of a field that is `bits` wide. */
#define BLOCK_FIELD_MAX(bits) (((uint64_t)1 << (bits)) - 1)

typedef struct {
    uint64_t address : BLOCK_ADDRESS_BITS;
    uint64_t turn : BLOCK_TURN_BITS; /* its place among its thread's recent calls */
    uint64_t is_used : 1;
    uint64_t is_in_range : 1; /* it was allocated in the chosen range of time */
    uint64_t is_grown : 1;    /* it replaced a smaller block */
    uint64_t size_bytes : BLOCK_SIZE_BITS;
    uint64_t thread : BLOCK_THREAD_BITS;
    uint64_t site : BLOCK_SITE_BITS;
    uint64_t birth_tick : BLOCK_TICK_BITS;
} Block;

typedef struct {
    Block *slots;
    uint32_t capacity;
    uint32_t room; /* how many more blocks it takes before it grows */
} BlockShard;

typedef struct {
    BlockShard shards[BLOCK_SHARD_COUNT];
} LiveBlocks;

/* Starts as all zeroes. */
typedef struct {
    uint32_t shard;
    uint32_t slot;
} BlockCursor;

void live_blocks_init(LiveBlocks *blocks);
void live_blocks_destroy(LiveBlocks *blocks);

/* Visits each block once, in no useful order, then returns NULL. */
const Block *live_blocks_next(const LiveBlocks *blocks, BlockCursor *cursor);

void block_shard_grow(BlockShard *shard);

static inline uint64_t block_hash(uint64_t address)
{
    uint64_t hash = address * 0x9e3779b97f4a7c15U;
    return (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
}

static inline BlockShard *live_blocks_shard(LiveBlocks *blocks, uint64_t hash)
{
    return &blocks->shards[hash >> (64 - BLOCK_SHARD_BITS)];
}

static inline Block *block_shard_home(const BlockShard *shard, uint64_t hash)
{
    return &shard->slots[((hash << BLOCK_SHARD_BITS >> 32) * shard->capacity) >> 32];
}

/* The block at `address`, or else the unused slot where it belongs. */
static inline Block *block_shard_probe(const BlockShard *shard, uint64_t hash, uint64_t address)
{
    Block *slot = block_shard_home(shard, hash);
    while (slot->is_used && slot->address != address)
        if (++slot == shard->slots + shard->capacity)
            slot = shard->slots;
    return slot;
}

/* Unless this is inlined at once, gcc finds that it has no effect and drops the call. */
static inline __attribute__((always_inline)) void live_blocks_prefetch(LiveBlocks *blocks, uint64_t address)
{
    uint64_t hash = block_hash(address);
    const char *home = (const char *)block_shard_home(live_blocks_shard(blocks, hash), hash);
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + 64, 1);
    __builtin_prefetch(home + 128, 1);
}

/* The slot for `address`, which the caller must fill. If it `is_used`, it holds an older block. */
static inline Block *live_blocks_claim(LiveBlocks *blocks, uint64_t address)
{
    uint64_t hash = block_hash(address);
    BlockShard *shard = live_blocks_shard(blocks, hash);
    if (__builtin_expect(!shard->room, 0))
        block_shard_grow(shard);
    Block *slot = block_shard_probe(shard, hash, address);
    shard->room -= !slot->is_used;
    return slot;
}

/* NULL if no block is live at `address`. The pointer lasts until the table changes. */
static inline Block *live_blocks_find(LiveBlocks *blocks, uint64_t address)
{
    uint64_t hash = block_hash(address);
    Block *slot = block_shard_probe(live_blocks_shard(blocks, hash), hash, address);
    return slot->is_used ? slot : NULL;
}

/* Moves the block at `address` out of the table. Returns false if there is none. */
static inline bool live_blocks_take(LiveBlocks *blocks, uint64_t address, Block *block)
{
    uint64_t hash = block_hash(address);
    BlockShard *shard = live_blocks_shard(blocks, hash);
    Block *hole = block_shard_probe(shard, hash, address);
    if (!hole->is_used)
        return false;
    *block = *hole;
    shard->room++;
    /* Later entries of the run move back into the hole, so the table never holds tombstones. */
    for (Block *slot = hole;;) {
        if (++slot == shard->slots + shard->capacity)
            slot = shard->slots;
        if (!slot->is_used)
            break;
        const Block *home = block_shard_home(shard, block_hash(slot->address));
        /* Unsigned differences keep the order of the distances when the run wraps around. */
        if ((uintptr_t)slot - (uintptr_t)home >= (uintptr_t)slot - (uintptr_t)hole) {
            *hole = *slot;
            hole = slot;
        }
    }
    hole->is_used = false;
    return true;
}
