/* Copies parked chunks, and recognises them once they have been moved. */
#include "analyzer/log/parked_chunks.h"

#include "preload/format/parked.h"

enum { MOST_COPIED_BYTES = 1 << 30 };

void parked_chunks_clear(ParkedChunks *parked)
{
    g_clear_pointer(&parked->copy, g_byte_array_unref);
}

uint64_t parked_chunks_copy_next(ParkedChunks *parked, int fd, const LogHeader *header)
{
    ChunkHeader chunk;
    if (!log_read_parked(fd, header, 0, &chunk))
        return 0;
    /* The log was trimmed, and has been made long again. */
    if (chunk.stream != parked->first_number)
        parked->copied_bytes = 0;
    parked->first_number = chunk.stream;
    parked->copy = parked->copy ? parked->copy : g_byte_array_new();
    guint length = parked->copy->len;
    uint64_t span_bytes = log_read_parked(fd, header, parked->copied_bytes, &chunk);
    if (!span_bytes || length + span_bytes > MOST_COPIED_BYTES)
        return 0;
    g_byte_array_set_size(parked->copy, length + (guint)span_bytes);
    if (!log_read_at(fd, parked->copy->data + length, span_bytes,
                     header->slots_offset + parked->copied_bytes)) {
        g_byte_array_set_size(parked->copy, length);
        return 0;
    }
    parked->copied_bytes += span_bytes;
    return PARKED_FIRST_OFFSET + length;
}

bool parked_chunks_read(const ParkedChunks *parked, uint64_t offset, void *data, size_t size_bytes)
{
    uint64_t start = offset - PARKED_FIRST_OFFSET;
    if (!parked->copy || start > parked->copy->len || size_bytes > parked->copy->len - start)
        return false;
    memcpy(data, parked->copy->data + start, size_bytes);
    return true;
}

bool parked_chunks_note(ParkedChunks *parked, const LogHeader *header, const ChunkHeader *chunk)
{
    if (!(header->flags & LOG_FLAG_BUFFERED) || !chunk->stream || chunk->kind == CHUNK_RAW_EVENTS ||
        chunk->kind == CHUNK_PACKED_EVENTS)
        return true;
    bool is_new = parked_number_is_after(chunk->stream, parked->last_number);
    if (is_new)
        parked->last_number = chunk->stream;
    return is_new;
}
