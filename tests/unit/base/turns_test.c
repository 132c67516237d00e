/* Turns come in the order of the clocks, however the threads are held up. */
#include "analyzer/base/turns.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    GString *shared;
    char name;
    uint64_t step;
    int step_count;
    gulong delay_us;
} Job;

static void write_name(void *data, const Turns *turns)
{
    const Job *job = data;
    for (int i = 0; i < job->step_count && !turns_are_ending(turns); i++) {
        g_usleep(job->delay_us);
        turn_take();
        g_string_append_c(job->shared, job->name);
        turn_pass(job->step);
    }
}

static void the_earliest_clock_has_the_turn(void **state G_GNUC_UNUSED)
{
    for (size_t slow = 0; slow < 3; slow++) {
        g_autoptr(GString) shared = g_string_new("");
        Job jobs[] = {{shared, 'a', 3, .step_count = 3},
                      {shared, 'b', 2, .step_count = 5},
                      {shared, 'c', 5, .step_count = 2}};
        jobs[slow].delay_us = 2000;
        Turns *turns = turns_start(write_name, (void *[]){&jobs[0], &jobs[1], &jobs[2]}, 3);
        while (!turns_wait(turns, g_get_monotonic_time() + 1000))
            continue;
        turns_free(turns);
        assert_string_equal(shared->str, "abcbabcabb");
    }
}

static void endless_work_outlasts_a_wait_and_can_be_ended(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) shared = g_string_new("");
    Job job = {shared, 'a', 1, INT_MAX, 100};
    Turns *turns = turns_start(write_name, (void *[]){&job, &job}, 2);
    assert_false(turns_wait(turns, g_get_monotonic_time() + 1000));
    turns_free(turns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_earliest_clock_has_the_turn),
        cmocka_unit_test(endless_work_outlasts_a_wait_and_can_be_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
