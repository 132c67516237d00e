/* Which line of one build is which of another. */
#include "analyzer/compare/comparison.h"
#include "analyzer/compare/line_pairs.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Lines with the same lower-case `label` must be paired. An upper-case one must stay single. */
typedef struct {
    char label;
    const char *file;
    uint32_t number;
    const char *function;
    const char *source;
    uint64_t calls;
    uint64_t size_bytes;
} Line;

#define LINES(...) ((const Line[]){__VA_ARGS__, {0}})

static void add_line(Digest *digest, const Line *line)
{
    DigestLine added = {.file = digest_keep(digest, line->file),
                        .number = line->number,
                        .function = digest_keep(digest, line->function),
                        .short_function = digest_keep(digest, line->function),
                        .module = digest->executable,
                        .source = digest_keep(digest, line->source),
                        .values = {line->calls, line->calls * line->size_bytes}};
    g_array_append_val(digest->lines, added);
}

static Digest *digest_of(const char *name, const Line *lines)
{
    Digest *digest = digest_new(name);
    digest->executable = digest->name;
    for (; lines->label; lines++)
        add_line(digest, lines);
    return digest;
}

static void assert_pairs_one_way(const Line *old_lines, const Line *new_lines)
{
    g_autoptr(Digest) before = digest_of("old", old_lines);
    g_autoptr(Digest) after = digest_of("new", new_lines);
    g_autofree guint *partners = line_pairs_find(before, after);
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (guint i = 0; i < before->lines->len; i++) {
        g_string_append_c(found, partners[i] == LINE_UNPAIRED ? '-' : new_lines[partners[i]].label);
        g_string_append_c(expected, g_ascii_isupper(old_lines[i].label) ? '-' : old_lines[i].label);
    }
    assert_string_equal(found->str, expected->str);
}

/* Undoing a change must pair the same lines. */
static void assert_pairs(const Line *first, const Line *second)
{
    assert_pairs_one_way(first, second);
    assert_pairs_one_way(second, first);
}

static void files_of_one_name_keep_apart_in_another_directory(void **state G_GNUC_UNUSED)
{
    assert_pairs(LINES({'a', "/home/a/src/net/mod.rs", 5, "new", "Vec::new()", 1, 8},
                       {'b', "/home/a/src/disk/mod.rs", 5, "new", "Vec::new()", 2, 8},
                       {'c', "/home/a/src/mod.rs", 5, "new", "Vec::new()", 3, 8}),
                 LINES({'c', "/ci/w/src/mod.rs", 5, "new", "Vec::new()", 1, 8},
                       {'a', "/ci/w/src/net/mod.rs", 5, "new", "Vec::new()", 2, 8},
                       {'b', "/ci/w/src/disk/mod.rs", 5, "new", "Vec::new()", 3, 8}));
    assert_pairs(LINES({'a', "/one/io.c", 5, "f", NULL, 1, 8}, {'b', "/one/sub/io.c", 5, "f", NULL, 2, 8}),
                 LINES({'b', "/two/sub/io.c", 5, "f", NULL, 3, 8}, {'a', "/two/io.c", 5, "f", NULL, 4, 8}));
}

static void a_line_that_lands_on_anothers_number_is_not_taken_for_it(void **state G_GNUC_UNUSED)
{
    assert_pairs(
        LINES({'a', "m.c", 10, "f", "p = malloc(n);", 5, 8}, {'b', "m.c", 20, "f", "q = strdup(s);", 7, 8}),
        LINES({'a', "m.c", 20, "f", "p  =  malloc( n );", 7, 8},
              {'b', "m.c", 30, "f", "q = strdup(s);", 5, 8}));
}

static void twins_pair_in_order_and_a_new_twin_is_told_by_its_figures(void **state G_GNUC_UNUSED)
{
    const Line *two =
        LINES({'a', "m.c", 10, "f", "grow(v);", 5, 8}, {'b', "m.c", 12, "f", "grow(v);", 90, 64});
    assert_pairs(two,
                 LINES({'a', "m.c", 12, "f", "grow(v);", 6, 8}, {'b', "m.c", 14, "f", "grow(v);", 1, 64}));
    assert_pairs(two,
                 LINES({'X', "m.c", 10, "f", "grow(v);", 3, 500}, {'a', "m.c", 12, "f", "grow(v);", 5, 8},
                       {'b', "m.c", 14, "f", "grow(v);", 99, 64}));
    assert_pairs(two,
                 LINES({'b', "m.c", 10, "f", "grow(v);", 90, 64}, {'a', "m.c", 12, "f", "grow(v);", 5, 8}));
}

static void twins_with_equal_figures_are_told_by_their_neighbours(void **state G_GNUC_UNUSED)
{
    assert_pairs(LINES({'X', "m.c", 10, "f", "grow(v);", 5, 8}, {'n', "m.c", 15, "f", "helper();", 0, 0},
                       {'a', "m.c", 16, "f", "grow(v);", 5, 8}),
                 LINES({'n', "m.c", 9, "f", "helper();", 0, 0}, {'a', "m.c", 10, "f", "grow(v);", 5, 8}));
}

static void twins_in_two_functions_follow_their_functions(void **state G_GNUC_UNUSED)
{
    assert_pairs(LINES({'a', "m.c", 10, "f", "grow(v);", 5, 8}, {'b', "m.c", 20, "g", "grow(v);", 9, 8}),
                 LINES({'b', "m.c", 10, "g", "grow(v);", 5, 8}, {'a', "m.c", 20, "f", "grow(v);", 9, 8}));
}

static void an_edited_line_is_paired_and_a_replaced_one_is_not(void **state G_GNUC_UNUSED)
{
    assert_pairs(LINES({'a', "m.rs", 10, "f", "let mut rows = Vec::new();", 20, 64},
                       {'X', "m.rs", 11, "f", "let key = name.to_string();", 9, 8},
                       {'Z', "m.rs", 30, "g", "buffer = malloc(10);", 9, 10}),
                 LINES({'a', "m.rs", 50, "f", "let mut rows = Vec::with_capacity(n);", 1, 4000},
                       {'Y', "m.rs", 51, "f", "out.push(Box::new(row));", 4, 24},
                       {'W', "m.rs", 70, "h", "buffer = malloc(20);", 9, 20}));
    /* A rewrite counts where it keeps its distance to a paired line. */
    assert_pairs(LINES({'n', "m.rs", 8, "f", "setup();", 0, 0},
                       {'a', "m.rs", 10, "f", "let key = format!(\"{}-{}\", a, b);", 20, 64}),
                 LINES({'n', "m.rs", 18, "f", "setup();", 0, 0},
                       {'a', "m.rs", 20, "f", "let key = pool.intern(pair, &mut seen);", 2, 16}));
}

static void renames_and_moves_keep_their_lines(void **state G_GNUC_UNUSED)
{
    assert_pairs(LINES({'a', "m.c", 10, "old_name", "p = malloc(n);", 5, 8},
                       {'b', "m.c", 20, "g", "q = strdup(s);", 7, 8},
                       {'c', "m.c", 30, "h", "r = calloc(1, 2);", 3, 2},
                       {'d', "m.rs", 4, "m::run::{{closure}}", "x.clone()", 3, 2}),
                 LINES({'a', "m.c", 10, "new_name", "p = malloc(n);", 6, 8},
                       {'b', "other.c", 2, "g", "q = strdup(s);", 8, 8},
                       {'c', "other.c", 9, "k", "r = calloc(1, 2);", 3, 2},
                       {'d', "m.rs", 9, "m::run::{closure#2}", "x.y.clone()", 4, 2}));
}

static void without_source_lines_pair_by_function_order_and_figures(void **state G_GNUC_UNUSED)
{
    assert_pairs(LINES({'a', "m.c", 10, "f", NULL, 5, 8}, {'b', "m.c", 12, "f", NULL, 70, 32},
                       {'c', "m.c", 20, "g", NULL, 1, 1}),
                 LINES({'X', "m.c", 10, "f", "fresh();", 2, 999}, {'a', "m.c", 12, "f", "one();", 5, 8},
                       {'b', "m.c", 14, "f", "two();", 90, 32}, {'c', "m.c", 25, "g", "three();", 8, 50}));
}

static void without_lines_functions_pair_by_name_and_offsets_by_figures(void **state G_GNUC_UNUSED)
{
    assert_pairs(
        LINES({'a', NULL, 0, "parse", NULL, 5, 8}, {'X', NULL, 0, "load", NULL, 1, 1},
              {'b', NULL, 0, "app-1+0x1100", NULL, 70, 32}, {'c', NULL, 0, "app-1+0x1200", NULL, 9, 100}),
        LINES({'a', NULL, 0, "parse", NULL, 50, 9}, {'Y', NULL, 0, "save", NULL, 1, 1},
              {'Z', NULL, 0, "app-2+0x1100", NULL, 1, 7}, {'b', NULL, 0, "app-2+0x1200", NULL, 80, 32},
              {'c', NULL, 0, "app-2+0x1300", NULL, 9, 100}));
}

static void lines_are_summed_where_the_other_build_has_only_their_function(void **state G_GNUC_UNUSED)
{
    g_autoptr(Digest) bare = digest_of("bare", LINES({'a', NULL, 0, "f", NULL, 10, 8}));
    g_autoptr(Digest) lined =
        digest_of("lined", LINES({'a', "m.c", 1, "f", "x", 5, 8}, {'a', "m.c", 2, "f", "y", 7, 8}));
    g_autoptr(Comparison) forward = comparison_new(bare, lined, NULL);
    g_autoptr(Comparison) backward = comparison_new(lined, bare, NULL);
    assert_int_equal(forward->changes->len, 1);
    assert_int_equal(g_array_index(forward->changes, Change, 0).after[FIGURE_CALLS], 12);
    assert_int_equal(backward->changes->len, 1);
    assert_int_equal(g_array_index(backward->changes, Change, 0).before[FIGURE_CALLS], 12);
}

/* Thousands of twins in one function, as generated code has; each has its own size, and some come and go. */
static void random_edits_among_many_twins_are_all_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(Digest) before = digest_new("old");
    g_autoptr(Digest) after = digest_new("new");
    guint changed_count = 0;
    guint grown_count = 0;
    for (uint32_t i = 1; i <= 1500; i++) {
        /* An insertion beside a deletion could be one line that changed. */
        int edit = i % 10 ? -1 : g_rand_int_range(random, 0, 4);
        Line line = {'a', "gen.c", before->lines->len + 1, "init", "add(node());", 2, i};
        if (edit != 0)
            add_line(before, &line);
        line.number = after->lines->len + 100;
        line.calls += edit == 2;
        if (edit != 1)
            add_line(after, &line);
        grown_count += edit == 2;
        changed_count += edit >= 0 && edit <= 2;
    }
    g_autoptr(Comparison) comparison = comparison_new(before, after, NULL);
    assert_int_equal(comparison->unchanged_count, 1500 - changed_count);
    for (guint i = 0; i < comparison->changes->len; i++) {
        const Change *change = &g_array_index(comparison->changes, Change, i);
        grown_count -= change->after[FIGURE_CALLS] == 3 &&
                       change->before[FIGURE_BYTES] * 3 == change->after[FIGURE_BYTES] * 2;
    }
    assert_int_equal(grown_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_of_one_name_keep_apart_in_another_directory),
        cmocka_unit_test(a_line_that_lands_on_anothers_number_is_not_taken_for_it),
        cmocka_unit_test(twins_pair_in_order_and_a_new_twin_is_told_by_its_figures),
        cmocka_unit_test(twins_with_equal_figures_are_told_by_their_neighbours),
        cmocka_unit_test(twins_in_two_functions_follow_their_functions),
        cmocka_unit_test(an_edited_line_is_paired_and_a_replaced_one_is_not),
        cmocka_unit_test(renames_and_moves_keep_their_lines),
        cmocka_unit_test(without_source_lines_pair_by_function_order_and_figures),
        cmocka_unit_test(without_lines_functions_pair_by_name_and_offsets_by_figures),
        cmocka_unit_test(lines_are_summed_where_the_other_build_has_only_their_function),
        cmocka_unit_test(random_edits_among_many_twins_are_all_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
