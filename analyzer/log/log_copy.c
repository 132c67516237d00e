/* Gathers the sound chunks of a log, seals its open buffers, and writes them one after another. */
#include "analyzer/log/log_copy.h"

#include "analyzer/base/error.h"
#include "analyzer/log/chunk_events.h"
#include "analyzer/log/log_finish.h"
#include "preload/format/checksum.h"

#include <string.h>

typedef struct {
    LogFile *file;
    GArray *kept;     /* Stretch: the chunks to copy as they are */
    GPtrArray *added; /* GBytes: whole chunks, which follow them */
} Contents;

static void add_chunk(Contents *contents, ChunkKind kind, const void *payload, size_t size_bytes)
{
    g_ptr_array_add(contents->added, log_chunk_new((ChunkHeader){.kind = kind}, payload, size_bytes));
}

static void add_losses(Contents *contents, const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        add_chunk(contents, CHUNK_LOSS, sentences->pdata[i], strlen(sentences->pdata[i]));
}

static void seal_open_events(Contents *contents, const ProcessIndex *process, const StreamIndex *stream)
{
    ChunkScratch scratch = {.chunk = g_byte_array_new()};
    for (guint i = 0; i < stream->places->len; i++) {
        const EventsPlace *place = &g_array_index(stream->places, EventsPlace, i);
        if (!place->is_open)
            continue;
        size_t size_bytes = sizeof(EventsHeader) + place->event_count * sizeof(RawEvent);
        g_autofree EventsHeader *start = g_malloc(size_bytes);
        if (!chunk_events_read(contents->file, place, &scratch, start, (RawEvent *)(start + 1))) {
            log_index_note_damage(contents->file);
            continue;
        }
        start->event_count = place->event_count;
        ChunkHeader header = {.kind = CHUNK_RAW_EVENTS,
                              .process = process->number,
                              .stream = stream->number,
                              .time_ns = place->time_ns};
        g_ptr_array_add(contents->added, log_chunk_new(header, start, size_bytes));
    }
    chunk_scratch_clear(&scratch);
}

static void gather(Contents *contents, bool drops_symbols)
{
    LogFile *file = contents->file;
    for (guint i = 0; i < file->sealed->len; i++) {
        Stretch stretch = g_array_index(file->sealed, Stretch, i);
        ChunkHeader header = log_index_peek(file, stretch.start);
        if (!(drops_symbols && header.kind == CHUNK_SYMBOLS) && header.kind != CHUNK_LOSS)
            g_array_append_val(contents->kept, stretch);
    }
    for (guint i = 0; i < file->process_indices->len; i++) {
        const ProcessIndex *process = file->process_indices->pdata[i];
        for (guint j = 0; j < process->streams->len; j++)
            seal_open_events(contents, process, process->streams->pdata[j]);
    }
    add_losses(contents, file->info.losses);
}

static void write_header(const Contents *contents, uint32_t flags, FILE *stream)
{
    const LogFile *file = contents->file;
    const LogSummary *summary = &file->info.summary;
    uint64_t size_bytes = LOG_FIRST_CHUNK_OFFSET;
    for (guint i = 0; i < contents->kept->len; i++)
        size_bytes +=
            g_array_index(contents->kept, Stretch, i).end - g_array_index(contents->kept, Stretch, i).start;
    for (guint i = 0; i < contents->added->len; i++)
        size_bytes += g_bytes_get_size(contents->added->pdata[i]);
    /* A log that has stopped gains no events, so it needs no horizon. */
    bool has_horizon = summary->is_running && !file->header.stop;
    LogHeader header = {
        .version = file->info.folded_ns ? LOG_FOLDED_VERSION : LOG_VERSION,
        .page_bytes = summary->page_bytes,
        .run_id = summary->run_id,
        .start_monotonic_ns = summary->start_monotonic_ns,
        .start_unix_ns = summary->start_unix_ns,
        .sample_interval_bytes = summary->sample_interval_bytes,
        .slots_offset = flags & LOG_FLAG_PORTABLE ? size_bytes : MAX(size_bytes, file->header.slots_offset),
        .flags = flags | (summary->is_running ? LOG_FLAG_SNAPSHOT : 0),
        .end_offset = size_bytes,
        .stop_ns = has_horizon ? file->horizon_ns : file->header.stop_ns,
        .stop = file->header.stop,
        .sealed_chunk_count = contents->kept->len + contents->added->len,
        .process_count = file->header.process_count,
        .module_count = file->header.module_count,
        .child_count = file->header.child_count,
    };
    memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
    header.checksum = log_header_checksum(&header);
    char bytes[LOG_FIRST_CHUNK_OFFSET] = {0};
    memcpy(bytes, &header, sizeof header);
    fwrite(bytes, 1, sizeof bytes, stream);
}

static bool write_chunks(const Contents *contents, FILE *stream, GError **error)
{
    static const char padding[LOG_CHUNK_ALIGNMENT];
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    for (guint i = 0; i < contents->kept->len && !ferror(stream); i++) {
        Stretch stretch = g_array_index(contents->kept, Stretch, i);
        if (!log_index_load(contents->file, stretch.start, chunk) ||
            chunk_span_bytes(chunk->len - sizeof(ChunkHeader)) != stretch.end - stretch.start)
            return FAIL(error, BAD_LOG, "%s: the log changed while it was read; try again",
                        contents->file->info.path);
        fwrite(chunk->data, 1, chunk->len, stream);
        fwrite(padding, 1, stretch.end - stretch.start - chunk->len, stream);
    }
    for (guint i = 0; i < contents->added->len; i++) {
        GBytes *added = contents->added->pdata[i];
        fwrite(g_bytes_get_data(added, NULL), 1, g_bytes_get_size(added), stream);
    }
    return true;
}

bool log_copy_write(LogFile *file, const CopyPlan *plan, FILE *stream, GError **error)
{
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Stretch));
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Contents contents = {file, kept, added};
    gather(&contents, plan->flags & LOG_FLAG_PORTABLE);
    if (plan->losses)
        add_losses(&contents, plan->losses);
    for (guint i = 0; plan->symbols && i < plan->symbols->len; i++)
        add_chunk(&contents, CHUNK_SYMBOLS, g_bytes_get_data(plan->symbols->pdata[i], NULL),
                  g_bytes_get_size(plan->symbols->pdata[i]));
    write_header(&contents, plan->flags, stream);
    return write_chunks(&contents, stream, error);
}
