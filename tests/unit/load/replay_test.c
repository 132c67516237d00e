/* Feeds batches to a replay. Stack n counts towards row n / 10, so ten stacks share a line. */
#include "analyzer/load/replay.h"
#include "preload/format/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MS ((uint64_t)1000000)

static StackRows rows_of_stack(void *context G_GNUC_UNUSED, StackId stack)
{
    return (StackRows){.line = stack / 10};
}

static Replay *start(Range range, uint64_t sample_interval_bytes)
{
    Replay *replay = replay_new(&(HeapGrouping){.rows_of_stack = rows_of_stack}, range);
    replay_begin(replay, 0, 0, sample_interval_bytes);
    return replay;
}

static void feed(Replay *replay, uint32_t thread, Event event)
{
    replay_feed(replay,
                &(Batch){.time_ns = replay->time_ns, .thread = thread, .events = &event, .event_count = 1});
}

static void allocate(Replay *replay, uint64_t address, uint64_t size_bytes, StackId stack)
{
    feed(replay, 0, (Event){address, size_bytes, stack, .kind = RAW_ALLOCATE});
}

static void release(Replay *replay, uint64_t address)
{
    feed(replay, 0, (Event){.address = address, .kind = RAW_FREE});
}

static const Account *line(const Replay *replay, RowId row)
{
    return g_ptr_array_index(replay->heap.accounts, id_map_get(&replay->heap.account_of_row, row) - 1);
}

static Figures figures(const Replay *replay, RowId row)
{
    return heap_figures(&replay->heap, &line(replay, row)->tally);
}

enum { MODEL_ADDRESSES = 150000, MODEL_ROWS = 6, MODEL_THREADS = 3 };

/* The definitions, worked out the slow way. */
typedef struct {
    struct {
        RowId row;
        uint32_t thread;
        uint64_t size_bytes;
        uint64_t call;
    } blocks[MODEL_ADDRESSES];
    Figures rows[MODEL_ROWS];
    uint64_t thread_calls[MODEL_THREADS];
    uint64_t live_bytes;
    uint64_t peak_bytes;
} Model;

static void model_apply(Model *model, uint32_t thread, Event event)
{
    __auto_type block = &model->blocks[event.address / 16];
    if (block->row) {
        model->rows[block->row].live_bytes -= block->size_bytes;
        model->rows[block->row].short_lived_calls += event.kind == RAW_FREE && block->thread == thread &&
                                                     model->thread_calls[thread] - block->call <= 16;
        model->live_bytes -= block->size_bytes;
        block->row = ROW_NONE;
    }
    if (event.kind == RAW_FREE)
        return;
    *block = (__typeof__(*block)){event.stack / 10, thread, event.size_bytes, ++model->thread_calls[thread]};
    Figures *row = &model->rows[block->row];
    row->calls++;
    row->bytes += event.size_bytes;
    row->live_bytes += event.size_bytes;
    row->max_live_bytes = MAX(row->max_live_bytes, row->live_bytes);
    model->live_bytes += event.size_bytes;
    if (model->live_bytes >= model->peak_bytes) {
        model->peak_bytes = model->live_bytes;
        for (RowId i = 1; i < MODEL_ROWS; i++)
            model->rows[i].peak_bytes = model->rows[i].live_bytes;
    }
}

static void random_events_give_the_figures_of_the_definitions(void **state G_GNUC_UNUSED)
{
    for (int addresses = 15; addresses <= MODEL_ADDRESSES; addresses *= 100) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)addresses);
        g_autofree Model *model = g_new0(Model, 1);
        g_autoptr(Replay) replay = start(RANGE_WHOLE, 0);
        for (int i = 0; i < 500000; i++) {
            uint32_t thread = (uint32_t)g_rand_int_range(random, 0, MODEL_THREADS);
            Event event = {16 * (uint64_t)g_rand_int_range(random, 0, addresses),
                           8 * (uint64_t)g_rand_int_range(random, 0, 4),
                           (StackId)g_rand_int_range(random, 10, 10 * MODEL_ROWS),
                           .kind = g_rand_int_range(random, 0, 10) < (i < 300000 ? 8 : 3) ? RAW_ALLOCATE
                                                                                          : RAW_FREE};
            feed(replay, thread, event);
            model_apply(model, thread, event);
        }
        assert_int_equal(replay->heap.peak_bytes, model->peak_bytes);
        for (RowId row = 1; row < MODEL_ROWS; row++) {
            Figures got = figures(replay, row);
            assert_int_equal(got.calls, model->rows[row].calls);
            assert_int_equal(got.bytes, model->rows[row].bytes);
            assert_int_equal(got.live_bytes, model->rows[row].live_bytes);
            assert_int_equal(got.peak_bytes, model->rows[row].peak_bytes);
            assert_int_equal(got.max_live_bytes, model->rows[row].max_live_bytes);
            assert_int_equal(got.short_lived_calls, model->rows[row].short_lived_calls);
        }
    }
}

static void a_realloc_chain_is_one_buffer_and_never_counts_twice(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start(RANGE_WHOLE, 0);
    allocate(replay, 8, 8, 10);
    for (uint64_t size = 16; size <= 1024; size *= 2) {
        feed(replay, 0, (Event){.address = size / 2, .kind = RAW_RELEASE});
        feed(replay, 0, (Event){size, size, 11, .kind = RAW_REALLOCATE});
    }
    assert_int_equal(replay->heap.peak_bytes, 1024);
    Growth expected = {.chains = 1,
                       .steps = 7,
                       .doubling_steps = 7,
                       .first_bytes = 8,
                       .largest_bytes = 1024,
                       .copied_bytes = 1016};
    assert_memory_equal(details_growth(&line(replay, 1)->details), &expected, sizeof expected);
}

static void a_vector_grows_by_moves_but_mixed_sizes_do_not(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start(RANGE_WHOLE, 0);
    for (uint64_t size = 4; size <= 4096; size *= 2) {
        allocate(replay, size, size, 10);
        release(replay, size / 2);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t address = 10000; address < 11000; address++) {
        allocate(replay, address, (uint64_t)g_rand_int_range(random, 1, 500), 20);
        release(replay, address - 1);
    }
    const Growth *growth = details_growth(&line(replay, 1)->details);
    assert_int_equal(growth->chains, 1);
    assert_int_equal(growth->doubling_steps, 10);
    assert_null(details_growth(&line(replay, 2)->details));
}

static void a_range_counts_its_calls_and_all_that_is_live_at_its_end(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start((Range){{.time_ns = 10 * MS}, {.time_ns = 20 * MS}}, 0);
    allocate(replay, 16, 5000, 10);
    allocate(replay, 32, 100, 10);
    release(replay, 16);
    replay_advance(replay, 10 * MS);
    allocate(replay, 48, 7, 20);
    replay_advance(replay, 15 * MS);
    release(replay, 48);
    replay_advance(replay, 20 * MS);
    release(replay, 32);
    assert_int_equal(replay->heap.peak_bytes, 107);
    assert_int_equal(figures(replay, 1).calls, 0);
    assert_int_equal(figures(replay, 1).live_bytes, 100);
    assert_int_equal(figures(replay, 1).max_live_bytes, 100);
    assert_int_equal(figures(replay, 2).calls, 1);
    assert_int_equal(histogram_typical(&line(replay, 2)->details.lifetimes) * TICK_NS, 5 * MS);
}

static void a_phase_is_a_range_even_within_one_tick(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start((Range){{.phase = "load"}, {.phase = "load"}}, 0);
    const char *const phases[] = {"start", "load", "serve"};
    for (uint64_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        replay_feed(replay, &(Batch){.kind = BATCH_PHASE, .text = phases[i]});
        allocate(replay, 16 * i, 1U << i, 10);
    }
    assert_int_equal(figures(replay, 1).bytes, 2);
    assert_int_equal(figures(replay, 1).live_bytes, 3);
}

static void a_peak_of_rss_between_readings_counts_only_in_its_range(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start((Range){{.time_ns = 10 * MS}, {.time_ns = UINT64_MAX}}, 0);
    replay_feed(
        replay,
        &(Batch){.kind = BATCH_READING, .time_ns = MS, .reading = {.rss_bytes = 10, .peak_rss_bytes = 90}});
    replay_feed(replay, &(Batch){.kind = BATCH_READING,
                                 .time_ns = 11 * MS,
                                 .reading = {.rss_bytes = 20, .peak_rss_bytes = 90}});
    assert_int_equal(replay->peak_rss_bytes, 20);
    replay_feed(replay, &(Batch){.kind = BATCH_READING,
                                 .time_ns = 900 * MS,
                                 .reading = {.rss_bytes = 5, .peak_rss_bytes = 95}});
    assert_int_equal(replay->peak_rss_bytes, 95);
    assert_int_equal(replay->timeline.points[replay->timeline.length / 2].rss_bytes, 20);
}

static void a_preempted_call_does_not_inflate_the_time_in_the_allocator(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start(RANGE_WHOLE, 0);
    allocate(replay, 16, 1, 10);
    for (int i = 0; i < 100; i++)
        replay_feed(replay, &(Batch){.kind = BATCH_TIMING, .timing = {i == 50 ? 4000000 : 20, 1000}});
    uint64_t duration_ns = 0;
    assert_true(details_allocator_ns(&line(replay, 1)->details, &duration_ns));
    assert_int_equal(duration_ns, 100 * 20 * 1000);
}

static void a_sampled_block_stands_for_the_inverse_of_its_chance(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = start(RANGE_WHOLE, 1000 + LOG_SAMPLE_EXTRA_BYTES);
    for (uint64_t i = 0; i < 10000; i++)
        allocate(replay, 16 * i, 1000, 10);
    assert_in_range(figures(replay, 1).calls, 15650, 16000);
    assert_int_equal(figures(replay, 1).bytes, 10000 * 1582);
    for (uint64_t i = 0; i < 10000; i++)
        release(replay, 16 * i);
    assert_int_equal(figures(replay, 1).live_blocks, 0);
}

static void a_large_table_costs_under_48_bytes_a_block(void **state G_GNUC_UNUSED)
{
    LiveBlocks blocks;
    live_blocks_init(&blocks);
    enum { COUNT = 2300000 };
    for (uint64_t count = 1; count <= COUNT; count++) {
        block_fill(live_blocks_claim(&blocks, 48 * count), 48 * count, 0, true, 1, 0, 0, 0);
        if (count > 1100000 && count % 1000 == 0)
            assert_in_range(blocks.capacity * sizeof(Block), 0, 46 * count);
    }
    uint64_t address_sum = 0;
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&blocks, &cursor));)
        address_sum += block->address;
    assert_int_equal(address_sum, (uint64_t)24 * COUNT * (COUNT + 1));
    live_blocks_destroy(&blocks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_give_the_figures_of_the_definitions),
        cmocka_unit_test(a_realloc_chain_is_one_buffer_and_never_counts_twice),
        cmocka_unit_test(a_vector_grows_by_moves_but_mixed_sizes_do_not),
        cmocka_unit_test(a_range_counts_its_calls_and_all_that_is_live_at_its_end),
        cmocka_unit_test(a_phase_is_a_range_even_within_one_tick),
        cmocka_unit_test(a_peak_of_rss_between_readings_counts_only_in_its_range),
        cmocka_unit_test(a_preempted_call_does_not_inflate_the_time_in_the_allocator),
        cmocka_unit_test(a_sampled_block_stands_for_the_inverse_of_its_chance),
        cmocka_unit_test(a_large_table_costs_under_48_bytes_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
