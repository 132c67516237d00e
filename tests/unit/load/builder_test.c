/* Builds profiles from batches. Frames lie in no module, so each address is a line of its own. */
#include "analyzer/load/builder.h"
#include "analyzer/profile/ranking.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static const LogInfo LOG = {.executable = "/bin/app",
                            .arguments = (char *[]){"app", NULL},
                            .allocator = "glibc",
                            .allocator_version = ""};

/* Each letter is a frame, outermost first. */
static StackId stack_of(ProfileBuilder *builder, StackId stack, const char *frames)
{
    StackTable *stacks = profile_builder_profile(builder)->stacks;
    for (; *frames; frames++)
        stack = stack_table_add_stack(stacks, stack,
                                      stack_table_add_frame(stacks, MODULE_NONE, (uint64_t)*frames));
    return stack;
}

static void add_process(ProfileBuilder *builder, uint64_t rss_bytes, const Event *events, size_t count)
{
    LogProcess process = {.pid = 1, .end_ns = 1000000};
    Replay *replay = profile_builder_begin_process(builder, &LOG, &process, 0);
    replay_feed(replay, &(Batch){.events = events, .event_count = count});
    replay_feed(replay, &(Batch){.kind = BATCH_READING, .reading.rss_bytes = rss_bytes});
    profile_builder_end_process(builder, &LOG, &process);
}

static GPtrArray *lines_of(const Profile *profile, Figure sort, size_t top)
{
    size_t row_count = 0;
    return profile_rank_rows(profile, GROUP_LINE, &(Ranking){.sort = sort, .top = top}, &row_count);
}

static void recursion_counts_an_allocation_once(void **state G_GNUC_UNUSED)
{
    ProfileOptions options = {.range = RANGE_WHOLE, .with_inclusive = true};
    g_autoptr(ProfileBuilder) builder = profile_builder_new(&options);
    const Event events[] = {
        {16, 100, stack_of(builder, STACK_ROOT, "ma"), .kind = RAW_ALLOCATE},
        {32, 20, stack_of(builder, STACK_ROOT, "mababa"), .kind = RAW_ALLOCATE},
        {48, 3, stack_of(builder, STACK_CUT, "aab"), .kind = RAW_ALLOCATE},
        {64, 1, STACK_UNKNOWN, .kind = RAW_ALLOCATE},
    };
    add_process(builder, 1, events, G_N_ELEMENTS(events));
    g_autoptr(Profile) profile = profile_builder_finish(builder, NULL);
    g_autoptr(GPtrArray) rows = lines_of(profile, FIGURE_BYTES, 0);
    const Row *const *row = (const Row *const *)rows->pdata;
    assert_int_equal(rows->len, 3);
    assert_int_equal(row[0]->self.bytes, 120);
    assert_int_equal(row[0]->inclusive[FIGURE_BYTES], 123);
    assert_int_equal(row[1]->inclusive[FIGURE_BYTES], 23);
    assert_true(row[1]->has_cut_stack && !row[0]->has_cut_stack);
    assert_null(row[2]->location);
    assert_int_equal(row[2]->inclusive[FIGURE_BYTES], 1);
}

static void counts_are_summed_and_peaks_follow_the_highest_rss(void **state G_GNUC_UNUSED)
{
    ProfileOptions options = {.range = RANGE_WHOLE};
    g_autoptr(ProfileBuilder) builder = profile_builder_new(&options);
    add_process(builder, 10, &(Event){16, 900, stack_of(builder, STACK_ROOT, "a"), .kind = RAW_ALLOCATE}, 1);
    add_process(builder, 30, &(Event){16, 50, stack_of(builder, STACK_ROOT, "b"), .kind = RAW_ALLOCATE}, 1);
    add_process(builder, 20, &(Event){16, 700, stack_of(builder, STACK_ROOT, "a"), .kind = RAW_ALLOCATE}, 1);
    g_autoptr(Profile) profile = profile_builder_finish(builder, NULL);
    g_autoptr(GPtrArray) rows = lines_of(profile, FIGURE_BYTES, 0);
    const Row *const *row = (const Row *const *)rows->pdata;
    assert_int_equal(profile->totals.bytes, 1650);
    assert_int_equal(profile->totals.peak_bytes, 50);
    assert_true(profile_lead(profile)->is_peak_rss_lower_bound);
    assert_int_equal(row[0]->self.live_bytes, 1600);
    assert_int_equal(row[0]->self.max_live_bytes, 900);
    assert_int_equal(row[0]->self.peak_bytes, 0);
    assert_int_equal(row[0]->self.lifetime_ticks, 2 * 1000000 / TICK_NS);
    assert_int_equal(row[1]->self.peak_bytes, 50);
}

static void the_default_choice_keeps_one_huge_block_among_busy_lines(void **state G_GNUC_UNUSED)
{
    ProfileOptions options = {.range = RANGE_WHOLE};
    g_autoptr(ProfileBuilder) builder = profile_builder_new(&options);
    Event events[21] = {{0, 1000000, stack_of(builder, STACK_ROOT, "z"), .kind = RAW_ALLOCATE}};
    for (uint64_t i = 1; i < G_N_ELEMENTS(events); i++)
        events[i] = (Event){16 * i, 8, stack_of(builder, STACK_ROOT, (char[]){(char)('a' + i % 5), 0}),
                            .kind = RAW_ALLOCATE};
    add_process(builder, 1, events, G_N_ELEMENTS(events));
    g_autoptr(Profile) profile = profile_builder_finish(builder, NULL);
    g_autoptr(GPtrArray) rows = lines_of(profile, FIGURE_NONE, 2);
    assert_int_equal(((const Row *)rows->pdata[0])->self.calls, 4);
    assert_int_equal(((const Row *)rows->pdata[1])->self.bytes, 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_an_allocation_once),
        cmocka_unit_test(counts_are_summed_and_peaks_follow_the_highest_rss),
        cmocka_unit_test(the_default_choice_keeps_one_huge_block_among_busy_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
