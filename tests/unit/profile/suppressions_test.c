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
        assert_true(pattern_matches(matching[i], "db::Cache::get"));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(pattern_matches(others[i], "db::Cache::get"));
    assert_true(pattern_matches("get$", "get_or_get"));
    assert_false(pattern_matches("*", NULL));
}

static char *random_text(GRand *random, const char *letters, int most)
{
    char *text = g_new0(char, most + 1);
    for (int i = g_rand_int_range(random, 1, most + 1); i-- > 0;)
        text[i] = letters[g_rand_int_range(random, 0, (int)strlen(letters))];
    return text;
}

static void the_index_finds_what_trying_each_pattern_finds(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(13);
    unsigned match_count = 0;
    for (int round = 0; round < 200; round++) {
        g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
        for (int i = 0; i < 20; i++) {
            g_ptr_array_add(patterns, random_text(random, "aaaaabbbbb*^$", 14));
            g_ptr_array_add(texts, random_text(random, "aaaaaabbbbbb$", 40));
        }
        /* Short patterns match nearly all, and would hide the long ones. */
        for (guint i = patterns->len; round % 2 && i-- > 0;)
            if (strlen(patterns->pdata[i]) < 9)
                g_ptr_array_remove_index(patterns, i);
        PatternIndex *index = pattern_index_new(g_ptr_array_ref(patterns));
        for (guint i = 0; i < 2 * texts->len; i++) {
            guint first = 0;
            while (first < patterns->len && !pattern_matches(patterns->pdata[first], texts->pdata[i / 2]))
                first++;
            match_count += first < patterns->len;
            assert_int_equal(pattern_index_find(index, texts->pdata[i / 2]),
                             first < patterns->len ? first : G_MAXUINT);
        }
        pattern_index_free(index);
    }
    assert_in_range(match_count, 2000, 7000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_are_substrings_with_stars_and_anchors),
        cmocka_unit_test(the_index_finds_what_trying_each_pattern_finds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
