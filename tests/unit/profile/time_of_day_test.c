/* A run's times as the clock of one time zone shows them. */
#include "analyzer/profile/time_of_day.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SECONDS(count) (UINT64_C(1000000000) * (count))

/* Both began at 2026-03-01 09:30:00.5 UTC. */
static const ProfileProcess processes[] = {
    {.run_id = 1, .run_start_unix_ns = SECONDS(1772357400) + 500000000},
    {.run_id = 2, .run_start_unix_ns = SECONDS(1772357400) + 500000000}};

static void assert_text(char *actual, const char *expected)
{
    assert_string_equal(actual ?: "(none)", expected);
    g_free(actual);
}

static void a_short_run_has_only_its_start(void **state G_GNUC_UNUSED)
{
    Profile profile = {.processes = processes, .process_count = 1, .end_ns = SECONDS(599)};
    assert_text(time_of_day_start(&profile), "2026-03-01T09:30:00.500000Z");
    assert_text(time_of_day_span(&profile), "(none)");
    assert_string_equal(time_of_day_moment(&profile, SECONDS(2)).text, "2.0 s");
}

static void a_long_run_has_local_times_and_days_where_they_differ(void **state G_GNUC_UNUSED)
{
    Profile profile = {
        .processes = processes, .process_count = 1, .start_ns = SECONDS(7140), .end_ns = SECONDS(7200)};
    assert_text(time_of_day_span(&profile), "2026-03-01 12:29:00 to 12:30:00 CET");
    assert_string_equal(time_of_day_moment(&profile, SECONDS(7200)).text, "120 min (12:30:00)");
    profile.end_ns = SECONDS(14 * 3600);
    assert_text(time_of_day_span(&profile), "2026-03-01 12:29:00 to 2026-03-02 00:30:00 CET");
    assert_string_equal(time_of_day_moment(&profile, SECONDS(7200)).text, "120 min (Mar 1 12:30)");
}

static void several_runs_have_no_one_clock(void **state G_GNUC_UNUSED)
{
    Profile profile = {.processes = processes, .process_count = 2, .end_ns = SECONDS(7200)};
    assert_text(time_of_day_start(&profile), "(none)");
    assert_text(time_of_day_span(&profile), "(none)");
}

int main(void)
{
    g_setenv("TZ", "CET-1", TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_has_only_its_start),
        cmocka_unit_test(a_long_run_has_local_times_and_days_where_they_differ),
        cmocka_unit_test(several_runs_have_no_one_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
