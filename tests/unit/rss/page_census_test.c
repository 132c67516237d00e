/* What a census says of empty pages: where they lie, what left them, and whether they can be given back. */
#include "analyzer/rss/rss_tracker.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { KIB = 1 << 10, MIB = 1 << 20, PAGE = 4 * KIB, HEAP = 1 << 30, ARENA_HEAP = 64 * MIB, LINE = 1 };

static const Allocator *allocator;
static Heap *heap;
static RssTracker *tracker;
static GPtrArray *points;

static StackOrigin find_origin(void *context G_GNUC_UNUSED, StackId stack G_GNUC_UNUSED)
{
    return (StackOrigin){.line = LINE, .allocator = allocator};
}

static void begin(const Allocator *of_blocks)
{
    allocator = of_blocks;
    heap = heap_new();
    heap_reset(heap, (OriginFinder){.find = find_origin}, 0);
    heap_start_counting(heap, 0);
    tracker = rss_tracker_new(heap, &(RssOptions){.page_bytes = PAGE, .has_every_block = true}, 0);
}

static void feed(RawKind kind, uint64_t address, uint64_t size_bytes)
{
    Event event = {.address = address, .size_bytes = size_bytes, .stack = 1, .kind = kind};
    heap_apply(heap, &(Batch){.events = &event, .event_count = 1}, 0);
}

static void leave_free(uint64_t start, uint64_t bytes, uint64_t block_bytes)
{
    for (uint64_t address = start; address < start + bytes; address += block_bytes) {
        feed(RAW_ALLOCATE, address, block_bytes);
        feed(RAW_FREE, address, 0);
    }
}

static const RssPoint *measure(PageRun run, uint64_t huge_bytes)
{
    MemoryReading reading = {.rss_bytes = run.size_bytes,
                             .anonymous_bytes = run.size_bytes,
                             .has_pages = true,
                             .runs = &run,
                             .run_count = 1,
                             .facts.states[STATE_HUGE] = amount_known(huge_bytes)};
    heap_apply(heap, &(Batch){.kind = BATCH_READING, .reading = reading}, 0);
    g_clear_pointer(&points, g_ptr_array_unref);
    points = rss_tracker_result(tracker);
    rss_tracker_free(tracker);
    heap_free(heap);
    return rss_point_at(points, 0);
}

static uint64_t empty_bytes(const RssPoint *point, FreedSize freed, bool is_top)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < point->census->empty_pages->len; i++) {
        const EmptyPages *pages = &g_array_index(point->census->empty_pages, EmptyPages, i);
        bytes += pages->freed == freed && pages->is_top == is_top ? pages->bytes : 0;
    }
    return bytes;
}

static void pages_above_the_highest_live_block_are_the_top(void **state G_GNUC_UNUSED)
{
    begin(ALLOCATOR_GLIBC);
    leave_free(HEAP + 32, MIB, 2048);
    leave_free(HEAP + MIB + 32 * KIB, MIB, 64);
    feed(RAW_ALLOCATE, HEAP + MIB + 64, 48 * KIB - 128);
    const RssPoint *point = measure((PageRun){HEAP, 2 * MIB, REGION_BREAK}, 0);
    assert_int_equal(empty_bytes(point, FREED_MIDDLING, false), MIB);
    assert_int_equal(empty_bytes(point, FREED_TINY, true), MIB - 48 * KIB);
}

static void a_full_heap_of_a_threads_arena_has_no_top(void **state G_GNUC_UNUSED)
{
    begin(ALLOCATOR_GLIBC);
    leave_free(HEAP + ARENA_HEAP - MIB, 3 * MIB, 8 * KIB);
    const RssPoint *point = measure((PageRun){HEAP + ARENA_HEAP - MIB, 3 * MIB, REGION_ANONYMOUS}, 0);
    assert_int_equal(empty_bytes(point, FREED_MIDDLING, false), MIB);
    assert_int_equal(empty_bytes(point, FREED_MIDDLING, true), 2 * MIB);
}

static uint64_t releasable_between_survivors(const Allocator *of_blocks, uint64_t block_bytes, uint64_t pages)
{
    begin(of_blocks);
    leave_free(HEAP, (pages + 2) * PAGE, block_bytes);
    feed(RAW_ALLOCATE, HEAP, block_bytes);
    feed(RAW_ALLOCATE, HEAP + (pages + 1) * PAGE, block_bytes);
    const RssPoint *point = measure((PageRun){HEAP, (pages + 2) * PAGE, REGION_ANONYMOUS}, 0);
    assert_int_equal(point->parts[PART_REMAINDER], 0);
    return point->parts[PART_RELEASABLE] / PAGE;
}

static void only_whole_slabs_are_releasable(void **state G_GNUC_UNUSED)
{
    /* jemalloc keeps blocks of 320 bytes in slabs of five pages, and those of 256 in single ones. */
    assert_int_equal(releasable_between_survivors(ALLOCATOR_JEMALLOC, 320, 4), 0);
    assert_int_equal(releasable_between_survivors(ALLOCATOR_JEMALLOC, 320, 12), 10);
    assert_int_equal(releasable_between_survivors(ALLOCATOR_JEMALLOC, 256, 4), 4);
    assert_int_equal(releasable_between_survivors(ALLOCATOR_MIMALLOC, 256, 30), 0);
    assert_int_equal(releasable_between_survivors(ALLOCATOR_MIMALLOC, 256, 31), 16);
}

static void pages_that_no_block_used_are_the_heaps_only_within_a_huge_page(void **state G_GNUC_UNUSED)
{
    for (uint64_t huge_bytes = 0; huge_bytes <= 2 * MIB; huge_bytes += 2 * MIB) {
        begin(ALLOCATOR_JEMALLOC);
        feed(RAW_ALLOCATE, HEAP, PAGE);
        const RssPoint *point = measure((PageRun){HEAP, 5 * MIB, REGION_ANONYMOUS}, huge_bytes);
        assert_int_equal(empty_bytes(point, FREED_NOTHING, true), amount_less(huge_bytes, PAGE));
        assert_int_equal(page_census_line(point->census, LINE).releasable_bytes,
                         amount_less(huge_bytes, PAGE));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_above_the_highest_live_block_are_the_top),
        cmocka_unit_test(a_full_heap_of_a_threads_arena_has_no_top),
        cmocka_unit_test(only_whole_slabs_are_releasable),
        cmocka_unit_test(pages_that_no_block_used_are_the_heaps_only_within_a_huge_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
