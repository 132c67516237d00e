/* Figures as text, typed times, and text that reaches a terminal. */
#include "analyzer/base/units.h"
#include "viewer/text/screen.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void labels_keep_their_width_at_the_edges_of_units(void **state G_GNUC_UNUSED)
{
    assert_string_equal(label_count(999).text, "999");
    assert_string_equal(label_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(label_bytes(1023).text, "1023 B");
    assert_string_equal(label_bytes(10239).text, "10 KiB");
    assert_string_equal(label_bytes(1048575).text, "1.0 MiB");
    assert_string_equal(label_bytes(UINT64_MAX).text, "16 EiB");
    assert_string_equal(label_duration(999999999).text, "1.0 s");
    assert_string_equal(label_share(9999, 10000).text, "99%");
    assert_string_equal(label_share(1, 10000).text, "<1%");
}

static void times_are_read_as_people_type_them(void **state G_GNUC_UNUSED)
{
    const char *const spellings[] = {"90",   "90s",     " 90 S\r", "1.5min", "1m30s",  "1 min 30",
                                     "1:30", "0:01:30", "90000ms", "9e1",    "+90\ts", ".025H"};
    uint64_t duration_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        assert_true(duration_parse(spellings[i], &duration_ns));
        assert_int_equal(duration_ns, 90000000000);
    }
    const char *const others[] = {"",   "-1",  "s",    "1.2.3", "5 parsecs",
                                  "1:", "nan", "+inf", "1e999", "99999999999999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(duration_parse(others[i], &duration_ns));
}

static void control_characters_never_reach_the_screen(void **state G_GNUC_UNUSED)
{
    char text[64] = {0};
    Screen screen = {.stream = fmemopen(text, sizeof text, "w"), .has_unicode = true};
    screen_print(&screen, STYLE_HOT, "a\033[2J\r\n\xc2\x9b\xff|");
    screen_print_cut(&screen, STYLE_PLAIN, "日本語です", 6);
    fclose(screen.stream);
    assert_string_equal(text, "a?[2J????|日本…");
    assert_int_equal(screen.column, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_keep_their_width_at_the_edges_of_units),
        cmocka_unit_test(times_are_read_as_people_type_them),
        cmocka_unit_test(control_characters_never_reach_the_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
