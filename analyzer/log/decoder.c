/* Unpacks events; preload/format/packing.h describes them. */
#include "analyzer/log/decoder.h"

#include "preload/format/packing.h"
#include "preload/format/varint.h"

#include <glib.h>
#include <zstd.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/*
 * The hot loop does not test for a column's end. One event takes at most two bytes and a varint from any
 * column, so the room after the last lets a damaged chunk run over harmlessly until the check at the end.
 */
enum {
    MAX_COLUMNS_BYTES = RAW_MAX_EVENTS * PACKED_MAX_EVENT_BYTES,
    OVERRUN_BYTES = RAW_MAX_EVENTS * (VARINT_MAX_BYTES + 1),
};

struct Decoder {
    ZSTD_DCtx *zstd;
    Predictor predictor;
    uint8_t columns[MAX_COLUMNS_BYTES + OVERRUN_BYTES];
};

typedef struct {
    const uint8_t *cursors[COLUMN_COUNT];
    const uint8_t *ends[COLUMN_COUNT];
    uint64_t side_time;
    uint64_t side_frame_address;
    uint64_t side_frame_body;
    bool is_damaged;
} Reader;

Decoder *decoder_new(void)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->zstd = ZSTD_createDCtx();
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (decoder)
        ZSTD_freeDCtx(decoder->zstd);
    g_free(decoder);
}

ALWAYS_INLINE uint64_t take(Reader *reader, Column column)
{
    uint64_t first = *reader->cursors[column]++;
    const uint8_t *further = reader->cursors[column + 1];
    uint64_t is_long = first >> 7;
    uint64_t rest = *further & -is_long;
    if (G_LIKELY(rest < 0x80))
        reader->cursors[column + 1] = further + is_long;
    else if (!varint_read(&reader->cursors[column + 1], further + VARINT_MAX_BYTES, &rest))
        reader->is_damaged = true;
    return (first & 0x7f) | rest << 7;
}

/* Returns the earlier event that a reference names. */
ALWAYS_INLINE RawEvent take_reference(Reader *reader, Column column, AddressMode mode, const RawEvent *events,
                                      uint32_t index, uint32_t *last_source)
{
    uint64_t value = take(reader, column);
    uint32_t source =
        (uint32_t)(mode == ADDRESS_NEAR ? *last_source + zigzag_unfold(value) : index - 1 - value);
    *last_source = source;
    if (G_LIKELY(source < index))
        return events[source];
    reader->is_damaged = true;
    return (RawEvent){0};
}

ALWAYS_INLINE uint64_t unpack_freed(Predictor *predictor, Reader *reader, Recent *recent, AddressMode mode,
                                    const RawEvent *events, uint32_t index)
{
    if (mode <= ADDRESS_NEAR) {
        RawEvent source =
            take_reference(reader, COLUMN_FREE_REFERENCES, mode, events, index, &recent->free_reference);
        predictor_note_free(predictor, index, source);
        return raw_value(source);
    }
    uint64_t step = take(reader, COLUMN_FREE_STEPS);
    bool is_other = mode == ADDRESS_OTHER_STEP;
    uint64_t address =
        ((is_other ? recent->other_freed_address : recent->freed_address) + step_unfold(step)) &
        RAW_VALUE_MASK;
    if (is_other || step >= 0x400)
        recent->other_freed_address = recent->freed_address;
    recent->freed_address = address;
    return address;
}

ALWAYS_INLINE uint64_t unpack_allocated(Predictor *predictor, Reader *reader, Recent *recent,
                                        AddressMode mode, const RawEvent *events, uint32_t index)
{
    uint64_t size_bytes = events[index].body & RAW_SIZE_MASK;
    Track *class = predictor_class(predictor, size_bytes);
    uint64_t address = recent->fresh_address;
    if (mode == ADDRESS_LAST_FREED && G_LIKELY(class->last_freed != NO_EVENT)) {
        address = raw_value(events[class->last_freed]);
        class->last_freed = predictor->earlier_freed[class->last_freed];
        return address;
    }
    if (mode <= ADDRESS_NEAR)
        address = raw_value(
            take_reference(reader, COLUMN_REUSE_REFERENCES, mode, events, index, &class->reference));
    else if (mode <= ADDRESS_OTHER_STEP)
        address = (mode == ADDRESS_STEP ? class->address : address) +
                  step_unfold(take(reader, COLUMN_ALLOCATION_STEPS));
    else if (mode != ADDRESS_FRESH)
        reader->is_damaged = true;
    class->address = address & RAW_VALUE_MASK;
    recent->fresh_address = (address + predictor_block_span(size_bytes)) & RAW_VALUE_MASK;
    return address;
}

ALWAYS_INLINE uint64_t unpack_stack_and_size(Predictor *predictor, Reader *reader, Recent *recent,
                                             unsigned operation)
{
    StackHistory *before = &predictor->stacks[predictor_index(recent->last_stack)];
    StackMode mode = operation >> OPERATION_STACK_SHIFT & 3;
    if (mode != STACK_FOLLOWS)
        before->successor =
            mode == STACK_NEWEST ? recent->next_stack - 1 : (uint32_t)take(reader, COLUMN_STACKS);
    recent->last_stack = before->successor;
    StackHistory *history = &predictor->stacks[predictor_index(recent->last_stack)];
    uint64_t size_bytes = history->size_bytes;
    if (operation & OPERATION_SIZE_GIVEN) {
        size_bytes = take(reader, COLUMN_SIZES);
        history->size_bytes = (uint32_t)size_bytes;
    }
    return raw_block_body(recent->last_stack, size_bytes);
}

ALWAYS_INLINE RawEvent unpack_node(Predictor *predictor, Reader *reader, Recent *recent, unsigned operation)
{
    uint32_t distance = operation & OPERATION_PARENT_GIVEN ? (uint32_t)take(reader, COLUMN_PARENTS) : 0;
    uint32_t *successor = &predictor->frame_successors[predictor_index(recent->last_frame)];
    if (operation & OPERATION_FRAME_GIVEN)
        *successor = (uint32_t)take(reader, COLUMN_FRAMES);
    recent->last_frame = *successor;
    return (RawEvent){raw_head(RAW_NODE, recent->last_frame), recent->next_stack++ - 1 - distance};
}

/* Fills [index, end) from operation bytes. */
static void unpack_operations(Predictor *predictor, Reader *reader, Recent *kept, RawEvent *events,
                              uint32_t index, uint32_t end)
{
    const uint8_t *operations = reader->cursors[COLUMN_OPERATIONS];
    Recent recent = *kept;
    for (; index < end; index++) {
        unsigned operation = *operations++;
        RawKind kind = operation & OPERATION_KIND_MASK;
        AddressMode mode = operation >> OPERATION_ADDRESS_SHIFT;
        if (kind == RAW_ALLOCATE || kind == RAW_REALLOCATE) {
            events[index].body = unpack_stack_and_size(predictor, reader, &recent, operation);
            events[index].head =
                raw_head(kind, unpack_allocated(predictor, reader, &recent, mode, events, index));
        } else if ((operation & OPERATION_NODE_MASK) == OPERATION_NODE) {
            events[index] = unpack_node(predictor, reader, &recent, operation);
        } else {
            events[index] =
                (RawEvent){raw_head(kind, unpack_freed(predictor, reader, &recent, mode, events, index)), 0};
        }
    }
    reader->cursors[COLUMN_OPERATIONS] = operations;
    *kept = recent;
}

static uint64_t take_side(Reader *reader)
{
    uint64_t value = 0;
    if (!varint_read(&reader->cursors[COLUMN_SIDE], reader->ends[COLUMN_SIDE], &value))
        reader->is_damaged = true;
    return value;
}

/* Returns how many events it filled, of the `room` that there is. */
static uint32_t unpack_side(Reader *reader, RawKind kind, RawEvent *event, uint32_t room)
{
    uint64_t value = kind == RAW_TICK ? 0 : take_side(reader);
    uint64_t body = take_side(reader);
    if (kind == RAW_TICK) {
        body = reader->side_time += body;
    } else if (kind == RAW_TIMING) {
        body = zigzag_unfold(body);
    } else if (kind == RAW_FRAME) {
        value = reader->side_frame_address += zigzag_unfold(value);
        body = reader->side_frame_body += zigzag_unfold(body);
    }
    *event = (RawEvent){raw_head(kind, value), body};
    uint64_t span = kind == RAW_RECORD ? raw_record_span(value >> 8) : 0;
    if (span >= room ||
        span * sizeof *event > (size_t)(reader->ends[COLUMN_SIDE] - reader->cursors[COLUMN_SIDE])) {
        reader->is_damaged = true;
        return room;
    }
    memcpy(event + 1, reader->cursors[COLUMN_SIDE], span * sizeof *event);
    reader->cursors[COLUMN_SIDE] += span * sizeof *event;
    return 1 + (uint32_t)span;
}

static bool load_columns(Decoder *decoder, Reader *reader, const uint8_t *input, const uint8_t *end)
{
    uint8_t *output = decoder->columns;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        uint64_t size_bytes = 0;
        uint64_t packed_bytes = 0;
        if (!varint_read(&input, end, &size_bytes) ||
            (size_bytes && !varint_read(&input, end, &packed_bytes)))
            return false;
        uint64_t stored_bytes = packed_bytes ? packed_bytes : size_bytes;
        if (size_bytes > (uint64_t)(decoder->columns + MAX_COLUMNS_BYTES - output) ||
            stored_bytes > (uint64_t)(end - input))
            return false;
        if (!packed_bytes)
            memcpy(output, input, size_bytes);
        else if (ZSTD_decompressDCtx(decoder->zstd, output, size_bytes, input, packed_bytes) != size_bytes)
            return false;
        input += stored_bytes;
        reader->cursors[column] = output;
        reader->ends[column] = output += size_bytes;
    }
    return true;
}

bool decoder_unpack(Decoder *decoder, const ChunkHeader *chunk, const EventsHeader *header,
                    const uint8_t *columns, RawEvent *events)
{
    Reader reader = {.side_time = chunk->time_ns >> RAW_TICK_SHIFT};
    Recent recent = {.next_stack = header->next_stack};
    if (!load_columns(decoder, &reader, columns, columns + chunk->payload_bytes - sizeof *header))
        return false;
    predictor_reset(&decoder->predictor);
    uint32_t index = 0;
    while (reader.cursors[COLUMN_SIDE] < reader.ends[COLUMN_SIDE]) {
        uint64_t lead = take_side(&reader);
        RawKind kind = RAW_FRAME + (lead & 7);
        if (reader.is_damaged || lead >> 3 >= header->event_count - index)
            return false;
        unpack_operations(&decoder->predictor, &reader, &recent, events, index,
                          index + (uint32_t)(lead >> 3));
        index += (uint32_t)(lead >> 3);
        index += unpack_side(&reader, kind, &events[index], header->event_count - index);
        recent.next_stack = kind == RAW_NEW_TREE ? RAW_STACK_FIRST : recent.next_stack;
    }
    unpack_operations(&decoder->predictor, &reader, &recent, events, index, header->event_count);
    return !reader.is_damaged && memcmp(reader.cursors, reader.ends, sizeof reader.ends) == 0;
}
