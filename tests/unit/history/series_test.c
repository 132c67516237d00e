/* A series must say of any run of its buckets what a replay of that range alone says. */
#include "analyzer/history/series_merge.h"
#include "analyzer/load/replay.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { ROWS = 5, STACKS_PER_ROW = 40, EVENTS = 20000, RANGES = 25, SMALL_LIMIT = 2000 };

static StackRows rows_of_stack(void *context G_GNUC_UNUSED, StackId stack)
{
    return (StackRows){.line = stack / STACKS_PER_ROW};
}

/* The same events every time: few addresses and sizes, so peaks tie and blocks die young; and some pauses. */
static Replay *play(Range range, Series *series)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    Replay *replay = replay_new(&(HeapGrouping){.rows_of_stack = rows_of_stack}, range);
    replay->series = series;
    replay_begin(replay, 0, 0, 0);
    uint64_t time_ns = 0;
    for (int i = 0; i < EVENTS; i++) {
        time_ns += (uint64_t)g_rand_int_range(random, 0, i % 3000 == 2999 ? 40000000 : 30000);
        Event event = {.address = 16 * (uint64_t)g_rand_int_range(random, 1, 40),
                       .size_bytes = 8 * (uint64_t)g_rand_int_range(random, 0, 4),
                       .stack = (StackId)g_rand_int_range(random, STACKS_PER_ROW, STACKS_PER_ROW * ROWS),
                       .kind = g_rand_boolean(random) ? RAW_ALLOCATE : RAW_FREE};
        uint32_t thread = (uint32_t)g_rand_int_range(random, 0, 2);
        replay_feed(replay,
                    &(Batch){.time_ns = time_ns, .thread = thread, .events = &event, .event_count = 1});
    }
    if (series)
        series_end_process(series);
    return replay;
}

static Figures sum_range(const Series *series, RowId row, uint32_t from, uint32_t to)
{
    const Level *levels = (const Level *)series_process(series, 0)->levels->data;
    uint32_t peak = from;
    for (uint32_t bucket = from; bucket < to; bucket++)
        peak = levels[bucket].peak_bytes >= levels[peak].peak_bytes ? bucket : peak;
    Figures sum = {0};
    for (size_t i = 0; i < series->cells->len; i++) {
        const Cell *cell = series_cell(series, i);
        if (series_track(series, cell->track)->line != row || cell->bucket >= to)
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

static void assert_range_agrees(const Series *series, Range whole, uint32_t from, uint32_t to)
{
    Range range = {.from.time_ns = MAX(series->origin_ns + from * series->bucket_ns, whole.from.time_ns),
                   .to.time_ns = MIN(series->origin_ns + to * series->bucket_ns, whole.to.time_ns)};
    g_autoptr(Replay) replay = play(range, NULL);
    assert_int_equal(replay->heap.accounts->len, ROWS - 1);
    for (guint i = 0; i < replay->heap.accounts->len; i++) {
        const Account *account = g_ptr_array_index(replay->heap.accounts, i);
        Figures want = heap_figures(&replay->heap, &account->tally);
        Figures got = sum_range(series, account->row, from, to);
        assert_int_equal(got.calls, want.calls);
        assert_int_equal(got.bytes, want.bytes);
        assert_int_equal(got.short_lived_calls, want.short_lived_calls);
        assert_int_equal(got.live_bytes, want.live_bytes);
        assert_int_equal(got.peak_bytes, want.peak_bytes);
    }
}

/* Returns how many cells the series ended with. */
static size_t check_ranges(Range whole, size_t cell_limit)
{
    g_autoptr(Series) series = series_new(whole.from.time_ns, cell_limit);
    replay_free(play(whole, series));
    int count = (int)series_bucket_count(series);
    assert_in_range(count, SERIES_BUCKETS / 2, SERIES_BUCKETS);
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    assert_range_agrees(series, whole, 0, (uint32_t)count);
    for (int i = 0; i < RANGES; i++) {
        int from = g_rand_int_range(random, 0, count);
        assert_range_agrees(series, whole, (uint32_t)from,
                            (uint32_t)g_rand_int_range(random, from, count) + 1);
    }
    return series->cells->len;
}

static void any_run_of_buckets_equals_a_replay_of_that_range(void **state G_GNUC_UNUSED)
{
    assert_true(check_ranges(RANGE_WHOLE, SERIES_CELL_LIMIT) > SMALL_LIMIT * 4);
}

static void a_series_can_start_and_stop_between_ticks(void **state G_GNUC_UNUSED)
{
    check_ranges((Range){.from.time_ns = 31234567, .to.time_ns = 287654321}, SERIES_CELL_LIMIT);
}

static void folding_bounds_the_cells_and_keeps_each_line_exact(void **state G_GNUC_UNUSED)
{
    assert_true(check_ranges(RANGE_WHOLE, SMALL_LIMIT) < SMALL_LIMIT * 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_run_of_buckets_equals_a_replay_of_that_range),
        cmocka_unit_test(a_series_can_start_and_stop_between_ticks),
        cmocka_unit_test(folding_bounds_the_cells_and_keeps_each_line_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
