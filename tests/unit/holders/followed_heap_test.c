/* A heap whose blocks were shelved for a scan, beside one that kept them in its table. */
#include "companion/scan/followed_heap.h"

#include "analyzer/heap/figures.h"
#include "analyzer/holders/site_choice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { ROUND_COUNT = 200, EVENT_COUNT = 300, PLACE_COUNT = 400 };

/* Blocks may be empty, overlap, lie in a pool, be too large for an index, or be weeks old. */
static void apply_random(GRand *random, FollowedHeap *one, FollowedHeap *other)
{
    static const uint64_t sizes[] = {0, 0, 8, 24, 24, 24, 32, 32, 32, 100, 4096};
    Event events[EVENT_COUNT];
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        uint64_t place = (uint64_t)g_rand_int_range(random, 0, PLACE_COUNT);
        events[i] = (Event){(0x100000 + place * 32) | (g_rand_int(random) % 4 ? 0 : RAW_ADDRESS_REPORTED),
                            sizes[g_rand_int(random) % (G_N_ELEMENTS(sizes) - (place % 64 != 0))],
                            g_rand_int(random) % 50, .kind = g_rand_int(random) % (RAW_REALLOCATE + 1)};
        if (place == PLACE_COUNT - 1)
            events[i].size_bytes = (uint64_t)1 << (INDEX_SIZE_BITS + 1);
    }
    uint64_t tick = one->tick + (g_rand_int(random) % 100 ? g_rand_int(random) % 3 : UINT32_MAX - 1);
    Batch batch = {BATCH_EVENTS, tick * TICK_NS, .events = events, .event_count = EVENT_COUNT};
    followed_heap_apply(one, &batch);
    followed_heap_apply(other, &batch);
    assert_int_equal(one->block_count, other->block_count);
    assert_int_equal(one->live_bytes, other->live_bytes);
}

static uint64_t count_table(const FollowedHeap *heap)
{
    uint64_t count = 0;
    for (BlockCursor cursor = {0}; live_blocks_next(&heap->blocks, &cursor);)
        count++;
    return count;
}

static void shelving_changes_nothing_but_where_the_blocks_lie(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    FollowedHeap plain;
    FollowedHeap shelved;
    followed_heap_init(&plain);
    followed_heap_init(&shelved);
    for (int round = 0; round < ROUND_COUNT; round++) {
        apply_random(random, &plain, &shelved);
        g_autoptr(BlockIndex) index = block_index_new(&shelved.blocks, (IndexTimes){0, 0, shelved.tick});
        followed_heap_shelve(&shelved, index);
        assert_in_range(count_table(&shelved), 0, shelved.block_count - 1);
        SiteChoice sites = {0};
        site_choice_extend(&sites, index, 0);

        apply_random(random, &plain, &shelved);
        for (uint32_t block = 0; block < index->count; block++) {
            KnownAmount expected = followed_heap_birth_tick(&plain, index, block);
            KnownAmount found = followed_heap_birth_tick(&shelved, index, block);
            assert_int_equal(found.is_known, expected.is_known);
            assert_int_equal(found.value, expected.value);
        }
        followed_heap_restore(&shelved, sites.stacks);
        site_choice_clear(&sites);

        assert_int_equal(count_table(&shelved), plain.block_count);
        BlockCursor cursor = {0};
        for (const Block *block; (block = live_blocks_next(&plain.blocks, &cursor));)
            assert_memory_equal(live_blocks_probe(&shelved.blocks, block->address), block, sizeof *block);
    }
    followed_heap_clear(&plain);
    followed_heap_clear(&shelved);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(shelving_changes_nothing_but_where_the_blocks_lie)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
