/* Reading the kernel's files of named fields. */
#include "analyzer/base/proc_file.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

static void read_text(ProcFile *file, const char *text)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
    assert_true(proc_file_read(file, path));
    unlink(path);
}

static void a_field_is_found_by_its_whole_name(void **state G_GNUC_UNUSED)
{
    ProcFile file;
    read_text(&file, "Name:\tVmRSS: 1\nState:\tS (sleeping)\n\nanon_thp 5\nanon 7\nVmRSS:\t  12 kB");
    assert_string_equal(proc_file_text(&file, "State"), "S (sleeping)");
    assert_int_equal(proc_file_number(&file, "anon", 0), 7);
    assert_int_equal(proc_file_number(&file, "VmRSS", 0), 12288);
    assert_int_equal(proc_file_number(&file, "Vm", 99), 99);
    assert_int_equal(proc_file_number(&file, "State", 99), 99);
}

static void a_long_line_hides_no_later_field(void **state G_GNUC_UNUSED)
{
    g_autofree char *groups = g_strnfill(300000, '1');
    g_autofree char *text = g_strdup_printf("Groups:\t%s\nThreads:\t3\n", groups);
    ProcFile file;
    read_text(&file, text);
    assert_int_equal(proc_file_number(&file, "Threads", 0), 3);
}

static void a_file_may_hold_one_value_or_be_missing(void **state G_GNUC_UNUSED)
{
    ProcFile file;
    read_text(&file, "max\n");
    assert_int_equal(proc_file_number(&file, NULL, 99), 99);
    read_text(&file, "4096\n");
    assert_int_equal(proc_file_number(&file, NULL, 99), 4096);
    assert_true(proc_file_read_status(&file, getpid()));
    assert_int_equal(proc_file_number(&file, "Tgid", 0), getpid());
    assert_false(proc_file_read_status(&file, -1));
    assert_string_equal(proc_file_text(&file, "Tgid"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_is_found_by_its_whole_name),
        cmocka_unit_test(a_long_line_hides_no_later_field),
        cmocka_unit_test(a_file_may_hold_one_value_or_be_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
