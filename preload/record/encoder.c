/* Packs raw events; preload/format/packing.h describes the result. */
#include "preload/record/encoder.h"

#include "preload/format/packing.h"
#include "preload/format/varint.h"
#include "preload/sys/compiler.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum {
    SEEN_BITS = 16,
    MAX_FIRST_BYTES = RAW_MAX_EVENTS + 64,
    MAX_FURTHER_BYTES = RAW_MAX_EVENTS * 8 + 64,
    MAX_SIDE_BYTES = RAW_MAX_EVENTS * PACKED_MAX_EVENT_BYTES,
    LEAST_WORTH_COMPRESSING = 48,
    ZSTD_MEMORY_BYTES = 768 << 10,
};

/* A stack, a parent or a frame has at most 32 bits, so fewer further bytes than the other numbers. */
static size_t column_capacity(Column column)
{
    if (column == COLUMN_SIDE)
        return MAX_SIDE_BYTES;
    if (column % 2 == 0)
        return MAX_FIRST_BYTES;
    bool is_wide = column == COLUMN_SIZES + 1 || column == COLUMN_FREE_STEPS + 1 ||
                   column == COLUMN_ALLOCATION_STEPS + 1;
    return is_wide ? MAX_FURTHER_BYTES : MAX_FURTHER_BYTES / 2;
}

typedef struct {
    ZSTD_CCtx *zstd;
    Predictor predictor;
    uint16_t seen[1 << SEEN_BITS]; /* by address: an event that may have had it; never cleared */
    _Alignas(64) char zstd_memory[ZSTD_MEMORY_BYTES];
    uint8_t output[RAW_MAX_EVENTS * PACKED_MAX_EVENT_BYTES + 1024];
} Memory;

_Static_assert(sizeof(Memory) <= ENCODER_MEMORY_BYTES, "the encoder's memory is too small");
_Static_assert(MAX_SIDE_BYTES + MAX_FIRST_BYTES * 9 + MAX_FURTHER_BYTES / 2 * 11 <= ENCODER_SCRATCH_BYTES,
               "the columns do not fit");

typedef struct {
    uint8_t *cursors[COLUMN_COUNT];
    uint32_t side_index;
    uint64_t side_time;
    uint64_t side_frame_address;
    uint64_t side_frame_body;
} Writer;

ALWAYS_INLINE void put(Writer *writer, Column column, uint64_t value)
{
    uint8_t *first = writer->cursors[column];
    uint8_t *further = writer->cursors[column + 1];
    bool is_long = value >= 0x80;
    writer->cursors[column] = first + 1;
    writer->cursors[column + 1] =
        LIKELY(value < 0x4000) ? further + is_long : varint_write(further, value >> 7);
    *first = (uint8_t)(value | (unsigned)is_long << 7);
    if (LIKELY(value < 0x4000))
        *further = (uint8_t)(value >> 7);
}

ALWAYS_INLINE uint16_t *seen_slot(Memory *memory, uint64_t address)
{
    return &memory->seen[(uint16_t)((address >> 4) + (address >> 20) * 40503)];
}

/* Names an earlier event in the cheaper of two ways. */
ALWAYS_INLINE AddressMode put_reference(Writer *writer, Column column, uint32_t index, uint32_t source,
                                        uint32_t *last_source)
{
    uint64_t back = index - source - 1;
    uint64_t near = zigzag_fold((uint64_t)source - *last_source);
    bool is_near = near * 8 < back;
    *last_source = source;
    put(writer, column, is_near ? near : back);
    return is_near ? ADDRESS_NEAR : ADDRESS_BACK;
}

ALWAYS_INLINE unsigned pack_free(Memory *memory, Writer *writer, Recent *recent, const RawEvent *events,
                                 uint32_t index)
{
    uint64_t address = raw_value(events[index]);
    uint16_t *slot = seen_slot(memory, address);
    uint32_t source = *slot;
    AddressMode mode = ADDRESS_STEP;
    *slot = (uint16_t)index;
    if (source < index && raw_value(events[source]) == address) {
        mode = put_reference(writer, COLUMN_FREE_REFERENCES, index, source, &recent->free_reference);
        predictor_note_free(&memory->predictor, index, events[source]);
    } else {
        uint64_t step = step_fold(address - recent->freed_address);
        uint64_t other_step = step_fold(address - recent->other_freed_address);
        bool is_other = other_step * 4 < step;
        mode = is_other ? ADDRESS_OTHER_STEP : ADDRESS_STEP;
        put(writer, COLUMN_FREE_STEPS, is_other ? other_step : step);
        if (is_other || step >= 0x400)
            recent->other_freed_address = recent->freed_address;
        recent->freed_address = address;
    }
    return mode << OPERATION_ADDRESS_SHIFT;
}

ALWAYS_INLINE AddressMode pack_new_address(Memory *memory, Writer *writer, Recent *recent,
                                           const RawEvent *events, uint32_t index)
{
    uint64_t address = raw_value(events[index]);
    uint64_t size_bytes = events[index].body & RAW_SIZE_MASK;
    Track *class = predictor_class(&memory->predictor, size_bytes);
    uint16_t *slot = seen_slot(memory, address);
    uint32_t source = *slot;
    *slot = (uint16_t)index;
    if (class->last_freed != NO_EVENT && raw_value(events[class->last_freed]) == address) {
        class->last_freed = memory->predictor.earlier_freed[class->last_freed];
        return ADDRESS_LAST_FREED;
    }
    AddressMode mode = ADDRESS_FRESH;
    if (address != recent->fresh_address) {
        if (source < index && raw_value(events[source]) == address) {
            mode = put_reference(writer, COLUMN_REUSE_REFERENCES, index, source, &class->reference);
        } else {
            uint64_t step = step_fold(address - class->address);
            uint64_t other_step = step_fold(address - recent->fresh_address);
            mode = other_step < step ? ADDRESS_OTHER_STEP : ADDRESS_STEP;
            put(writer, COLUMN_ALLOCATION_STEPS, other_step < step ? other_step : step);
        }
    }
    class->address = address;
    recent->fresh_address = (address + predictor_block_span(size_bytes)) & RAW_VALUE_MASK;
    return mode;
}

ALWAYS_INLINE unsigned pack_stack_and_size(Predictor *predictor, Writer *writer, Recent *recent,
                                           uint64_t body)
{
    uint32_t stack = (uint32_t)(body >> RAW_STACK_SHIFT);
    uint64_t size_bytes = body & RAW_SIZE_MASK;
    StackHistory *before = &predictor->stacks[predictor_index(recent->last_stack)];
    unsigned operation = STACK_FOLLOWS << OPERATION_STACK_SHIFT;
    if (stack != before->successor) {
        before->successor = stack;
        operation = (stack == recent->next_stack - 1 ? STACK_NEWEST : STACK_GIVEN) << OPERATION_STACK_SHIFT;
        if (stack != recent->next_stack - 1)
            put(writer, COLUMN_STACKS, stack);
    }
    recent->last_stack = stack;
    StackHistory *history = &predictor->stacks[predictor_index(stack)];
    if (size_bytes != history->size_bytes) {
        history->size_bytes = (uint32_t)size_bytes;
        operation |= OPERATION_SIZE_GIVEN;
        put(writer, COLUMN_SIZES, size_bytes);
    }
    return operation;
}

ALWAYS_INLINE unsigned pack_node(Predictor *predictor, Writer *writer, Recent *recent, RawEvent event)
{
    uint32_t frame = (uint32_t)raw_value(event);
    uint32_t distance = recent->next_stack++ - 1 - (uint32_t)event.body;
    uint32_t *successor = &predictor->frame_successors[predictor_index(recent->last_frame)];
    unsigned operation = OPERATION_NODE;
    if (distance) {
        operation |= OPERATION_PARENT_GIVEN;
        put(writer, COLUMN_PARENTS, distance);
    }
    if (frame != *successor) {
        operation |= OPERATION_FRAME_GIVEN;
        put(writer, COLUMN_FRAMES, frame);
    }
    *successor = recent->last_frame = frame;
    return operation;
}

/* Writes the events since the last side event and the kind, then two numbers. Returns the payload's span. */
static NEVER_INLINE uint32_t pack_side(Writer *writer, const RawEvent *events, uint32_t index)
{
    RawEvent event = events[index];
    uint64_t value = raw_value(event);
    uint64_t body = event.body;
    uint32_t span = raw_kind(event) == RAW_RECORD ? (uint32_t)raw_record_span(value >> 8) : 0;
    if (raw_kind(event) == RAW_TICK) {
        body -= writer->side_time;
        writer->side_time = event.body;
    } else if (raw_kind(event) == RAW_TIMING) {
        body = zigzag_fold(body);
    } else if (raw_kind(event) == RAW_FRAME) {
        value = zigzag_fold(value - writer->side_frame_address);
        body = zigzag_fold(body - writer->side_frame_body);
        writer->side_frame_address = raw_value(event);
        writer->side_frame_body = event.body;
    }
    uint8_t *cursor = writer->cursors[COLUMN_SIDE];
    cursor =
        varint_write(cursor, (uint64_t)(index - writer->side_index) << 3 | (raw_kind(event) - RAW_FRAME));
    if (raw_kind(event) != RAW_TICK)
        cursor = varint_write(cursor, value);
    cursor = varint_write(cursor, body);
    memcpy(cursor, &events[index + 1], span * sizeof event);
    writer->cursors[COLUMN_SIDE] = cursor + span * sizeof event;
    writer->side_index = index + 1 + span;
    return span;
}

static void fill_columns(Memory *memory, Writer *writer, const RawBuffer *buffer)
{
    Predictor *predictor = &memory->predictor;
    const RawEvent *events = buffer->events;
    uint8_t *operations = writer->cursors[COLUMN_OPERATIONS];
    Recent recent = {.next_stack = buffer->header.next_stack};
    predictor_reset(predictor);
    for (uint32_t index = 0, count = buffer->header.event_count; index < count; index++) {
        RawKind kind = raw_kind(events[index]);
        if (kind == RAW_FREE || kind == RAW_RELEASE) {
            *operations++ = (uint8_t)(kind | pack_free(memory, writer, &recent, events, index));
        } else if (kind <= RAW_REALLOCATE) {
            unsigned operation = kind | pack_stack_and_size(predictor, writer, &recent, events[index].body);
            operation |= pack_new_address(memory, writer, &recent, events, index) << OPERATION_ADDRESS_SHIFT;
            *operations++ = (uint8_t)operation;
        } else if (kind == RAW_NODE) {
            *operations++ = (uint8_t)pack_node(predictor, writer, &recent, events[index]);
        } else {
            index += pack_side(writer, events, index);
            recent.next_stack = kind == RAW_NEW_TREE ? RAW_STACK_FIRST : recent.next_stack;
        }
    }
    writer->cursors[COLUMN_OPERATIONS] = operations;
}

static ZSTD_CCtx *zstd_context(Memory *memory)
{
    if (memory->zstd)
        return memory->zstd;
    memory->zstd = ZSTD_initStaticCCtx(memory->zstd_memory, sizeof memory->zstd_memory);
    if (memory->zstd) {
        ZSTD_CCtx_setParameter(memory->zstd, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(memory->zstd, ZSTD_c_windowLog, 17);
        ZSTD_CCtx_setParameter(memory->zstd, ZSTD_c_contentSizeFlag, 0);
    }
    return memory->zstd;
}

/* Writes the column's size, then its compressed size or 0, then its bytes. */
static uint8_t *store_column(Memory *memory, uint8_t *output, const uint8_t *column, size_t size_bytes)
{
    enum { SIZES_BYTES = 2 * VARINT_MAX_BYTES };
    ZSTD_CCtx *zstd = size_bytes >= LEAST_WORTH_COMPRESSING ? zstd_context(memory) : NULL;
    size_t packed_bytes =
        zstd ? ZSTD_compress2(zstd, output + SIZES_BYTES, size_bytes, column, size_bytes) : 0;
    if (ZSTD_isError(packed_bytes))
        packed_bytes = 0;
    const uint8_t *data = packed_bytes ? output + SIZES_BYTES : column;
    output = varint_write(output, size_bytes);
    if (size_bytes)
        output = varint_write(output, packed_bytes);
    memmove(output, data, packed_bytes ? packed_bytes : size_bytes);
    return output + (packed_bytes ? packed_bytes : size_bytes);
}

Packed encoder_pack(void *memory, void *scratch, const RawBuffer *buffer)
{
    Writer writer = {.side_time = buffer->chunk.time_ns >> RAW_TICK_SHIFT};
    uint8_t *starts[COLUMN_COUNT];
    uint8_t *next = scratch;
    for (Column column = 0; column < COLUMN_COUNT; next += column_capacity(column++))
        starts[column] = writer.cursors[column] = next;
    fill_columns(memory, &writer, buffer);

    uint8_t *start = ((Memory *)memory)->output;
    uint8_t *output = start + sizeof buffer->header;
    memcpy(start, &buffer->header, sizeof buffer->header);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        output =
            store_column(memory, output, starts[column], (size_t)(writer.cursors[column] - starts[column]));
    return (Packed){start, (size_t)(output - start)};
}
