/* Builds profiles and views from batches. */
#include "analyzer/diagnose/advice.h"
#include "analyzer/diagnose/finding.h"
#include "analyzer/profile/ranking.h"
#include "tests/unit/load/made_up.h"

static GPtrArray *lines_of(const View *view, Figure sort, size_t top)
{
    size_t row_count = 0;
    return view_rank_rows(view, GROUP_LINE, &(Ranking){.sort = sort, .top = top}, &row_count);
}

static void recursion_counts_an_allocation_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
    g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
    const Event events[] = {
        {16, 100, made_up_stack(context, STACK_ROOT, "ma"), .kind = RAW_ALLOCATE},
        {32, 20, made_up_stack(context, STACK_ROOT, "mababa"), .kind = RAW_ALLOCATE},
        {48, 3, made_up_stack(context, STACK_CUT, "aab"), .kind = RAW_ALLOCATE},
        {64, 1, STACK_UNKNOWN, .kind = RAW_ALLOCATE},
    };
    made_up_process(builder, context, 1, events, G_N_ELEMENTS(events));
    const View *view = made_up_view(builder);
    g_autoptr(GPtrArray) rows = lines_of(view, FIGURE_BYTES, 0);
    const Row *const *row = (const Row *const *)rows->pdata;
    assert_int_equal(rows->len, 3);
    assert_int_equal(row[0]->self.bytes, 120);
    assert_int_equal(row[0]->inclusive[FIGURE_BYTES], 123);
    assert_int_equal(row[1]->inclusive[FIGURE_BYTES], 23);
    assert_true(row[1]->has_cut_stack && !row[0]->has_cut_stack);
    assert_null(row[2]->location);
    assert_int_equal(row[2]->inclusive[FIGURE_BYTES], 1);
}

static void counts_are_summed_and_peaks_follow_the_highest_heap(void **state G_GNUC_UNUSED)
{
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
    g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
    made_up_process(builder, context, 10,
                    &(Event){16, 900, made_up_stack(context, STACK_ROOT, "a"), .kind = RAW_ALLOCATE}, 1);
    made_up_process(builder, context, 30,
                    &(Event){16, 50, made_up_stack(context, STACK_ROOT, "b"), .kind = RAW_ALLOCATE}, 1);
    made_up_process(builder, context, 20,
                    &(Event){16, 700, made_up_stack(context, STACK_ROOT, "a"), .kind = RAW_ALLOCATE}, 1);
    const View *view = made_up_view(builder);
    g_autoptr(GPtrArray) rows = lines_of(view, FIGURE_BYTES, 0);
    const Row *const *row = (const Row *const *)rows->pdata;
    assert_int_equal(view->profile->totals.bytes, 1650);
    assert_int_equal(view->profile->totals.peak_bytes, 900);
    assert_int_equal(profile_largest(view->profile)->peak_bytes, 50);
    assert_true(profile_lead(view->profile)->is_peak_rss_lower_bound);
    assert_int_equal(row[0]->self.live_bytes, 1600);
    assert_int_equal(row[0]->self.max_live_bytes, 900);
    assert_int_equal(row[0]->self.peak_bytes, 900);
    assert_int_equal(row[0]->self.lifetime_ticks, 2 * 1000000 / TICK_NS);
    assert_int_equal(row[1]->self.peak_bytes, 0);
}

static void the_default_choice_keeps_one_huge_block_among_busy_lines(void **state G_GNUC_UNUSED)
{
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
    g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
    Event events[21] = {{0, 1000000, made_up_stack(context, STACK_ROOT, "z"), .kind = RAW_ALLOCATE}};
    for (uint64_t i = 1; i < G_N_ELEMENTS(events); i++)
        events[i] = (Event){16 * i, 8, made_up_stack(context, STACK_ROOT, (char[]){(char)('a' + i % 5), 0}),
                            .kind = RAW_ALLOCATE};
    made_up_process(builder, context, 1, events, G_N_ELEMENTS(events));
    const View *view = made_up_view(builder);
    g_autoptr(GPtrArray) rows = lines_of(view, FIGURE_NONE, 2);
    assert_int_equal(((const Row *)rows->pdata[0])->self.calls, 4);
    assert_int_equal(((const Row *)rows->pdata[1])->self.bytes, 1000000);
}

static void a_focus_changes_the_view_and_never_the_profile(void **state G_GNUC_UNUSED)
{
    SelectionOptions selection = {.focus = "+0x78", .group = GROUP_STACK}; /* the letter x */
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, selection, CELLS_NONE);
    g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
    const Event events[] = {
        {16, 100, made_up_stack(context, STACK_ROOT, "xa"), .kind = RAW_ALLOCATE},
        {32, 5000, made_up_stack(context, STACK_ROOT, "ya"), .kind = RAW_ALLOCATE},
        {16, .kind = RAW_FREE},
        {48, 30, made_up_stack(context, STACK_ROOT, "xya"), .kind = RAW_ALLOCATE},
    };
    made_up_process(builder, context, 1, events, G_N_ELEMENTS(events));
    const View *view = made_up_view(builder);
    assert_int_equal(view->profile->lines[1].self.bytes, 5130);
    assert_int_equal(view->profile->lines[1].self.max_live_bytes, 5100);
    assert_int_equal(view->lines[1].self.bytes, 130);
    assert_int_equal(view->lines[1].self.max_live_bytes, 100);
    assert_int_equal(view->lines[1].self.peak_bytes, 100);
    assert_int_equal(view->totals.live_bytes, 30);
    assert_int_equal(view->group_count, 3);
    assert_int_equal(view->groups[2].self.bytes, 30);
}

static void the_busiest_stack_of_a_line_is_the_same_in_any_order(void **state G_GNUC_UNUSED)
{
    const char *const stacks[] = {"xa", "ya", "za"};
    uint64_t callers[G_N_ELEMENTS(stacks)];
    for (size_t first = 0; first < G_N_ELEMENTS(stacks); first++) {
        g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
        g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
        for (size_t i = first; i < first + G_N_ELEMENTS(stacks); i++)
            made_up_process(builder, context, 1,
                            &(Event){16, 8,
                                     made_up_stack(context, STACK_ROOT, stacks[i % G_N_ELEMENTS(stacks)]),
                                     .kind = RAW_ALLOCATE},
                            1);
        const Profile *profile = made_up_view(builder)->profile;
        g_autoptr(GPtrArray) locations = g_ptr_array_new();
        profile_stack_locations(profile, profile->lines[1].stack, locations);
        callers[first] = ((const Location *)locations->pdata[1])->file_address;
        assert_int_equal(callers[first], callers[0]);
    }
}

static void wanted_lines_displace_larger_ones_and_keep_the_order(void **state G_GNUC_UNUSED)
{
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
    g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
    const Event events[] = {
        {16, 10, made_up_stack(context, STACK_ROOT, "a"), .kind = RAW_ALLOCATE},
        {32, 300, made_up_stack(context, STACK_ROOT, "b"), .kind = RAW_ALLOCATE},
        {48, 200, made_up_stack(context, STACK_ROOT, "c"), .kind = RAW_ALLOCATE},
    };
    made_up_process(builder, context, 1, events, G_N_ELEMENTS(events));
    const View *view = made_up_view(builder);
    g_autoptr(GPtrArray) all = lines_of(view, FIGURE_BYTES, 0);
    RowId smallest = ((const Row *)all->pdata[2])->id;
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(RowId));
    g_array_append_vals(wanted, ((RowId[]){ROW_NONE, smallest, smallest}), 3);
    size_t row_count = 0;
    Ranking ranking = {.sort = FIGURE_NONE, .top = 2, .is_by_memory = true, .wanted_lines = wanted};
    g_autoptr(GPtrArray) rows = view_rank_rows(view, GROUP_LINE, &ranking, &row_count);
    assert_int_equal(rows->len, 2);
    assert_ptr_equal(rows->pdata[0], all->pdata[0]);
    assert_ptr_equal(rows->pdata[1], all->pdata[2]);
}

static void doubling_is_harmless_only_if_it_is_over_and_not_blamed(void **state G_GNUC_UNUSED)
{
    const Profile profile = {.start_ns = 1000ULL * TICK_NS, .end_ns = 2000ULL * TICK_NS};
    Growth growths[GROWTH_KIND_COUNT] = {0};
    Row row = {.id = 1, .self.calls = 10, .details.growths = growths};
    for (uint64_t size = 8; size < 4096; size *= 2)
        growth_add_step(&growths[GROWTH_BY_REALLOC], size, size * 2, 1100, false, true);
    g_autoptr(GArray) findings = findings_new();
    assert_int_equal(advice_choose_beside(&profile, &row, findings), ADVICE_HARMLESS);
    /* Another buffer that ends no larger is no growth of the line. */
    growth_add_step(&growths[GROWTH_BY_REALLOC], 2048, 4096, 1900, true, true);
    assert_int_equal(advice_choose_beside(&profile, &row, findings), ADVICE_HARMLESS);

    Growth further[GROWTH_KIND_COUNT] = {growths[GROWTH_BY_REALLOC]};
    Row growing = row;
    growing.details.growths = further;
    growth_add_step(&further[GROWTH_BY_REALLOC], 4096, 8192, 1500, false, true);
    assert_int_equal(advice_choose_beside(&profile, &growing, findings), ADVICE_NONE);
    g_array_append_val(findings, ((Finding){.row = row.id}));
    assert_int_equal(advice_choose_beside(&profile, &row, findings), ADVICE_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wanted_lines_displace_larger_ones_and_keep_the_order),
        cmocka_unit_test(doubling_is_harmless_only_if_it_is_over_and_not_blamed),
        cmocka_unit_test(recursion_counts_an_allocation_once),
        cmocka_unit_test(counts_are_summed_and_peaks_follow_the_highest_heap),
        cmocka_unit_test(the_default_choice_keeps_one_huge_block_among_busy_lines),
        cmocka_unit_test(a_focus_changes_the_view_and_never_the_profile),
        cmocka_unit_test(the_busiest_stack_of_a_line_is_the_same_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
