/* The memory behind the live-block table. */
#include "analyzer/heap/live_blocks.h"

#include "analyzer/base/large_array.h"

#include <glib.h>
#include <sys/mman.h>

G_STATIC_ASSERT(sizeof(Block) == 24);
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* block_fill() knows where the fields lie */

/* Capacities, in slots. While the table is small, short probes matter more than memory. */
enum {
    FIRST_CAPACITY = 1024,
    MALLOC_CAPACITY = 16 << 10,
    SPARSE_CAPACITY = 256 << 10,
    PIECE_CAPACITY = 256 << 10, /* three huge pages */
};

static size_t block_limit(size_t capacity)
{
    if (capacity <= SPARSE_CAPACITY)
        return capacity / (capacity <= MALLOC_CAPACITY ? 8 : 4);
    return capacity <= BLOCK_HALF_FULL_CAPACITY ? capacity / 2 : capacity / 4 * 3;
}

/* About as many as searches take if homes are random, and the table is as full as it gets. */
static LiveBlocks allow_steps(LiveBlocks blocks)
{
    blocks.spare_steps = blocks.is_scrambled ? INT64_MAX / 2 : (int64_t)blocks.capacity / 4;
    blocks.steps_per_claim = blocks.capacity <= SPARSE_CAPACITY            ? 1
                             : blocks.capacity <= BLOCK_HALF_FULL_CAPACITY ? 2
                                                                           : 6;
    return blocks;
}

static size_t mapped_bytes(size_t capacity)
{
    return (capacity * sizeof(Block) + HUGE_PAGE_BYTES - 1) & -(size_t)HUGE_PAGE_BYTES;
}

/* Probes are random, so with small pages nearly each one would miss the TLB. */
static Block *slots_new(size_t capacity)
{
    if (capacity <= MALLOC_CAPACITY)
        return g_new0(Block, capacity);
    size_t size_bytes = mapped_bytes(capacity);
    char *start =
        mmap(NULL, size_bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        g_error("failed to allocate the table of live blocks");
    size_t lead_bytes = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (lead_bytes)
        munmap(start, lead_bytes);
    munmap(start + lead_bytes + size_bytes, HUGE_PAGE_BYTES - lead_bytes);
    madvise(start + lead_bytes, size_bytes, MADV_HUGEPAGE);
    return (Block *)(void *)(start + lead_bytes);
}

void live_blocks_init(LiveBlocks *blocks)
{
    *blocks = allow_steps(
        (LiveBlocks){slots_new(FIRST_CAPACITY), FIRST_CAPACITY, .room = block_limit(FIRST_CAPACITY)});
}

void live_blocks_destroy(LiveBlocks *blocks)
{
    if (blocks->capacity <= MALLOC_CAPACITY)
        g_free(blocks->slots);
    else
        munmap(blocks->slots, mapped_bytes(blocks->capacity));
}

/* The new table fills from its start as the old one is given back, so the two are never resident at once. */
static void grow(LiveBlocks *blocks)
{
    size_t capacity =
        blocks->capacity <= BLOCK_HALF_FULL_CAPACITY ? blocks->capacity * 2 : blocks->capacity / 320 * 448;
    LiveBlocks grown = {slots_new(capacity), capacity, block_limit(capacity) - block_limit(blocks->capacity),
                        .is_scrambled = blocks->is_scrambled};
    BlockCursor cursor = {0};
    Block *kept = blocks->slots;
    for (const Block *block; (block = live_blocks_next(blocks, &cursor));) {
        *live_blocks_probe(&grown, block->address) = *block;
        if (block - kept >= PIECE_CAPACITY) {
            madvise(kept, PIECE_CAPACITY * sizeof(Block), MADV_DONTNEED);
            kept += PIECE_CAPACITY;
        }
    }
    live_blocks_destroy(blocks);
    *blocks = grown;
}

/*
 * In place: a block takes the first slot from its new home on that is not settled, and ousts what is there.
 */
static void scramble(LiveBlocks *blocks)
{
    g_autofree uint64_t *settled = g_new0(uint64_t, blocks->capacity / 64);
    blocks->is_scrambled = true;
    for (size_t from = 0; from < blocks->capacity; from++) {
        while (blocks->slots[from].is_used && !(settled[from / 64] >> from % 64 & 1)) {
            size_t to = (size_t)(live_blocks_home(blocks, blocks->slots[from].address) - blocks->slots);
            while (settled[to / 64] >> to % 64 & 1)
                to = to + 1 < blocks->capacity ? to + 1 : 0;
            settled[to / 64] |= (uint64_t)1 << to % 64;
            Block ousted = blocks->slots[to];
            blocks->slots[to] = blocks->slots[from];
            blocks->slots[from] = ousted;
        }
    }
}

void live_blocks_rebuild(LiveBlocks *blocks)
{
    if (blocks->spare_steps < 0)
        scramble(blocks);
    if (!blocks->room)
        grow(blocks);
    *blocks = allow_steps(*blocks);
}

bool live_blocks_advance(const LiveBlocks *blocks, BlockCursor *cursor)
{
    uint64_t used = 0;
    for (; !used && cursor->end < blocks->capacity; cursor->end += 64) {
        const Block *slots = &blocks->slots[cursor->end];
#pragma GCC unroll 16
        for (unsigned i = 0; i < 64; i++)
            used |= (uint64_t)slots[i].is_used << i;
    }
    cursor->left = used;
    return used != 0;
}
