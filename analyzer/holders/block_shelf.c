/* Keeps the age of each plain block of the index. */
#include "analyzer/holders/block_shelf.h"

#include "analyzer/base/large_array.h"

enum { PREFETCH_DISTANCE = 16 };

struct BlockShelf {
    BlockIndex *index;
    uint64_t end_tick; /* after every birth */
    uint32_t *ages;    /* by plain block, in ticks before that; 0 if it is not shelved */
};

static uint32_t find_shelved(const BlockShelf *shelf, uint64_t address)
{
    uint32_t rank = block_index_rank(shelf->index, address & ~RAW_ADDRESS_REPORTED);
    return rank && shelf->ages[rank - 1] && indexed_block_key(&shelf->index->blocks[rank - 1]) == address
               ? rank - 1
               : BLOCK_NONE;
}

static inline __attribute__((always_inline)) void prefetch_later(const LiveBlocks *live,
                                                                 const BlockIndex *index, uint32_t block)
{
    if (block + PREFETCH_DISTANCE < index->plain_count)
        live_blocks_prefetch(live, indexed_block_key(&index->blocks[block + PREFETCH_DISTANCE]));
}

/* Of two empty blocks at one address, a search finds only the second. Returns how many it has shelved. */
static uint64_t note_ages(BlockShelf *shelf, const LiveBlocks *live)
{
    const BlockIndex *index = shelf->index;
    uint64_t count = 0;
    for (uint32_t number = 0; number < index->plain_count; number++) {
        const IndexedBlock *block = &index->blocks[number];
        prefetch_later(live, index, number);
        const Block *whole = indexed_block_now(block, live);
        uint64_t age_ticks = shelf->end_tick - whole->birth_tick;
        bool is_hidden = number + 1 < index->plain_count && block[1].address == block->address;
        if (whole->size_bytes == block->size_bytes && age_ticks <= UINT32_MAX && !is_hidden)
            shelf->ages[number] = (uint32_t)age_ticks;
        count += shelf->ages[number] != 0;
    }
    return count;
}

BlockShelf *block_shelf_new(LiveBlocks *live, uint64_t block_count, BlockIndex *index, uint64_t now_tick)
{
    BlockShelf *shelf = g_new(BlockShelf, 1);
    *shelf = (BlockShelf){index, (now_tick & BLOCK_FIELD_MAX(BLOCK_TICK_BITS)) + 1,
                          LARGE_ARRAY_NEW(uint32_t, (size_t)index->plain_count + 1)};
    bool has_rest = note_ages(shelf, live) < block_count;
    LiveBlocks rest;
    live_blocks_init(&rest);
    BlockCursor cursor = {0};
    for (const Block *block; has_rest && (block = live_blocks_next(live, &cursor));)
        if (find_shelved(shelf, block->address) == BLOCK_NONE)
            *live_blocks_claim(&rest, block->address) = *block;
    live_blocks_destroy(live);
    *live = rest;
    return shelf;
}

void block_shelf_free(BlockShelf *shelf)
{
    g_free(shelf->ages);
    g_free(shelf);
}

const IndexedBlock *block_shelf_take(BlockShelf *shelf, uint64_t address)
{
    uint32_t block = find_shelved(shelf, address);
    if (block == BLOCK_NONE)
        return NULL;
    shelf->ages[block] = 0;
    return &shelf->index->blocks[block];
}

KnownAmount block_shelf_birth_tick(const BlockShelf *shelf, uint32_t block)
{
    return block < shelf->index->plain_count && shelf->ages[block]
               ? amount_known(shelf->end_tick - shelf->ages[block])
               : (KnownAmount){0};
}

void block_shelf_restore(const BlockShelf *shelf, LiveBlocks *live, const uint32_t *sites)
{
    const BlockIndex *index = shelf->index;
    for (uint32_t number = 0; number < index->plain_count; number++) {
        const IndexedBlock *block = &index->blocks[number];
        uint64_t address = indexed_block_key(block);
        prefetch_later(live, index, number);
        if (shelf->ages[number])
            block_fill(live_blocks_claim(live, address), address, 0, true, block->size_bytes, 0,
                       sites[block->site], shelf->end_tick - shelf->ages[number]);
    }
}
