/* Feeds batches to a pass. Stack n counts towards row n / 10, so ten stacks share a line. */
#include "tests/unit/load/made_up.h"

#define MS ((uint64_t)1000000)

static PassContext *context;
static StackId *stacks;

static int forget_context(void **state G_GNUC_UNUSED)
{
    g_clear_pointer(&context, pass_context_free);
    g_clear_pointer(&stacks, g_free);
    return 0;
}

static Pass *start_selected(TimeRange range, uint64_t sample_interval_bytes, SelectionOptions selection)
{
    forget_context(NULL);
    context = made_up_context(range, selection, CELLS_NONE);
    stacks = made_up_stacks(context, 100, 10);
    LogInfo log = MADE_UP_LOG;
    log.summary.sample_interval_bytes = sample_interval_bytes;
    return pass_new(context, &log, &(LogProcess){0}, 0);
}

static Pass *start(TimeRange range, uint64_t sample_interval_bytes)
{
    return start_selected(range, sample_interval_bytes, (SelectionOptions){0});
}

static void feed(Pass *pass, uint32_t thread, Event event)
{
    event.stack = stacks[event.stack];
    pass_feed(pass, &(Batch){.time_ns = pass->time_ns, .thread = thread, .events = &event, .event_count = 1});
}

static void allocate(Pass *pass, uint64_t address, uint64_t size_bytes, StackId stack)
{
    feed(pass, 0, (Event){address, size_bytes, stack, .kind = RAW_ALLOCATE});
}

static void release(Pass *pass, uint64_t address)
{
    feed(pass, 0, (Event){.address = address, .kind = RAW_FREE});
}

static const Account *line(const Pass *pass, RowId row)
{
    return accounts_find(&pass->heap->lines, row);
}

static Figures figures(const Pass *pass, RowId row)
{
    return tally_figures(&line(pass, row)->tally, pass->heap->peak_number);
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
        g_autoptr(Pass) pass = start(RANGE_WHOLE, 0);
        for (int i = 0; i < 500000; i++) {
            uint32_t thread = (uint32_t)g_rand_int_range(random, 0, MODEL_THREADS);
            Event event = {16 * (uint64_t)g_rand_int_range(random, 0, addresses),
                           8 * (uint64_t)g_rand_int_range(random, 0, 4),
                           (StackId)g_rand_int_range(random, 10, 10 * MODEL_ROWS),
                           .kind = g_rand_int_range(random, 0, 10) < (i < 300000 ? 8 : 3) ? RAW_ALLOCATE
                                                                                          : RAW_FREE};
            feed(pass, thread, event);
            model_apply(model, thread, event);
        }
        assert_int_equal(pass->heap->peak_bytes, model->peak_bytes);
        for (RowId row = 1; row < MODEL_ROWS; row++) {
            Figures got = figures(pass, row);
            assert_int_equal(got.calls, model->rows[row].calls);
            assert_int_equal(got.bytes, model->rows[row].bytes);
            assert_int_equal(got.live_bytes, model->rows[row].live_bytes);
            assert_int_equal(got.peak_bytes, model->rows[row].peak_bytes);
            assert_int_equal(got.max_live_bytes, model->rows[row].max_live_bytes);
            assert_int_equal(got.short_lived_calls, model->rows[row].short_lived_calls);
        }
    }
}

/* The lines of a filter that keeps everything come from an observer, and must equal the heap's own. */
static void an_observer_is_told_enough_to_repeat_every_figure(void **state G_GNUC_UNUSED)
{
    enum { BATCH = 1000 };
    TimeRange range = {{.time_ns = 5 * MS}, {.time_ns = UINT64_MAX}};
    g_autoptr(Pass) pass = start_selected(range, 0, (SelectionOptions){.filter = "generated"});
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (uint64_t time_ns = 0; time_ns < 30 * MS; time_ns += MS) {
        Event events[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            events[i] =
                (Event){16 * (uint64_t)g_rand_int_range(random, 0, 700),
                        (uint64_t)g_rand_int_range(random, 0, 64), stacks[g_rand_int_range(random, 10, 40)],
                        .kind = (uint16_t)g_rand_int_range(random, 0, RAW_REALLOCATE + 1)};
        pass_feed(pass, &(Batch){.time_ns = time_ns, .events = events, .event_count = BATCH});
        pass_feed(pass, &(Batch){.kind = BATCH_TIMING, .time_ns = time_ns, .timing = {20, 1000}});
    }
    for (RowId row = 1; row < 4; row++) {
        const Account *told = accounts_find(&pass->selected->lines, row);
        const Details *own = &line(pass, row)->details;
        Figures want = figures(pass, row);
        Figures got = tally_figures(&told->tally, pass->heap->peak_number);
        assert_memory_equal(&got, &want, sizeof want);
        assert_true(own->growths[GROWTH_BY_REALLOC].steps && own->growths[GROWTH_BY_MOVE].steps &&
                    own->timed_calls);
        assert_memory_equal(told->details.growths, own->growths, GROWTH_KIND_COUNT * sizeof(Growth));
        assert_int_equal(told->details.timed_calls, own->timed_calls);
    }
}

static void a_realloc_chain_is_one_buffer_and_never_counts_twice(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start(RANGE_WHOLE, 0);
    allocate(pass, 8, 8, 10);
    for (uint64_t size = 16; size <= 1024; size *= 2) {
        feed(pass, 0, (Event){.address = size / 2, .kind = RAW_RELEASE});
        feed(pass, 0, (Event){size, size, 11, .kind = RAW_REALLOCATE});
    }
    assert_int_equal(pass->heap->peak_bytes, 1024);
    Growth expected = {.chains = 1,
                       .steps = 7,
                       .doubling_steps = 7,
                       .first_bytes = 8,
                       .largest_bytes = 1024,
                       .copied_bytes = 1016};
    assert_memory_equal(details_growth(&line(pass, 1)->details), &expected, sizeof expected);
}

static void a_vector_grows_by_moves_but_mixed_sizes_do_not(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start(RANGE_WHOLE, 0);
    for (uint64_t size = 4; size <= 4096; size *= 2) {
        allocate(pass, size, size, 10);
        release(pass, size / 2);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t address = 10000; address < 11000; address++) {
        allocate(pass, address, (uint64_t)g_rand_int_range(random, 1, 500), 20);
        release(pass, address - 1);
    }
    const Growth *growth = details_growth(&line(pass, 1)->details);
    assert_int_equal(growth->chains, 1);
    assert_int_equal(growth->doubling_steps, 10);
    assert_null(details_growth(&line(pass, 2)->details));
}

static void a_range_counts_its_calls_and_all_that_is_live_at_its_end(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start((TimeRange){{.time_ns = 10 * MS}, {.time_ns = 20 * MS}}, 0);
    allocate(pass, 16, 5000, 10);
    allocate(pass, 32, 100, 10);
    release(pass, 16);
    pass_advance(pass, 10 * MS);
    allocate(pass, 48, 7, 20);
    pass_advance(pass, 15 * MS);
    release(pass, 48);
    pass_advance(pass, 20 * MS);
    release(pass, 32);
    assert_int_equal(pass->heap->peak_bytes, 107);
    assert_int_equal(figures(pass, 1).calls, 0);
    assert_int_equal(figures(pass, 1).live_bytes, 100);
    assert_int_equal(figures(pass, 1).max_live_bytes, 100);
    assert_int_equal(figures(pass, 2).calls, 1);
    assert_int_equal(histogram_typical(&line(pass, 2)->details.lifetimes) * TICK_NS, 5 * MS);
}

static void a_phase_is_a_range_even_within_one_tick(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start((TimeRange){{.phase = "load"}, {.phase = "load"}}, 0);
    const char *const phases[] = {"start", "load", "serve"};
    for (uint64_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        pass_feed(pass, &(Batch){.kind = BATCH_PHASE, .text = phases[i]});
        allocate(pass, 16 * i, 1U << i, 10);
    }
    assert_int_equal(figures(pass, 1).bytes, 2);
    assert_int_equal(figures(pass, 1).live_bytes, 3);
}

static void a_peak_of_rss_between_readings_counts_only_in_its_range(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start((TimeRange){{.time_ns = 10 * MS}, {.time_ns = UINT64_MAX}}, 0);
    pass_feed(
        pass,
        &(Batch){.kind = BATCH_READING, .time_ns = MS, .reading = {.rss_bytes = 10, .high_rss_bytes = 90}});
    pass_feed(pass, &(Batch){.kind = BATCH_READING,
                             .time_ns = 11 * MS,
                             .reading = {.rss_bytes = 20, .high_rss_bytes = 20}});
    assert_int_equal(pass->peak_rss_bytes, 20);
    pass_feed(pass, &(Batch){.kind = BATCH_READING,
                             .time_ns = 900 * MS,
                             .reading = {.rss_bytes = 5, .high_rss_bytes = 95}});
    assert_int_equal(pass->peak_rss_bytes, 95);
    g_autoptr(History) history = history_tracker_result(pass->history, pass->heap);
    assert_int_equal(history_level(history, history->levels->len / 2)->rss_bytes, 20);
}

static void a_preempted_call_does_not_inflate_the_time_in_the_allocator(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start(RANGE_WHOLE, 0);
    allocate(pass, 16, 1, 10);
    for (int i = 0; i < 100; i++)
        pass_feed(pass, &(Batch){.kind = BATCH_TIMING, .timing = {i == 50 ? 4000000 : 20, 1000}});
    uint64_t duration_ns = 0;
    assert_true(details_allocator_ns(&line(pass, 1)->details, &duration_ns));
    assert_int_equal(duration_ns, 100 * 20 * 1000);
}

static void a_sampled_block_stands_for_the_inverse_of_its_chance(void **state G_GNUC_UNUSED)
{
    g_autoptr(Pass) pass = start(RANGE_WHOLE, 1000 + LOG_SAMPLE_EXTRA_BYTES);
    for (uint64_t i = 0; i < 10000; i++)
        allocate(pass, 16 * i, 1000, 10);
    assert_in_range(figures(pass, 1).calls, 15650, 16000);
    assert_int_equal(figures(pass, 1).bytes, 10000 * 1582);
    for (uint64_t i = 0; i < 10000; i++)
        release(pass, 16 * i);
    assert_int_equal(figures(pass, 1).live_blocks, 0);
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

/* Steps of a Fibonacci number are the worst for the golden ratio. */
static void a_table_scrambles_only_rows_that_bunch_up_and_keeps_their_blocks(void **state G_GNUC_UNUSED)
{
    const uint64_t steps_bytes[] = {32, (uint64_t)16 * 832040};
    for (size_t i = 0; i < G_N_ELEMENTS(steps_bytes); i++) {
        enum { COUNT = 50000 };
        LiveBlocks blocks;
        live_blocks_init(&blocks);
        for (uint64_t number = 1; number <= COUNT; number++)
            block_fill(live_blocks_claim(&blocks, number * steps_bytes[i]), number * steps_bytes[i], 0, true,
                       number, 0, 0, 0);
        assert_int_equal(blocks.is_scrambled, i);
        for (uint64_t number = 1; number <= COUNT; number++) {
            Block block = {0};
            assert_true(live_blocks_take(&blocks, number * steps_bytes[i], &block));
            assert_int_equal(block.size_bytes, number);
        }
        assert_null(live_blocks_next(&blocks, &(BlockCursor){0}));
        live_blocks_destroy(&blocks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_give_the_figures_of_the_definitions),
        cmocka_unit_test(an_observer_is_told_enough_to_repeat_every_figure),
        cmocka_unit_test(a_realloc_chain_is_one_buffer_and_never_counts_twice),
        cmocka_unit_test(a_vector_grows_by_moves_but_mixed_sizes_do_not),
        cmocka_unit_test(a_range_counts_its_calls_and_all_that_is_live_at_its_end),
        cmocka_unit_test(a_phase_is_a_range_even_within_one_tick),
        cmocka_unit_test(a_peak_of_rss_between_readings_counts_only_in_its_range),
        cmocka_unit_test(a_preempted_call_does_not_inflate_the_time_in_the_allocator),
        cmocka_unit_test(a_sampled_block_stands_for_the_inverse_of_its_chance),
        cmocka_unit_test(a_table_scrambles_only_rows_that_bunch_up_and_keeps_their_blocks),
        cmocka_unit_test(a_large_table_costs_under_48_bytes_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, forget_context);
}
