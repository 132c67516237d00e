/* Builds the index of a log from its chunks. */
#include "analyzer/log/log_index.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/log/event_index.h"
#include "analyzer/log/heap_scans.h"
#include "analyzer/log/image_index.h"

static void process_index_free(void *data)
{
    ProcessIndex *index = data;
    event_index_forget_streams(index);
    g_ptr_array_unref(index->streams);
    g_array_unref(index->readings.places);
    if (index->past)
        columns_clear(index->past);
    g_free(index->past);
    g_free(index);
}

static void process_clear(void *data)
{
    g_clear_pointer(&((LogProcess *)data)->scans, g_ptr_array_unref);
}

void log_index_init(LogFile *file)
{
    LogInfo *info = &file->info;
    file->strings = g_string_chunk_new(512);
    image_index_init(file);
    info->processes = array_of(sizeof(LogProcess), process_clear);
    info->children = array_of(sizeof(LogChild), NULL);
    info->losses = g_ptr_array_new_with_free_func(g_free);
    info->symbols = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    info->outside.reaped = array_of(sizeof(LogReaped), NULL);
    info->outside.watched = array_of(sizeof(LogWatched), NULL);
    file->sealed = array_of(sizeof(Stretch), NULL);
    file->unsettled = array_of(sizeof(Stretch), NULL);
    file->checkpoint.bundled = array_of(sizeof(uint64_t), NULL);
    file->copies = g_hash_table_new_full(hash_packed_key, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    file->process_indices = g_ptr_array_new_with_free_func(process_index_free);
    file->processes_by_number = g_hash_table_new(NULL, NULL);
    file->processes_by_pid = g_hash_table_new(NULL, NULL);
    file->children_by_pid = g_hash_table_new(NULL, NULL);
    file->forking_pids = g_hash_table_new(NULL, NULL);
}

void log_index_clear(LogFile *file)
{
    LogInfo *info = &file->info;
    g_string_chunk_free(file->strings);
    image_index_clear(file);
    g_array_unref(info->processes);
    g_array_unref(info->children);
    g_ptr_array_unref(info->losses);
    g_ptr_array_unref(info->symbols);
    g_array_unref(info->outside.reaped);
    g_array_unref(info->outside.watched);
    g_array_unref(file->sealed);
    parked_chunks_clear(&file->parked);
    g_array_unref(file->unsettled);
    g_array_unref(file->checkpoint.bundled);
    columns_clear(&file->checkpoint.stack_columns);
    g_free(file->checkpoint.frames);
    g_free(file->checkpoint.nodes);
    g_hash_table_unref(file->copies);
    g_ptr_array_unref(file->process_indices);
    g_hash_table_unref(file->processes_by_number);
    g_hash_table_unref(file->processes_by_pid);
    g_hash_table_unref(file->children_by_pid);
    g_hash_table_unref(file->forking_pids);
}

/* A process whose own chunk is lost still gets an entry, so that its events count. */
static uint32_t position_of(LogFile *file, const ChunkHeader *chunk)
{
    uint32_t known = number_table_get(file->processes_by_number, chunk->process);
    if (known)
        return known - 1;
    LogProcess process = {.number = chunk->process, .start_ns = chunk->time_ns};
    ProcessIndex *index = g_new(ProcessIndex, 1);
    *index = (ProcessIndex){
        .number = chunk->process,
        .streams = g_ptr_array_new(),
        .readings.places = array_of(sizeof(ReadingPlace), NULL),
    };
    g_array_append_val(file->info.processes, process);
    g_ptr_array_add(file->process_indices, index);
    number_table_set(file->processes_by_number, chunk->process, file->process_indices->len);
    return file->process_indices->len - 1;
}

static LogProcess *process_at(LogFile *file, uint32_t position, uint64_t seen_at_ns)
{
    LogProcess *process = &g_array_index(file->info.processes, LogProcess, position);
    process->end_ns = MAX(process->end_ns, MAX(seen_at_ns, process->start_ns));
    return process;
}

static void add_process(LogFile *file, const ChunkHeader *chunk, const ProcessPayload *payload)
{
    uint32_t position = position_of(file, chunk);
    LogProcess *process = process_at(file, position, chunk->time_ns);
    /* Slots are indexed first, so the process may have got its start from a much later event. */
    process->start_ns = MIN(process->start_ns, chunk->time_ns);
    process->pid = payload->pid;
    process->parent_pid = payload->parent_pid;
    process->is_fork = payload->is_fork;
    process->is_silent = payload->is_fork == PROCESS_SILENT_FORK;
    if (process->is_fork)
        g_hash_table_add(file->forking_pids, GUINT_TO_POINTER(payload->parent_pid));
    uint32_t known = number_table_get(file->processes_by_pid, payload->pid);
    LogProcess *twin = known ? process_at(file, known - 1, 0) : NULL;
    if (twin && twin->end == LOG_END_NONE && twin->is_silent != process->is_silent)
        (twin->is_silent ? twin : process)->is_replaced = true;
    if (!process->is_replaced)
        number_table_set(file->processes_by_pid, payload->pid, position + 1);
}

static void take_back_exec(LogFile *file, uint32_t pid)
{
    uint32_t child = number_table_get(file->children_by_pid, pid);
    uint32_t position = number_table_get(file->processes_by_pid, pid);
    GArray *children = file->info.children;
    g_hash_table_remove(file->children_by_pid, GUINT_TO_POINTER(pid));
    if (child && child <= children->len && g_array_index(children, LogChild, child - 1).pid == pid) {
        g_array_remove_index_fast(children, child - 1);
        if (child <= children->len)
            number_table_set(file->children_by_pid, g_array_index(children, LogChild, child - 1).pid, child);
    }
    if (position && process_at(file, position - 1, 0)->end == LOG_END_EXEC)
        process_at(file, position - 1, 0)->end = LOG_END_NONE;
}

static void add_child(LogFile *file, const ChunkHeader *chunk, const ChildPayload *payload, const char *end)
{
    const char *path = (const char *)(payload + 1);
    bool has_preload = payload->flags & CHILD_HAS_PRELOAD;
    if (payload->flags & CHILD_FAILED) {
        take_back_exec(file, payload->pid);
    } else if (payload->pid || !has_preload) {
        LogChild child = {payload->pid, chunk->time_ns, log_index_take_string(file, &path, end), has_preload};
        g_array_append_val(file->info.children, child);
        number_table_set(file->children_by_pid, payload->pid, file->info.children->len);
    }
}

static EndPayload checked_end(EndPayload end)
{
    return end.how <= LOG_END_DETACH ? end : (EndPayload){LOG_END_NONE, 0};
}

static void add_end(LogFile *file, const ChunkHeader *chunk, const EndPayload *payload)
{
    LogProcess *process = process_at(file, position_of(file, chunk), chunk->time_ns);
    process->end = (LogEnd)checked_end(*payload).how;
    process->end_code = payload->code;
}

static void add_reaped(LogFile *file, const ChunkHeader *chunk, const ReapedPayload *payload)
{
    LogReaped reaped = {*payload, chunk->time_ns};
    reaped.said.end = checked_end(payload->end);
    g_array_append_val(file->info.outside.reaped, reaped);
}

static void add_watched(LogFile *file, const WatchedPayload *payload, const char *end)
{
    const char *path = (const char *)(payload + 1);
    LogWatched watched = {*payload, log_index_take_string(file, &path, end)};
    watched.said.end = checked_end(payload->end);
    g_array_append_val(file->info.outside.watched, watched);
}

static void add_run(OutsideFacts *facts, const ChunkHeader *chunk, const RunPayload *payload)
{
    facts->has_companion = true;
    if (chunk->time_ns >= facts->run_ns && (payload->flags || payload->peak_bytes)) {
        facts->run = *payload;
        facts->run_ns = chunk->time_ns;
    }
}

static void add_reading(LogFile *file, uint64_t offset, const ChunkHeader *chunk, const void *payload)
{
    uint32_t position = position_of(file, chunk);
    ProcessIndex *index = g_ptr_array_index(file->process_indices, position);
    LogProcess *process = process_at(file, position, 0);
    /* The wait for a scan is no part of the process's life. */
    if (chunk->kind == CHUNK_OUTSIDE_READING && process->end == LOG_END_EXIT &&
        chunk->time_ns > process->end_ns)
        return;
    process_at(file, position, chunk->time_ns);
    /* The checkpoint has those of that time which it wants. */
    if (chunk->time_ns < file->info.folded_ns &&
        (offset < COPIES_FIRST_OFFSET || offset >= PARKED_FIRST_OFFSET))
        return;
    const ReadingPayload *totals = payload;
    if (chunk->kind != CHUNK_DETAILS)
        process->kernel_peak_bytes =
            MAX(process->kernel_peak_bytes,
                totals->peak_rss_bytes + (totals->flags & READING_FROM_OUTSIDE ? 0 : totals->profiler_bytes));
    if (chunk->kind == CHUNK_READING)
        process->own_reading_ns = MAX(process->own_reading_ns, chunk->time_ns);
    const ReadingIndex *known = &index->readings;
    process->has_late_reading |=
        known->settled_count &&
        chunk->time_ns < g_array_index(known->places, ReadingPlace, known->settled_count - 1).time_ns;
    reading_index_add(&index->readings, offset, chunk, payload);
}

static void add_scan(LogFile *file, const ChunkHeader *chunk, const void *payload)
{
    if (!heap_scans_add(&process_at(file, position_of(file, chunk), 0)->scans, chunk, payload))
        log_index_note_damage(file);
}

static void add_events(LogFile *file, const ChunkHeader *chunk, const EventsHeader *header, EventsPlace place)
{
    bool is_possible = header->event_count <= RAW_MAX_EVENTS && header->first_event <= INT64_MAX &&
                       chunk->stream < LOG_MAX_STREAMS;
    if (!is_possible)
        log_index_note_damage(file);
    if (!is_possible || !header->event_count) {
        g_free(place.has_snapshot ? place.snapshot : NULL);
        return;
    }
    uint32_t position = position_of(file, chunk);
    StreamIndex *stream =
        event_index_stream(g_ptr_array_index(file->process_indices, position), chunk->stream);
    place.first_event = header->first_event;
    place.time_ns = chunk->time_ns;
    place.event_count = header->event_count;
    g_array_append_val(stream->places, place);
    LogProcess *process = process_at(file, position, place.is_unchecked ? 0 : header->last_ns);
    process->stack_count = MAX(process->stack_count, header->next_stack);
}

static void add_loss(LogFile *file, const char *text, const char *end)
{
    enum { MAX_LOSSES = 64, MAX_SENTENCE_BYTES = 1024 };
    g_autofree char *sentence = g_utf8_make_valid(text, MIN(end - text, MAX_SENTENCE_BYTES));
    if (file->info.losses->len < MAX_LOSSES)
        log_index_note_loss(file, sentence);
}

static void add_saved(LogFile *file, const ChunkHeader *chunk)
{
    KnownAmount *saved_ns = &process_at(file, position_of(file, chunk), 0)->saved_ns;
    *saved_ns = amount_known(MAX(saved_ns->value, chunk->time_ns));
}

static void add_past(LogFile *file, const ChunkHeader *chunk, const void *payload)
{
    Columns *columns = &file->checkpoint.stack_columns;
    if (chunk->kind == CHUNK_PAST) {
        uint32_t position = position_of(file, chunk);
        ProcessIndex *index = g_ptr_array_index(file->process_indices, position);
        process_at(file, position, chunk->time_ns)->folded_ns = MAX(chunk->time_ns, 1);
        columns = index->past = index->past ?: g_new0(Columns, 1);
    } else {
        file->info.folded_ns = MAX(chunk->time_ns, 1);
    }
    /* Readers point into the columns. */
    if (file->refresh_count || !columns_append(columns, chunk->stream, payload, chunk->payload_bytes))
        log_index_note_damage(file);
}

void log_index_add(LogFile *file, uint64_t offset, const ChunkHeader *chunk, const void *payload)
{
    const char *end = (const char *)payload + chunk->payload_bytes;
    if (chunk->payload_bytes < log_least_payload_bytes(chunk->kind))
        log_index_note_damage(file);
    else if (chunk->kind == CHUNK_IMAGE)
        image_index_add_image(file, payload, end);
    else if (chunk->kind == CHUNK_PROCESS)
        add_process(file, chunk, payload);
    else if (chunk->kind == CHUNK_MODULE)
        image_index_add_module(file, payload, end);
    else if (chunk->kind == CHUNK_RAW_EVENTS || chunk->kind == CHUNK_PACKED_EVENTS)
        add_events(file, chunk, payload,
                   (EventsPlace){.offset = offset, .is_open = chunk->magic == CHUNK_OPEN});
    else if (chunk->kind == CHUNK_READING || chunk->kind == CHUNK_DETAILS ||
             chunk->kind == CHUNK_OUTSIDE_READING)
        add_reading(file, offset, chunk, payload);
    else if (chunk->kind == CHUNK_CHILD)
        add_child(file, chunk, payload, end);
    else if (chunk->kind == CHUNK_END)
        add_end(file, chunk, payload);
    else if (chunk->kind == CHUNK_REAPED)
        add_reaped(file, chunk, payload);
    else if (chunk->kind == CHUNK_WATCHED)
        add_watched(file, payload, end);
    else if (chunk->kind == CHUNK_RUN)
        add_run(&file->info.outside, chunk, payload);
    else if (chunk->kind == CHUNK_UNHOOKED)
        image_index_add_unhooked(file, payload, end);
    else if (chunk->kind == CHUNK_SCAN)
        add_scan(file, chunk, payload);
    else if (chunk->kind == CHUNK_LINKED)
        image_index_add_linked(file, payload, end);
    else if (chunk->kind == CHUNK_PAUSED)
        file->info.was_paused = true;
    else if (chunk->kind == CHUNK_REPORTED)
        file->info.has_reported_blocks = true;
    else if (chunk->kind == CHUNK_UNSAVED)
        file->has_unsaved_events = true;
    else if (chunk->kind == CHUNK_SYMBOLS)
        g_ptr_array_add(file->info.symbols, g_bytes_new(payload, chunk->payload_bytes));
    else if (chunk->kind == CHUNK_LOSS)
        add_loss(file, payload, end);
    else if (chunk->kind == CHUNK_SAVED)
        add_saved(file, chunk);
    else if (chunk->kind == CHUNK_PAST || chunk->kind == CHUNK_PAST_STACKS)
        add_past(file, chunk, payload);
}

bool log_index_add_unchecked(LogFile *file, uint64_t offset, const ChunkHeader *chunk,
                             const EventsHeader *header)
{
    /* The checked time of a chunk can make a process's start, or move its end. */
    uint32_t known = number_table_get(file->processes_by_number, chunk->process);
    if (!header->event_count || !known || process_at(file, known - 1, 0)->end != LOG_END_NONE)
        return false;
    add_events(file, chunk, header, (EventsPlace){.offset = offset, .is_unchecked = true});
    return true;
}

void log_index_add_slot(LogFile *file, uint64_t offset, const RawBuffer *start, RawBuffer *snapshot)
{
    EventsPlace place = {.offset = offset, .is_open = true, .is_slot = true, .has_snapshot = snapshot};
    if (snapshot)
        place.snapshot = snapshot;
    add_events(file, &start->chunk, &start->header, place);
}

void log_index_settle(LogFile *file)
{
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    for (uint32_t position = 0; position < file->process_indices->len; position++) {
        ProcessIndex *index = g_ptr_array_index(file->process_indices, position);
        LogProcess *process = process_at(file, position, 0);
        reading_index_settle(&index->readings);
        process->is_childless = !file->info.summary.is_running && process->end != LOG_END_NONE &&
                                !g_hash_table_contains(file->forking_pids, GUINT_TO_POINTER(process->pid));
        event_index_settle(file, index, process, scratch);
    }
    image_index_settle(file);
}
