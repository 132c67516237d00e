/* A copy of the live blocks in order of address, which finds the block around any address. */
#pragma once

#include "analyzer/heap/live_blocks.h"

#include <glib.h>

enum {
    INDEX_SIZE_BITS = 36, /* only the first 64 GiB of a larger block are looked at */
    INDEX_SPAN_SHIFT = 22,
    INDEX_CELL_SHIFT = 10,
    INDEX_SPAN_CELLS = 1 << (INDEX_SPAN_SHIFT - INDEX_CELL_SHIFT),
    INDEX_RECENT_SPANS = 4096,
};

#define BLOCK_NONE UINT32_MAX

typedef struct {
    uint64_t address : 63;
    uint64_t is_reported : 1; /* through heapprof.h */
    uint64_t size_bytes : INDEX_SIZE_BITS;
    uint64_t site : BLOCK_SITE_BITS;
} IndexedBlock;

/* Addresses are divided into spans, and the spans in which a block starts into cells. */
typedef struct {
    IndexedBlock *blocks; /* disjoint: one that lies inside another is left out */
    uint32_t count;
    uint64_t low; /* every block lies within so many bytes from here */
    uint64_t reach_bytes;
    uint64_t *spans; /* their numbers, rising */
    uint32_t span_count;
    uint32_t *cells; /* for each, how many blocks start before it; and one past the last */
    uint32_t recent[INDEX_RECENT_SPANS]; /* by a span's low bits: its last known place in `spans` */
} BlockIndex;

/* Takes the blocks that were allocated at or after a tick. */
BlockIndex *block_index_new(const LiveBlocks *live, uint64_t first_tick);
void block_index_free(BlockIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockIndex, block_index_free)

/* How many blocks start at or before an address. */
uint32_t block_index_rank(BlockIndex *index, uint64_t address);

/* The block that an address points into, or BLOCK_NONE. Low tag bits count, however small the block. */
static inline uint32_t block_index_find(BlockIndex *index, uint64_t address)
{
    uint32_t rank = address - index->low < index->reach_bytes ? block_index_rank(index, address) : 0;
    const IndexedBlock *block = &index->blocks[rank - (rank > 0)];
    return rank && address - block->address < MAX((uint64_t)block->size_bytes, sizeof address) ? rank - 1
                                                                                               : BLOCK_NONE;
}

static inline uint64_t indexed_block_end(const IndexedBlock *block)
{
    return (uint64_t)block->address + (uint64_t)block->size_bytes;
}

/* The block as the table has it now, or NULL if none is live at its address. */
const Block *indexed_block_now(const IndexedBlock *block, const LiveBlocks *live);
