/* When scans come. */
#include "companion/scan/schedule.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MIB ((uint64_t)1 << 20)
#define MS ((uint64_t)1000000)

typedef struct {
    Schedule schedule;
    HeapLevel now;
    uint64_t spent_ns;
    unsigned count;
} Run;

/* A scan takes a millisecond for each MiB. */
static void tick(Run *run, uint64_t tick_ms, uint64_t live_bytes)
{
    run->now = (HeapLevel){run->now.age_ns + tick_ms * MS, live_bytes, run->now.calls + 1};
    if (!schedule_is_due(&run->schedule, run->now))
        return;
    schedule_note_scan(&run->schedule, run->now, live_bytes / MIB * MS, 0);
    run->spent_ns += live_bytes / MIB * MS;
    run->count++;
}

static void the_last_scan_has_always_seen_two_thirds_of_the_growth(void **state G_GNUC_UNUSED)
{
    for (uint64_t loaded_bytes = 0; loaded_bytes <= 200 * MIB; loaded_bytes += 200 * MIB) {
        Run run = {0};
        for (int i = 0; i < 200; i++)
            tick(&run, 10, loaded_bytes);
        for (uint64_t grown_bytes = 0; grown_bytes < 500 * MIB; grown_bytes += MIB / 32) {
            tick(&run, 10, loaded_bytes + grown_bytes);
            if (grown_bytes > 20 * MIB)
                assert_true(run.schedule.scanned_bytes - loaded_bytes >= grown_bytes * 2 / 3);
        }
        assert_true(run.spent_ns < run.now.age_ns / 10);
    }
}

static void a_heap_that_has_shrunk_is_scanned_again(void **state G_GNUC_UNUSED)
{
    Run run = {0};
    for (int i = 0; i < 1000; i++)
        tick(&run, 10, 64 * MIB);
    for (int i = 0; i < 150; i++)
        tick(&run, 10, 8 * MIB);
    assert_int_equal(run.schedule.scanned_bytes, 8 * MIB);
}

static void a_heap_that_swings_for_a_day_costs_two_percent_at_most(void **state G_GNUC_UNUSED)
{
    Run run = {0};
    for (uint64_t i = 0; i < (uint64_t)24 * 3600 * 2; i++)
        tick(&run, 500, (100 + i % 20 * 50) * MIB);
    assert_in_range(run.spent_ns, run.now.age_ns / 1000, run.now.age_ns / 50);
}

static void a_young_heap_that_swings_beneath_its_height_costs_a_tenth_at_most(void **state G_GNUC_UNUSED)
{
    Run run = {0};
    for (uint64_t i = 0; i < 200; i++)
        tick(&run, 10, (20 - i % 4 * 4) * MIB);
    assert_in_range(run.spent_ns, run.now.age_ns / 50, run.now.age_ns / 10);
}

static void a_small_heap_is_left_for_the_exit(void **state G_GNUC_UNUSED)
{
    Run run = {0};
    for (int i = 0; i < 1000; i++)
        tick(&run, 10, MIB / 2);
    assert_int_equal(run.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_scan_has_always_seen_two_thirds_of_the_growth),
        cmocka_unit_test(a_heap_that_has_shrunk_is_scanned_again),
        cmocka_unit_test(a_heap_that_swings_for_a_day_costs_two_percent_at_most),
        cmocka_unit_test(a_young_heap_that_swings_beneath_its_height_costs_a_tenth_at_most),
        cmocka_unit_test(a_small_heap_is_left_for_the_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
