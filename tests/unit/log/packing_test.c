/* Seeded random events come back from the encoder and the decoder exactly as they went in. */
#include "analyzer/log/decoder.h"
#include "tests/unit/log/log_builder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { POOL_SIZE = 3000 };

static uint64_t random_bits(GRand *random, int most_bits)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return bits >> (64 - g_rand_int_range(random, 1, most_bits + 1));
}

static uint32_t add_side_event(GRand *random, RawEvent *event, uint32_t room)
{
    RawKind kind = (RawKind)g_rand_int_range(random, RAW_FRAME, RAW_RECORD + 1);
    uint64_t payload_bytes = (uint64_t)g_rand_int_range(random, 0, RAW_MAX_RECORD_BYTES);
    uint32_t span = (uint32_t)raw_record_span(payload_bytes);
    if (kind != RAW_RECORD || span >= room) {
        kind = kind == RAW_RECORD ? RAW_TICK : kind;
        *event = (RawEvent){raw_head(kind, kind == RAW_TICK ? 0 : random_bits(random, 56)),
                            random_bits(random, 64)};
        return 1;
    }
    *event = (RawEvent){raw_head(RAW_RECORD, payload_bytes << 8 | RECORD_PHASE), 0};
    for (uint32_t i = 1; i <= span; i++)
        event[i] = (RawEvent){random_bits(random, 64), random_bits(random, 64)};
    return 1 + span;
}

/* One event in `wildness` is far from anything before it; the rest behave like a heap. */
static void fill(GRand *random, RawEvent *events, uint32_t count, int wildness)
{
    uint64_t pool[POOL_SIZE] = {0};
    uint64_t top = 0x555555559000;
    for (uint32_t i = 0; i < count;) {
        bool is_wild = g_rand_int_range(random, 0, wildness) == 0;
        int choice = g_rand_int_range(random, 0, 100);
        uint64_t *place = &pool[random_bits(random, 12) % POOL_SIZE];
        uint64_t size_bytes = random_bits(random, is_wild ? 43 : 8);
        if (choice < 3) {
            i += add_side_event(random, &events[i], count - i);
        } else if (choice < 12) {
            events[i++] = (RawEvent){raw_head(RAW_NODE, random_bits(random, 22)), random_bits(random, 21)};
        } else if (choice < 55) {
            events[i++] = (RawEvent){raw_head(choice % 2 ? RAW_FREE : RAW_RELEASE, *place), 0};
        } else {
            if (is_wild || choice % 3 == 0)
                *place = is_wild ? random_bits(random, 56) : (top += (size_bytes + 23) & ~(uint64_t)15);
            events[i++] =
                (RawEvent){raw_head(choice % 2 ? RAW_ALLOCATE : RAW_REALLOCATE, *place),
                           raw_block_body((uint32_t)random_bits(random, is_wild ? 21 : 3), size_bytes)};
        }
    }
}

/* Returns the size of the packed chunk. */
static size_t assert_round_trip(const RawEvent *events, uint32_t count)
{
    LogBuilder builder = log_builder_start();
    uint64_t offset =
        log_builder_add_events(&builder, 0, 4096, (EventsHeader){.next_stack = 5}, events, count);
    const RawBuffer *packed = (const RawBuffer *)(const void *)(builder.bytes->data + offset);
    size_t size_bytes = packed->chunk.payload_bytes;
    g_autofree RawEvent *unpacked = g_new(RawEvent, count);
    Decoder *decoder = decoder_new();
    assert_true(
        decoder_unpack(decoder, &packed->chunk, &packed->header, (const uint8_t *)packed->events, unpacked));
    assert_memory_equal(unpacked, events, count * sizeof *events);
    decoder_free(decoder);
    g_byte_array_unref(builder.bytes);
    return size_bytes;
}

static void random_events_survive_packing(void **state)
{
    (void)state;
    g_autofree RawEvent *events = g_new(RawEvent, RAW_MAX_EVENTS);
    for (uint32_t seed = 1; seed <= 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint32_t count = seed % 10 < 3 ? RAW_MAX_EVENTS : 1 + (uint32_t)random_bits(random, 13);
        fill(random, events, count, seed % 3 ? 50 : 1);
        assert_round_trip(events, count);
    }
}

static void the_widest_side_events_fit(void **state)
{
    (void)state;
    g_autofree RawEvent *events = g_new(RawEvent, RAW_MAX_EVENTS);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t i = 0; i < RAW_MAX_EVENTS; i++)
        events[i] = (RawEvent){raw_head(RAW_TIMING, ~random_bits(random, 54)),
                               (uint64_t)1 << 63 | random_bits(random, 62)};
    assert_round_trip(events, RAW_MAX_EVENTS);
}

static void a_loop_packs_to_almost_nothing(void **state)
{
    (void)state;
    enum { COUNT = 60000 };
    g_autofree RawEvent *events = g_new(RawEvent, COUNT);
    for (uint64_t i = 0; i < COUNT; i += 3) {
        events[i] = (RawEvent){raw_head(RAW_ALLOCATE, 0x1000), raw_block_body(2, 10 + i % 5)};
        events[i + 1] = (RawEvent){raw_head(RAW_ALLOCATE, 0x2000 + i * 16), raw_block_body(3, 40)};
        events[i + 2] = (RawEvent){raw_head(RAW_FREE, 0x1000), 0};
    }
    assert_in_range(assert_round_trip(events, COUNT), 1, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_survive_packing),
        cmocka_unit_test(the_widest_side_events_fit),
        cmocka_unit_test(a_loop_packs_to_almost_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
