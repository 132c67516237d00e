/* Sizes as people type them. */
#include "preload/format/size_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void every_spelling_gives_the_same_size(void **state)
{
    (void)state;
    const char *spellings[] = {"524288",     "524,288", "512k",   "512K",    "512KiB",   "512 kb",
                               " 512Ki\r\n", "0.5M",    ".5 MiB", "524288B", "524,288 B"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        uint64_t bytes = 0;
        assert_true(size_text_parse(spellings[i], &bytes));
        assert_int_equal(bytes, 524288);
    }
}

static void doubtful_and_huge_sizes_are_refused(void **state)
{
    (void)state;
    const char *texts[] = {"",        "k",         "-1",  "1,5G", "1,500 GB",
                           "0,500k",  "12 apples", "1e9", "1..5", "99999999999999999999",
                           "9999999T"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        uint64_t bytes = 7;
        assert_false(size_text_parse(texts[i], &bytes));
        assert_int_equal(bytes, 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_size),
        cmocka_unit_test(doubtful_and_huge_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
