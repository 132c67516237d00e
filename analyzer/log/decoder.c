/* Unpacks events; preload/format/packing.h describes them. */
#include "analyzer/log/decoder.h"

#include "preload/format/hints.h"
#include "preload/format/packing.h"

#include <glib.h>
#include <zstd.h>

/* Without a branch, the place of each token would wait for the load of the last. */
#define KEEP_BRANCH() __asm__ volatile("")

/*
 * The hot loop does not test for a column's end. One event takes at most a varint from any column, so the
 * room after the last lets a damaged chunk run over harmlessly until the check at the end.
 */
enum {
    MAX_COLUMNS_BYTES = RAW_MAX_EVENTS * PACKED_MAX_EVENT_BYTES,
    OVERRUN_BYTES = RAW_MAX_EVENTS * (VARINT_MAX_BYTES + 1),
};

typedef struct {
    uint64_t body;
    uint32_t span;
    uint8_t size_class;
} Shape;

struct Decoder {
    const uint8_t *cursors[COLUMN_COUNT];
    const uint8_t *ends[COLUMN_COUNT];
    bool is_damaged;
    ZSTD_DCtx *zstd;
    Predictor predictor;
    Shape shapes[MAX_SHAPES]; /* the first stands in for one that is not defined */
    uint8_t columns[MAX_COLUMNS_BYTES + OVERRUN_BYTES];
};

/* A run can have thousands of decoders, and setting up zstd takes longer than a short process does. */
static Decoder *spare;

Decoder *decoder_new(void)
{
    Decoder *decoder = __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQ_REL);
    return decoder ?: memset(g_new(Decoder, 1), 0, offsetof(Decoder, shapes[1]));
}

void decoder_free(Decoder *decoder)
{
    Decoder *older = decoder ? __atomic_exchange_n(&spare, decoder, __ATOMIC_ACQ_REL) : NULL;
    if (older)
        ZSTD_freeDCtx(older->zstd);
    g_free(older);
}

ALWAYS_INLINE uint64_t take(Decoder *decoder, Column column)
{
    uint64_t first = *decoder->cursors[column]++;
    const uint8_t *further = decoder->cursors[column + 1];
    uint64_t is_long = first >> 7;
    uint64_t rest = *further & -is_long;
    if (G_LIKELY(rest < 0x80))
        decoder->cursors[column + 1] = further + is_long;
    else if (!varint_read(&decoder->cursors[column + 1], further + VARINT_MAX_BYTES, &rest))
        decoder->is_damaged = true;
    return (first & 0x7f) | rest << 7;
}

/* A source that is out of range is damage. Event 0 replaces it, as that is always decoded by now. */
ALWAYS_INLINE uint32_t checked_source(Decoder *decoder, uint32_t index, uint32_t source)
{
    if (G_LIKELY(source < index))
        return source;
    decoder->is_damaged = true;
    return 0;
}

ALWAYS_INLINE uint32_t take_reference(Decoder *decoder, Column column, uint32_t index, uint32_t *last_source)
{
    uint64_t number = take(decoder, column);
    *last_source =
        (uint32_t)(number & 1 ? *last_source + zigzag_unfold(number >> 1) : index - 1 - (number >> 1));
    return checked_source(decoder, index, *last_source);
}

ALWAYS_INLINE uint64_t unpack_freed(Decoder *decoder, unsigned token, const RawEvent *events, uint32_t index)
{
    Predictor *predictor = &decoder->predictor;
    if (token == TOKEN_FREE_STEP) {
        uint64_t number = take(decoder, COLUMN_FREE_STEPS);
        uint64_t address = predictor->freed_addresses[number & 1] + step_unfold(number >> 1);
        predictor_note_free_step(predictor, index, number, address);
        return address;
    }
    uint32_t source = token == TOKEN_FAR
                          ? take_reference(decoder, COLUMN_FAR_REFERENCES, index, &predictor->far_reference)
                          : checked_source(decoder, index, index - 1 - (token - TOKEN_BACK));
    predictor_note_free(predictor, index, source);
    return events[source].head;
}

static __attribute__((noinline)) const Shape *define_shape(Decoder *decoder, unsigned token)
{
    Predictor *predictor = &decoder->predictor;
    uint64_t size_bytes = take(decoder, COLUMN_SIZES) & RAW_SIZE_MASK;
    uint64_t span = predictor_block_span(size_bytes);
    uint32_t stack = predictor->next_stack - 1;
    if (token == TOKEN_NEW_SHAPE)
        stack = predictor->last_given_stack += (uint32_t)zigzag_unfold(take(decoder, COLUMN_STACKS));
    decoder->is_damaged |= token < TOKEN_NEW_SHAPE;
    predictor->shape_count %= MAX_SHAPES;
    Shape *shape = &decoder->shapes[predictor->shape_count++];
    *shape = (Shape){raw_block_body(stack, size_bytes), (uint32_t)span, predictor_class_of(span)};
    return shape;
}

ALWAYS_INLINE const Shape *take_shape(Decoder *decoder, const uint8_t **tokens)
{
    unsigned token = *(*tokens)++;
    if (G_UNLIKELY(token < TOKEN_SHAPE))
        return define_shape(decoder, token);
    unsigned number = token - TOKEN_SHAPE;
    if (token >= TOKEN_LONG_SHAPE) {
        KEEP_BRANCH();
        number = SHORT_SHAPE_COUNT + ((token - TOKEN_LONG_SHAPE) << 8 | *(*tokens)++);
    }
    if (G_UNLIKELY(number >= decoder->predictor.shape_count)) {
        decoder->is_damaged = true;
        return decoder->shapes;
    }
    return &decoder->shapes[number];
}

ALWAYS_INLINE uint64_t unpack_allocated(Decoder *decoder, unsigned token, const Shape *shape,
                                        const RawEvent *events, uint32_t index)
{
    Predictor *predictor = &decoder->predictor;
    SizeClass *size_class = &predictor->classes[shape->size_class];
    uint64_t address = predictor->fresh_address;
    predictor->event_classes[index] = shape->size_class;
    if (token > TOKEN_ALLOCATION_STEP) {
        uint32_t source = size_class->last_freed;
        size_class->last_freed = predictor->earlier_freed[source];
        return events[source].head;
    }
    if (token == TOKEN_REUSE) {
        address = raw_value(
            events[take_reference(decoder, COLUMN_REUSE_REFERENCES, index, &size_class->reference)]);
    } else if (token == TOKEN_ALLOCATION_STEP) {
        uint64_t number = take(decoder, COLUMN_ALLOCATION_STEPS);
        address = (number & 1 ? address : size_class->address) + step_unfold(number >> 1);
    }
    size_class->address = address;
    predictor->fresh_address = address + shape->span;
    return address;
}

static RawEvent unpack_node(Decoder *decoder, unsigned flags)
{
    Predictor *predictor = &decoder->predictor;
    uint32_t distance = flags & NODE_PARENT_GIVEN ? (uint32_t)take(decoder, COLUMN_PARENTS) : 0;
    uint32_t *successor = &predictor->frame_successors[predictor->last_frame % FRAME_SUCCESSOR_COUNT];
    if (flags & NODE_FRAME_GIVEN)
        *successor = (uint32_t)take(decoder, COLUMN_FRAMES);
    predictor->last_frame = *successor;
    return (RawEvent){raw_head(RAW_NODE, predictor->last_frame), predictor->next_stack++ - 1 - distance};
}

static bool is_node(unsigned token)
{
    return token - TOKEN_NODE < TOKEN_NEW_SHAPE - TOKEN_NODE;
}

/* Fills [index, end) from tokens. */
static void unpack_tokens(Decoder *decoder, RawEvent *events, uint32_t index, uint32_t end)
{
    const uint8_t *tokens = decoder->cursors[COLUMN_TOKENS];
    if (!index && end) {
        decoder->is_damaged |= !is_node(*tokens);
        events[index++] = unpack_node(decoder, *tokens++ - TOKEN_NODE);
    }
    for (; index < end; index++) {
        unsigned token = *tokens;
        bool is_resize = false;
        if (G_UNLIKELY(token == TOKEN_RESIZE)) {
            KEEP_BRANCH();
            is_resize = true;
            token = *++tokens;
        }
        if (token <= TOKEN_FREE_STEP) {
            tokens++;
            events[index] = (RawEvent){
                raw_head(is_resize ? RAW_RELEASE : RAW_FREE, unpack_freed(decoder, token, events, index)), 0};
        } else if (G_UNLIKELY(is_node(token))) {
            events[index] = unpack_node(decoder, *tokens++ - TOKEN_NODE);
        } else {
            if (token <= TOKEN_ALLOCATION_STEP) {
                KEEP_BRANCH();
                tokens++;
            }
            const Shape *shape = take_shape(decoder, &tokens);
            uint64_t address = unpack_allocated(decoder, token, shape, events, index);
            /* The next event may load the head, which takes longer if one wide store has both words. */
            events[index].head = raw_head(is_resize ? RAW_REALLOCATE : RAW_ALLOCATE, address);
            __asm__("" : "+m"(events[index]));
            events[index].body = shape->body;
        }
    }
    decoder->cursors[COLUMN_TOKENS] = tokens;
}

static uint64_t take_side(Decoder *decoder)
{
    uint64_t value = 0;
    if (!varint_read(&decoder->cursors[COLUMN_SIDE], decoder->ends[COLUMN_SIDE], &value))
        decoder->is_damaged = true;
    return value;
}

/* Returns how many events it filled, of the `room` that there is. */
static uint32_t unpack_side(Decoder *decoder, RawKind kind, RawEvent *event, uint32_t room)
{
    Predictor *predictor = &decoder->predictor;
    uint64_t value = take_side(decoder);
    uint64_t body = take_side(decoder);
    *event = (RawEvent){raw_head(kind, value), kind == RAW_TIMING ? zigzag_unfold(body) : body};
    if (kind == RAW_TICK)
        *event =
            (RawEvent){raw_head(kind, 0), predictor->side_time += (body << PACKED_COARSE_TICK_BITS) + value};
    else if (kind == RAW_FRAME)
        *event = predictor->side_frame =
            (RawEvent){raw_head(kind, predictor->side_frame.head + zigzag_unfold(value)),
                       predictor->side_frame.body + zigzag_unfold(body)};
    else if (kind == RAW_NEW_TREE)
        predictor->next_stack = RAW_STACK_FIRST;
    uint64_t span = kind == RAW_RECORD ? raw_record_span(value >> 8) : 0;
    if (span >= room ||
        span * sizeof *event > (size_t)(decoder->ends[COLUMN_SIDE] - decoder->cursors[COLUMN_SIDE])) {
        decoder->is_damaged = true;
        return 1;
    }
    memcpy(event + 1, decoder->cursors[COLUMN_SIDE], span * sizeof *event);
    decoder->cursors[COLUMN_SIDE] += span * sizeof *event;
    return 1 + (uint32_t)span;
}

static bool load_columns(Decoder *decoder, const uint8_t *input, const uint8_t *end)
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
        if (packed_bytes && !decoder->zstd)
            decoder->zstd = ZSTD_createDCtx();
        if (!packed_bytes)
            memcpy(output, input, size_bytes);
        else if (ZSTD_decompressDCtx(decoder->zstd, output, size_bytes, input, packed_bytes) != size_bytes)
            return false;
        input += stored_bytes;
        decoder->cursors[column] = output;
        decoder->ends[column] = output += size_bytes;
    }
    return true;
}

bool decoder_unpack(Decoder *decoder, const ChunkHeader *chunk, const EventsHeader *header,
                    const uint8_t *columns, RawEvent *events)
{
    if (!load_columns(decoder, columns, columns + chunk->payload_bytes - sizeof *header))
        return false;
    predictor_reset(&decoder->predictor, chunk, header);
    decoder->is_damaged = false;
    uint32_t index = 0;
    while (decoder->cursors[COLUMN_SIDE] < decoder->ends[COLUMN_SIDE]) {
        uint64_t lead = take_side(decoder);
        uint64_t token_events = lead >> PACKED_SIDE_KIND_BITS;
        if (decoder->is_damaged || token_events >= header->event_count - index)
            return false;
        unpack_tokens(decoder, events, index, index + (uint32_t)token_events);
        index += (uint32_t)token_events;
        index += unpack_side(decoder, lead % (1 << PACKED_SIDE_KIND_BITS), &events[index],
                             header->event_count - index);
    }
    unpack_tokens(decoder, events, index, header->event_count);
    return !decoder->is_damaged && memcmp(decoder->cursors, decoder->ends, sizeof decoder->ends) == 0;
}
