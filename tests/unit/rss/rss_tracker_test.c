/* The split of RSS on a heap whose pages are known, and the history of a very long run. */
#include "analyzer/rss/rss_tracker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAGE = 4096, HEAP = 1 << 30, MAPPED = 1 << 29, SURVIVOR = 7, FREED = 8, MAPPER = 9, JEMALLOCS = 10 };

static StackOrigin row_is_stack(void *context G_GNUC_UNUSED, StackId stack)
{
    return (StackOrigin){stack, stack == JEMALLOCS ? allocator_find("jemalloc") : ALLOCATOR_GLIBC};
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
        cmocka_unit_test(a_long_history_stays_small_and_keeps_its_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
