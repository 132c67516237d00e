/* A sampled process is walked and scanned only when that could explain something. */
#include "companion/scan/sampled_schedule.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MIB ((uint64_t)1 << 20)
#define SECOND_NS ((uint64_t)1000000000)

/* Keeps one level from one second to another, and returns how many walks that brings. */
static unsigned count_walks(SampledSchedule *schedule, unsigned from, unsigned to, unsigned rss_mib,
                            unsigned live_mib)
{
    unsigned count = 0;
    for (uint64_t age_ns = from * SECOND_NS; age_ns < to * SECOND_NS; age_ns += SECOND_NS / 100) {
        SampledLevel now = {age_ns, rss_mib * MIB, live_mib * MIB, MIB / 2};
        if (sampled_schedule_wants_walk(schedule, now)) {
            sampled_schedule_note_walk(schedule, now, true);
            count++;
        }
    }
    return count;
}

static void a_heap_is_walked_once_for_each_level_at_which_much_is_not_live(void **state)
{
    (void)state;
    SampledSchedule schedule = {0};
    assert_int_equal(count_walks(&schedule, 0, 1000, 1000, 950), 0);
    assert_int_equal(count_walks(&schedule, 1000, 1100, 1000, 20), 1);
    assert_int_equal(count_walks(&schedule, 1100, 1200, 1000, 21), 0);
    assert_int_equal(count_walks(&schedule, 1200, 1250, 1000, 4), 1);
    assert_int_equal(count_walks(&schedule, 1250, 1900, 1000, 4), 2);
}

static void a_heap_is_scanned_only_if_it_has_halved_or_grown_by_more_than_noise(void **state)
{
    (void)state;
    SampledSchedule schedule = {.scanned = {10 * SECOND_NS, .live_bytes = 1000 * MIB}};
    assert_false(
        sampled_schedule_wants_scan(&schedule, (SampledLevel){900 * SECOND_NS, 0, 1040 * MIB, MIB / 2}));
    assert_true(
        sampled_schedule_wants_scan(&schedule, (SampledLevel){900 * SECOND_NS, 0, 1100 * MIB, MIB / 2}));
    assert_false(
        sampled_schedule_wants_scan(&schedule, (SampledLevel){11 * SECOND_NS, 0, 1100 * MIB, MIB / 2}));
    assert_false(
        sampled_schedule_wants_scan(&schedule, (SampledLevel){900 * SECOND_NS, 0, 600 * MIB, MIB / 2}));
    assert_true(
        sampled_schedule_wants_scan(&schedule, (SampledLevel){900 * SECOND_NS, 0, 400 * MIB, MIB / 2}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heap_is_walked_once_for_each_level_at_which_much_is_not_live),
        cmocka_unit_test(a_heap_is_scanned_only_if_it_has_halved_or_grown_by_more_than_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
