/* Whole logs, sound and damaged, through the reader. */
#include "analyzer/log/log_reader.h"
#include "tests/unit/log/log_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { STREAMS = 3, CHUNKS = 4, BLOCKS = 50, TOTAL = STREAMS * CHUNKS * BLOCKS };

typedef struct {
    LogBuilder builder;
    uint64_t offsets[STREAMS][CHUNKS];
} Fixture;

typedef struct {
    GArray *events;
    uint32_t thread_count;
    uint32_t unknown_stack_count;
    char *loss; /* the first, or NULL */
} Reading;

/* The streams take turns at seeded random times; a block's size is its time, so the right order shows. */
static void add_stream(Fixture *fixture, uint32_t stream, GRand *random)
{
    EventsHeader start = {.next_stack = RAW_STACK_FIRST};
    uint64_t time = 0;
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
        RawEvent events[BLOCKS * 2 + 8] = {0};
        uint32_t count = 0;
        uint64_t start_ns = time << RAW_TICK_SHIFT;
        if (!chunk) {
            events[count++] = (RawEvent){raw_head(RAW_RECORD, sizeof(ThreadRecord) << 8 | RECORD_THREAD), 0};
            memcpy(&events[count], &(ThreadRecord){100 + stream, "worker"}, sizeof(ThreadRecord));
            count += 2;
        }
        events[count++] = (RawEvent){raw_head(RAW_FRAME, 0x1000 + chunk), (uint64_t)1 << 32 | (chunk + 1)};
        events[count++] = (RawEvent){raw_head(RAW_NODE, chunk + 1), RAW_STACK_ROOT};
        for (uint32_t i = 0; i < BLOCKS; i++) {
            time += (uint64_t)g_rand_int_range(random, 1, 5);
            events[count++] = (RawEvent){raw_head(RAW_TICK, 0), time};
            uint32_t stack = RAW_STACK_FIRST + (i % 2 ? chunk : MIN(chunk, 1));
            events[count++] = (RawEvent){raw_head(RAW_ALLOCATE, 16 + time * 16),
                                         raw_block_body(stack, time * STREAMS + stream)};
        }
        fixture->offsets[stream][chunk] =
            log_builder_add_events(&fixture->builder, stream, start_ns, start, events, count);
        start = (EventsHeader){start.first_event + count, 0, start.next_stack + 1, 0, 100 + stream, 0};
    }
}

static int set_up(void **state)
{
    Fixture *fixture = g_new0(Fixture, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    fixture->builder = log_builder_start();
    for (uint32_t stream = STREAMS; stream--;)
        add_stream(fixture, stream, random);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    g_byte_array_unref(((Fixture *)*state)->builder.bytes);
    g_free(*state);
    return 0;
}

static void reading_clear(Reading *reading)
{
    g_array_unref(reading->events);
    g_free(reading->loss);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static Reading read_by(LogOpener *opener, const uint8_t *bytes, size_t size_bytes)
{
    Reading reading = {.events = g_array_new(FALSE, FALSE, sizeof(Event))};
    g_autoptr(GError) error = NULL;
    g_autoptr(LogFile) file = log_builder_open_by(opener, bytes, size_bytes, &error);
    g_autoptr(StackTable) stacks = stack_table_new();
    if (!file) {
        reading.loss = g_strdup(error->message);
        return reading;
    }
    const LogInfo *info = log_file_info(file);
    for (uint32_t process = 0; process < info->processes->len; process++) {
        g_autoptr(LogReader) reader = log_reader_new(file, process, stacks);
        log_reader_read_ahead(reader);
        for (Batch batch; log_reader_next(reader, &batch);) {
            reading.thread_count += batch.kind == BATCH_THREAD;
            for (size_t i = 0; batch.kind == BATCH_EVENTS && i < batch.event_count; i++) {
                assert_in_range(batch.events[i].stack, 0, stack_table_stack_count(stacks) - 1);
                reading.unknown_stack_count += batch.events[i].stack == STACK_UNKNOWN;
                g_array_append_val(reading.events, batch.events[i]);
            }
        }
    }
    reading.loss = info->losses->len ? g_strdup(info->losses->pdata[0]) : NULL;
    return reading;
}

static Reading read_all(const uint8_t *bytes, size_t size_bytes)
{
    return read_by(log_file_open_to_read, bytes, size_bytes);
}

static void threads_are_merged_by_time_and_share_their_stacks(void **state)
{
    const GByteArray *bytes = ((Fixture *)*state)->builder.bytes;
    g_auto(Reading) reading = read_all(bytes->data, bytes->len);
    assert_null(reading.loss);
    assert_int_equal(reading.thread_count, STREAMS);
    assert_int_equal(reading.events->len, TOTAL);
    const Event *events = (const Event *)(const void *)reading.events->data;
    for (size_t i = 1; i < TOTAL; i++) {
        assert_true(events[i - 1].size_bytes < events[i].size_bytes);
        assert_int_equal(events[i].address, 16 + events[i].size_bytes / STREAMS * 16);
        assert_in_range(events[i].stack, STACK_FIRST, STACK_FIRST + CHUNKS - 1);
    }
}

static void a_damaged_chunk_costs_only_its_events_and_its_stacks(void **state)
{
    Fixture *fixture = *state;
    GByteArray *bytes = fixture->builder.bytes;
    bytes->data[fixture->offsets[1][1] + 80] ^= 1;
    g_auto(Reading) reading = read_all(bytes->data, bytes->len);
    assert_non_null(strstr(reading.loss, "damaged"));
    assert_int_equal(reading.events->len, TOTAL - BLOCKS);
    assert_int_equal(reading.thread_count, STREAMS);
    assert_int_equal(reading.unknown_stack_count, BLOCKS);
}

static void a_last_chunk_that_became_zeros_is_missed(void **state)
{
    Fixture *fixture = *state;
    GByteArray *bytes = fixture->builder.bytes;
    uint64_t offset = fixture->offsets[0][CHUNKS - 1];
    memset(bytes->data + offset, 0, bytes->len - offset);
    g_auto(Reading) reading = read_all(bytes->data, bytes->len);
    assert_non_null(reading.loss);
    assert_int_equal(reading.events->len, TOTAL - BLOCKS);
}

static void a_log_cut_anywhere_keeps_its_whole_chunks_and_says_so(void **state)
{
    Fixture *fixture = *state;
    const GByteArray *bytes = fixture->builder.bytes;
    for (size_t length = 0; length < bytes->len; length += 37) {
        size_t whole_chunks = 0;
        for (size_t i = 0; i < (size_t)STREAMS * CHUNKS; i++) {
            uint64_t offset = fixture->offsets[i / CHUNKS][i % CHUNKS];
            whole_chunks +=
                offset + chunk_span_bytes(((ChunkHeader *)(void *)(bytes->data + offset))->payload_bytes) <=
                length;
        }
        g_auto(Reading) reading = read_all(bytes->data, length);
        assert_non_null(reading.loss);
        assert_int_equal(reading.events->len, whole_chunks * BLOCKS);
    }
}

static void no_flipped_bit_loses_events_silently(void **state)
{
    GByteArray *bytes = ((Fixture *)*state)->builder.bytes;
    for (size_t at = 0; at < bytes->len; at += at < 128 ? 1 : 11) {
        bytes->data[at] ^= (uint8_t)(1 << at % 8);
        g_auto(Reading) reading = read_all(bytes->data, bytes->len);
        bytes->data[at] ^= (uint8_t)(1 << at % 8);
        assert_true(reading.loss || reading.events->len == TOTAL);
        if (at >= offsetof(LogHeader, page_bytes))
            assert_in_range(reading.events->len, TOTAL - BLOCKS, TOTAL);
    }
}

static void packed_events_are_not_checked_before_they_are_read(void **state)
{
    Fixture *fixture = *state;
    GByteArray *bytes = fixture->builder.bytes;
    bytes->data[fixture->offsets[1][1] + 80] ^= 1;
    g_autoptr(LogFile) checked = log_builder_open_by(log_file_open_at, bytes->data, bytes->len, NULL);
    g_autoptr(LogFile) unchecked = log_builder_open_by(log_file_open_to_read, bytes->data, bytes->len, NULL);
    assert_true(log_file_info(checked)->is_damaged);
    assert_false(log_file_info(unchecked)->is_damaged);
}

static void assert_late_checks_give_the_same(const GByteArray *bytes)
{
    g_auto(Reading) early = read_by(log_file_open_at, bytes->data, bytes->len);
    g_auto(Reading) late = read_by(log_file_open_to_read, bytes->data, bytes->len);
    assert_non_null(early.loss);
    assert_string_equal(late.loss, early.loss);
    assert_int_equal(late.thread_count, early.thread_count);
    assert_int_equal(late.unknown_stack_count, early.unknown_stack_count);
    assert_int_equal(late.events->len, early.events->len);
    for (guint i = 0; i < early.events->len; i++)
        assert_int_equal(g_array_index(late.events, Event, i).address,
                         g_array_index(early.events, Event, i).address);
}

static void a_false_header_costs_the_same_whenever_it_is_checked(void **state)
{
    Fixture *fixture = *state;
    GByteArray *bytes = fixture->builder.bytes;
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        for (size_t bit = 0; bit < sizeof(RawBuffer) * 8; bit++) {
            uint8_t *byte = &bytes->data[fixture->offsets[1][chunk] + bit / 8];
            *byte ^= (uint8_t)(1 << bit % 8);
            assert_late_checks_give_the_same(bytes);
            *byte ^= (uint8_t)(1 << bit % 8);
        }
    }
}

static void damage_behind_a_good_checksum_keeps_ids_in_range(void **state)
{
    const GByteArray *sound = ((Fixture *)*state)->builder.bytes;
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (int round = 0; round < 300; round++) {
        g_autofree uint8_t *bytes = g_memdup2(sound->data, sound->len);
        for (int i = 0; i < 4; i++)
            bytes[g_rand_int_range(random, LOG_FIRST_CHUNK_OFFSET, (int)sound->len)] =
                (uint8_t)g_rand_int(random);
        log_builder_reseal(bytes, sound->len);
        g_auto(Reading) reading = read_all(bytes, sound->len);
        assert_true(reading.events->len >= TOTAL - 8 * BLOCKS);
    }
}

static void an_unknown_kind_of_chunk_is_skipped(void **state)
{
    LogBuilder *builder = &((Fixture *)*state)->builder;
    log_builder_add(builder, (ChunkHeader){.kind = 99, .payload_bytes = 5}, "later");
    g_auto(Reading) reading = read_all(builder->bytes->data, builder->bytes->len);
    assert_null(reading.loss);
    assert_int_equal(reading.events->len, TOTAL);
}

static void a_newer_format_is_refused_by_name(void **state)
{
    LogBuilder *builder = &((Fixture *)*state)->builder;
    log_builder_header(builder)->version = 77;
    g_auto(Reading) reading = read_all(builder->bytes->data, builder->bytes->len);
    assert_non_null(strstr(reading.loss, "format 77 is newer"));
    assert_int_equal(reading.events->len, 0);
}

/* Chunks of mixed sizes, some with equal times, and enough of them for a second thread. */
static void reading_ahead_keeps_every_event_in_order(void **state G_GNUC_UNUSED)
{
    enum { ROUNDS = 30, MOST_EVENTS = 12000 };
    LogBuilder builder = log_builder_start();
    g_autoptr(GByteArray) bytes = builder.bytes;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autofree RawEvent *events = g_new(RawEvent, MOST_EVENTS);
    uint64_t first_events[STREAMS] = {0};
    uint64_t total = 0;
    for (uint32_t chunk = 0; chunk < ROUNDS * STREAMS; chunk++) {
        /* Every fifth round, a stream has the turn of the next one too. */
        uint32_t stream = chunk % STREAMS - (chunk % (5 * STREAMS) == 1);
        uint32_t count = (uint32_t)g_rand_int_range(random, 2, MOST_EVENTS);
        events[0] = (RawEvent){raw_head(RAW_NEW_TREE, 0), 0};
        for (uint32_t i = 1; i < count; i++)
            events[i] = (RawEvent){raw_head(RAW_ALLOCATE, ++total * 32), raw_block_body(RAW_STACK_ROOT, 8)};
        EventsHeader start = {
            .first_event = first_events[stream], .next_stack = RAW_STACK_FIRST, .tid = 100 + stream};
        log_builder_add_events(&builder, stream, (uint64_t)chunk / STREAMS * 1024, start, events, count);
        first_events[stream] += count;
    }
    g_auto(Reading) reading = read_all(bytes->data, bytes->len);
    assert_null(reading.loss);
    assert_int_equal(reading.events->len, total);
    for (uint32_t i = 0; i < total; i++)
        assert_int_equal(g_array_index(reading.events, Event, i).address, (uint64_t)(i + 1) * 32);
}

static void equal_stacks_share_an_id_and_others_do_not(void **state G_GNUC_UNUSED)
{
    g_autoptr(StackTable) table = stack_table_new();
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int i = 0; i < 100000; i++) {
        uint32_t count = stack_table_stack_count(table);
        StackId parent = i % 3 ? (StackId)g_rand_int_range(random, 0, (int)MIN(count, 2000)) : count - 1;
        FrameId frame = (FrameId)g_rand_int_range(random, 0, 40);
        void *key = GUINT_TO_POINTER(parent * 40 + frame);
        if (!g_hash_table_contains(ids, key))
            g_hash_table_insert(ids, key, GUINT_TO_POINTER(count));
        assert_int_equal(stack_table_add_stack(table, parent, frame),
                         GPOINTER_TO_UINT(g_hash_table_lookup(ids, key)));
    }
}

static uint32_t put_record(RawEvent *events, uint32_t count, RecordType type, const void *payload,
                           size_t size_bytes)
{
    events[count] = (RawEvent){raw_head(RAW_RECORD, size_bytes << 8 | type), 0};
    memcpy(&events[count + 1], payload, size_bytes);
    return count + 1 + (uint32_t)raw_record_span(size_bytes);
}

/* Packs the events into a log, and tells what its batches hold. */
static char *describe_batches(const RawEvent *events, uint32_t count)
{
    LogBuilder builder = log_builder_start();
    log_builder_add_events(&builder, 0, 0, (EventsHeader){.next_stack = RAW_STACK_FIRST}, events, count);
    g_autoptr(GByteArray) bytes = builder.bytes;
    g_autoptr(LogFile) file = log_builder_open(bytes->data, bytes->len, NULL);
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    GString *text = g_string_new(NULL);
    for (Batch batch; log_reader_next(reader, &batch);) {
        for (size_t i = 0; batch.kind == BATCH_EVENTS && i < batch.event_count; i++)
            g_string_append_printf(text, "%u ", batch.events[i].alignment_shift);
        if (batch.kind == BATCH_FAILURE)
            g_string_append_printf(text, "%u of %u; ", (guint)batch.failure.calls,
                                   (guint)batch.failure.size_bytes);
        if (batch.kind == BATCH_MAPPING)
            g_string_append_printf(text, "%s %u; ", batch.mapping.kind == MAPPING_UNMAP ? "unmap" : "map",
                                   (guint)batch.mapping.size_bytes);
    }
    return g_string_free(text, FALSE);
}

static void an_alignment_belongs_to_the_next_block_alone(void **state G_GNUC_UNUSED)
{
    uint64_t aligned = raw_head(RAW_RECORD, RECORD_ALIGNMENT);
    RawEvent block = {raw_head(RAW_ALLOCATE, 4096), 8};
    RawEvent tick = {raw_head(RAW_TICK, 0), 1};
    /* After the first three, these are what only damage can leave. */
    RawEvent events[] = {{aligned, 6},      block, block,       {aligned, 7}, tick, block,
                         {aligned, 64 + 9}, block, {aligned, 5}};
    g_autofree char *text = describe_batches(events, G_N_ELEMENTS(events));
    assert_string_equal(text, "6 0 0 9 ");
}

static void like_failures_in_a_row_are_one_batch(void **state G_GNUC_UNUSED)
{
    static const uint64_t sizes[] = {10, 10, 10, 20, 10};
    RawEvent events[16] = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        count = put_record(events, count, RECORD_FAILURE, &(FailureRecord){.size_bytes = sizes[i]},
                           sizeof(FailureRecord));
    g_autofree char *text = describe_batches(events, count);
    assert_string_equal(text, "3 of 10; 1 of 20; 1 of 10; ");
}

static void a_detach_unmaps_its_segment_once(void **state G_GNUC_UNUSED)
{
    static const MappingRecord records[] = {
        {.kind = MAPPING_SEGMENT, .address = 8192, .size_bytes = 5000},
        {.kind = MAPPING_DETACH, .address = 4096},
        {.kind = MAPPING_DETACH, .address = 8192},
        {.kind = MAPPING_DETACH, .address = 8192},
    };
    RawEvent events[16] = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        count = put_record(events, count, RECORD_MAPPING, &records[i], sizeof records[i]);
    g_autofree char *text = describe_batches(events, count);
    assert_string_equal(text, "map 5000; unmap 5000; ");
}

#define WITH_LOG(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_LOG(threads_are_merged_by_time_and_share_their_stacks),
        WITH_LOG(a_damaged_chunk_costs_only_its_events_and_its_stacks),
        WITH_LOG(a_last_chunk_that_became_zeros_is_missed),
        WITH_LOG(a_log_cut_anywhere_keeps_its_whole_chunks_and_says_so),
        WITH_LOG(no_flipped_bit_loses_events_silently),
        WITH_LOG(packed_events_are_not_checked_before_they_are_read),
        WITH_LOG(a_false_header_costs_the_same_whenever_it_is_checked),
        WITH_LOG(damage_behind_a_good_checksum_keeps_ids_in_range),
        WITH_LOG(an_unknown_kind_of_chunk_is_skipped),
        WITH_LOG(a_newer_format_is_refused_by_name),
        cmocka_unit_test(equal_stacks_share_an_id_and_others_do_not),
        cmocka_unit_test(reading_ahead_keeps_every_event_in_order),
        cmocka_unit_test(an_alignment_belongs_to_the_next_block_alone),
        cmocka_unit_test(like_failures_in_a_row_are_one_batch),
        cmocka_unit_test(a_detach_unmaps_its_segment_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
