/* Which of a line's holders a leak is given. */
#include "analyzer/diagnose/rules.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { ROW = 1 };

static void add_holder(HolderTree *tree, RootKind root, uint64_t bytes)
{
    if (!bytes)
        return;
    HolderStep top = {HOLDER_STEP_NONE, root, .retained_bytes = bytes};
    HolderStep step = {holder_tree_add(tree, top), .row = ROW, .retained_bytes = bytes};
    g_array_append_val(tree->shares, ((HolderShare){holder_tree_add(tree, step), .bytes = bytes}));
}

/* The MiB of one line that a scan found in a static variable, and in a local. */
typedef struct {
    uint64_t in_static;
    uint64_t in_local;
} Held;

static HolderTree *tree_of(Held held)
{
    HolderTree *tree = holder_tree_new();
    add_holder(tree, ROOT_STATIC, held.in_static * MIB);
    add_holder(tree, ROOT_STACK, held.in_local * MIB);
    return tree;
}

static RootKind root_of_leak(Held earlier, Held last)
{
    g_autoptr(HolderTree) earlier_tree = tree_of(earlier);
    g_autoptr(HolderTree) last_tree = tree_of(last);
    g_autoptr(GArray) findings = findings_new();
    ProfileProcess process = {.scans = {last_tree, .earlier_holders = earlier_tree}};
    Row lines[] = {{.id = ROW_NONE}, {.id = ROW}};
    Profile profile = {
        .lines = lines, .line_count = G_N_ELEMENTS(lines), .processes = &process, .process_count = 1};
    g_array_append_val(findings, ((Finding){CAUSE_LEAK, .row = ROW, .bytes = 16 * MIB}));
    holding_explain(&(Evidence){&profile, .findings = findings});
    const Holder *holder = &g_array_index(findings, Finding, 0).holder;
    assert_int_equal(holder->step_count, 1);
    return holder->root;
}

static void a_buffer_that_is_being_moved_stays_with_its_container(void **state G_GNUC_UNUSED)
{
    assert_int_equal(root_of_leak((Held){16, 0}, (Held){16, 32}), ROOT_STATIC);
}

static void a_local_that_gains_is_the_holder(void **state G_GNUC_UNUSED)
{
    assert_int_equal(root_of_leak((Held){16, 20}, (Held){16, 32}), ROOT_STACK);
    assert_int_equal(root_of_leak((Held){16, 0}, (Held){0, 32}), ROOT_STACK);
    assert_int_equal(root_of_leak((Held){2, 0}, (Held){2, 64}), ROOT_STACK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_that_is_being_moved_stays_with_its_container),
        cmocka_unit_test(a_local_that_gains_is_the_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
