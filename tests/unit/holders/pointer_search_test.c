/* Finding the block around an address, and the edges that words make, in a memory of the test's own. */
#include "analyzer/holders/pointer_search.h"
#include "preload/format/events.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { BASE = 1 << 30, MEMORY_BYTES = 16 * WINDOW_PAGE_BYTES, ROOT = BASE, SITE_COUNT = 4 };

static uint64_t memory[MEMORY_BYTES / sizeof(uint64_t) + (size_t)2 * WINDOW_MARGIN_WORDS];

static void add_block(LiveBlocks *live, uint64_t address, uint64_t size_bytes, uint32_t site, uint64_t tick)
{
    block_fill(live_blocks_claim(live, address), address, 0, true, size_bytes, 0, site, tick);
}

static void add_inner_blocks(LiveBlocks *live, GRand *random, GArray *all, IndexedBlock outer)
{
    for (uint64_t address = outer.address; address + 40 <= indexed_block_end(&outer); address += 40) {
        if (g_rand_boolean(random))
            continue;
        add_block(live, address | RAW_ADDRESS_REPORTED, 24, 0, 0);
        g_array_append_val(all, ((IndexedBlock){address, true, .size_bytes = 24}));
    }
}

/* Returns the bytes, each counted once. An outer block comes before its inner ones in `all`. */
static uint64_t add_random_blocks(LiveBlocks *live, GRand *random, GArray *all)
{
    static const int most_bytes[] = {8, 40, 600, 40000, 20 << 20};
    uint64_t address = BASE;
    uint64_t total_bytes = 0;
    for (int stretch = 0; stretch < 12; stretch++) {
        int most = most_bytes[g_rand_int_range(random, 0, G_N_ELEMENTS(most_bytes))];
        for (int i = g_rand_int_range(random, 0, most > 1000 ? 20 : 400); i > 0; i--) {
            IndexedBlock block = {address, .size_bytes = (uint64_t)g_rand_int_range(random, 8, most + 1)};
            add_block(live, address, block.size_bytes, 0, 0);
            g_array_append_val(all, block);
            if (most == 600 && block.size_bytes >= 64 && i % 8 == 0)
                add_inner_blocks(live, random, all, block);
            total_bytes += block.size_bytes;
            address += (block.size_bytes + 7) / 8 * 8 + (uint64_t)g_rand_int_range(random, 0, most) / 8 * 8;
        }
    }
    return total_bytes;
}

static void assert_found(BlockIndex *index, const GArray *all, uint64_t address)
{
    const IndexedBlock *inner = NULL;
    for (guint i = 0; i < all->len; i++) {
        const IndexedBlock *block = &g_array_index(all, IndexedBlock, i);
        inner = address - block->address < block->size_bytes ? block : inner;
    }
    uint32_t found = block_index_find(index, address);
    assert_int_equal(found == BLOCK_NONE, !inner);
    assert_true(!inner || (index->blocks[found].address == inner->address &&
                           index->blocks[found].is_reported == inner->is_reported));
}

static void an_address_finds_its_innermost_block(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    unsigned lender_count = 0;
    for (int round = 0; round < 12; round++) {
        LiveBlocks live;
        live_blocks_init(&live);
        g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(IndexedBlock));
        uint64_t total_bytes = add_random_blocks(&live, random, all);
        g_autoptr(BlockIndex) index = block_index_new(&live, (IndexTimes){0});
        assert_int_equal(index->count, all->len);
        for (uint32_t block = 0; block < index->count; block++)
            total_bytes -= block_index_own_bytes(index, block);
        assert_int_equal(total_bytes, 0);
        for (guint i = 0; i < all->len; i++) {
            const IndexedBlock *block = &g_array_index(all, IndexedBlock, i);
            assert_found(index, all, block->address - i % 2);
            assert_found(index, all, indexed_block_end(block) - i / 2 % 2);
        }
        lender_count += index->lender_count;
        live_blocks_destroy(&live);
    }
    assert_true(lender_count > 50);
}

static bool read_memory(void *unused G_GNUC_UNUSED, uint64_t address, uint64_t size_bytes G_GNUC_UNUSED,
                        bool with_files G_GNUC_UNUSED, MemoryWindow *window)
{
    static const bool is_resident[MEMORY_BYTES / WINDOW_PAGE_BYTES];
    uint64_t start = address & -(uint64_t)WINDOW_PAGE_BYTES;
    *window = (MemoryWindow){start, &memory[WINDOW_MARGIN_WORDS + (start - BASE) / sizeof *memory],
                             is_resident, BASE + MEMORY_BYTES};
    return true;
}

static void store(uint64_t address, uint64_t word)
{
    memory[WINDOW_MARGIN_WORDS + (address - BASE) / sizeof *memory] = word;
}

static bool always(void *context G_GNUC_UNUSED, uint64_t word G_GNUC_UNUSED)
{
    return true;
}

/* The site that a node's only edge leads to; it moves the node there. */
static uint32_t follow(const PointerSearch *search, uint32_t *node)
{
    assert_int_equal(search->graph.first_edges[*node + 1] - search->graph.first_edges[*node], 1);
    *node = search->graph.edges[search->graph.first_edges[*node]];
    return search->index->blocks[*node].site;
}

static void a_table_that_moves_during_the_search_stays_on_the_path(void **state G_GNUC_UNUSED)
{
    enum {
        MAP = BASE + 4096,
        ITEM = MAP + 64,
        TABLE = ITEM + 64,
        BUCKET = TABLE + 256,
        UNREACHED = BUCKET + 64
    };
    LiveBlocks live;
    live_blocks_init(&live);
    add_block(&live, MAP, 32, 0, 0);
    add_block(&live, ITEM, 32, 3, 0);
    g_autoptr(BlockIndex) index = block_index_new(&live, (IndexTimes){0});
    add_block(&live, TABLE, 128, 1, 1);
    add_block(&live, BUCKET, 32, 2, 1);
    add_block(&live, UNREACHED, 32, 2, 1);
    g_autoptr(BlockIndex) newer = block_index_new(&live, (IndexTimes){.first_tick = 1});
    store(ROOT, MAP);
    store(MAP + 8, TABLE + 64);
    store(TABLE, BUCKET);
    store(BUCKET, ITEM);
    store(UNREACHED, ITEM);

    SiteWaste sites[SITE_COUNT] = {0};
    PointerSearch search = {index, sites, {read_memory, NULL}, .may_be_newer = always, .most_bytes = 1 << 20};
    pointer_search_start(&search);
    assert_true(pointer_search_root(&search, (RootRange){ROOT, .end = ROOT + 8}, search.memory));
    assert_true(pointer_search_blocks(&search));
    assert_true(pointer_search_newer(&search, newer));
    assert_int_equal(index->count, 4);
    uint32_t node = g_array_index(search.root_pointers, RootPointer, 0).edge;
    for (uint32_t site = 1; site < SITE_COUNT; site++)
        assert_int_equal(follow(&search, &node), site);
    pointer_search_clear(&search);
    live_blocks_destroy(&live);
}

static void an_int_over_an_old_pointer_is_a_weak_edge(void **state G_GNUC_UNUSED)
{
    const uint64_t boundary = 0x7fd600000000;
    const uint64_t start = boundary - (100 << 20);
    LiveBlocks live;
    live_blocks_init(&live);
    add_block(&live, start, 200 << 20, 0, 0);
    g_autoptr(BlockIndex) index = block_index_new(&live, (IndexTimes){0});
    PointerSearch search = {.index = index};
    assert_int_equal(pointer_search_edge(&search, boundary), EDGE_WEAK);
    assert_int_equal(pointer_search_edge(&search, boundary + 1), EDGE_WEAK);
    assert_int_equal(pointer_search_edge(&search, boundary - 1), EDGE_WEAK);
    assert_int_equal(pointer_search_edge(&search, start), 0);
    assert_int_equal(pointer_search_edge(&search, boundary + (50 << 20)), 0);
    live_blocks_destroy(&live);
}

/* Searches four words of a root, where two blocks lie end to end. Returns the edge of the last word. */
static Edge last_edge_of(const uint64_t offsets[4])
{
    enum { FIRST = BASE + 8192, WORDS = BASE + 512 };
    LiveBlocks live;
    live_blocks_init(&live);
    add_block(&live, FIRST, 4096, 0, 0);
    add_block(&live, FIRST + 4096, 4096, 1, 0);
    g_autoptr(BlockIndex) index = block_index_new(&live, (IndexTimes){0});
    for (size_t i = 0; i < 4; i++)
        store(WORDS + 8 * i, FIRST + offsets[i]);
    SiteWaste sites[SITE_COUNT] = {0};
    PointerSearch search = {index, sites, {read_memory, NULL}, .most_bytes = 1 << 20};
    pointer_search_start(&search);
    assert_true(pointer_search_root(&search, (RootRange){WORDS, .end = WORDS + 32}, search.memory));
    Edge edge = g_array_index(search.root_pointers, RootPointer, search.root_pointers->len - 1).edge;
    pointer_search_clear(&search);
    live_blocks_destroy(&live);
    return edge;
}

static void the_end_of_a_buffer_is_a_weak_edge_to_the_next_block(void **state G_GNUC_UNUSED)
{
    enum { ELSEWHERE = 20000 };
    assert_int_equal(last_edge_of((const uint64_t[]){ELSEWHERE, 0, 100, 4096}), 1 | EDGE_WEAK);
    assert_int_equal(last_edge_of((const uint64_t[]){100, 4096, 0, 4096}), 1 | EDGE_WEAK);
    assert_int_equal(last_edge_of((const uint64_t[]){ELSEWHERE, ELSEWHERE, 0, 4096}), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_finds_its_innermost_block),
        cmocka_unit_test(an_int_over_an_old_pointer_is_a_weak_edge),
        cmocka_unit_test(the_end_of_a_buffer_is_a_weak_edge_to_the_next_block),
        cmocka_unit_test(a_table_that_moves_during_the_search_stays_on_the_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
