/* Blocks that lie inside others count once. Stack n counts towards row n. */
#include "tests/unit/load/made_up.h"

enum { ALLOCATED = 1, ARENA, POOL, ROWS, INTERVAL_BYTES = 1 << 19, START = 1 << 20 };

#define REPORTED(address) ((uint64_t)(address) | RAW_ADDRESS_REPORTED)
#define CERTAIN(address, level) (REPORTED(address) + RAW_ADDRESS_LEVEL_STEP * (level))

static PassContext *context;
static StackId *stacks;
static Pass *pass;

static int finish(void **state G_GNUC_UNUSED)
{
    g_clear_pointer(&pass, pass_free);
    g_clear_pointer(&context, pass_context_free);
    g_clear_pointer(&stacks, g_free);
    return 0;
}

static void start(uint64_t sample_interval_bytes)
{
    static LogInfo log;
    finish(NULL);
    context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
    stacks = made_up_stacks(context, ROWS, 1);
    log = MADE_UP_LOG;
    log.summary.sample_interval_bytes = sample_interval_bytes;
    pass = pass_new(context, &log, &(LogProcess){0}, 0);
}

static void allocate(uint64_t address, uint64_t size_bytes, RowId row)
{
    Event event = {address, size_bytes, stacks[row], .kind = RAW_ALLOCATE};
    pass_feed(pass, &(Batch){.events = &event, .event_count = 1});
}

static void release(uint64_t address)
{
    pass_feed(pass, &(Batch){.events = &(Event){address, .kind = RAW_FREE}, .event_count = 1});
}

static uint64_t live_bytes(RowId row)
{
    const Account *account = accounts_find(&pass->heap->lines, row);
    return account ? account->tally.figures.live_bytes : 0;
}

#define assert_live(allocated_bytes, arena_bytes, pool_bytes)                                                \
    do {                                                                                                     \
        assert_int_equal(live_bytes(ALLOCATED), allocated_bytes);                                            \
        assert_int_equal(live_bytes(ARENA), arena_bytes);                                                    \
        assert_int_equal(live_bytes(POOL), pool_bytes);                                                      \
        assert_int_equal(pass->heap->live_bytes, (allocated_bytes) + (arena_bytes) + (pool_bytes));          \
    } while (0)

static void three_blocks_at_one_address_end_from_the_inside(void **state G_GNUC_UNUSED)
{
    start(0);
    allocate(START, 10000, ALLOCATED);
    allocate(REPORTED(START), 2000, ARENA);
    allocate(REPORTED(START), 100, POOL);
    allocate(REPORTED(START + 100), 10, POOL);
    assert_live(8000, 1890, 110);
    release(REPORTED(START));
    assert_live(8000, 1990, 10);
    release(REPORTED(START + 100));
    release(REPORTED(START));
    assert_live(10000, 0, 0);
    assert_int_equal(pass->heap->peak_bytes, 10000);
}

static void a_block_that_outlives_its_chunk_borrows_from_the_next_around_it(void **state G_GNUC_UNUSED)
{
    start(0);
    allocate(START, 10000, ALLOCATED);
    allocate(REPORTED(START), 2000, ARENA);
    allocate(REPORTED(START + 16), 100, POOL);
    release(REPORTED(START));
    assert_live(9900, 0, 100);
    release(REPORTED(START + 16));
    assert_live(10000, 0, 0);
}

static void a_block_that_is_reported_twice_lives_once(void **state G_GNUC_UNUSED)
{
    start(0);
    allocate(REPORTED(START), 2000, ARENA);
    allocate(REPORTED(START), 2000, POOL);
    assert_live(0, 0, 2000);
    release(REPORTED(START));
    release(REPORTED(START));
    assert_live(0, 0, 0);
}

/* A tree of places: each holds FAN of the next row's, and some room that it never lends. */
enum { FAN = 4 };
static const uint64_t SIZE_OF_ROW[ROWS] = {0, 20000, 4000, 800};

typedef struct Place {
    bool is_live;
    unsigned inner_count;
    struct Place *inner;
} Place;

static void change_place(GRand *random, Place *place, uint64_t address, RowId row, uint64_t *counts)
{
    uint64_t name = row == ALLOCATED ? address : REPORTED(address);
    if (!place->is_live) {
        allocate(name, SIZE_OF_ROW[row], row);
        counts[row] += place->is_live = true;
    } else if (!place->inner_count && (row == POOL || g_rand_boolean(random))) {
        release(name);
        place->is_live = false;
        counts[row]--;
    } else {
        int index = g_rand_int_range(random, 0, FAN);
        place->inner_count -= place->inner[index].is_live;
        change_place(random, &place->inner[index], address + (uint64_t)index * SIZE_OF_ROW[row + 1], row + 1,
                     counts);
        place->inner_count += place->inner[index].is_live;
    }
}

static void random_nests_give_each_byte_to_the_innermost_block(void **state G_GNUC_UNUSED)
{
    Place places[1 + FAN + FAN * FAN + FAN * FAN * FAN] = {0};
    for (size_t i = 0; i * FAN + 1 < G_N_ELEMENTS(places); i++)
        places[i].inner = &places[i * FAN + 1];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t counts[ROWS] = {0};
    start(0);
    for (int i = 0; i < 20000; i++) {
        int index = g_rand_int_range(random, 0, FAN);
        change_place(random, &places[0].inner[index], START + (uint64_t)index * 20000, ALLOCATED, counts);
        assert_live(counts[ALLOCATED] * 20000 - counts[ARENA] * 4000,
                    counts[ARENA] * 4000 - counts[POOL] * 800, counts[POOL] * 800);
    }
    assert_int_equal(pass->heap->peak_bytes, FAN * 20000);
}

/* What samples of these sizes stand for. */
enum { CHUNK_BYTES = 8192, CHUNK_WEIGHT = 527373, OBJECT_BYTES = 512, OBJECT_WEIGHT = 508657 };

static void one_certain_block_joins_two_lines_of_samples(void **state G_GNUC_UNUSED)
{
    for (RowId row = ALLOCATED; row <= ARENA; row++) {
        uint64_t chunk = row == ARENA ? REPORTED(START) : START;
        start(INTERVAL_BYTES);
        allocate(REPORTED(2 * START), OBJECT_BYTES, POOL);
        allocate(chunk, CHUNK_BYTES, row);
        assert_int_equal(live_bytes(row), CHUNK_WEIGHT);
        allocate(CERTAIN(START, 1), OBJECT_BYTES, POOL);
        assert_int_equal(live_bytes(POOL), OBJECT_WEIGHT + OBJECT_BYTES);
        assert_int_equal(pass->heap->live_bytes, CHUNK_WEIGHT);
        release(CERTAIN(START, 1));
        release(REPORTED(2 * START));
        assert_int_equal(live_bytes(row), CHUNK_WEIGHT);
        release(chunk);
        assert_live(0, 0, 0);
    }
}

static void samples_count_once_though_one_line_has_the_chunks_and_their_blocks(void **state G_GNUC_UNUSED)
{
    start(INTERVAL_BYTES);
    allocate(REPORTED(START), CHUNK_BYTES, POOL);
    allocate(CERTAIN(START, 1), OBJECT_BYTES, POOL);
    allocate(REPORTED(2 * START), OBJECT_BYTES, POOL);
    assert_live(0, 0, CHUNK_WEIGHT);
}

static void samples_of_three_depths_count_once(void **state G_GNUC_UNUSED)
{
    enum { LARGE_BYTES = 64 << 20 };
    start(INTERVAL_BYTES);
    allocate(START, LARGE_BYTES, ALLOCATED);
    allocate(REPORTED(START), CHUNK_BYTES, ARENA);
    allocate(CERTAIN(START, 1), OBJECT_BYTES, POOL);
    assert_live(LARGE_BYTES - CHUNK_WEIGHT, CHUNK_WEIGHT - OBJECT_BYTES, OBJECT_BYTES);
    allocate(REPORTED(2 * START), OBJECT_BYTES, POOL);
    assert_live(LARGE_BYTES - CHUNK_WEIGHT, CHUNK_WEIGHT - OBJECT_BYTES - OBJECT_WEIGHT,
                OBJECT_BYTES + OBJECT_WEIGHT);
    assert_int_equal(pass->heap->peak_bytes, LARGE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_blocks_at_one_address_end_from_the_inside),
        cmocka_unit_test(a_block_that_outlives_its_chunk_borrows_from_the_next_around_it),
        cmocka_unit_test(a_block_that_is_reported_twice_lives_once),
        cmocka_unit_test(random_nests_give_each_byte_to_the_innermost_block),
        cmocka_unit_test(one_certain_block_joins_two_lines_of_samples),
        cmocka_unit_test(samples_count_once_though_one_line_has_the_chunks_and_their_blocks),
        cmocka_unit_test(samples_of_three_depths_count_once),
    };
    return cmocka_run_group_tests(tests, NULL, finish);
}
