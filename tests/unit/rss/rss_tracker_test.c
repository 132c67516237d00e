/* The split of RSS on a heap whose pages are known, and the history of a very long run. */
#include "analyzer/rss/rss_tracker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAGE = 4096, HEAP = 1 << 30, MAPPED = 1 << 29, SURVIVOR = 7, FREED = 8, MAPPER = 9, JEMALLOCS = 10 };

static StackOrigin row_is_stack(void *context G_GNUC_UNUSED, StackId stack)
{
    return (StackOrigin){stack,
                         .allocator = stack == JEMALLOCS ? allocator_find("jemalloc") : ALLOCATOR_GLIBC};
}

typedef struct {
    Heap *heap;
    RssTracker *tracker;
} Process;

static Process begin(void)
{
    Heap *heap = heap_new();
    heap_reset(heap, (OriginFinder){.find = row_is_stack}, 0);
    heap_start_counting(heap, 0);
    return (Process){heap,
                     rss_tracker_new(heap, &(RssOptions){.page_bytes = PAGE, .has_every_block = true}, 0)};
}

static GPtrArray *finish(Process process)
{
    GPtrArray *points = rss_tracker_result(process.tracker);
    rss_tracker_free(process.tracker);
    heap_free(process.heap);
    return points;
}

static void feed(Process process, const Batch *batch)
{
    heap_apply(process.heap, batch, batch->time_ns);
}

static void feed_event(Process process, RawKind kind, uint64_t address, uint64_t size_bytes, StackId stack)
{
    Event event = {.address = address, .size_bytes = size_bytes, .stack = stack, .kind = kind};
    feed(process, &(Batch){.events = &event, .event_count = 1});
}

static void each_page_goes_to_one_part_and_its_line(void **state G_GNUC_UNUSED)
{
    Process process = begin();
    feed_event(process, RAW_ALLOCATE, HEAP + 16, 8 * PAGE, FREED);
    feed_event(process, RAW_FREE, HEAP + 16, 0, 0);
    feed_event(process, RAW_ALLOCATE, HEAP + 6 * PAGE + 16, 40, SURVIVOR);
    feed_event(process, RAW_ALLOCATE, HEAP + 7 * PAGE + 16, 40, SURVIVOR);
    feed(process, &(Batch){.kind = BATCH_MAPPING,
                           .mapping = {.address = MAPPED, .size_bytes = 4 * PAGE, .stack = MAPPER}});
    feed(process, &(Batch){.kind = BATCH_MAPPING,
                           .mapping = {.kind = MAPPING_UNMAP, .address = MAPPED + PAGE, .size_bytes = PAGE}});
    const PageRun runs[] = {{MAPPED, 4 * PAGE, REGION_ANONYMOUS}, {HEAP, 8 * PAGE, REGION_BREAK}};
    MemoryReading reading = {.rss_bytes = 17 * PAGE,
                             .anonymous_bytes = 12 * PAGE,
                             .has_pages = true,
                             .runs = runs,
                             .run_count = 2};
    feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});

    g_autoptr(GPtrArray) points = finish(process);
    const RssPoint *point = rss_point_at(points, 0);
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
    assert_int_equal(rss_point_line(point, MAPPER).mapped_bytes, 3 * PAGE);
    assert_int_equal(point->census->stretches->len, 8);
    assert_int_equal(g_array_index(point->census->stretches, PageStretch, 7).pinners[0].row, SURVIVOR);
}

static void two_allocators_in_one_process_each_pad_their_own_blocks(void **state G_GNUC_UNUSED)
{
    Process process = begin();
    feed_event(process, RAW_ALLOCATE, HEAP + 16, 4500, SURVIVOR);
    feed_event(process, RAW_ALLOCATE, HEAP + 2 * PAGE, 4500, JEMALLOCS);
    MemoryReading reading = {.rss_bytes = 4 * PAGE,
                             .anonymous_bytes = 4 * PAGE,
                             .has_pages = true,
                             .runs = &(PageRun){HEAP, 4 * PAGE, REGION_ANONYMOUS},
                             .run_count = 1};
    feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});
    g_autoptr(GPtrArray) points = finish(process);
    const PageCensus *census = rss_point_at(points, 0)->census;
    assert_int_equal(page_census_line(census, SURVIVOR).pinned_bytes, 2 * PAGE - 4512);
    assert_int_equal(page_census_line(census, JEMALLOCS).pinned_bytes, 2 * PAGE - 5120);
    assert_string_equal(page_census_line(census, JEMALLOCS).allocator->name, "jemalloc");
}

static void pages_from_outside_show_free_space_only_if_the_heap_was_still(void **state G_GNUC_UNUSED)
{
    for (int is_still = 0; is_still <= 1; is_still++) {
        Process process = begin();
        feed_event(process, RAW_ALLOCATE, HEAP + 16, 40, SURVIVOR);
        MemoryReading reading = {.rss_bytes = 8 * PAGE,
                                 .anonymous_bytes = 8 * PAGE,
                                 .is_from_outside = true,
                                 .is_still = is_still,
                                 .has_pages = true,
                                 .runs = &(PageRun){HEAP, 8 * PAGE, REGION_BREAK},
                                 .run_count = 1};
        feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});
        g_autoptr(GPtrArray) points = finish(process);
        assert_int_equal(rss_point_at(points, 0)->parts[PART_RELEASABLE], is_still ? 7 * PAGE : 0);
    }
}

static void a_small_fall_between_two_readings_is_dated_despite_a_high_peak(void **state G_GNUC_UNUSED)
{
    Process process = begin();
    feed_event(process, RAW_ALLOCATE, HEAP, 60 * PAGE, SURVIVOR);
    feed_event(process, RAW_ALLOCATE, HEAP + 64 * PAGE, 30 * PAGE, FREED);
    feed(process, &(Batch){.kind = BATCH_READING, .reading.rss_bytes = 100 * PAGE});
    const Event events[] = {
        {.kind = RAW_ALLOCATE, .address = HEAP + 100 * PAGE, .size_bytes = 10000 * PAGE, .stack = FREED},
        {.kind = RAW_FREE, .address = HEAP + 100 * PAGE},
        {.kind = RAW_FREE, .address = HEAP + 64 * PAGE}};
    feed(process, &(Batch){.time_ns = 20 * TICK_NS, .events = events, .event_count = G_N_ELEMENTS(events)});
    feed(process,
         &(Batch){.kind = BATCH_READING, .time_ns = 5000 * TICK_NS, .reading.rss_bytes = 100 * PAGE});
    g_autoptr(GPtrArray) points = finish(process);
    assert_int_equal(rss_point_at(points, points->len - 1)->low_ns, 20 * TICK_NS);
}

static void a_file_mapping_that_fills_between_two_lists_goes_to_its_line(void **state G_GNUC_UNUSED)
{
    Process process = begin();
    feed(process, &(Batch){.kind = BATCH_MAPPING,
                           .mapping = {.address = MAPPED, .size_bytes = 90 * PAGE, .stack = MAPPER}});
    MemoryReading reading = {.rss_bytes = 10 * PAGE, .has_pages = true};
    feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});
    feed(process, &(Batch){.kind = BATCH_READING, .reading.rss_bytes = 100 * PAGE});
    reading.rss_bytes = 100 * PAGE;
    reading.runs = &(PageRun){MAPPED, 90 * PAGE, REGION_FILE};
    reading.run_count = 1;
    feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});
    g_autoptr(GPtrArray) points = finish(process);
    assert_int_equal(rss_point_line(rss_point_at(points, 2), MAPPER).file_bytes, 90 * PAGE);
}

static void pages_that_were_only_read_stay_out_of_an_estimate_too(void **state G_GNUC_UNUSED)
{
    Process process = begin();
    feed(process, &(Batch){.kind = BATCH_MAPPING,
                           .mapping = {.address = MAPPED, .size_bytes = 2048 * PAGE, .stack = MAPPER}});
    const PageRun runs[] = {{MAPPED, 2048 * PAGE, REGION_ANONYMOUS}, {HEAP, 100 * PAGE, REGION_STATIC}};
    MemoryReading totals = {.rss_bytes = 1124 * PAGE, .anonymous_bytes = 1124 * PAGE};
    MemoryReading reading = totals;
    reading.has_pages = true;
    reading.runs = runs;
    reading.run_count = 2;
    feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});
    feed(process, &(Batch){.kind = BATCH_READING, .reading = totals});
    g_autoptr(GPtrArray) points = finish(process);
    assert_int_equal(rss_point_at(points, 1)->parts[PART_MAPPINGS], 1024 * PAGE);
    assert_int_equal(rss_point_at(points, 1)->static_data.bytes.value, 100 * PAGE);
}

static void only_pages_from_before_a_fork_count_as_copied(void **state G_GNUC_UNUSED)
{
    enum { SECOND = 1000000000, OLD = 20, REUSING = 21, NEW = 22, BLOCK_BYTES = 4 * PAGE - 8 };
    Process process = begin();
    MemoryReading reading = {
        .has_pages = true, .runs = &(PageRun){HEAP + 4 * PAGE, 4 * PAGE, REGION_BREAK}, .run_count = 1};
    feed(process, &(Batch){.kind = BATCH_READING, .reading = reading});
    feed_event(process, RAW_ALLOCATE, HEAP + 8, BLOCK_BYTES, OLD);
    const Event later[] = {{HEAP + 4 * PAGE + 8, BLOCK_BYTES, REUSING, .kind = RAW_ALLOCATE},
                           {HEAP + 8 * PAGE + 8, BLOCK_BYTES, NEW, .kind = RAW_ALLOCATE}};
    feed(process, &(Batch){.time_ns = SECOND, .events = later, .event_count = 2});
    CopyRun run = {HEAP, 12 * PAGE, .copy_count = 2, .fork_age_ns = SECOND / 2};
    feed(process, &(Batch){.kind = BATCH_FORKS, .time_ns = SECOND, .reading.forks = {2, 2, &run, 1}});
    ForkCopies copies = rss_tracker_copies(process.tracker);
    g_ptr_array_unref(finish(process));
    assert_int_equal(copies.bytes, 2 * 8 * PAGE);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(copies.lines[i].row, i ? REUSING : OLD);
        assert_int_equal(copies.lines[i].bytes, 2 * 4 * PAGE);
    }
    assert_int_equal(copies.lines[2].row, ROW_NONE);
}

static void a_long_history_stays_small_and_keeps_its_peak(void **state G_GNUC_UNUSED)
{
    enum { READINGS = 20000, PEAK_AT = 4321 };
    Process process = begin();
    for (uint64_t i = 0; i < READINGS; i++)
        feed(process, &(Batch){.kind = BATCH_READING,
                               .time_ns = i * 5000000000,
                               .reading.rss_bytes = i == PEAK_AT ? 900 * PAGE : 100 * PAGE});
    g_autoptr(GPtrArray) points = finish(process);
    assert_in_range(points->len, 128, 320);
    unsigned peaks = 0;
    for (guint i = 1; i < points->len; i++) {
        const RssPoint *point = rss_point_at(points, i);
        peaks += point->rss_bytes == 900 * PAGE;
        assert_in_range(point->time_ns - rss_point_at(points, i - 1)->time_ns, 1, READINGS * 5000000000 / 32);
    }
    assert_int_equal(peaks, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_page_goes_to_one_part_and_its_line),
        cmocka_unit_test(two_allocators_in_one_process_each_pad_their_own_blocks),
        cmocka_unit_test(pages_from_outside_show_free_space_only_if_the_heap_was_still),
        cmocka_unit_test(a_small_fall_between_two_readings_is_dated_despite_a_high_peak),
        cmocka_unit_test(a_file_mapping_that_fills_between_two_lists_goes_to_its_line),
        cmocka_unit_test(pages_that_were_only_read_stay_out_of_an_estimate_too),
        cmocka_unit_test(only_pages_from_before_a_fork_count_as_copied),
        cmocka_unit_test(a_long_history_stays_small_and_keeps_its_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
