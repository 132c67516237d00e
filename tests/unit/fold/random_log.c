/* Threads take turns, and each writes its events into chunks of random length. */
#include "tests/unit/fold/random_log.h"

#include "preload/format/checksum.h"

#include <string.h>

enum { MOST_STREAMS = 4, PLACES = 400, MAPPINGS = 6, FRAMES = 12, TURNS = 700 };

typedef struct {
    GArray *events;
    EventsHeader start;
    uint64_t start_ns;
    uint64_t time_ns;
    uint32_t next_stack;
    uint32_t tree;
    uint32_t tid;
} Writer;

typedef struct {
    LogBuilder log;
    GRand *random;
    Writer writers[MOST_STREAMS];
    uint64_t time_ns;
    uint32_t thread_count;
    int new_thread_odds;
    uint64_t sizes[PLACES]; /* 0 where no block lies */
    bool has_pools;
    uint32_t last_place;
    bool is_mapped[MAPPINGS];
} Program;

static uint32_t below(const Program *program, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(program->random, 0, (gint32)limit);
}

static void put(Writer *writer, RawKind kind, uint64_t value, uint64_t body)
{
    g_array_append_val(writer->events, ((RawEvent){raw_head(kind, value), body}));
}

static void put_record(Writer *writer, RecordType type, const void *payload, size_t size_bytes)
{
    RawEvent room[RAW_MAX_RECORD_BYTES / sizeof(RawEvent)] = {0};
    memcpy(room, payload, size_bytes);
    put(writer, RAW_RECORD, size_bytes << 8 | type, 0);
    g_array_append_vals(writer->events, room, (guint)raw_record_span(size_bytes));
}

static void flush(Program *program, uint32_t stream)
{
    Writer *writer = &program->writers[stream];
    writer->start.last_ns = writer->time_ns;
    if (writer->events->len)
        log_builder_add_events(&program->log, stream, writer->start_ns, writer->start,
                               (const RawEvent *)(const void *)writer->events->data, writer->events->len);
    writer->start = (EventsHeader){
        writer->start.first_event + writer->events->len, 0, writer->next_stack, writer->tree, writer->tid, 0};
    writer->start_ns = writer->time_ns;
    g_array_set_size(writer->events, 0);
}

static uint32_t add_stack(const Program *program, Writer *writer, uint32_t frame)
{
    put(writer, RAW_FRAME, (uint64_t)frame * 0x100, (uint64_t)1 << 32 | frame);
    put(writer, RAW_NODE, frame, below(program, writer->next_stack));
    return writer->next_stack++;
}

static uint32_t choose_stack(const Program *program, Writer *writer)
{
    if (writer->next_stack > RAW_STACK_FIRST && below(program, 30))
        return RAW_STACK_FIRST + below(program, writer->next_stack - RAW_STACK_FIRST);
    return add_stack(program, writer, 1 + below(program, FRAMES));
}

/* A large block holds a reported one, and that another, all at one address. */
static uint32_t count_inner_blocks(const Program *program, uint32_t place)
{
    return program->has_pools && program->sizes[place] > 10000 ? 2 : 0;
}

static uint64_t address_of(uint32_t place)
{
    return 0x100000 + (uint64_t)place * 0x8000 + 16;
}

static void allocate(Program *program, Writer *writer, RawKind kind, uint32_t place)
{
    uint32_t stack = choose_stack(program, writer);
    program->sizes[place] = 1 + below(program, below(program, 8) ? 200 : 30000);
    if (!below(program, 20))
        put(writer, RAW_RECORD, RECORD_ALIGNMENT, 4);
    put(writer, kind, address_of(place), raw_block_body(stack, program->sizes[place]));
    program->last_place = place;
    for (uint32_t i = 1; i <= count_inner_blocks(program, place); i++)
        put(writer, RAW_ALLOCATE, address_of(place) | RAW_ADDRESS_REPORTED,
            raw_block_body(add_stack(program, writer, FRAMES + i), program->sizes[place] >> i));
}

static void change_block(Program *program, Writer *writer)
{
    uint32_t place = below(program, 3) ? below(program, PLACES) : program->last_place;
    uint32_t other = below(program, PLACES);
    if (!program->sizes[place]) {
        allocate(program, writer, RAW_ALLOCATE, place);
        return;
    }
    bool moves = !program->sizes[other] && !below(program, 4);
    for (uint32_t i = 0; i < count_inner_blocks(program, place); i++)
        put(writer, RAW_FREE, address_of(place) | RAW_ADDRESS_REPORTED, 0);
    if (!below(program, 5))
        put_record(writer, RECORD_SHORT_LIVED, "", 0);
    put(writer, moves ? RAW_RELEASE : RAW_FREE, address_of(place), 0);
    program->sizes[place] = 0;
    if (moves)
        allocate(program, writer, RAW_REALLOCATE, other);
}

static void change_mapping(Program *program, Writer *writer)
{
    uint32_t index = below(program, MAPPINGS);
    bool maps = program->is_mapped[index] = !program->is_mapped[index];
    MappingRecord record = {
        0x70000000 + (uint64_t)index * 0x100000,  (index + 1U) * (uint64_t)4096,      0x22,
        maps ? choose_stack(program, writer) : 0, maps ? MAPPING_MAP : MAPPING_UNMAP, false};
    put_record(writer, RECORD_MAPPING, &record, sizeof record);
}

static void do_something_rare(Program *program, Writer *writer)
{
    static const char *const names[] = {"", "get", "put"};
    const char *name = names[below(program, G_N_ELEMENTS(names))];
    switch (below(program, 12)) {
    case 0:
        put(writer, RAW_NEW_TREE, 0, 0);
        writer->tree++;
        writer->next_stack = RAW_STACK_FIRST;
        break;
    case 1:
        put_record(
            writer, RECORD_FAILURE,
            &(FailureRecord){1 + below(program, 1000), choose_stack(program, writer), FAILURE_OF_BLOCK},
            sizeof(FailureRecord));
        break;
    case 2:
        put_record(writer, RECORD_PHASE, name, strlen(name));
        break;
    case 3:
    case 4:
    case 5:
        put_record(writer, RECORD_TAG, name, strlen(name));
        break;
    default:
        change_mapping(program, writer);
    }
}

static void add_reading(Program *program)
{
    uint64_t rss_bytes = (uint64_t)(1 + below(program, 1000)) << 20;
    ReadingPayload totals = {rss_bytes, rss_bytes, .thread_count = 1};
    ChunkHeader chunk = {
        .kind = CHUNK_READING, .payload_bytes = sizeof totals, .time_ns = program->time_ns + 1};
    log_builder_add(&program->log, chunk, &totals);
}

static void take_turn(Program *program, uint32_t stream)
{
    Writer *writer = &program->writers[stream];
    program->time_ns += (uint64_t)(1 + below(program, 20000)) << RAW_TICK_SHIFT;
    put(writer, RAW_TICK, 0, (writer->time_ns = program->time_ns) >> RAW_TICK_SHIFT);
    if (!writer->tid || !below(program, (uint32_t)program->new_thread_odds)) {
        ThreadRecord thread = {writer->tid = 100 + program->thread_count++, "worker"};
        put_record(writer, RECORD_THREAD, &thread, sizeof thread);
    }
    for (uint32_t left = below(program, 24); left; left--)
        (below(program, 25) ? change_block : do_something_rare)(program, writer);
    if (!below(program, 4))
        add_reading(program);
    if (!below(program, 6))
        flush(program, stream);
}

LogBuilder random_log_make(uint32_t seed)
{
    Program program = {log_builder_start(), g_rand_new_with_seed(seed),
                       .new_thread_odds = seed % 4 == 1 ? 2 : 50, .has_pools = seed % 6 == 2};
    uint32_t stream_count = 1 + below(&program, MOST_STREAMS);
    for (uint32_t i = 0; i < stream_count; i++)
        program.writers[i] = (Writer){g_array_new(FALSE, FALSE, sizeof(RawEvent)),
                                      {.next_stack = RAW_STACK_FIRST},
                                      .next_stack = RAW_STACK_FIRST};
    for (int turn = 0; turn < TURNS; turn++)
        take_turn(&program, below(&program, stream_count));
    for (uint32_t i = 0; i < stream_count; i++) {
        flush(&program, i);
        g_array_unref(program.writers[i].events);
    }
    ChunkHeader end = {
        .kind = CHUNK_END, .payload_bytes = sizeof(EndPayload), .time_ns = program.time_ns + 2};
    log_builder_add(&program.log, end, &(EndPayload){LOG_END_EXIT, 0});
    LogHeader *header = log_builder_header(&program.log);
    header->flags = LOG_FLAG_MAY_FOLD;
    header->sample_interval_bytes = seed % 4 == 3 ? 4096 : 0;
    header->checksum = log_header_checksum(header);
    g_rand_free(program.random);
    return program.log;
}
