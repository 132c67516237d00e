/* A copy of the live blocks in order of address, which finds the block around any address. */
#pragma once

#include "analyzer/heap/live_blocks.h"
#include "preload/format/events.h"

#include <glib.h>

enum {
    INDEX_SIZE_BITS = 36, /* only the first 64 GiB of a larger block are looked at */
    INDEX_BIRTH_BITS = 6,
    INDEX_SPAN_SHIFT = 22,
    INDEX_RECENT_SPANS = 4096,
    INDEX_FILTER_SPANS = 1 << 16,
};

#define BLOCK_NONE UINT32_MAX

typedef struct {
    uint64_t address : BLOCK_ADDRESS_BITS;
    uint64_t is_reported : 1;          /* through heapprof.h */
    uint64_t birth : INDEX_BIRTH_BITS; /* the 64th of the process's life in which it was allocated */
    uint64_t size_bytes : INDEX_SIZE_BITS;
    uint64_t site : BLOCK_SITE_BITS;
} IndexedBlock;

/* The blocks are in three runs: those that hold no other, the lenders, and any that were appended. */
typedef struct {
    IndexedBlock *blocks;
    uint32_t count;
    uint32_t plain_count;  /* these two runs rise, and the blocks of each are disjoint */
    uint32_t lender_count; /* see lenders.h; any other block that lies inside another is left out */
    uint64_t *lent_bytes;  /* by lender, from 0 */
    /* The rest is private. Addresses are divided into spans, and a span with many blocks into cells. */
    struct IndexSpan *spans; /* those in which a block starts, rising, and one past the last */
    uint32_t span_count;
    struct IndexCell *cells;
    uint32_t recent[INDEX_RECENT_SPANS];      /* by a span's low bits: its last known place in `spans` */
    uint64_t filter[INDEX_FILTER_SPANS / 64]; /* by the same: whether any block may lie in it */
} BlockIndex;

typedef struct {
    uint64_t start_tick; /* of the process */
    uint64_t first_tick; /* blocks that were allocated before this are left out */
    uint64_t now_tick;
} IndexTimes;

BlockIndex *block_index_new(const LiveBlocks *live, IndexTimes times);
void block_index_free(BlockIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockIndex, block_index_free)

/* Gives these blocks the next numbers. They are not found by their addresses. */
void block_index_append(BlockIndex *index, const IndexedBlock *blocks, uint32_t count);

/* How many plain blocks start at or before an address. */
uint32_t block_index_rank(BlockIndex *index, uint64_t address);

/* Makes two later searches quicker. An address should come first as `far` and then as `near`. */
void block_index_prefetch(const BlockIndex *index, uint64_t far, uint64_t near);

/* The first lender that ends after an address, or BLOCK_NONE. */
uint32_t block_index_next_lender(const BlockIndex *index, uint64_t address);

/* The lender around an address, or BLOCK_NONE. */
static inline uint32_t block_index_find_lender(const BlockIndex *index, uint64_t address)
{
    uint32_t lender = index->lender_count ? block_index_next_lender(index, address) : BLOCK_NONE;
    return lender != BLOCK_NONE && index->blocks[lender].address <= address ? lender : BLOCK_NONE;
}

/* A quick test that most addresses outside the heap fail. */
static inline bool block_index_may_hold(const BlockIndex *index, uint64_t address)
{
    uint64_t span = (address >> INDEX_SPAN_SHIFT) % INDEX_FILTER_SPANS;
    return index->filter[span / 64] >> span % 64 & 1;
}

/* The innermost block that an address points into, or BLOCK_NONE. Low tag bits count, however small it is. */
static inline uint32_t block_index_find(BlockIndex *index, uint64_t address)
{
    if (!block_index_may_hold(index, address))
        return BLOCK_NONE;
    uint32_t rank = block_index_rank(index, address);
    const IndexedBlock *block = &index->blocks[rank - (rank > 0)];
    return rank && address - block->address < MAX((uint64_t)block->size_bytes, sizeof address)
               ? rank - 1
               : block_index_find_lender(index, address);
}

static inline bool block_index_is_lender(const BlockIndex *index, uint32_t block)
{
    return block - index->plain_count < index->lender_count;
}

/* Without the bytes that it has lent. */
static inline uint64_t block_index_own_bytes(const BlockIndex *index, uint32_t block)
{
    return index->blocks[block].size_bytes -
           (block_index_is_lender(index, block) ? index->lent_bytes[block - index->plain_count] : 0);
}

static inline uint64_t indexed_block_end(const IndexedBlock *block)
{
    return (uint64_t)block->address + (uint64_t)block->size_bytes;
}

/* Its address as events and the table have it. */
static inline uint64_t indexed_block_key(const IndexedBlock *block)
{
    return (uint64_t)block->address | (block->is_reported ? RAW_ADDRESS_REPORTED : 0);
}

/* The block as the table has it now, or NULL if none is live at its address. */
const Block *indexed_block_now(const IndexedBlock *block, const LiveBlocks *live);
