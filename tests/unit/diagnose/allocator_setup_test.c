/* Advice on settings fits the allocator's version and what is set already. */
#include "analyzer/diagnose/free_space.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void assert_release(const char *of_process, const char *of_line, const char *settings,
                           const char *expected)
{
    ProfileProcess process = {.allocator = of_process, .allocator_settings = settings};
    AllocatorSetup setup = setup_of(&process, allocator_find(of_line));
    g_autofree char *advice = free_space_release_advice(&setup, NULL);
    assert_string_equal(advice ? advice : "none", expected);
}

static void mimalloc_is_told_the_name_that_its_version_knows(void **state G_GNUC_UNUSED)
{
    assert_release("mimalloc 2.0.9", "mimalloc", "MIMALLOC_PURGE_DELAY=0", "set MIMALLOC_DECOMMIT_DELAY=0");
    assert_release("mimalloc 2.1.10", "mimalloc", "", "set MIMALLOC_PURGE_DELAY=0");
    assert_release("mimalloc 3.6.0", "mimalloc", "MIMALLOC_PURGE_DELAY=0", "none");
    /* The version is that of another allocator. */
    assert_release("glibc 2.36", "mimalloc", "", "set MIMALLOC_PURGE_DELAY=0 and MIMALLOC_DECOMMIT_DELAY=0");
}

static void the_last_option_of_a_list_counts(void **state G_GNUC_UNUSED)
{
    assert_release("jemalloc", "jemalloc", "MALLOC_CONF=dirty_decay_ms:5,dirty_decay_ms:0", "none");
    assert_release("jemalloc", "jemalloc",
                   "MALLOC_ARENA_MAX=1\nMALLOC_CONF=dirty_decay_ms:0,dirty_decay_ms:5",
                   "set dirty_decay_ms:0 in MALLOC_CONF");
    assert_release("jemalloc", "jemalloc",
                   "MALLOC_CONF=,dirty_decay_ms,:", "set dirty_decay_ms:0 in MALLOC_CONF");
}

static void a_jemalloc_with_a_prefix_has_a_variable_of_its_own(void **state G_GNUC_UNUSED)
{
    ProfileProcess process = {.allocator = "glibc 2.36",
                              .other_allocators = "mimalloc 2.1.7\njemalloc",
                              .jemalloc_variable = "JE_MALLOC_CONF",
                              .allocator_settings = "MALLOC_CONF=dirty_decay_ms:0"};
    AllocatorSetup setup = setup_of(&process, ALLOCATOR_JEMALLOC);
    g_autofree char *advice = free_space_release_advice(&setup, NULL);
    assert_string_equal(advice, "set JE_MALLOC_CONF=dirty_decay_ms:0");
    assert_string_equal(setup_of(&process, ALLOCATOR_MIMALLOC).version, "2.1.7");
}

static void a_switch_is_on_however_it_is_spelled(void **state G_GNUC_UNUSED)
{
    assert_release("tcmalloc 2.10", "tcmalloc", "TCMALLOC_AGGRESSIVE_DECOMMIT=yes", "none");
    assert_release("tcmalloc 2.10", "tcmalloc", "TCMALLOC_AGGRESSIVE_DECOMMIT=false",
                   "set TCMALLOC_AGGRESSIVE_DECOMMIT=true");
}

static void a_tunable_is_changed_where_it_was_set(void **state G_GNUC_UNUSED)
{
    const Setting pad = {"MALLOC_TOP_PAD_", "glibc.malloc.top_pad", "16"};
    ProfileProcess process = {.allocator = "glibc 2.36",
                              .allocator_settings =
                                  "MALLOC_TOP_PAD_=16\nGLIBC_TUNABLES=glibc.malloc.top_pad=0x20"};
    AllocatorSetup setup = setup_of(&process, ALLOCATOR_GLIBC);
    int64_t number = 0;
    assert_true(setup_number(&setup, &pad, &number));
    assert_int_equal(number, 32);
    g_autofree char *advice = setup_advise(&setup, (const Setting *[]){&pad, NULL});
    assert_string_equal(advice, "set glibc.malloc.top_pad=16 in GLIBC_TUNABLES");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mimalloc_is_told_the_name_that_its_version_knows),
        cmocka_unit_test(the_last_option_of_a_list_counts),
        cmocka_unit_test(a_jemalloc_with_a_prefix_has_a_variable_of_its_own),
        cmocka_unit_test(a_switch_is_on_however_it_is_spelled),
        cmocka_unit_test(a_tunable_is_changed_where_it_was_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
