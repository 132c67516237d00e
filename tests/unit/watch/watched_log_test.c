/* How much of a log the companion takes. */
#include "companion/watch/watched_log.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SECOND_NS ((uint64_t)1000000000)
#define DAY_NS (86400 * SECOND_NS)

enum { CAPACITY_BYTES = 64 << 20, READING_BYTES = 96 };

static const char payload[READING_BYTES];

static WatchedLog *log_new(void)
{
    WatchedLog *log = watched_log_new("unused", 1, NULL);
    log->start_ns = SECOND_NS;
    log->capacity_bytes = CAPACITY_BYTES;
    return log;
}

static bool offer(WatchedLog *log, ChunkKind kind, ChunkWorth worth, uint64_t age_ns)
{
    return watched_log_queue(log,
                             (OutsideChunk){kind, worth, 0, log->start_ns + age_ns, payload, sizeof payload});
}

/* As if all that waits had been written. */
static void drain(WatchedLog *log)
{
    g_queue_clear_full(&log->waiting, (GDestroyNotify)g_bytes_unref);
    log->waiting_bytes = 0;
}

static void a_year_of_changes_takes_a_sixteenth_and_reaches_every_day(void **state G_GNUC_UNUSED)
{
    WatchedLog *log = log_new();
    for (uint64_t day = 0; day < 365; day++) {
        unsigned count = 0;
        for (uint64_t second = 0; second < 86400; second += 20)
            count += offer(log, CHUNK_OUTSIDE_READING, WORTH_CHANGE, day * DAY_NS + second * SECOND_NS);
        assert_true(count > 0);
        drain(log);
    }
    assert_in_range(log->spent_bytes, CAPACITY_BYTES / 32, CAPACITY_BYTES / 16);
    watched_log_free(log);
}

static void routine_readings_leave_room_for_changes_and_those_for_ends(void **state G_GNUC_UNUSED)
{
    WatchedLog *log = log_new();
    for (ChunkWorth worth = WORTH_ROUTINE; worth < WORTH_ENDING; worth++) {
        assert_true(offer(log, CHUNK_OUTSIDE_READING, worth, DAY_NS));
        while (offer(log, CHUNK_OUTSIDE_READING, worth, DAY_NS))
            drain(log);
    }
    assert_true(offer(log, CHUNK_END, WORTH_ENDING, DAY_NS));
    watched_log_free(log);
}

static void readings_that_cannot_be_written_are_thinned_and_facts_are_kept(void **state G_GNUC_UNUSED)
{
    WatchedLog *log = log_new();
    log->capacity_bytes = (uint64_t)1 << 40;
    offer(log, CHUNK_OUTSIDE_READING, WORTH_CHANGE, DAY_NS);
    offer(log, CHUNK_END, WORTH_ENDING, DAY_NS);
    for (uint64_t second = 0; second < 100000; second++)
        assert_true(offer(log, CHUNK_OUTSIDE_READING, WORTH_CHANGE, DAY_NS + second * SECOND_NS));
    assert_in_range(log->waiting_bytes, 1 << 20, 3 << 20);
    assert_int_equal(((const ChunkHeader *)g_bytes_get_data(log->waiting.head->next->data, NULL))->kind,
                     CHUNK_END);
    watched_log_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_year_of_changes_takes_a_sixteenth_and_reaches_every_day),
        cmocka_unit_test(routine_readings_leave_room_for_changes_and_those_for_ends),
        cmocka_unit_test(readings_that_cannot_be_written_are_thinned_and_facts_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
