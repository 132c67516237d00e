/* Reads the bytes of an open log, and notes what it turns out to lack. */
#include "analyzer/log/log_index.h"

#include "analyzer/base/turns.h"
#include "preload/format/checksum.h"
#include "preload/format/file_io.h"
#include "preload/format/ring.h"

void log_index_note_loss(LogFile *file, const char *sentence)
{
    turn_take();
    if (!g_ptr_array_find_with_equal_func(file->info.losses, sentence, g_str_equal, NULL))
        g_ptr_array_add(file->info.losses, g_strdup(sentence));
}

/* A field of the header as it is now, if the log may be folded while we read; else as we last saw it. */
static uint64_t current_value(const LogFile *file, const uint64_t *field)
{
    uint64_t value = *field;
    if (file->header.flags & LOG_FLAG_MAY_FOLD)
        log_read_at(file->fd, &value, sizeof value,
                    (uint64_t)((const char *)field - (const char *)&file->header));
    return value;
}

bool log_index_is_dropped(const LogFile *file, uint64_t offset)
{
    return current_value(file, &file->header.dropped_offset) > offset;
}

void log_index_note_damage(LogFile *file)
{
    turn_take();
    /* Readers look at this without the turn, which is sound for a log that nobody folds. */
    if (current_value(file, &file->header.checkpoint_number) != file->checkpoint.number)
        file->is_outrun = true;
    if (file->is_outrun)
        return;
    file->info.is_damaged = true;
    log_index_note_loss(file,
                        "part of the log is damaged, and its events are missing; copy or record it again");
}

uint64_t log_index_place(const LogFile *file, uint64_t offset)
{
    return offset >= PARKED_FIRST_OFFSET ? offset : log_place(&file->header, offset);
}

bool log_index_read(const LogFile *file, uint64_t place, void *data, size_t size_bytes)
{
    return place >= PARKED_FIRST_OFFSET ? parked_chunks_read(&file->parked, place, data, size_bytes)
                                        : log_read_at(file->fd, data, size_bytes, file->file_offset + place);
}

size_t log_least_payload_bytes(uint32_t kind)
{
    static const size_t sizes[] = {
        [CHUNK_IMAGE] = sizeof(ImagePayload),
        [CHUNK_PROCESS] = sizeof(ProcessPayload),
        [CHUNK_MODULE] = sizeof(ModulePayload),
        [CHUNK_RAW_EVENTS] = sizeof(EventsHeader),
        [CHUNK_PACKED_EVENTS] = sizeof(EventsHeader),
        [CHUNK_READING] = sizeof(ReadingPayload),
        [CHUNK_CHILD] = sizeof(ChildPayload),
        [CHUNK_END] = sizeof(EndPayload),
        [CHUNK_UNHOOKED] = sizeof(UnhookedPayload),
        [CHUNK_OUTSIDE_READING] = sizeof(ReadingPayload),
        [CHUNK_LINKED] = sizeof(LinkedPayload),
        [CHUNK_CHECKPOINT] = sizeof(CheckpointPayload),
        [CHUNK_REAPED] = sizeof(ReapedPayload),
        [CHUNK_WATCHED] = sizeof(WatchedPayload),
        [CHUNK_RUN] = sizeof(RunPayload),
    };
    return kind < G_N_ELEMENTS(sizes) ? sizes[kind] : 0;
}

bool log_index_load_at(const LogFile *file, uint64_t place, GByteArray *chunk)
{
    ChunkHeader header;
    if (!log_index_read(file, place, &header, sizeof header) ||
        header.payload_bytes > LOG_MAX_PAYLOAD_BYTES ||
        header.payload_bytes < log_least_payload_bytes(header.kind) ||
        (place < PARKED_FIRST_OFFSET && place + header.payload_bytes > file->size_bytes))
        return false;
    g_byte_array_set_size(chunk, sizeof header + header.payload_bytes);
    memcpy(chunk->data, &header, sizeof header);
    uint8_t *payload = chunk->data + sizeof header;
    return log_index_read(file, place + sizeof header, payload, header.payload_bytes) &&
           (header.magic == CHUNK_SEALED ? header.checksum == chunk_checksum(&header, payload)
                                         : header.magic == CHUNK_OPEN && header.kind == CHUNK_RAW_EVENTS);
}

/* A place in a ring may hold a sound chunk of a later lap by now. */
bool log_index_load(const LogFile *file, uint64_t offset, GByteArray *chunk)
{
    GBytes *copy = g_hash_table_lookup(file->copies, GSIZE_TO_POINTER(offset));
    if (copy)
        return g_byte_array_append(g_byte_array_set_size(chunk, 0), g_bytes_get_data(copy, NULL),
                                   (guint)g_bytes_get_size(copy));
    return log_index_load_at(file, log_index_place(file, offset), chunk) &&
           (offset < file->header.ring_start || !file->header.keep_bytes ||
            current_value(file, &file->header.reusable_offset) <= offset);
}

ChunkHeader log_index_peek(const LogFile *file, uint64_t offset)
{
    GBytes *copy = g_hash_table_lookup(file->copies, GSIZE_TO_POINTER(offset));
    ChunkHeader header = {0};
    if (copy)
        memcpy(&header, g_bytes_get_data(copy, NULL), sizeof header);
    else
        log_index_read(file, log_index_place(file, offset), &header, sizeof header);
    return header;
}

uint64_t log_index_keep_copy(LogFile *file, uint64_t offset, const ChunkHeader *chunk)
{
    if (!offset) {
        offset = COPIES_FIRST_OFFSET + file->copied_bytes;
        file->copied_bytes += chunk_span_bytes(chunk->payload_bytes);
    }
    g_hash_table_insert(file->copies, GSIZE_TO_POINTER(offset),
                        g_bytes_new(chunk, sizeof *chunk + chunk->payload_bytes));
    return offset;
}
