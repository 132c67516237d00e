/* The memory behind the live-block table. */
#include "analyzer/replay/live_blocks.h"

#include <glib.h>
#include <sys/mman.h>

G_STATIC_ASSERT(sizeof(Block) == 24);

enum {
    FIRST_CAPACITY = 32,
    SPARSE_CAPACITY = 8192, /* up to here short probes matter more than memory: 6 MiB over all shards */
};

static uint32_t block_limit(uint32_t capacity)
{
    return capacity <= SPARSE_CAPACITY ? capacity / 4 : capacity / 4 * 3;
}

/* Large shards bypass malloc, which would keep the outgrown ones resident. */
static Block *slots_new(uint32_t capacity)
{
    if (capacity <= SPARSE_CAPACITY)
        return g_new0(Block, capacity);
    size_t size_bytes = capacity * sizeof(Block);
    void *slots = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED)
        g_error("out of memory for the table of live blocks");
    madvise(slots, size_bytes, MADV_HUGEPAGE);
    return slots;
}

static void slots_free(const BlockShard *shard)
{
    if (shard->capacity <= SPARSE_CAPACITY)
        g_free(shard->slots);
    else
        munmap(shard->slots, shard->capacity * sizeof(Block));
}

void live_blocks_init(LiveBlocks *blocks)
{
    for (size_t i = 0; i < BLOCK_SHARD_COUNT; i++)
        blocks->shards[i] =
            (BlockShard){slots_new(FIRST_CAPACITY), FIRST_CAPACITY, block_limit(FIRST_CAPACITY)};
}

void live_blocks_destroy(LiveBlocks *blocks)
{
    for (size_t i = 0; i < BLOCK_SHARD_COUNT; i++)
        slots_free(&blocks->shards[i]);
}

void block_shard_grow(BlockShard *shard)
{
    uint32_t capacity = shard->capacity <= SPARSE_CAPACITY ? shard->capacity * 2 : shard->capacity / 5 * 7;
    BlockShard grown = {slots_new(capacity), capacity, block_limit(capacity) - block_limit(shard->capacity)};
    for (const Block *block = shard->slots; block < shard->slots + shard->capacity; block++)
        if (block->is_used)
            *block_shard_probe(&grown, block_hash(block->address), block->address) = *block;
    slots_free(shard);
    *shard = grown;
}

const Block *live_blocks_next(const LiveBlocks *blocks, BlockCursor *cursor)
{
    for (; cursor->shard < BLOCK_SHARD_COUNT; cursor->shard++, cursor->slot = 0) {
        const BlockShard *shard = &blocks->shards[cursor->shard];
        while (cursor->slot < shard->capacity) {
            const Block *block = &shard->slots[cursor->slot++];
            if (block->is_used)
                return block;
        }
    }
    return NULL;
}
