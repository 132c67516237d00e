/* A history must say of any run of its buckets what a pass over that range alone says. */
#include "tests/unit/load/made_up.h"

enum { ROWS = 5, STACKS_PER_ROW = 40, EVENTS = 20000, RANGES = 25, SMALL_LIMIT = 2000 };

/* The same events every time: few addresses and sizes, so peaks tie and blocks die young; and some pauses. */
static Pass *play(PassContext *context)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree StackId *stacks = made_up_stacks(context, STACKS_PER_ROW * ROWS, STACKS_PER_ROW);
    Pass *pass = pass_new(context, &MADE_UP_LOG, &(LogProcess){0}, 0);
    uint64_t time_ns = 0;
    for (int i = 0; i < EVENTS; i++) {
        time_ns += (uint64_t)g_rand_int_range(random, 0, i % 3000 == 2999 ? 40000000 : 30000);
        Event event = {.address = 16 * (uint64_t)g_rand_int_range(random, 1, 40),
                       .size_bytes = 8 * (uint64_t)g_rand_int_range(random, 0, 4),
                       .stack = stacks[g_rand_int_range(random, STACKS_PER_ROW, STACKS_PER_ROW * ROWS)],
                       .kind = g_rand_boolean(random) ? RAW_ALLOCATE : RAW_FREE};
        uint32_t thread = (uint32_t)g_rand_int_range(random, 0, 2);
        pass_feed(pass, &(Batch){.time_ns = time_ns, .thread = thread, .events = &event, .event_count = 1});
    }
    return pass;
}

static Figures sum_range(const History *history, RowId row, uint32_t from, uint32_t to)
{
    const Level *levels = (const Level *)history->levels->data;
    uint32_t peak = from;
    for (uint32_t bucket = from; bucket < to; bucket++)
        peak = levels[bucket].live_bytes >= levels[peak].live_bytes ? bucket : peak;
    Figures sum = {0};
    for (size_t i = 0; i < history->cells->len; i++) {
        const Cell *cell = history_cell(history, i);
        if (history_track(history, cell->track)->line != row || cell->bucket >= to)
            continue;
        sum.live_bytes += (uint64_t)cell->live_change_bytes;
        if (cell->bucket <= peak)
            sum.peak_bytes +=
                (uint64_t)(cell->bucket < peak ? cell->live_change_bytes : cell->peak_change_bytes);
        if (cell->born >= from) {
            sum.calls += cell->calls;
            sum.bytes += cell->bytes;
            sum.short_lived_calls += cell->short_lived_calls;
        }
    }
    return sum;
}

static void assert_range_agrees(const History *history, TimeRange whole, uint32_t from, uint32_t to)
{
    TimeRange range = {.from.time_ns = MAX(history_time_ns(history, from), whole.from.time_ns),
                       .to.time_ns = MIN(history_time_ns(history, to), whole.to.time_ns)};
    g_autoptr(PassContext) context = made_up_context(range, (SelectionOptions){0}, CELLS_NONE);
    g_autoptr(Pass) pass = play(context);
    assert_int_equal(pass->heap->lines.list->len, ROWS - 1);
    for (guint i = 0; i < pass->heap->lines.list->len; i++) {
        const Account *account = g_ptr_array_index(pass->heap->lines.list, i);
        Figures want = tally_figures(&account->tally, pass->heap->peak_number);
        Figures got = sum_range(history, account->row, from, to);
        assert_int_equal(got.calls, want.calls);
        assert_int_equal(got.bytes, want.bytes);
        assert_int_equal(got.short_lived_calls, want.short_lived_calls);
        assert_int_equal(got.live_bytes, want.live_bytes);
        assert_int_equal(got.peak_bytes, want.peak_bytes);
    }
}

/* Returns how many cells the history ended with. */
static size_t check_ranges(TimeRange whole, size_t cell_limit)
{
    g_autoptr(PassContext) context = made_up_context(whole, (SelectionOptions){0}, CELLS_OF_CHANGES);
    context->most_cells = cell_limit;
    g_autoptr(Pass) pass = play(context);
    g_autoptr(History) history = history_tracker_result(pass->history, pass->heap);
    int count = (int)history->levels->len;
    assert_in_range(count, AXIS_BUCKETS / 2, AXIS_BUCKETS);
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    assert_range_agrees(history, whole, 0, (uint32_t)count);
    for (int i = 0; i < RANGES; i++) {
        int from = g_rand_int_range(random, 0, count);
        assert_range_agrees(history, whole, (uint32_t)from,
                            (uint32_t)g_rand_int_range(random, from, count) + 1);
    }
    return history->cells->len;
}

static void any_run_of_buckets_equals_a_pass_of_that_range(void **state G_GNUC_UNUSED)
{
    assert_true(check_ranges(RANGE_WHOLE, HISTORY_MOST_CELLS) > SMALL_LIMIT * 4);
}

static void a_history_can_start_and_stop_between_ticks(void **state G_GNUC_UNUSED)
{
    check_ranges((TimeRange){.from.time_ns = 31234567, .to.time_ns = 287654321}, HISTORY_MOST_CELLS);
}

static void lumping_bounds_the_cells_and_keeps_each_line_exact(void **state G_GNUC_UNUSED)
{
    assert_true(check_ranges(RANGE_WHOLE, SMALL_LIMIT) < SMALL_LIMIT * 3);
}

static void cells_of_lifetimes_hold_every_block_once_however_few_they_may_be(void **state G_GNUC_UNUSED)
{
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_OF_LIFETIMES);
    context->most_cells = SMALL_LIMIT;
    g_autoptr(Pass) pass = play(context);
    g_autoptr(History) history = history_tracker_result(pass->history, pass->heap);
    assert_in_range(history->levels->len, AXIS_BUCKETS / 8, AXIS_BUCKETS / 4);
    Figures sum = {0};
    for (guint i = 0; i < history->cells->len; i++) {
        const Cell *cell = history_cell(history, i);
        assert_true(cell->born <= cell->bucket);
        sum.calls += cell->calls;
        sum.live_bytes += cell->bucket == BUCKET_NEVER ? cell->bytes : 0;
    }
    assert_int_equal(sum.calls,
                     heap_thread_calls(pass->heap, 0).blocks + heap_thread_calls(pass->heap, 1).blocks);
    assert_int_equal(sum.live_bytes, pass->heap->live_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_run_of_buckets_equals_a_pass_of_that_range),
        cmocka_unit_test(a_history_can_start_and_stop_between_ticks),
        cmocka_unit_test(lumping_bounds_the_cells_and_keeps_each_line_exact),
        cmocka_unit_test(cells_of_lifetimes_hold_every_block_once_however_few_they_may_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
