/* What the fuzzer has found, each rebuilt as the smallest log of its kind. */
#include "analyzer/heap/traits.h"
#include "analyzer/log/log_reader.h"
#include "preload/format/checksum.h"
#include "preload/format/varint.h"
#include "tests/fuzz/any_log.h"
#include "tests/unit/log/log_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static uint64_t address_space_peak_bytes(void)
{
    g_autofree char *status = NULL;
    assert_true(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    return g_ascii_strtoull(strstr(status, "VmPeak:") + strlen("VmPeak:"), NULL, 10) * 1024;
}

/* One small block, and a reading that lists 128 GiB of pages. */
static LogBuilder log_of_vast_heap(uint64_t rss_bytes)
{
    enum { CLAIMED_PAGES = 1 << 25 };
    LogBuilder builder = log_builder_start();
    RawEvent block = {raw_head(RAW_ALLOCATE, 0x10000), raw_block_body(RAW_STACK_ROOT, 100)};
    log_builder_add_events(&builder, 0, 0, (EventsHeader){.next_stack = RAW_STACK_FIRST}, &block, 1);
    struct {
        ReadingPayload fixed;
        uint8_t runs[2 * VARINT_MAX_BYTES];
    } reading = {.fixed = {rss_bytes, rss_bytes, rss_bytes, 0, READING_HAS_PAGES, 1}};
    uint8_t *end = varint_write(varint_write(reading.runs, 1), (uint64_t)CLAIMED_PAGES << LOG_REGION_BITS);
    ChunkHeader chunk = {
        .kind = CHUNK_READING, .payload_bytes = (uint32_t)(end - (uint8_t *)&reading), .time_ns = 1000};
    log_builder_add(&builder, chunk, &reading);
    return builder;
}

static void pages_far_beyond_a_readings_rss_are_not_passed_on(void **state)
{
    (void)state;
    LogBuilder builder = log_of_vast_heap(1 << 20);
    g_autoptr(LogFile) file = log_builder_open(builder.bytes->data, builder.bytes->len, NULL);
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    Batch batch = {0};
    while (log_reader_next(reader, &batch) && batch.kind != BATCH_READING)
        continue;
    assert_int_equal(batch.reading.rss_bytes, 1 << 20);
    assert_false(batch.reading.has_pages);
    g_byte_array_unref(builder.bytes);
}

static void a_reading_that_claims_a_vast_heap_costs_little_memory(void **state)
{
    (void)state;
    LogBuilder builder = log_of_vast_heap((uint64_t)128 << 30);
    uint64_t before_bytes = address_space_peak_bytes();
    assert_true(any_log_report(builder.bytes->data, builder.bytes->len) > 0);
    assert_in_range(address_space_peak_bytes() - before_bytes, 0, 256 << 20);
    g_byte_array_unref(builder.bytes);
}

static void a_ring_that_claims_endless_laps_is_searched_once(void **state)
{
    (void)state;
    LogBuilder builder = log_builder_start();
    LogHeader *header = log_builder_header(&builder);
    header->flags = LOG_FLAG_MAY_FOLD;
    header->checksum = log_header_checksum(header);
    header->checkpoint_number = 1;
    header->end_offset = header->reusable_offset = (uint64_t)1 << 59;
    g_autoptr(LogFile) file = log_builder_open(builder.bytes->data, builder.bytes->len, NULL);
    assert_true(log_file_info(file)->is_damaged);
    g_byte_array_unref(builder.bytes);
}

/* What two turnovers in a row give of a folded buffer that grew at each of 100 calls. */
static Growth growth_of_calls(uint64_t from, uint64_t middle, uint64_t to)
{
    g_autoptr(GByteArray) traits = g_byte_array_new();
    Growth growths[GROWTH_KIND_COUNT] = {[GROWTH_BY_REALLOC] = {.chains = 1, .steps = 100}};
    traits_write(traits, &(Figures){0}, &(Details){.growths = growths});
    Details details = {0};
    Turnover turnover = {.traits = traits->data, .traits_bytes = traits->len, .all_calls = 100};
    const uint64_t ends[] = {from, middle, to};
    for (int i = 0; i < 2; i++) {
        turnover.earlier_calls = ends[i];
        turnover.calls = ends[i + 1] - ends[i];
        traits_add_share(&(Figures){0}, &details, &turnover, (TraitsFrame){.is_past_whole = from == 0});
    }
    Growth growth = *details_growth_of(&details, GROWTH_BY_REALLOC);
    details_clear(&details);
    return growth;
}

static void any_part_of_a_folded_buffers_growth_is_that_of_one_buffer(void **state)
{
    (void)state;
    assert_int_equal(growth_of_calls(0, 25, 50).chains, 1);
    assert_int_equal(growth_of_calls(25, 50, 75).chains, 1);
    assert_int_equal(growth_of_calls(25, 50, 100).chains, 1);
    assert_int_equal(growth_of_calls(0, 50, 100).chains, 1);
    assert_int_equal(growth_of_calls(25, 50, 75).steps, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_far_beyond_a_readings_rss_are_not_passed_on),
        cmocka_unit_test(a_reading_that_claims_a_vast_heap_costs_little_memory),
        cmocka_unit_test(a_ring_that_claims_endless_laps_is_searched_once),
        cmocka_unit_test(any_part_of_a_folded_buffers_growth_is_that_of_one_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
