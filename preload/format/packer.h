/* Packs raw events, for the recorder and for the companion. packing.h describes the result. */
#pragma once

#include "preload/format/hints.h"
#include "preload/format/packing.h"

#include <zstd.h>

enum {
    SEEN_COUNT = 1 << 16,
    SHAPE_TABLE_BITS = 12,
    COLUMN_UNIT_BYTES = RAW_MAX_EVENTS + 64,
    LEAST_WORTH_COMPRESSING = 48,
    PACKER_SCRATCH_BYTES = COLUMN_UNIT_BYTES * (4 + PACKED_MAX_EVENT_BYTES + 8 + 2 * 2 + 3 * 4 + 3 * 8),
};

typedef struct {
    uint64_t body;
    uint32_t span; /* its low bits, which are enough for a guess */
    uint16_t tokens;
    uint8_t token_count;
    uint8_t size_class;
} Shape;

/* One structure, so that the loop reaches all of it from one register. */
typedef struct {
    uint8_t *cursors[COLUMN_COUNT];
    uint32_t side_index;
    uint32_t seen_mask;
    uint8_t *repeats; /* NULL, or zeroed: gets each event's REPEAT flags */
    Predictor predictor;
    Shape shapes[1 << SHAPE_TABLE_BITS]; /* by hash; one that is replaced is defined again */
    uint16_t seen[SEEN_COUNT];           /* by address: the last event that may have had it */
    uint8_t output[RAW_MAX_EVENTS * PACKED_MAX_EVENT_BYTES + 1024];
} Packer;

/* Asked only when a column is worth compressing. With no context, the column is stored as it is. */
typedef struct {
    ZSTD_CCtx *(*get)(void *context);
    void *context;
} Compressor;

/* The most that one event can put into a column. */
static size_t column_bytes_per_event(Column column)
{
    if (column <= COLUMN_SIDE)
        return column == COLUMN_SIDE ? PACKED_MAX_EVENT_BYTES : 4;
    return column % 2 == 0 ? 1 : column < COLUMN_STACKS ? 2 : column < COLUMN_SIZES ? 4 : 8;
}

ALWAYS_INLINE void put(Packer *packer, Column column, uint64_t value)
{
    uint8_t *first = packer->cursors[column];
    uint8_t *further = packer->cursors[column + 1];
    bool is_long = value >= 0x80;
    packer->cursors[column] = first + 1;
    if (LIKELY(value < 0x4000)) {
        packer->cursors[column + 1] = further + is_long;
        *further = (uint8_t)(value >> 7);
    } else {
        packer->cursors[column + 1] = varint_write(further, value >> 7);
    }
    *first = (uint8_t)(value | (unsigned)is_long << 7);
}

/*
 * Names an earlier event by its distance back, or with the low bit set by its distance from the last one
 * named.
 */
ALWAYS_INLINE void put_reference(Packer *packer, Column column, uint32_t index, uint32_t source,
                                 uint32_t *last_source)
{
    uint64_t back = index - source - 1;
    uint64_t near = zigzag_fold((uint64_t)source - *last_source);
    *last_source = source;
    put(packer, column, near * 8 < back ? near * 2 + 1 : back * 2);
}

/* A block event, and the earlier event with its address if we know of one. */
typedef struct {
    uint64_t address;
    uint32_t index;
    uint32_t source;
    bool has_source;
} Sighting;

ALWAYS_INLINE uint8_t pack_free(Packer *packer, Sighting block)
{
    Predictor *predictor = &packer->predictor;
    if (!block.has_source) {
        uint64_t step = step_fold(block.address - predictor->freed_addresses[0]);
        uint64_t other_step = step_fold(block.address - predictor->freed_addresses[1]);
        uint64_t number = other_step * 4 < step ? other_step * 2 + 1 : step * 2;
        predictor_note_free_step(predictor, block.index, number, block.address);
        put(packer, COLUMN_FREE_STEPS, number);
        return TOKEN_FREE_STEP;
    }
    predictor_note_free(predictor, block.index, block.source);
    if (block.index - block.source - 1 < TOKEN_FAR - TOKEN_BACK)
        return (uint8_t)(TOKEN_BACK + block.index - block.source - 1);
    put_reference(packer, COLUMN_FAR_REFERENCES, block.index, block.source, &predictor->far_reference);
    return TOKEN_FAR;
}

ALWAYS_INLINE Shape *shape_slot(Packer *packer, uint64_t body)
{
    return &packer->shapes[body * GOLDEN_FACTOR >> (64 - SHAPE_TABLE_BITS)];
}

/* Empty entries hold the body 0. The entry that 0 hashes to gets another, so that it cannot match. */
static void forget_shapes(Packer *packer)
{
    memset(packer->shapes, 0, sizeof packer->shapes);
    shape_slot(packer, 0)->body = 1;
    packer->predictor.shape_count = 0;
}

static NEVER_INLINE uint8_t define_shape(Packer *packer, uint64_t body)
{
    Predictor *predictor = &packer->predictor;
    if (predictor->shape_count == MAX_SHAPES)
        forget_shapes(packer);
    uint32_t number = predictor->shape_count++;
    uint32_t long_number = number - SHORT_SHAPE_COUNT;
    bool is_short = number < SHORT_SHAPE_COUNT;
    uint64_t span = predictor_block_span(body & RAW_SIZE_MASK);
    *shape_slot(packer, body) = (Shape){
        .body = body,
        .span = (uint32_t)span,
        .tokens = (uint16_t)(is_short ? TOKEN_SHAPE + number
                                      : (TOKEN_LONG_SHAPE + (long_number >> 8)) | long_number << 8),
        .token_count = is_short ? 1 : 2,
        .size_class = predictor_class_of(span),
    };
    put(packer, COLUMN_SIZES, body & RAW_SIZE_MASK);
    uint32_t stack = (uint32_t)(body >> RAW_STACK_SHIFT);
    if (stack == predictor->next_stack - 1)
        return TOKEN_NEWEST_SHAPE;
    put(packer, COLUMN_STACKS, zigzag_fold((uint64_t)stack - predictor->last_given_stack));
    predictor->last_given_stack = stack;
    return TOKEN_NEW_SHAPE;
}

ALWAYS_INLINE uint8_t pack_new_address(Packer *packer, Sighting block, SizeClass *size_class,
                                       uint64_t fresh_address)
{
    uint64_t last_address = size_class->address;
    size_class->address = block.address;
    if (block.address == fresh_address)
        return TOKEN_FRESH;
    if (block.has_source) {
        put_reference(packer, COLUMN_REUSE_REFERENCES, block.index, block.source, &size_class->reference);
        return TOKEN_REUSE;
    }
    uint64_t step = step_fold(block.address - last_address);
    uint64_t other_step = step_fold(block.address - fresh_address);
    put(packer, COLUMN_ALLOCATION_STEPS, other_step < step ? other_step * 2 + 1 : step * 2);
    return TOKEN_ALLOCATION_STEP;
}

ALWAYS_INLINE uint8_t *pack_allocation(Packer *packer, uint8_t *tokens, Sighting block, uint64_t body,
                                       uint64_t *fresh_address)
{
    Predictor *predictor = &packer->predictor;
    const Shape *shape = shape_slot(packer, body);
    uint16_t shape_tokens = shape->tokens;
    size_t shape_token_count = shape->token_count;
    if (UNLIKELY(shape->body != body)) {
        shape_tokens = define_shape(packer, body);
        shape_token_count = 1;
    }
    SizeClass *size_class = &predictor->classes[shape->size_class];
    predictor->event_classes[block.index] = shape->size_class;
    if (block.has_source && block.source == size_class->last_freed) {
        size_class->last_freed = predictor->earlier_freed[block.source];
    } else {
        *tokens++ = pack_new_address(packer, block, size_class, *fresh_address);
        *fresh_address = block.address + shape->span;
    }
    memcpy(tokens, &shape_tokens, sizeof shape_tokens);
    return tokens + shape_token_count;
}

static NEVER_INLINE uint8_t pack_node(Packer *packer, RawEvent event)
{
    Predictor *predictor = &packer->predictor;
    uint32_t frame = (uint32_t)raw_value(event);
    uint32_t distance = predictor->next_stack++ - 1 - (uint32_t)event.body;
    uint32_t *successor = &predictor->frame_successors[predictor->last_frame % FRAME_SUCCESSOR_COUNT];
    uint8_t token =
        TOKEN_NODE + (distance ? NODE_PARENT_GIVEN : 0) + (frame != *successor ? NODE_FRAME_GIVEN : 0);
    if (distance)
        put(packer, COLUMN_PARENTS, distance);
    if (frame != *successor)
        put(packer, COLUMN_FRAMES, frame);
    *successor = predictor->last_frame = frame;
    return token;
}

/* Writes the events since the last side event and the kind, then two numbers. Returns the payload's span. */
static NEVER_INLINE uint32_t pack_side(Packer *packer, const RawEvent *events, uint32_t index)
{
    Predictor *predictor = &packer->predictor;
    RawEvent event = events[index];
    RawKind kind = raw_kind(event);
    uint64_t value = raw_value(event);
    uint64_t body = event.body;
    uint32_t span = kind == RAW_RECORD ? (uint32_t)raw_record_span(value >> 8) : 0;
    if (kind == RAW_TICK) {
        body -= predictor->side_time;
        value = body % (1 << PACKED_COARSE_TICK_BITS);
        body >>= PACKED_COARSE_TICK_BITS;
        predictor->side_time = event.body;
    } else if (kind == RAW_TIMING) {
        body = zigzag_fold(body);
    } else if (kind == RAW_FRAME) {
        value = zigzag_fold(value - raw_value(predictor->side_frame));
        body = zigzag_fold(body - predictor->side_frame.body);
        predictor->side_frame = event;
    } else if (kind == RAW_NEW_TREE) {
        predictor->next_stack = RAW_STACK_FIRST;
    }
    uint8_t *cursor = packer->cursors[COLUMN_SIDE];
    cursor = varint_write(cursor, (uint64_t)(index - packer->side_index) << PACKED_SIDE_KIND_BITS | kind);
    cursor = varint_write(varint_write(cursor, value), body);
    memcpy(cursor, &events[index + 1], span * sizeof event);
    packer->cursors[COLUMN_SIDE] = cursor + span * sizeof event;
    packer->side_index = index + 1 + span;
    return span;
}

/* Packs block events up to `end` or the next event of another kind, and returns where it stopped. */
static NEVER_INLINE uint32_t pack_blocks(Packer *packer, const RawEvent *events, uint32_t index, uint32_t end)
{
    uint8_t *tokens = packer->cursors[COLUMN_TOKENS];
    uint64_t fresh_address = packer->predictor.fresh_address;
    size_t seen_mask = packer->seen_mask;
    for (; index < end; index++) {
        uint64_t head = events[index].head;
        RawKind kind = raw_kind(events[index]);
        if (UNLIKELY(kind > RAW_REALLOCATE))
            break;
        Sighting block = {.address = head & RAW_VALUE_MASK, .index = index};
        uint16_t *seen = &packer->seen[((head >> 5) + (uint32_t)(head >> 21) * 40503) & seen_mask];
        block.source = *seen;
        block.has_source = (events[block.source].head ^ head) << (64 - RAW_KIND_SHIFT) == 0;
        *seen = (uint16_t)index;
        if (packer->repeats)
            packer->repeats[block.source] = raw_repeat_flags(events[block.source]) & -block.has_source;
        *tokens = TOKEN_RESIZE;
        tokens += kind >= RAW_RELEASE;
        if (kind == RAW_FREE || kind == RAW_RELEASE)
            *tokens++ = pack_free(packer, block);
        else
            tokens = pack_allocation(packer, tokens, block, events[index].body, &fresh_address);
    }
    packer->cursors[COLUMN_TOKENS] = tokens;
    packer->predictor.fresh_address = fresh_address;
    return index;
}

/* In `seen`, 0 means empty, so event 0 must not be referred to: it always goes into the side column. */
static void fill_columns(Packer *packer, const RawBuffer *buffer, const EventsHeader *header)
{
    const RawEvent *events = buffer->events;
    uint32_t count = header->event_count;
    predictor_reset(&packer->predictor, &buffer->chunk, header);
    forget_shapes(packer);
    packer->side_index = 0;
    packer->seen_mask = (count < SEEN_COUNT / 8 ? SEEN_COUNT / 8 : SEEN_COUNT) - 1;
    memset(packer->seen, 0, (packer->seen_mask + 1) * sizeof *packer->seen);
    for (uint32_t index = 0; index < count;) {
        RawKind kind = raw_kind(events[index]);
        if (kind == RAW_NODE)
            *packer->cursors[COLUMN_TOKENS]++ = pack_node(packer, events[index++]);
        else if (kind > RAW_NODE || !index)
            index += 1 + pack_side(packer, events, index);
        else
            index = pack_blocks(packer, events, index, count);
    }
}

/* Writes the column's size, then its compressed size or 0, then its bytes. */
static uint8_t *store_column(Compressor compressor, uint8_t *output, const uint8_t *column, size_t size_bytes)
{
    enum { SIZES_BYTES = 2 * VARINT_MAX_BYTES };
    ZSTD_CCtx *zstd = size_bytes >= LEAST_WORTH_COMPRESSING ? compressor.get(compressor.context) : NULL;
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

/* Puts a chunk's payload into `packer->output`, and returns its size. `scratch` has PACKER_SCRATCH_BYTES. */
static size_t packer_pack(Packer *packer, void *scratch, const RawBuffer *buffer, Compressor compressor)
{
    uint8_t *starts[COLUMN_COUNT];
    uint8_t *next = scratch;
    for (Column column = 0; column < COLUMN_COUNT;
         next += column_bytes_per_event(column++) * COLUMN_UNIT_BYTES)
        starts[column] = packer->cursors[column] = next;
    /* The buffer's thread may be adding to it. */
    EventsHeader header = buffer->header;
    header.event_count = __atomic_load_n(&buffer->header.event_count, __ATOMIC_ACQUIRE);
    fill_columns(packer, buffer, &header);

    uint8_t *output = packer->output + sizeof header;
    memcpy(packer->output, &header, sizeof header);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        output = store_column(compressor, output, starts[column],
                              (size_t)(packer->cursors[column] - starts[column]));
    return (size_t)(output - packer->output);
}
