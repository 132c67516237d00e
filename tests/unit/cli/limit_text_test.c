/* Budgets and percentages as people type them. */
#include "cli/limit_text.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef bool Parser(const char *text, uint64_t *value);

/* `spellings` are split at "|". */
static void assert_read_as(Parser *parse, const char *spellings, uint64_t expected)
{
    g_auto(GStrv) texts = g_strsplit(spellings, "|", -1);
    for (char **text = texts; *text; text++) {
        uint64_t value = 0;
        if (!parse(*text, &value) || value != expected)
            fail_msg("'%s' was misread", *text);
    }
}

static void assert_refused(Parser *parse, const char *spellings)
{
    g_auto(GStrv) texts = g_strsplit(spellings, "|", -1);
    uint64_t value = 0;
    for (char **text = texts; *text; text++)
        if (parse(*text, &value))
            fail_msg("'%s' was accepted", *text);
}

static void counts_have_decimal_units(void **state G_GNUC_UNUSED)
{
    assert_read_as(
        limit_parse_count,
        "1500000|1,500,000|1_500_000|1 500 000|1'500'000|1.5e6|15E+5|1.5M|1.5 m|1500k|1,500.0k| 1500000\r",
        1500000);
    assert_read_as(limit_parse_count, "1,500", 1500);
    assert_read_as(limit_parse_count, "0|0k|0.0", 0);
    assert_refused(
        limit_parse_count,
        "|-1|1.5|1.000|1,5M|1,500k|1,500e3|0,500|1,0000|1MiB|1e|1e30|99999999999999999999|ten|10%|.");
}

static void sizes_have_binary_units(void **state G_GNUC_UNUSED)
{
    assert_read_as(limit_parse_size, "1.5M|1.5 MiB|1536kb|1,536.0 K|1_536k|1,572,864|1572864 B|1.572864e6",
                   1572864);
    assert_refused(limit_parse_size, "|-1|1.5|1,5G|1,500 GB|1.000|5 apples");
}

static void percentages_are_exact(void **state G_GNUC_UNUSED)
{
    assert_read_as(limit_parse_percent, "10|10%|10 %|+10%|10.0|1e1|10%\r", 10000000);
    assert_read_as(limit_parse_percent, "2500%|2,500.0%|2_500", 2500000000);
    assert_read_as(limit_parse_percent, "0.1|.1%", 100000);
    assert_refused(limit_parse_percent, "|%|-5|2,5|2,500%|+2,500|10%%|1.1x|nan|0.0000001");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_have_decimal_units),
        cmocka_unit_test(sizes_have_binary_units),
        cmocka_unit_test(percentages_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
