/* Builds of jemalloc that Debian does not have, through a stand-in for mallctl. */
#include "preload/sys/statistics.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PAGE = 4096, ACTIVE_PAGES = 1000, DIRTY_PAGES = 200, MUZZY_PAGES = 30 };

static unsigned call_count;

static int mallctl_without_statistics(const char *name, void *old, size_t *old_bytes, void *new,
                                      size_t new_bytes)
{
    (void)new, (void)new_bytes;
    static const struct {
        const char *ending;
        uint64_t value;
    } known[] = {{"epoch", 0},
                 {".page", PAGE},
                 {".nbins", 1},
                 {".size", 8},
                 {".nregs", 512},
                 {".pactive", ACTIVE_PAGES},
                 {".pdirty", DIRTY_PAGES},
                 {".pmuzzy", MUZZY_PAGES}};
    call_count++;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(strrchr(name, '.') ?: name, known[i].ending) != 0)
            continue;
        if (old)
            memcpy(old, &known[i].value, *old_bytes);
        return 0;
    }
    return ENOENT;
}

static void without_statistics_only_the_empty_pages_are_known(void **state)
{
    (void)state;
    void *symbols[STATISTICS_MAX_SYMBOLS] = {mallctl_without_statistics};
    HeapSpace space = {0};
    assert_true(statistics_ask_jemalloc((StatisticsSource){.symbols = symbols}, &space));
    HeapSpace expected = {.flags = SPACE_HIDES_PINNED,
                          .used_bytes = ACTIVE_PAGES * PAGE,
                          .releasable_bytes = (DIRTY_PAGES + MUZZY_PAGES) * PAGE};
    assert_memory_equal(&space, &expected, sizeof space);
}

static void a_linked_in_one_is_not_started_by_us(void **state)
{
    (void)state;
    int not_started = 3;
    void *symbols[STATISTICS_MAX_SYMBOLS] = {mallctl_without_statistics, &not_started};
    call_count = 0;
    assert_false(statistics_ask_jemalloc((StatisticsSource){symbols, .is_linked = true}, &(HeapSpace){0}));
    assert_int_equal(call_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_statistics_only_the_empty_pages_are_known),
        cmocka_unit_test(a_linked_in_one_is_not_started_by_us),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
