/* Whose the free space is, from samples that lie an interval apart and the allocator's statement. */
#include "analyzer/base/thresholds.h"
#include "analyzer/rss/rss_tracker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAGE = 4096, HEAP = 1 << 30, INTERVAL = 512 << 10, KEY_BYTES = 40, ROW_BYTES = 1000 };
enum { KEYS = 7, DENSE, ROWS, BACKLOG };

typedef struct {
    Heap *heap;
    RssTracker *tracker;
    uint64_t time_ns;
} Process;

static StackOrigin row_is_stack(void *context G_GNUC_UNUSED, StackId stack)
{
    return (StackOrigin){stack, .allocator = ALLOCATOR_GLIBC};
}

static Process begin(bool has_older_heap)
{
    Heap *heap = heap_new();
    heap_reset(heap, (OriginFinder){.find = row_is_stack}, INTERVAL);
    heap_start_counting(heap, 0);
    RssOptions options = {.page_bytes = PAGE, .has_older_heap = has_older_heap};
    return (Process){heap, .tracker = rss_tracker_new(heap, &options, 0)};
}

static void end(Process *process)
{
    rss_tracker_free(process->tracker);
    heap_free(process->heap);
}

/* One event for each `step` bytes of these MiB of the heap. */
static void feed(Process *process, RawKind kind, StackId stack, uint64_t size, unsigned from, unsigned to,
                 uint64_t step)
{
    process->time_ns += 10000000;
    for (uint64_t offset = from * MIB; offset < to * MIB; offset += step) {
        Event event = {
            .address = HEAP + offset + stack * PAGE, .size_bytes = size, .stack = stack, .kind = kind};
        heap_apply(process->heap, &(Batch){.events = &event, .event_count = 1}, process->time_ns);
    }
}

static const RssPoint *read_memory(Process *process, unsigned resident_mib, HeapSpace space)
{
    MemoryReading reading = {.rss_bytes = resident_mib * MIB,
                             .anonymous_bytes = resident_mib * MIB,
                             .has_pages = true,
                             .runs = &(PageRun){HEAP, resident_mib * MIB, REGION_BREAK},
                             .run_count = 1,
                             .heap_space = space};
    heap_apply(process->heap, &(Batch){.kind = BATCH_READING, .reading = reading},
               process->time_ns += 10000000);
    const GPtrArray *points = rss_tracker_points(process->tracker);
    return rss_point_at(points, points->len - 1);
}

static HeapSpace stated(unsigned used_mib, unsigned pinned_mib, unsigned releasable_mib)
{
    return (HeapSpace){"glibc",
                       SPACE_IS_RESIDENT,
                       used_mib * MIB,
                       pinned_mib * MIB,
                       releasable_mib * MIB,
                       .pinners = {{25, KEY_BYTES, used_mib * MIB, pinned_mib * MIB}}};
}

/* 50 MiB of dense blocks, 100 of keys between freed rows, and 60 of a freed backlog. */
static void build_heap(Process *process)
{
    feed(process, RAW_ALLOCATE, DENSE, KEY_BYTES, 0, 50, INTERVAL);
    feed(process, RAW_ALLOCATE, KEYS, KEY_BYTES, 55, 150, 10 * MIB);
    feed(process, RAW_ALLOCATE, ROWS, ROW_BYTES, 50, 150, INTERVAL);
    feed(process, RAW_ALLOCATE, BACKLOG, ROW_BYTES, 150, 210, INTERVAL);
    feed(process, RAW_FREE, ROWS, 0, 50, 150, INTERVAL);
    feed(process, RAW_FREE, BACKLOG, 0, 150, 210, INTERVAL);
}

static void assert_near(uint64_t bytes, unsigned mib)
{
    assert_in_range(bytes, mib * MIB - mib * MIB / 8, mib * MIB + mib * MIB / 8);
}

static void gaps_go_to_the_sparse_survivors_and_empty_pages_to_their_last_users(void **state G_GNUC_UNUSED)
{
    Process process = begin(false);
    build_heap(&process);
    const RssPoint *point = read_memory(&process, 210, stated(55, 95, 60));
    assert_int_equal(point->parts[PART_PINNED], 95 * MIB);
    assert_int_equal(point->parts[PART_RELEASABLE], 60 * MIB);
    assert_false(rss_point_is_exact(point));
    LinePages keys = page_census_line(point->census, KEYS);
    assert_near(keys.pinned_bytes, 95);
    assert_int_equal(keys.gap_row, ROWS);
    assert_int_equal(keys.thinned_bytes, 0);
    assert_in_range(keys.pinned_error_bytes, MIB, 20 * MIB);
    assert_near(page_census_line(point->census, BACKLOG).releasable_bytes, 60);
    end(&process);
}

static void gaps_of_a_size_with_no_sample_have_no_line(void **state G_GNUC_UNUSED)
{
    Process process = begin(false);
    build_heap(&process);
    HeapSpace space = stated(55, 95, 60);
    space.pinners[0].least_bytes = space.pinners[0].most_bytes = 100;
    const PageCensus *census = read_memory(&process, 210, space)->census;
    assert_int_equal(census->lineless.pinned_bytes, 95 * MIB);
    assert_int_equal(page_census_line(census, KEYS).pinned_bytes, 0);
    end(&process);
}

static void a_statement_fades_as_the_heap_changes(void **state G_GNUC_UNUSED)
{
    Process process = begin(false);
    build_heap(&process);
    read_memory(&process, 210, stated(55, 95, 60));
    const RssPoint *purged = read_memory(&process, 150, (HeapSpace){0});
    assert_int_equal(purged->parts[PART_PINNED], 95 * MIB);
    assert_int_equal(purged->parts[PART_RELEASABLE], 0);
    feed(&process, RAW_ALLOCATE, ROWS, ROW_BYTES, 50, 100, INTERVAL);
    assert_near(read_memory(&process, 150, (HeapSpace){0})->parts[PART_PINNED], 45);
    feed(&process, RAW_FREE, ROWS, 0, 50, 100, INTERVAL);
    feed(&process, RAW_FREE, DENSE, 0, 0, 50, INTERVAL);
    assert_int_equal(read_memory(&process, 150, (HeapSpace){0})->parts[PART_PINNED], 0);
    end(&process);
}

static void
free_pages_that_may_never_have_been_touched_are_not_taken_from_blocks_in_use(void **state G_GNUC_UNUSED)
{
    Process process = begin(true);
    HeapSpace space = {"jemalloc", .used_bytes = 90 * MIB, .releasable_bytes = 500 * MIB};
    const RssPoint *point = read_memory(&process, 100, space);
    assert_int_equal(point->parts[PART_RELEASABLE], 10 * MIB);
    assert_int_equal(point->parts[PART_OLDER], 90 * MIB);
    end(&process);
}

static void new_blocks_are_not_blamed_for_an_older_heap(void **state G_GNUC_UNUSED)
{
    Process process = begin(true);
    read_memory(&process, 210, (HeapSpace){0});
    build_heap(&process);
    const PageCensus *census = read_memory(&process, 210, stated(55, 95, 60))->census;
    assert_int_equal(free_bytes_sum(census->lineless), 155 * MIB);
    assert_int_equal(census->lines->len, 0);
    end(&process);
}

static void samples_tell_the_gaps_where_the_statistics_do_not(void **state G_GNUC_UNUSED)
{
    Process process = begin(false);
    build_heap(&process);
    HeapSpace space = {"glibc", SPACE_HIDES_PINNED, .used_bytes = 150 * MIB};
    const RssPoint *point = read_memory(&process, 150, space);
    assert_near(point->parts[PART_PINNED], 95);
    assert_near(page_census_line(point->census, KEYS).pinned_bytes, 90);
    end(&process);
}

static void padding_goes_to_the_line_of_the_samples(void **state G_GNUC_UNUSED)
{
    Process process = begin(false);
    feed(&process, RAW_ALLOCATE, DENSE, 8, 0, 96, INTERVAL / 3 * 4);
    const RssPoint *point = read_memory(&process, 96, stated(96, 0, 0));
    assert_near(point->parts[PART_PADDING], 72);
    assert_near(page_census_line(point->census, DENSE).padding_bytes, 72);
    end(&process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_go_to_the_sparse_survivors_and_empty_pages_to_their_last_users),
        cmocka_unit_test(gaps_of_a_size_with_no_sample_have_no_line),
        cmocka_unit_test(samples_tell_the_gaps_where_the_statistics_do_not),
        cmocka_unit_test(padding_goes_to_the_line_of_the_samples),
        cmocka_unit_test(a_statement_fades_as_the_heap_changes),
        cmocka_unit_test(free_pages_that_may_never_have_been_touched_are_not_taken_from_blocks_in_use),
        cmocka_unit_test(new_blocks_are_not_blamed_for_an_older_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
