/* How the recorder's readings and the companion's become one series. */
#include "analyzer/log/log_reader.h"
#include "companion/watch/payload.h"
#include "tests/unit/log/log_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MS ((uint64_t)1000000)
#define MIB ((uint64_t)1 << 20)
#define DETAILS(...) ((const Detail[]){__VA_ARGS__, {.kind = DETAIL_END}})
#define DETAIL(kind, ...)                                                                                    \
    {                                                                                                        \
        kind, .numbers = { __VA_ARGS__ }                                                                     \
    }

static void add_chunk(LogBuilder *log, ChunkKind kind, uint64_t time_ms, const GByteArray *payload)
{
    log_builder_add(log, (ChunkHeader){.kind = kind, .payload_bytes = payload->len, .time_ns = time_ms * MS},
                    payload->data);
}

static GByteArray *add_details(GByteArray *payload, const Detail *details)
{
    for (; details->kind != DETAIL_END; details++)
        payload_add_detail(payload, *details);
    return payload;
}

/*
 * RSS is all anonymous, and the profiler has 1 MiB more. `details` is NULL for a reading of the first
 * release.
 */
static void add_own(LogBuilder *log, uint64_t time_ms, uint64_t rss_mib, const Detail *details)
{
    g_autoptr(GByteArray) payload = details ? add_details(g_byte_array_new(), details) : NULL;
    if (payload)
        add_chunk(log, CHUNK_DETAILS, time_ms, payload);
    ReadingPayload totals = {rss_mib * MIB, rss_mib * MIB, rss_mib * MIB, MIB, 0, 1};
    log_builder_add(
        log, (ChunkHeader){.kind = CHUNK_READING, .payload_bytes = sizeof totals, .time_ns = time_ms * MS},
        &totals);
}

static void add_outside(LogBuilder *log, uint64_t time_ms, uint64_t rss_mib, const Detail *details)
{
    uint64_t bytes = (rss_mib + 1) * MIB;
    ReadingPayload totals = {
        bytes, bytes, bytes, 0, READING_FROM_OUTSIDE | READING_HAS_DETAILS | READING_HAS_PAGES, 0};
    g_autoptr(GByteArray) payload =
        g_byte_array_append(g_byte_array_new(), (const guint8 *)&totals, sizeof totals);
    add_chunk(log, CHUNK_OUTSIDE_READING, time_ms, add_details(payload, details));
}

static void add_call(LogBuilder *log, uint32_t stream, uint64_t time_ms)
{
    RawEvent call = {raw_head(RAW_ALLOCATE, 0x10000 + stream * 32), raw_block_body(RAW_STACK_ROOT, 8)};
    log_builder_add_events(log, stream, time_ms * MS, (EventsHeader){.next_stack = 2, .tid = 100 + stream},
                           &call, 1);
}

/* Returns MemoryReading, whose pointers are of no use. */
static GArray *read_all(LogBuilder *log, guint loss_count)
{
    g_autoptr(LogFile) file = log_builder_open(log->bytes->data, log->bytes->len, NULL);
    g_byte_array_unref(log->bytes);
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    GArray *readings = g_array_new(FALSE, FALSE, sizeof(MemoryReading));
    for (Batch batch; log_reader_next(reader, &batch);)
        if (batch.kind == BATCH_READING)
            g_array_append_val(readings, batch.reading);
    assert_int_equal(log_file_info(file)->losses->len, loss_count);
    return readings;
}

static const MemoryReading *at(const GArray *readings, guint index)
{
    assert_in_range(index, 0, readings->len - 1);
    return &g_array_index(readings, MemoryReading, index);
}

static void a_reading_without_details_knows_none(void **state G_GNUC_UNUSED)
{
    LogBuilder log = log_builder_start();
    add_own(&log, 10, 50, NULL);
    g_autoptr(GArray) readings = read_all(&log, 0);
    const MemoryFacts *facts = &at(readings, 0)->facts;
    assert_false(facts->cpu_ns.is_known || facts->memory_file_bytes.is_known);
    for (PageState page_state = 0; page_state < STATE_COUNT; page_state++)
        assert_false(facts->states[page_state].is_known);
}

static void between_close_readings_the_companion_adds_only_facts(void **state G_GNUC_UNUSED)
{
    LogBuilder log = log_builder_start();
    add_own(&log, 10, 50, DETAILS(DETAIL(DETAIL_COUNTERS, 40 * MIB, 0)));
    add_own(&log, 30, 50, DETAILS(DETAIL(DETAIL_COUNTERS, 40 * MIB, 0)));
    add_own(&log, 40, 5, DETAILS(DETAIL(DETAIL_COUNTERS, 0, 3 * MIB)));
    add_outside(&log, 20, 99,
                DETAILS(DETAIL(DETAIL_COUNTERS, 40 * MIB, 0), DETAIL(DETAIL_STATES, 8 * MIB, 0, 7 * MIB)));
    g_autoptr(GArray) readings = read_all(&log, 0);
    assert_int_equal(readings->len, 3);
    assert_false(at(readings, 0)->facts.states[STATE_HUGE].is_known);
    assert_int_equal(at(readings, 0)->facts.states[STATE_LOCKED].value, 40 * MIB);
    assert_int_equal(at(readings, 1)->facts.states[STATE_HUGE].value, 8 * MIB);
    assert_int_equal(at(readings, 1)->facts.states[STATE_LOCKED].value, 7 * MIB);
    assert_int_equal(at(readings, 1)->facts.smaps_age_ns.value, 10 * MS);
    assert_int_equal(at(readings, 2)->facts.states[STATE_HUGE].value, 5 * MIB);
    assert_int_equal(at(readings, 2)->facts.states[STATE_LOCKED].value, 0);
    assert_int_equal(at(readings, 2)->facts.states[STATE_SWAPPED].value, 3 * MIB);
}

static void in_a_silence_the_companion_counts_less_the_profiler(void **state G_GNUC_UNUSED)
{
    LogBuilder log = log_builder_start();
    add_own(&log, 10, 5, DETAILS(DETAIL(DETAIL_PROFILER, MIB), DETAIL(DETAIL_CPU, 4)));
    add_outside(&log, 500, 30, DETAILS(DETAIL(DETAIL_CPU, 9)));
    add_own(&log, 900, 60, NULL);
    g_autoptr(GArray) readings = read_all(&log, 0);
    assert_true(at(readings, 1)->is_from_outside);
    assert_int_equal(at(readings, 1)->rss_bytes, 30 * MIB);
    assert_int_equal(at(readings, 1)->anonymous_bytes, 30 * MIB);
    assert_int_equal(at(readings, 0)->facts.cpu_ns.value, 4);
    assert_int_equal(at(readings, 1)->facts.cpu_ns.value, 9);
}

static void pages_from_outside_fit_the_events_only_if_nothing_happens_near_them(void **state G_GNUC_UNUSED)
{
    LogBuilder log = log_builder_start();
    add_call(&log, 0, 100);
    add_call(&log, 1, 505);
    const struct {
        uint64_t time_ms;
        uint64_t rss_mib;
        bool fits;
    } cases[] = {
        {110, 50, false},                   /* the first since a call */
        {120, 50, false},                   /* that call may still be under way */
        {200, 50, true},  {300, 70, false}, /* pages are being touched */
        {400, 70, true},  {500, 70, false}, /* a call falls within it */
        {600, 70, false}, {700, 70, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        add_outside(&log, cases[i].time_ms, cases[i].rss_mib, DETAILS(DETAIL(DETAIL_DURATION, 8 * MS)));
    g_autoptr(GArray) readings = read_all(&log, 0);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(memory_reading_fits_events(at(readings, i)), cases[i].fits);
}

static void unknown_details_are_skipped_and_impossible_ones_are_damage(void **state G_GNUC_UNUSED)
{
    LogBuilder log = log_builder_start();
    add_own(&log, 10, 5, DETAILS({200, {1, 2}, "later", 5}, DETAIL(DETAIL_CPU, 4)));
    add_own(&log, 20, 6,
            DETAILS(DETAIL(DETAIL_SHARED_RANGE, 8192, 4096), DETAIL(DETAIL_SHARED_RANGE, 4096, 4096)));
    add_own(&log, 30, 7, DETAILS(DETAIL(DETAIL_COPIES, UINT64_MAX, 1, 1)));
    g_autoptr(GArray) readings = read_all(&log, 1);
    assert_int_equal(readings->len, 1);
    assert_int_equal(at(readings, 0)->facts.cpu_ns.value, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reading_without_details_knows_none),
        cmocka_unit_test(between_close_readings_the_companion_adds_only_facts),
        cmocka_unit_test(in_a_silence_the_companion_counts_less_the_profiler),
        cmocka_unit_test(pages_from_outside_fit_the_events_only_if_nothing_happens_near_them),
        cmocka_unit_test(unknown_details_are_skipped_and_impossible_ones_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
