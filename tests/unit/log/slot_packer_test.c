/* The companion packs a slot that was handed over, and leaves alone one that makes no sense. */
#include "analyzer/log/log_reader.h"
#include "analyzer/log/slot_packer.h"
#include "preload/format/handover.h"
#include "tests/unit/log/log_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { EVENT_COUNT = 1000 };

typedef struct {
    bool has_receipt;
    uint32_t new_chunk_count;
    uint64_t event_count; /* that a reader then finds */
} Outcome;

static uint64_t count_events(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(LogFile) file = log_file_open(path, NULL);
    g_autoptr(StackTable) stacks = stack_table_new();
    g_autoptr(LogReader) reader = log_reader_new(file, 0, stacks);
    uint64_t count = 0;
    for (Batch batch; log_reader_next(reader, &batch);)
        count += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
    return count;
}

static Outcome hand_over(RawEvent last)
{
    LogBuilder builder = log_builder_start();
    LogHeader *header = log_builder_header(&builder);
    header->large_slot_count = header->handed_slots = 1;
    header->busy_slots[0] = header->open_buffer_count = 1;
    header->checksum = log_header_checksum(header);
    size_t size_bytes = sizeof(RawBuffer) + EVENT_COUNT * sizeof(RawEvent);
    g_autofree RawBuffer *slot = g_malloc0(size_bytes);
    slot->chunk =
        (ChunkHeader){CHUNK_OPEN, 0, (uint32_t)(size_bytes - sizeof(ChunkHeader)), .kind = CHUNK_RAW_EVENTS};
    slot->header = (EventsHeader){.event_count = EVENT_COUNT, .next_stack = RAW_STACK_FIRST};
    for (uint64_t i = 0; i < EVENT_COUNT; i++)
        slot->events[i] = i + 1 < EVENT_COUNT ? (RawEvent){raw_head(RAW_ALLOCATE, 32 + i * 32), 8} : last;
    int fd = memfd_create("log", 0);
    assert_int_equal(write(fd, builder.bytes->data, builder.bytes->len), builder.bytes->len);
    assert_int_equal(pwrite(fd, slot, size_bytes, (off_t)header->slots_offset), size_bytes);

    SlotPacker *packer = slot_packer_new();
    assert_true(slot_packer_pack(packer, fd));
    assert_false(slot_packer_pack(packer, fd));
    slot_packer_free(packer);

    LogHeader after;
    assert_int_equal(pread(fd, &after, sizeof after, 0), sizeof after);
    assert_int_equal(pread(fd, slot, sizeof *slot, (off_t)header->slots_offset), sizeof *slot);
    Outcome outcome = {raw_buffer_is_packed(slot), after.sealed_chunk_count - header->sealed_chunk_count,
                       count_events(fd)};
    close(fd);
    g_byte_array_unref(builder.bytes);
    return outcome;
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
