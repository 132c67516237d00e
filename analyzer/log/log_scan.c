/* Finds the chunks and the slots of a log. */
#include "analyzer/log/log_scan.h"

#include "analyzer/log/checkpoint_index.h"
#include "preload/format/file_io.h"
#include "preload/format/handover.h"
#include "preload/format/ring.h"

#include <errno.h>
#include <unistd.h>

enum { SEARCH_BYTES = 16 << 10, SNAPSHOT_TRIES = 100, WASTE_PER_BYTE = 16 };

static bool is_same_filling(const RawBuffer *one, const RawBuffer *other)
{
    return one->chunk.magic == other->chunk.magic && one->chunk.process == other->chunk.process &&
           one->chunk.stream == other->chunk.stream && one->header.first_event == other->header.first_event &&
           one->header.event_count <= other->header.event_count;
}

/* Returns false if the slot's thread packed and emptied it while we read it. */
static bool scan_slot(LogFile *file, uint32_t slot)
{
    uint64_t offset = log_slot_offset(&file->header, slot);
    RawBuffer start;
    if (!log_index_read(file, offset, &start, sizeof start)) {
        if (!file->info.summary.is_running)
            log_index_note_damage(file);
        return true;
    }
    size_t size_bytes = sizeof start + start.header.event_count * sizeof(RawEvent);
    file->open_buffer_count += raw_buffer_is_open(&start.chunk, &start.header);
    if (!start.header.event_count || raw_buffer_is_packed(&start))
        return true;
    if (start.chunk.magic != CHUNK_OPEN || size_bytes > log_slot_bytes(&file->header, slot)) {
        if (!file->info.summary.is_running)
            log_index_note_damage(file);
        return true;
    }
    g_autofree RawBuffer *snapshot = NULL;
    if (file->info.summary.is_running) {
        RawBuffer after;
        snapshot = g_malloc(size_bytes);
        if (!log_index_read(file, offset, snapshot, size_bytes) ||
            !log_index_read(file, offset, &after, sizeof after) || !is_same_filling(&start, snapshot) ||
            !is_same_filling(&start, &after))
            return false;
    }
    log_index_add_slot(file, offset, &start, g_steal_pointer(&snapshot));
    return true;
}

static void scan_busy_slot(LogFile *file, uint32_t slot)
{
    for (int tries = 0;
         log_slot_is_busy(&file->header, slot) && tries < SNAPSHOT_TRIES && !scan_slot(file, slot); tries++)
        continue;
}

/* All zeros unless the slot is busy, and has no room for the longest record. */
static EventsHeader read_if_full(const LogFile *file, uint32_t slot)
{
    RawBuffer start = {0};
    if (log_slot_is_busy(&file->header, slot))
        log_index_read(file, log_slot_offset(&file->header, slot), &start, sizeof start);
    return start.header.event_count + raw_record_span(RAW_MAX_RECORD_BYTES) >= RAW_MAX_EVENTS
               ? start.header
               : (EventsHeader){0};
}

/* A thread may fill a slot after our copy of it, hand it over, and go on in one that we copy later. */
void log_scan_slots(LogFile *file)
{
    const LogHeader *header = &file->header;
    uint32_t watched_count = file->info.summary.is_running ? header->large_slot_count : 0;
    EventsHeader before[LOG_MAX_LARGE_SLOTS];
    for (uint32_t slot = 0; slot < watched_count; slot++)
        before[slot] = read_if_full(file, slot);
    for (uint32_t slot = 0; slot < header->large_slot_count + header->small_slot_count; slot++)
        scan_busy_slot(file, slot);
    for (uint32_t slot = 0; slot < watched_count; slot++) {
        EventsHeader now = read_if_full(file, slot);
        if (now.event_count && memcmp(&now, &before[slot], sizeof now) != 0)
            scan_busy_slot(file, slot);
    }
}

static void index_once(LogFile *file, uint64_t offset, const GByteArray *loaded)
{
    const ChunkHeader *chunk = (const ChunkHeader *)(const void *)loaded->data;
    if (!parked_chunks_note(&file->parked, &file->header, chunk))
        return;
    if (!file->defers_checks)
        g_array_append_val(file->sealed,
                           ((Stretch){offset, offset + chunk_span_bytes(chunk->payload_bytes)}));
    if (offset < file->copying_end_offset)
        log_index_keep_copy(file, offset, chunk);
    if (chunk->kind == CHUNK_BUNDLE)
        checkpoint_index_add_bundle(file, chunk);
    else
        log_index_add(file, offset, chunk, chunk + 1);
}

/* Returns the chunk's span, or 0 if no sound chunk starts here. */
static uint64_t scan_chunk(LogFile *file, uint64_t offset, uint64_t end, GByteArray *buffer)
{
    ChunkHeader chunk;
    uint64_t place = log_place(&file->header, offset);
    if (!log_index_read(file, place, &chunk, sizeof chunk) ||
        (chunk.magic != CHUNK_SEALED && chunk.magic != CHUNK_OPEN) ||
        chunk.payload_bytes > LOG_MAX_PAYLOAD_BYTES || chunk_span_bytes(chunk.payload_bytes) > end - offset)
        return 0;
    uint64_t span_bytes = chunk_span_bytes(chunk.payload_bytes);
    EventsHeader header;
    if (chunk.magic == CHUNK_OPEN) {
        g_array_append_val(file->unsettled, ((Stretch){offset, offset + span_bytes}));
        if (chunk.kind == CHUNK_RAW_EVENTS &&
            log_index_read(file, place + sizeof chunk, &header, sizeof header)) {
            file->open_buffer_count += raw_buffer_is_open(&chunk, &header);
            log_index_add(file, offset, &chunk, &header);
        }
        return span_bytes;
    }
    if (file->defers_checks && chunk.kind == CHUNK_PACKED_EVENTS && chunk.payload_bytes >= sizeof header &&
        log_index_read(file, place + sizeof chunk, &header, sizeof header) &&
        log_index_add_unchecked(file, offset, &chunk, &header)) {
        file->sealed_count++;
        return span_bytes;
    }
    /* A file full of false headers would otherwise be read once for each of them. */
    if (file->wasted_bytes > (end + LOG_MAX_PAYLOAD_BYTES) * WASTE_PER_BYTE ||
        !log_index_load(file, offset, buffer)) {
        file->wasted_bytes += span_bytes;
        log_index_note_damage(file);
        return 0;
    }
    file->sealed_count++;
    index_once(file, offset, buffer);
    return span_bytes;
}

static uint64_t search_places(int fd, uint64_t file_offset, uint64_t offset, uint64_t end,
                              uint64_t *stray_words)
{
    uint64_t words[SEARCH_BYTES / sizeof(uint64_t)];
    for (size_t step_bytes = 64; offset + sizeof *words <= end;
         step_bytes = MIN(step_bytes * 4, sizeof words)) {
        off_t data_offset =
            step_bytes == sizeof words && !file_offset ? lseek(fd, (off_t)offset, SEEK_DATA) : (off_t)offset;
        if (data_offset < 0 && errno == ENXIO)
            break;
        offset = MIN(MAX((off_t)offset, data_offset) & -(off_t)sizeof *words, (off_t)end);
        size_t count = MIN(step_bytes, end - offset) / sizeof *words;
        if (!log_read_at(fd, words, count * sizeof *words, file_offset + offset))
            break;
        for (size_t i = 0; i < count; i++, offset += sizeof *words) {
            if ((uint32_t)words[i] == CHUNK_SEALED || (uint32_t)words[i] == CHUNK_OPEN)
                return offset;
            *stray_words += words[i] != 0;
        }
    }
    return end;
}

uint64_t log_scan_search(int fd, uint64_t file_offset, const LogHeader *header, Stretch stretch,
                         uint64_t *stray_words)
{
    for (uint64_t offset = stretch.start; offset < stretch.end;) {
        uint64_t place = log_place(header, offset);
        uint64_t size_bytes = MIN(stretch.end - offset, log_bytes_to_lap_end(header, offset));
        uint64_t skipped_bytes =
            search_places(fd, file_offset, place, place + size_bytes, stray_words) - place;
        if (skipped_bytes < size_bytes)
            return offset + skipped_bytes;
        offset += size_bytes;
    }
    return stretch.end;
}

static void scan_stretch(LogFile *file, Stretch stretch, GByteArray *buffer)
{
    for (uint64_t offset = stretch.start; offset + sizeof(ChunkHeader) <= stretch.end;) {
        uint64_t span_bytes = scan_chunk(file, offset, stretch.end, buffer);
        if (span_bytes) {
            offset += span_bytes;
            continue;
        }
        /* A writer that dies between reserving room and opening a chunk leaves part of a header at most. */
        uint64_t stray_words = 0;
        uint64_t next = log_scan_search(file->fd, file->file_offset, &file->header,
                                        (Stretch){offset + LOG_CHUNK_ALIGNMENT, stretch.end}, &stray_words);
        if (file->info.summary.is_running)
            g_array_append_val(file->unsettled, ((Stretch){offset, next}));
        else if (stray_words * sizeof(uint64_t) >= sizeof(ChunkHeader))
            log_index_note_damage(file);
        offset = next;
    }
}

void log_scan_chunks(LogFile *file, uint64_t end_offset)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    g_autoptr(GArray) earlier = g_array_copy(file->unsettled);
    g_array_set_size(file->unsettled, 0);
    for (uint32_t i = 0; i < earlier->len; i++)
        scan_stretch(file, g_array_index(earlier, Stretch, i), buffer);
    scan_stretch(file, (Stretch){file->scanned_offset, end_offset}, buffer);
    file->scanned_offset = MAX(file->scanned_offset, end_offset & -(uint64_t)LOG_CHUNK_ALIGNMENT);
}

void log_scan_parked(LogFile *file)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    for (uint64_t offset; (offset = parked_chunks_copy_next(&file->parked, file->fd, &file->header));)
        if (log_index_load(file, offset, buffer))
            index_once(file, offset, buffer);
}
