/* Builds logs in memory. */
#include "tests/unit/log/log_builder.h"

#include "preload/format/checksum.h"
#include "preload/logfile/encoder.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

LogHeader *log_builder_header(LogBuilder *builder)
{
    return (LogHeader *)(void *)builder->bytes->data;
}

static void grow(LogBuilder *builder, size_t more_bytes)
{
    size_t old_bytes = builder->bytes->len;
    g_byte_array_set_size(builder->bytes, (guint)(old_bytes + more_bytes));
    memset(builder->bytes->data + old_bytes, 0, more_bytes);
    log_builder_header(builder)->end_offset = builder->bytes->len;
}

LogBuilder log_builder_start(void)
{
    LogBuilder builder = {g_byte_array_new()};
    grow(&builder, LOG_FIRST_CHUNK_OFFSET);
    LogHeader *header = log_builder_header(&builder);
    memcpy(header->magic, LOG_MAGIC, sizeof header->magic);
    header->version = LOG_VERSION;
    header->page_bytes = 4096;
    header->slots_offset = 1 << 30;
    header->checksum = log_header_checksum(header);

    struct {
        ModulePayload fixed;
        char path[8];
    } module = {{.id = 1, .role = MODULE_PROGRAM}, {'/', 'b', 'i', 'n', '/', 'a', 'p', 'p'}};
    ProcessPayload process = {.pid = 100};
    log_builder_add(&builder, (ChunkHeader){.kind = CHUNK_MODULE, .payload_bytes = sizeof module}, &module);
    log_builder_add(&builder, (ChunkHeader){.kind = CHUNK_PROCESS, .payload_bytes = sizeof process},
                    &process);
    return builder;
}

uint64_t log_builder_add(LogBuilder *builder, ChunkHeader chunk, const void *payload)
{
    uint64_t offset = builder->bytes->len;
    chunk.magic = CHUNK_SEALED;
    chunk.checksum = chunk_checksum(&chunk, payload);
    grow(builder, chunk_span_bytes(chunk.payload_bytes));
    memcpy(builder->bytes->data + offset, &chunk, sizeof chunk);
    memcpy(builder->bytes->data + offset + sizeof chunk, payload, chunk.payload_bytes);
    log_builder_header(builder)->sealed_chunk_count++;
    return offset;
}

uint64_t log_builder_add_events(LogBuilder *builder, uint32_t stream, uint64_t time_ns, EventsHeader start,
                                const RawEvent *events, uint32_t count)
{
    static _Alignas(64) char memory[ENCODER_MEMORY_BYTES];
    static char scratch[ENCODER_SCRATCH_BYTES];
    g_autofree RawBuffer *buffer = g_malloc(sizeof *buffer + count * sizeof *events);
    buffer->chunk = (ChunkHeader){.kind = CHUNK_PACKED_EVENTS, .stream = stream, .time_ns = time_ns};
    buffer->header = start;
    buffer->header.event_count = count;
    memcpy(buffer->events, events, count * sizeof *events);
    Packed packed = encoder_pack(memory, scratch, buffer);
    buffer->chunk.payload_bytes = (uint32_t)packed.size_bytes;
    return log_builder_add(builder, buffer->chunk, packed.data);
}

void log_builder_reseal(uint8_t *bytes, size_t size_bytes)
{
    if (size_bytes >= sizeof(LogHeader))
        ((LogHeader *)(void *)bytes)->checksum = log_header_checksum((const LogHeader *)(void *)bytes);
    for (size_t offset = LOG_FIRST_CHUNK_OFFSET; offset + sizeof(ChunkHeader) <= size_bytes;) {
        ChunkHeader *chunk = (ChunkHeader *)(void *)(bytes + offset);
        bool is_chunk =
            chunk->magic == CHUNK_SEALED && chunk_span_bytes(chunk->payload_bytes) <= size_bytes - offset;
        if (is_chunk)
            chunk->checksum = chunk_checksum(chunk, chunk + 1);
        offset += is_chunk ? chunk_span_bytes(chunk->payload_bytes) : LOG_CHUNK_ALIGNMENT;
    }
}

LogFile *log_builder_open_by(LogOpener *opener, const uint8_t *bytes, size_t size_bytes, GError **error)
{
    int fd = memfd_create("log", 0);
    if (fd < 0 || write(fd, bytes, size_bytes) != (ssize_t)size_bytes)
        g_error("cannot write a log to memory");
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    LogFile *file = opener(path, 0, error);
    close(fd);
    return file;
}

LogFile *log_builder_open(const uint8_t *bytes, size_t size_bytes, GError **error)
{
    return log_builder_open_by(log_file_open_to_read, bytes, size_bytes, error);
}
