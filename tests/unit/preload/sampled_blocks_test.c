/* The set of sampled blocks, at sizes far beyond its first table. */
#include "preload/record/sampled_blocks.h"
#include "preload/sys/pages.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { STRANGERS = 100000 };

/* Distinct for each number, and scattered over 64 GiB. */
static const void *block_at(uint32_t number)
{
    number = (number ^ number >> 16) * 0x7feb352dU;
    number = (number ^ number >> 15) * 0x846ca68bU;
    return (const void *)(0x7f0000000000U + (uintptr_t)(number ^ number >> 16) * 16);
}

static void fill(uint32_t count)
{
    assert_true(sampled_blocks_start(true));
    for (uint32_t i = 0; i < count; i++)
        sampled_blocks_add(block_at(i));
}

static unsigned count_strangers_past_filter(void)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < STRANGERS; i++)
        count += !sampled_blocks_exclude(block_at(~i));
    return count;
}

static void a_million_blocks_are_told_from_all_others_and_leave_no_trace(void **state)
{
    (void)state;
    enum { COUNT = 1000000 };
    fill(COUNT);
    for (uint32_t i = 0; i < STRANGERS; i++)
        assert_false(sampled_blocks_take(block_at(~i)));
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_true(sampled_blocks_take(block_at(i)));
        assert_false(sampled_blocks_take(block_at(i)));
    }
    assert_int_equal(count_strangers_past_filter(), 0);
}

static void the_filter_stays_mostly_empty(void **state)
{
    (void)state;
    const uint32_t counts[] = {4000, 8000, 64000, 200000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        fill(counts[i]);
        assert_in_range(count_strangers_past_filter(), 1, STRANGERS / 8);
    }
}

static void a_new_recording_forgets_the_last(void **state)
{
    (void)state;
    fill(300000);
    assert_true(sampled_blocks_start(false));
    assert_int_equal(count_strangers_past_filter(), STRANGERS);
    fill(1000);
    for (uint32_t i = 1000; i < 300000; i++)
        assert_false(sampled_blocks_take(block_at(i)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_blocks_are_told_from_all_others_and_leave_no_trace),
        cmocka_unit_test(the_filter_stays_mostly_empty),
        cmocka_unit_test(a_new_recording_forgets_the_last),
    };
    pages_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
