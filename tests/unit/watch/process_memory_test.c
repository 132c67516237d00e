/* Readings from outside, of this process and of a saved smaps. */
#include "companion/watch/forks.h"
#include "companion/watch/process_memory.h"
#include "preload/format/details.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cmocka.h>

enum { KIB = 1 << 10, MIB = 1 << 20, AREA_BYTES = 8 * MIB };

/* Swap cannot be turned on for a test, so this file is model-written in the kernel's format. */
static void a_saved_smaps_sums_to_the_programs_states_without_the_profiler(void **state G_GNUC_UNUSED)
{
    g_autofree char *path =
        g_build_filename(g_getenv("HEAPPROF_SOURCE_DIR") ?: ".", "tests/unit/watch/swapping.smaps", NULL);
    g_autoptr(Smaps) smaps = smaps_read(path);
    assert_non_null(smaps);
    g_autoptr(GArray) regions = regions_find(getpid(), smaps);
    RegionSums sums = regions_sum(regions);
    assert_int_equal(sums.swapped_bytes, (4 + 40960 + 8192) * KIB);
    assert_int_equal(sums.pss_bytes, (4 + 16384 + 2048) * KIB);
    assert_int_equal(sums.huge_bytes, (4096 + 2048) * KIB);
    assert_int_equal(sums.lazy_free_bytes, 1024 * KIB);
    assert_int_equal(sums.locked_bytes, 2048 * KIB);
    assert_int_equal(sums.profiler_bytes, (512 + 1024 + 128 + 4) * KIB);
    assert_int_equal(sums.profiler_anonymous_bytes, (512 + 4) * KIB);
}

static char *map_area(void)
{
    char *area = mmap(NULL, AREA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(area, MAP_FAILED);
    madvise(area, AREA_BYTES, MADV_NOHUGEPAGE);
    return memset(area, 1, AREA_BYTES);
}

static void end_child(pid_t child)
{
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static uint64_t count_copied_bytes(const char *area, pid_t child)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(PageRun));
    g_array_append_val(runs, ((PageRun){(uintptr_t)area, AREA_BYTES, REGION_ANONYMOUS}));
    g_autoptr(GByteArray) payload = g_byte_array_new();
    g_autoptr(GArray) children = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof child), &child, 1);
    forks_compare(getpid(), runs, children, 0, payload);
    uint64_t pages = 0;
    const uint8_t *cursor = payload->data;
    for (Detail detail;
         payload->len && detail_read(&cursor, payload->data + payload->len, &detail) && detail.kind;)
        pages += detail.kind == DETAIL_COPIES ? detail.numbers[1] * detail.numbers[2] : 0;
    return pages * (uint64_t)getpagesize();
}

static int wait_forever(void *unused G_GNUC_UNUSED)
{
    for (;;)
        syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    return 0;
}

static void only_pages_written_after_a_fork_are_copies(void **state G_GNUC_UNUSED)
{
    char *area = map_area();
    pid_t child = fork();
    if (!child)
        wait_forever(NULL);
    uint64_t before_bytes = count_copied_bytes(area, child);
    memset(area + MIB, 2, 3 * MIB);
    uint64_t after_bytes = count_copied_bytes(area, child);
    end_child(child);
    assert_int_equal(before_bytes, 0);
    assert_int_equal(after_bytes, 3 * MIB);
}

static void a_child_in_its_parents_address_space_has_no_copies(void **state G_GNUC_UNUSED)
{
    char *area = map_area();
    pid_t child = clone(wait_forever, area + AREA_BYTES, CLONE_VM | SIGCHLD, NULL);
    assert_true(child > 0);
    uint64_t bytes = count_copied_bytes(area, child);
    end_child(child);
    assert_int_equal(bytes, 0);
}

static void *run_thread(void *unused)
{
    wait_forever(unused);
    return NULL;
}

static bool is_zombie(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && strstr(text, "(zombie)");
}

static void a_process_is_read_until_its_last_thread_ends(void **state G_GNUC_UNUSED)
{
    pid_t child = fork();
    if (!child) {
        map_area();
        pthread_create(&(pthread_t){0}, NULL, run_thread, NULL);
        syscall(SYS_exit, 0);
    }
    while (!is_zombie(child))
        g_usleep(1000);
    ProcessMemory memory;
    bool is_read = process_memory_read(child, READ_PAGES, NULL, &memory);
    end_child(child);
    assert_true(is_read);
    g_byte_array_unref(memory.payload);
    assert_in_range(memory.pss_bytes, AREA_BYTES, UINT64_MAX);
    assert_false(process_memory_read(child, READ_PAGES, NULL, &memory));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saved_smaps_sums_to_the_programs_states_without_the_profiler),
        cmocka_unit_test(only_pages_written_after_a_fork_are_copies),
        cmocka_unit_test(a_child_in_its_parents_address_space_has_no_copies),
        cmocka_unit_test(a_process_is_read_until_its_last_thread_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
