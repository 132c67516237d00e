/* Decides which old chunks still matter, and bundles them with the pasts. */
#include "analyzer/log/checkpoint_writer.h"

#include "analyzer/log/heap_scans.h"
#include "analyzer/log/past_readings.h"
#include "analyzer/log/past_writer.h"
#include "analyzer/log/resumption.h"
#include "preload/format/ring.h"

/*
 * Other threads can allocate for a moment after a process's end, and an exec that fails takes its end back.
 */
#define AFTERMATH_NS ((uint64_t)10000000000)

enum { KEPT_SCANS = 6, KEPT_SCANS_IF_OVER = 2 };

struct CheckpointWriter {
    LogFile *file;
    uint64_t resume_offset;
    uint64_t now_ns;
    GArray *old_offsets; /* of the chunks that go, the bundled ones first */
    uint32_t dropped_count;
    Bundler pasts;
    GArray *dead_buffers;
    bool has_failed;
};

void checkpoint_free(Checkpoint *checkpoint)
{
    g_array_unref(checkpoint->stretches);
    g_ptr_array_unref(checkpoint->bundles);
    g_array_unref(checkpoint->dead_buffers);
    g_free(checkpoint);
}

static bool is_old(const CheckpointWriter *writer, uint64_t offset)
{
    return offset < writer->resume_offset || offset >= COPIES_FIRST_OFFSET;
}

/* When a chunk was written. A raw buffer among the chunks may have been filled long after its neighbours. */
static uint64_t written_ns(const LogFile *file, uint64_t offset)
{
    RawBuffer start = {0};
    log_index_read(file, log_index_place(file, offset), &start, sizeof start);
    return start.chunk.kind == CHUNK_PACKED_EVENTS ? start.header.last_ns : start.chunk.time_ns;
}

/* All parked chunks go. If they outweigh the rest, the fold must reach their middle, or they pile up. */
static uint64_t take_parked(CheckpointWriter *writer, uint64_t other_bytes)
{
    const LogFile *file = writer->file;
    guint first = writer->old_offsets->len;
    uint64_t parked_bytes = 0;
    for (guint i = 0; i < file->sealed->len; i++) {
        Stretch chunk = g_array_index(file->sealed, Stretch, i);
        if (chunk.start >= PARKED_FIRST_OFFSET) {
            g_array_append_val(writer->old_offsets, chunk.start);
            parked_bytes += chunk.end - chunk.start;
        }
    }
    guint middle = (first + writer->old_offsets->len) / 2;
    return parked_bytes > other_bytes ? written_ns(file, g_array_index(writer->old_offsets, uint64_t, middle))
                                      : 0;
}

CheckpointWriter *checkpoint_writer_new(LogFile *file, uint64_t end_offset)
{
    CheckpointWriter *writer = g_new(CheckpointWriter, 1);
    *writer = (CheckpointWriter){file,
                                 MAX(file->checkpoint.resume_offset, LOG_FIRST_CHUNK_OFFSET),
                                 file->horizon_ns,
                                 g_array_copy(file->checkpoint.bundled),
                                 file->checkpoint.dropped_count,
                                 bundler_make(file->checkpoint.number + 1),
                                 g_array_new(FALSE, FALSE, sizeof(DeadBuffer)),
                                 false};
    end_offset = MAX(end_offset, writer->resume_offset);
    uint64_t last_ns = amount_less(file->info.folded_ns, 1);
    for (guint i = 0; i < file->sealed->len; i++) {
        Stretch chunk = g_array_index(file->sealed, Stretch, i);
        if (chunk.end > end_offset)
            continue;
        g_array_append_val(writer->old_offsets, chunk.start);
        writer->dropped_count++;
        writer->resume_offset = MAX(writer->resume_offset, chunk.end);
        last_ns = MAX(last_ns, MIN(written_ns(file, chunk.start), writer->now_ns));
    }
    uint64_t parked_ns = take_parked(writer, writer->resume_offset - file->checkpoint.resume_offset);
    last_ns = MAX(last_ns, MIN(parked_ns, writer->now_ns));
    file->horizon_ns = MIN(last_ns, INT64_MAX);
    return writer;
}

void checkpoint_writer_free(CheckpointWriter *writer)
{
    g_array_unref(writer->old_offsets);
    bundler_clear(&writer->pasts);
    g_array_unref(writer->dead_buffers);
    g_free(writer);
}

static bool is_long_gone(const CheckpointWriter *writer, const LogProcess *process)
{
    return process->end != LOG_END_NONE && process->end_ns <= writer->file->horizon_ns &&
           amount_less(writer->now_ns, process->end_ns) > AFTERMATH_NS;
}

bool checkpoint_writer_is_over(const CheckpointWriter *writer, uint32_t process)
{
    return is_long_gone(writer, &g_array_index(writer->file->info.processes, LogProcess, process));
}

LogReader *checkpoint_writer_read(const CheckpointWriter *writer, uint32_t process, StackTable *stacks)
{
    const LogInfo *log = &writer->file->info;
    const LogProcess *known = &g_array_index(log->processes, LogProcess, process);
    LogReader *reader = log_reader_new(writer->file, process, stacks);
    if (known->saved_ns.is_known && known->end == LOG_END_NONE && log->summary.is_running)
        reader->last_event_ns = known->saved_ns.value;
    return reader;
}

static ChunkHeader past_header(const LogReader *reader, const Past *past)
{
    const Waypoint *last = &g_array_index(past->waypoints, Waypoint, past->waypoints->len - 1);
    return (ChunkHeader){.kind = CHUNK_PAST, .process = reader->index->number, .time_ns = last->time_ns};
}

static bool add_history(Bundler *bundler, const LogReader *reader, const Past *past)
{
    Columns columns = {0};
    past_write_history(&columns, past);
    bundler_add_columns(bundler, past_header(reader, past), &columns);
    columns_clear(&columns);
    return past_readings_add(bundler, reader->source.file, reader->index, past->waypoints);
}

uint64_t checkpoint_writer_measure(const CheckpointWriter *writer, const LogReader *reader, const Past *past,
                                   uint64_t slight_bytes)
{
    g_auto(Bundler) bundler = bundler_make(writer->pasts.checkpoint_number);
    add_history(&bundler, reader, past);
    return !bundler.bundles->len && bundler.waiting->len <= slight_bytes ? bundler.waiting->len
                                                                         : bundler_flush(&bundler);
}

static void add_whole(CheckpointWriter *writer, Bundler *bundler, uint64_t offset)
{
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    if (log_index_load(writer->file, offset, chunk))
        bundler_add(bundler, *(const ChunkHeader *)(const void *)chunk->data,
                    chunk->data + sizeof(ChunkHeader));
    else
        writer->has_failed = true;
}

/* An old chunk can hold events or a reading from after the fold's end. */
static void add_unread(CheckpointWriter *writer, const LogReader *reader, bool is_over)
{
    for (guint i = 0; i < reader->streams->len; i++) {
        const StreamState *state = reader->streams->pdata[i];
        const GArray *places = state->stream.index->places;
        for (guint j = 0; j < places->len; j++) {
            const EventsPlace *place = &g_array_index(places, EventsPlace, j);
            bool is_read = place->first_event + place->event_count <= stream_state_position(state);
            if (!is_read && !place->is_open && is_old(writer, place->offset))
                add_whole(writer, &writer->pasts, place->offset);
            if (is_read && place->is_open && is_over &&
                (place->is_slot || place->offset < writer->resume_offset))
                g_array_append_val(writer->dead_buffers, ((DeadBuffer){place->offset, place->is_slot}));
        }
    }
    const GArray *readings = reader->index->readings.places;
    for (guint i = 0; i < readings->len; i++) {
        const ReadingPlace *place = &g_array_index(readings, ReadingPlace, i);
        if (place->time_ns > writer->file->horizon_ns && is_old(writer, place->offset))
            writer->has_failed |= !past_readings_add_whole(&writer->pasts, writer->file, place);
    }
}

void checkpoint_writer_add(CheckpointWriter *writer, uint32_t process, const LogReader *reader,
                           const Past *past)
{
    bool is_over = checkpoint_writer_is_over(writer, process);
    if (past) {
        Columns columns = {0};
        resumption_write(&columns, reader, past->threads, is_over);
        past_write_heap(&columns, past);
        bundler_add_columns(&writer->pasts, past_header(reader, past), &columns);
        columns_clear(&columns);
        writer->has_failed |= !add_history(&writer->pasts, reader, past);
    }
    add_unread(writer, reader, is_over);
}

static const LogProcess *process_of(const LogFile *file, const ChunkHeader *chunk)
{
    uint32_t number = number_table_get(file->processes_by_number, chunk->process);
    return number ? &g_array_index(file->info.processes, LogProcess, number - 1) : NULL;
}

/* The latest few, and that of the largest heap. */
static bool is_scan_kept(const CheckpointWriter *writer, const ChunkHeader *chunk)
{
    const LogProcess *process = process_of(writer->file, chunk);
    const GPtrArray *scans = process ? process->scans : NULL;
    if (!scans)
        return false;
    const HeapScan *const *all = (const HeapScan *const *)scans->pdata;
    const HeapScan *largest = all[0];
    for (guint i = 0; i < scans->len; i++)
        largest = all[i]->said.live_bytes > largest->said.live_bytes ? all[i] : largest;
    guint count = MIN(scans->len, is_long_gone(writer, process) ? KEPT_SCANS_IF_OVER : KEPT_SCANS);
    return chunk->time_ns == largest->time_ns || chunk->time_ns >= all[scans->len - count]->time_ns;
}

static bool still_matters(const CheckpointWriter *writer, const ChunkHeader *chunk)
{
    switch (chunk->kind) {
    case CHUNK_RAW_EVENTS:
    case CHUNK_PACKED_EVENTS:
    case CHUNK_READING:
    case CHUNK_DETAILS:
    case CHUNK_OUTSIDE_READING:
        return false;
    case CHUNK_RUN:
        return chunk->time_ns == writer->file->info.outside.run_ns;
    case CHUNK_SAVED:
        return process_of(writer->file, chunk) &&
               chunk->time_ns == process_of(writer->file, chunk)->saved_ns.value;
    case CHUNK_SCAN:
        return is_scan_kept(writer, chunk);
    default:
        return true;
    }
}

static void add_other_chunks(CheckpointWriter *writer, Bundler *bundler)
{
    const LogFile *file = writer->file;
    for (guint i = 0; i < writer->old_offsets->len; i++) {
        uint64_t offset = g_array_index(writer->old_offsets, uint64_t, i);
        ChunkHeader header = log_index_peek(file, offset);
        if (still_matters(writer, &header))
            add_whole(writer, bundler, offset);
    }
}

static bool is_dead(const CheckpointWriter *writer, uint64_t offset)
{
    for (guint i = 0; i < writer->dead_buffers->len; i++) {
        const DeadBuffer *buffer = &g_array_index(writer->dead_buffers, DeadBuffer, i);
        if (!buffer->is_slot && buffer->offset == offset)
            return true;
    }
    return false;
}

/* Only a thread's own buffer stays open for half a lap. Any other writer has died there. */
static GArray *list_unsettled(const CheckpointWriter *writer)
{
    const LogFile *file = writer->file;
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    for (guint i = 0; i < file->unsettled->len; i++) {
        Stretch stretch = g_array_index(file->unsettled, Stretch, i);
        bool is_abandoned = file->header.end_offset - stretch.start > ring_lap_bytes(&file->header) / 2 &&
                            log_index_peek(file, stretch.start).kind != CHUNK_RAW_EVENTS;
        if (stretch.end <= writer->resume_offset && !is_abandoned && !is_dead(writer, stretch.start))
            g_array_append_val(stretches, stretch);
    }
    return stretches;
}

Checkpoint *checkpoint_writer_finish(CheckpointWriter *writer, const StackTable *stacks)
{
    const LogFile *file = writer->file;
    g_auto(Bundler) bundler = bundler_make(writer->pasts.checkpoint_number);
    add_other_chunks(writer, &bundler);
    Columns columns = {0};
    past_stacks_write(&columns, file, stacks);
    bundler_add_columns(&bundler, (ChunkHeader){.kind = CHUNK_PAST_STACKS, .time_ns = file->horizon_ns + 1},
                        &columns);
    columns_clear(&columns);
    if (writer->has_failed || file->is_outrun)
        return NULL;
    bundler_flush(&bundler);
    bundler_flush(&writer->pasts);
    g_ptr_array_extend_and_steal(bundler.bundles, g_steal_pointer(&writer->pasts.bundles));
    Checkpoint *checkpoint = g_new(Checkpoint, 1);
    *checkpoint = (Checkpoint){{file->checkpoint.number + 1, 0, writer->resume_offset, writer->dropped_count,
                                .parked_number = file->parked.last_number},
                               list_unsettled(writer),
                               g_steal_pointer(&bundler.bundles),
                               g_array_ref(writer->dead_buffers)};
    checkpoint->said.stretch_count = checkpoint->stretches->len;
    return checkpoint;
}
