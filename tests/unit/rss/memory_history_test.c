/* The split of RSS on a heap whose pages are known, and the history of a very long run. */
#include "analyzer/load/replay.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAGE = 4096, HEAP = 1 << 30, MAPPED = 1 << 29, SURVIVOR = 7, FREED = 8, MAPPER = 9 };

static StackRows row_is_stack(void *context G_GNUC_UNUSED, StackId stack)
{
    return (StackRows){.line = stack};
}

static Replay *begin(void)
{
    Replay *replay = replay_new(&(HeapGrouping){.rows_of_stack = row_is_stack}, RANGE_WHOLE);
    replay_begin(replay, 0, 0, 0);
    replay_track_memory(replay, &(LogInfo){.allocator = "glibc", .summary.page_bytes = PAGE},
                        &(LogProcess){0});
    return replay;
}

static void feed_event(Replay *replay, RawKind kind, uint64_t address, uint64_t size_bytes, StackId stack)
{
    Event event = {.address = address, .size_bytes = size_bytes, .stack = stack, .kind = kind};
    replay_feed(replay, &(Batch){.events = &event, .event_count = 1});
}

static void each_page_goes_to_one_part_and_its_line(void **state G_GNUC_UNUSED)
{
    g_autoptr(Replay) replay = begin();
    feed_event(replay, RAW_ALLOCATE, HEAP + 16, 8 * PAGE, FREED);
    feed_event(replay, RAW_FREE, HEAP + 16, 0, 0);
    feed_event(replay, RAW_ALLOCATE, HEAP + 6 * PAGE + 16, 40, SURVIVOR);
    feed_event(replay, RAW_ALLOCATE, HEAP + 7 * PAGE + 16, 40, SURVIVOR);
    replay_feed(replay, &(Batch){.kind = BATCH_MAPPING,
                                 .mapping = {.address = MAPPED, .size_bytes = 4 * PAGE, .stack = MAPPER}});
    replay_feed(replay,
                &(Batch){.kind = BATCH_MAPPING,
                         .mapping = {.kind = MAPPING_UNMAP, .address = MAPPED + PAGE, .size_bytes = PAGE}});
    const PageRun runs[] = {{MAPPED, 4 * PAGE, REGION_ANONYMOUS}, {HEAP, 8 * PAGE, REGION_BREAK}};
    MemoryReading reading = {.rss_bytes = 17 * PAGE,
                             .anonymous_bytes = 12 * PAGE,
                             .has_pages = true,
                             .runs = runs,
                             .run_count = 2};
    replay_feed(replay, &(Batch){.kind = BATCH_READING, .reading = reading});

    MemoryHistory *history = memory_tracker_history(replay->memory);
    const MemoryPoint *point = memory_history_point(history, 0);
    const uint64_t parts[PART_COUNT] = {[PART_LIVE] = 80,
                                        [PART_PADDING] = 16,
                                        [PART_PINNED] = 2 * PAGE - 96,
                                        [PART_RELEASABLE] = 6 * PAGE,
                                        [PART_MAPPINGS] = 3 * PAGE,
                                        [PART_FILES] = 5 * PAGE,
                                        [PART_REMAINDER] = PAGE};
    assert_memory_equal(point->parts, parts, sizeof parts);
    assert_int_equal(page_census_line(point->census, SURVIVOR).alone_bytes, 2 * PAGE - 96);
    assert_int_equal(page_census_line(point->census, SURVIVOR).gap_row, FREED);
    assert_int_equal(page_census_line(point->census, FREED).releasable_bytes, 6 * PAGE);
    assert_int_equal(memory_point_line(point, MAPPER).mapped_bytes, 3 * PAGE);
    assert_int_equal(point->census->stretches->len, 8);
    assert_int_equal(g_array_index(point->census->stretches, PageStretch, 7).pinners[0].row, SURVIVOR);
    memory_history_free(history);
}

static void a_long_history_stays_small_and_keeps_its_peak(void **state G_GNUC_UNUSED)
{
    enum { READINGS = 20000, PEAK_AT = 4321 };
    g_autoptr(Replay) replay = begin();
    for (uint64_t i = 0; i < READINGS; i++)
        replay_feed(replay, &(Batch){.kind = BATCH_READING,
                                     .time_ns = i * 5000000000,
                                     .reading.rss_bytes = i == PEAK_AT ? 900 * PAGE : 100 * PAGE});
    MemoryHistory *history = memory_tracker_history(replay->memory);
    assert_in_range(history->points->len, 128, 320);
    unsigned peaks = 0;
    for (guint i = 1; i < history->points->len; i++) {
        const MemoryPoint *point = memory_history_point(history, i);
        peaks += point->rss_bytes == 900 * PAGE;
        assert_in_range(point->time_ns - memory_history_point(history, i - 1)->time_ns, 1,
                        READINGS * 5000000000 / 32);
    }
    assert_int_equal(peaks, 1);
    memory_history_free(history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_page_goes_to_one_part_and_its_line),
        cmocka_unit_test(a_long_history_stays_small_and_keeps_its_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
