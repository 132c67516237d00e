/* The account at the peak of RSS. */
#include "analyzer/diagnose/peak.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { STEADY_ROW = 1, BURST_ROW };

/* Sizes are in MiB. All that is live belongs to one steady line. */
static void add_point(GPtrArray *points, uint64_t rss, uint64_t live, uint64_t high_rss, uint64_t high_live)
{
    RssPoint *point = rss_point_new();
    point->time_ns = (uint64_t)points->len * 1000;
    point->rss_bytes = rss << 20;
    point->high_rss_bytes = high_rss << 20;
    point->live_bytes = point->parts[PART_LIVE] = live << 20;
    point->high_bytes = high_live << 20;
    point->parts[PART_FILES] = (rss - live) << 20;
    LineLevel line = {.row = STEADY_ROW, .live_bytes = live << 20, .resident_bytes = live << 20};
    g_array_append_val(point->lines, line);
    g_ptr_array_add(points, point);
}

static void a_peak_between_readings_goes_to_the_line_of_the_heaps_peak(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = rss_points_new();
    add_point(points, 12, 10, 12, 10);
    add_point(points, 12, 10, 112, 110);
    RssPeak peak = peak_find(&(ProfileProcess){.rss_points = points, .peak_bytes = 110 << 20, .peak_ns = 400},
                             BURST_ROW);
    assert_int_equal(peak.point.rss_bytes, 112 << 20);
    assert_int_equal(peak.point.parts[PART_LIVE], 110 << 20);
    assert_int_equal(peak.point.time_ns, 400);
    assert_int_equal(peak.row, BURST_ROW);
}

static void a_peak_that_the_heap_does_not_explain_has_no_line(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = rss_points_new();
    add_point(points, 12, 10, 12, 10);
    add_point(points, 12, 10, 112, 10);
    RssPeak peak = peak_find(&(ProfileProcess){.rss_points = points, .peak_bytes = 10 << 20}, STEADY_ROW);
    assert_int_equal(peak.point.parts[PART_REMAINDER], 100 << 20);
    assert_int_equal(peak.row, ROW_NONE);
}

static void of_readings_at_the_peak_the_fullest_is_taken(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = rss_points_new();
    add_point(points, 100, 90, 100, 90);
    add_point(points, 100, 1, 100, 90);
    RssPeak peak = peak_find(&(ProfileProcess){.rss_points = points, .peak_bytes = 90 << 20}, BURST_ROW);
    assert_int_equal(peak.point.parts[PART_LIVE], 90 << 20);
    assert_int_equal(peak.row, STEADY_ROW);
}

static void a_small_process_peaks_where_its_rss_does(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = rss_points_new();
    add_point(points, 3, 2, 3, 2);
    add_point(points, 4, 1, 4, 1);
    RssPeak peak = peak_find(&(ProfileProcess){.rss_points = points, .peak_bytes = 2 << 20}, STEADY_ROW);
    assert_int_equal(peak.point.rss_bytes, 4 << 20);
}

static void pages_that_were_just_freed_were_live_at_the_peak(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) points = rss_points_new();
    add_point(points, 50, 48, 50, 48);
    add_point(points, 100, 8, 100, 98);
    RssPoint *last = points->pdata[1];
    last->parts[PART_FILES] -= last->parts[PART_RELEASABLE] = 90 << 20;
    RssPeak peak =
        peak_find(&(ProfileProcess){.rss_points = points, .peak_bytes = 98 << 20, .peak_ns = 400}, BURST_ROW);
    assert_int_equal(peak.point.parts[PART_LIVE], 98 << 20);
    assert_int_equal(peak.point.parts[PART_RELEASABLE], 0);
    assert_int_equal(peak.point.time_ns, 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peak_between_readings_goes_to_the_line_of_the_heaps_peak),
        cmocka_unit_test(a_peak_that_the_heap_does_not_explain_has_no_line),
        cmocka_unit_test(a_small_process_peaks_where_its_rss_does),
        cmocka_unit_test(pages_that_were_just_freed_were_live_at_the_peak),
        cmocka_unit_test(of_readings_at_the_peak_the_fullest_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
