/*
 * The companion packs a slot that was handed over, and leaves alone one that makes no sense. The thin copy
 * that it leaves for the scanner comes to the same blocks.
 */
#include "analyzer/log/log_reader.h"
#include "analyzer/log/slot_packer.h"
#include "preload/format/handover.h"
#include "tests/unit/log/log_builder.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    EVENT_COUNT = 1000,
    SLOT_BYTES = sizeof(RawBuffer) + EVENT_COUNT * sizeof(RawEvent),
    PLACE_COUNT = 40
};

typedef struct {
    bool has_receipt;
    uint32_t new_chunk_count;
    uint64_t event_count; /* that a reader then finds */
} Outcome;

/* A log whose one slot has been handed over. */
typedef struct {
    int fd;
    LogHeader header;
    RawBuffer *slot;
} HandedLog;

static HandedLog handed_log_make(void)
{
    LogBuilder builder = log_builder_start();
    LogHeader *header = log_builder_header(&builder);
    header->large_slot_count = header->handed_slots = 1;
    header->busy_slots[0] = header->open_buffer_count = 1;
    header->checksum = log_header_checksum(header);
    HandedLog log = {memfd_create("log", 0), *header, g_malloc0(SLOT_BYTES)};
    log.slot->chunk =
        (ChunkHeader){CHUNK_OPEN, 0, SLOT_BYTES - sizeof(ChunkHeader), .kind = CHUNK_RAW_EVENTS};
    log.slot->header.next_stack = RAW_STACK_FIRST;
    assert_int_equal(write(log.fd, builder.bytes->data, builder.bytes->len), builder.bytes->len);
    g_byte_array_unref(builder.bytes);
    return log;
}

static void handed_log_fill(const HandedLog *log, uint32_t event_count)
{
    log->slot->header.event_count = event_count;
    assert_int_equal(pwrite(log->fd, log->slot, SLOT_BYTES, (off_t)log->header.slots_offset), SLOT_BYTES);
}

static void handed_log_pack(const HandedLog *log, ThinChunks *thin)
{
    SlotPacker *packer = slot_packer_new();
    assert_true(slot_packer_pack(packer, log->fd, thin));
    assert_false(slot_packer_pack(packer, log->fd, thin));
    slot_packer_free(packer);
}

static LogFile *handed_log_open(const HandedLog *log)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", log->fd);
    return log_file_open(path, NULL);
}

static void handed_log_clear(HandedLog *log)
{
    close(log->fd);
    g_free(log->slot);
}

/* What the events at PLACE_COUNT addresses come to. */
typedef struct {
    uint64_t live_bytes[PLACE_COUNT];
    uint64_t calls;
    uint64_t reported_count;
} Tally;

static void tally_add(Tally *tally, RawKind kind, uint64_t address, uint64_t size_bytes)
{
    bool is_call = kind == RAW_ALLOCATE || kind == RAW_REALLOCATE;
    tally->calls += is_call;
    if (address & RAW_ADDRESS_REPORTED)
        tally->reported_count++;
    else
        tally->live_bytes[address / 32 % PLACE_COUNT] = is_call ? size_bytes : 0;
}

/* Returns how many events it has read. */
static uint64_t tally_read(Tally *tally, LogReader *reader)
{
    uint64_t count = 0;
    for (Batch batch; log_reader_next(reader, &batch);)
        for (size_t i = 0; batch.kind == BATCH_EVENTS && i < batch.event_count; i++, count++)
            tally_add(tally, batch.events[i].kind, batch.events[i].address, batch.events[i].size_bytes);
    return count;
}

static Outcome hand_over(RawEvent last)
{
    HandedLog log = handed_log_make();
    for (uint64_t i = 0; i < EVENT_COUNT; i++)
        log.slot->events[i] = i + 1 < EVENT_COUNT ? (RawEvent){raw_head(RAW_ALLOCATE, 32 + i * 32), 8} : last;
    handed_log_fill(&log, EVENT_COUNT);
    handed_log_pack(&log, NULL);

    LogHeader after;
    assert_int_equal(pread(log.fd, &after, sizeof after, 0), sizeof after);
    assert_int_equal(pread(log.fd, log.slot, sizeof *log.slot, (off_t)after.slots_offset), sizeof *log.slot);
    g_autoptr(LogFile) file = handed_log_open(&log);
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    Tally tally = {0};
    Outcome outcome = {raw_buffer_is_packed(log.slot),
                       after.sealed_chunk_count - log.header.sealed_chunk_count, tally_read(&tally, reader)};
    handed_log_clear(&log);
    return outcome;
}

/* Returns what they come to. */
static Tally make_random_events(GRand *random, RawEvent *events)
{
    Tally tally = {0};
    for (uint32_t i = 0; i < EVENT_COUNT; i++) {
        RawKind kind = g_rand_int(random) % (RAW_REALLOCATE + 1);
        uint64_t address = (1 + g_rand_int(random) % PLACE_COUNT) * 32;
        address |= g_rand_int(random) % 50 ? 0 : RAW_ADDRESS_REPORTED;
        uint64_t size_bytes = kind == RAW_FREE || kind == RAW_RELEASE ? 0 : 1 + g_rand_int(random) % 24;
        events[i] = (RawEvent){raw_head(kind, address), size_bytes};
        tally_add(&tally, kind, address, size_bytes);
    }
    return tally;
}

static void a_thin_copy_gives_the_same_blocks_and_calls_from_any_place_on(void **state G_GNUC_UNUSED)
{
    static const uint32_t read_counts[] = {1, 63, 64, 65, 500, EVENT_COUNT - 1};
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    for (size_t i = 0; i < G_N_ELEMENTS(read_counts); i++) {
        HandedLog log = handed_log_make();
        Tally expected = make_random_events(random, log.slot->events);
        handed_log_fill(&log, read_counts[i]);
        ThinChunks *thin = thin_chunks_new();
        g_autoptr(LogFile) file = handed_log_open(&log);
        g_autoptr(StackTable) stacks = stack_table_new();
        g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
        log_reader_use_thin_chunks(reader, thin);
        Tally found = {0};
        assert_int_equal(tally_read(&found, reader), read_counts[i]);

        handed_log_fill(&log, EVENT_COUNT);
        handed_log_pack(&log, thin);
        log_file_refresh(file);
        assert_in_range(tally_read(&found, reader), 1, EVENT_COUNT / 5);
        found.calls += log_reader_skipped_calls(reader);
        assert_memory_equal(&found, &expected, sizeof found);
        thin_chunks_free(thin);
        handed_log_clear(&log);
    }
}

static void a_reader_that_stops_inside_a_chunk_gets_every_event_up_to_there(void **state G_GNUC_UNUSED)
{
    const uint64_t future_ns = (uint64_t)1 << 62;
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    HandedLog log = handed_log_make();
    make_random_events(random, log.slot->events);
    log.slot->events[EVENT_COUNT / 2] = (RawEvent){raw_head(RAW_TICK, 0), future_ns >> RAW_TICK_SHIFT};
    log.slot->header.last_ns = future_ns;
    handed_log_fill(&log, EVENT_COUNT);
    ThinChunks *thin = thin_chunks_new();
    handed_log_pack(&log, thin);

    /* The lock makes it a running log. */
    assert_int_equal(fcntl(log.fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}), 0);
    g_autoptr(LogFile) file = handed_log_open(&log);
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    log_reader_use_thin_chunks(reader, thin);
    assert_int_equal(tally_read(&(Tally){0}, reader), EVENT_COUNT / 2);
    thin_chunks_free(thin);
    handed_log_clear(&log);
}

static void a_slot_becomes_a_chunk_gets_its_receipt_and_counts_once(void **state)
{
    (void)state;
    Outcome outcome = hand_over((RawEvent){raw_head(RAW_FREE, 32), 0});
    assert_true(outcome.has_receipt);
    assert_int_equal(outcome.new_chunk_count, 1);
    assert_int_equal(outcome.event_count, EVENT_COUNT);
}

static void a_slot_that_the_program_has_overwritten_is_left_to_it(void **state)
{
    (void)state;
    const uint64_t heads[] = {raw_head(RAW_RECORD, 1 << 8), raw_head(RAW_RECORD, (uint64_t)1 << 40),
                              UINT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
        Outcome outcome = hand_over((RawEvent){heads[i], 0});
        assert_false(outcome.has_receipt);
        assert_int_equal(outcome.new_chunk_count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slot_becomes_a_chunk_gets_its_receipt_and_counts_once),
        cmocka_unit_test(a_slot_that_the_program_has_overwritten_is_left_to_it),
        cmocka_unit_test(a_thin_copy_gives_the_same_blocks_and_calls_from_any_place_on),
        cmocka_unit_test(a_reader_that_stops_inside_a_chunk_gets_every_event_up_to_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
