/* LeakSanitizer's patterns. */
#include "analyzer/profile/suppressions.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void patterns_are_substrings_with_stars_and_anchors(void **state G_GNUC_UNUSED)
{
    const char *const matching[] = {"Cache", "^db::", "^db::Cache::get$", "db*get", "*", "^*get$"};
    const char *const others[] = {"cache", "^Cache", "Cache$", "get*db", "db.:Cache", "^db::Cache::get*t$"};
    for (size_t i = 0; i < G_N_ELEMENTS(matching); i++)
        assert_true(suppression_matches(matching[i], "db::Cache::get"));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(suppression_matches(others[i], "db::Cache::get"));
    assert_true(suppression_matches("get$", "get_or_get"));
    assert_false(suppression_matches("*", NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_are_substrings_with_stars_and_anchors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
