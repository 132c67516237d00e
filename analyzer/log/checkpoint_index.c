/* Unpacks bundles. All that they hold is kept in memory, since the next checkpoint takes their space. */
#include "analyzer/log/checkpoint_index.h"

#include "preload/format/parked.h"
#include "preload/format/ring.h"

#include <zstd.h>

static bool add_bundled(LogFile *file, const uint8_t *cursor, const uint8_t *end)
{
    while (cursor < end) {
        const ChunkHeader *chunk = (const void *)cursor;
        if ((size_t)(end - cursor) < sizeof *chunk || chunk->magic != CHUNK_SEALED ||
            chunk_span_bytes(chunk->payload_bytes) > (size_t)(end - cursor))
            return false;
        uint64_t offset = 0;
        if (chunk->kind != CHUNK_PAST && chunk->kind != CHUNK_PAST_STACKS) {
            offset = log_index_keep_copy(file, 0, chunk);
            g_array_append_val(file->checkpoint.bundled, offset);
        }
        log_index_add(file, offset, chunk, chunk + 1);
        cursor += chunk_span_bytes(chunk->payload_bytes);
    }
    return true;
}

void checkpoint_index_add_bundle(LogFile *file, const ChunkHeader *bundle)
{
    unsigned long long size_bytes = ZSTD_getFrameContentSize(bundle + 1, bundle->payload_bytes);
    g_autofree uint8_t *chunks = size_bytes <= BUNDLE_MOST_BYTES ? g_malloc(size_bytes + 1) : NULL;
    if (!chunks || ZSTD_decompress(chunks, size_bytes, bundle + 1, bundle->payload_bytes) != size_bytes ||
        !add_bundled(file, chunks, chunks + size_bytes))
        log_index_note_damage(file);
}

/* Returns the size of the checkpoint, or 0 if this is not its start. */
static uint64_t add_start(LogFile *file, const ChunkHeader *chunk)
{
    const CheckpointPayload *said = (const void *)(chunk + 1);
    if (chunk->kind != CHUNK_CHECKPOINT || said->number != file->checkpoint.number ||
        said->stretch_count > (chunk->payload_bytes - sizeof *said) / sizeof(Stretch) ||
        said->resume_offset < LOG_FIRST_CHUNK_OFFSET || said->resume_offset >= COPIES_FIRST_OFFSET)
        return 0;
    file->scanned_offset = file->checkpoint.resume_offset = said->resume_offset;
    file->sealed_count = file->checkpoint.dropped_count = said->dropped_chunk_count;
    file->parked.last_number = said->parked_number;
    const Stretch *stretches = (const void *)(said + 1);
    uint64_t least_offset = LOG_FIRST_CHUNK_OFFSET;
    for (const Stretch *at = stretches; at < stretches + said->stretch_count; least_offset = at++->end) {
        if (at->start < least_offset || at->end <= at->start || at->end > said->resume_offset ||
            at->end - at->start > file->header.slots_offset)
            return 0;
        g_array_append_vals(file->unsettled, at, 1);
    }
    return said->size_bytes;
}

void checkpoint_index_open(LogFile *file)
{
    file->checkpoint.number = file->header.checkpoint_number;
    if (!file->checkpoint.number)
        return;
    g_autoptr(GByteArray) loaded = g_byte_array_new();
    uint64_t place = log_checkpoint_place(&file->header, file->checkpoint.number);
    uint64_t size_bytes = log_index_load_at(file, place, loaded) ? add_start(file, (void *)loaded->data) : 0;
    uint64_t read_bytes = size_bytes ? chunk_span_bytes(loaded->len - sizeof(ChunkHeader)) : 0;
    while (read_bytes < size_bytes && log_index_load_at(file, place + read_bytes, loaded)) {
        const ChunkHeader *bundle = (const void *)loaded->data;
        if (bundle->kind != CHUNK_BUNDLE || bundle->stream != (uint32_t)file->checkpoint.number)
            break;
        uint64_t span_bytes = chunk_span_bytes(bundle->payload_bytes);
        uint64_t offset = log_index_keep_copy(file, 0, bundle);
        g_array_append_val(file->sealed, ((Stretch){offset, offset + span_bytes}));
        checkpoint_index_add_bundle(file, bundle);
        read_bytes += span_bytes;
    }
    if (!size_bytes)
        file->scanned_offset = MAX(file->header.dropped_offset % COPIES_FIRST_OFFSET, LOG_FIRST_CHUNK_OFFSET);
    if (!size_bytes || read_bytes != size_bytes)
        log_index_note_damage(file);
}

bool checkpoint_index_has_taken_parked(const LogFile *file)
{
    const LogHeader *header = &file->header;
    CheckpointPayload said = {0};
    if (header->flags & LOG_FLAG_BUFFERED && header->checkpoint_number != file->checkpoint.number)
        log_index_read(file, log_checkpoint_place(header, header->checkpoint_number) + sizeof(ChunkHeader),
                       &said, sizeof said);
    return parked_number_is_after(said.parked_number, file->parked.last_number);
}
