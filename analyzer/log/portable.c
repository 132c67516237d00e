/* Writes each log again with no slots and no gaps, and the next straight after it. */
#include "analyzer/log/portable.h"

#include "analyzer/base/error.h"
#include "analyzer/log/chunk_events.h"
#include "analyzer/log/log_finish.h"
#include "preload/format/checksum.h"

#include <string.h>

struct Portable {
    const LogSet *logs;
    GPtrArray *running; /* by entry: its LogFile if it still grows, or else NULL */
};

/* The chunks of one log's copy. */
typedef struct {
    LogFile *file;
    GArray *kept;     /* Stretch: those to copy as they are */
    GPtrArray *added; /* GBytes: whole chunks, which follow them */
} Contents;

static LogFile *open_entry(const LogSet *logs, guint index, GError **error)
{
    const LogEntry *entry = &g_array_index(logs->entries, LogEntry, index);
    return log_file_open_at(entry->path, entry->file_offset, error);
}

Portable *portable_new(const LogSet *logs)
{
    Portable *portable = g_new(Portable, 1);
    *portable = (Portable){logs, g_ptr_array_new_with_free_func((GDestroyNotify)log_file_close)};
    for (guint i = 0; i < logs->entries->len; i++)
        g_ptr_array_add(portable->running, g_array_index(logs->entries, LogEntry, i).summary.is_running
                                               ? open_entry(logs, i, NULL)
                                               : NULL);
    return portable;
}

void portable_free(Portable *portable)
{
    g_ptr_array_unref(portable->running);
    g_free(portable);
}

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

static void gather(Contents *contents)
{
    LogFile *file = contents->file;
    for (guint i = 0; i < file->sealed->len; i++) {
        Stretch stretch = g_array_index(file->sealed, Stretch, i);
        ChunkHeader header = {0};
        log_index_read(file, stretch.start, &header, sizeof header);
        if (header.kind != CHUNK_SYMBOLS && header.kind != CHUNK_LOSS)
            g_array_append_val(contents->kept, stretch);
    }
    for (guint i = 0; i < file->process_indices->len; i++) {
        const ProcessIndex *process = file->process_indices->pdata[i];
        for (guint j = 0; j < process->streams->len; j++)
            seal_open_events(contents, process, process->streams->pdata[j]);
    }
    add_losses(contents, file->info.losses);
}

static void write_header(const Contents *contents, bool is_last, FILE *stream)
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
        .version = LOG_VERSION,
        .page_bytes = summary->page_bytes,
        .run_id = summary->run_id,
        .start_monotonic_ns = summary->start_monotonic_ns,
        .start_unix_ns = summary->start_unix_ns,
        .sample_interval_bytes = summary->sample_interval_bytes,
        .slots_offset = size_bytes,
        .flags = LOG_FLAG_PORTABLE | (is_last ? 0 : LOG_FLAG_CONTINUED) |
                 (summary->is_running ? LOG_FLAG_SNAPSHOT : 0),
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

static bool starts_run(const GArray *entries, guint index)
{
    const LogEntry *entry = &g_array_index(entries, LogEntry, index);
    return !index || entry[-1].summary.run_id != entry->summary.run_id;
}

bool portable_write(Portable *portable, const GPtrArray *symbols, FILE *stream, GError **error)
{
    const LogSet *logs = portable->logs;
    for (guint i = 0; i < logs->entries->len; i++) {
        g_autoptr(LogFile) file = g_steal_pointer(&portable->running->pdata[i]) ?: open_entry(logs, i, error);
        if (!file)
            return false;
        g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(Stretch));
        g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        Contents contents = {file, kept, added};
        gather(&contents);
        if (!i)
            add_losses(&contents, logs->unreadable);
        /* A reader may choose one run of the file. */
        for (guint j = 0; starts_run(logs->entries, i) && j < symbols->len; j++)
            add_chunk(&contents, CHUNK_SYMBOLS, g_bytes_get_data(symbols->pdata[j], NULL),
                      g_bytes_get_size(symbols->pdata[j]));
        write_header(&contents, i + 1 == logs->entries->len, stream);
        if (!write_chunks(&contents, stream, error))
            return false;
    }
    return true;
}
