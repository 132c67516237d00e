/* Keeps a log's open processes, and knows when they have come to their end. */
#include "analyzer/load/open_log.h"

/* Other threads can allocate for a moment after a process's end, and a launcher adds how it was killed. */
enum { AFTERMATH_US = 1000000 };

enum { BATCHES_PER_LOOK_AT_CLOCK = 64 };

static OpenProcess *open_process_new(const OpenLog *log, uint32_t index, PassContext *context)
{
    OpenProcess *process = g_new(OpenProcess, 1);
    *process = (OpenProcess){
        .reader = log_reader_new(log->file, index, context->stacks),
        .pass = pass_new(context, log_file_info(log->file), open_log_process(log, index), log->offset_ns)};
    if (log->has_user_code)
        log_reader_note_user_code(process->reader);
    return process;
}

OpenProcess *open_log_add_process(OpenLog *log, uint32_t index, PassContext *context)
{
    GList *link = log->earlier ? open_log_find(log->earlier, open_log_process(log, index)->number) : NULL;
    OpenProcess *process = link ? link->data : open_process_new(log, index, context);
    if (link)
        g_queue_delete_link(&log->earlier->processes, link);
    process->log = log;
    process->index = index;
    process->is_early = false;
    g_queue_push_tail(&log->processes, process);
    log->next_process = log->next_process ?: log->processes.tail;
    return process;
}

/* Whether a mapping of `maker` may be inherited by a fork whose head start has begun without it. */
static bool has_early_heir(const OpenProcess *maker, const Batch *batch)
{
    if (!(maker->is_early || maker->log->earlier) || !mapping_is_handed_down(&batch->mapping))
        return false;
    for (const OpenLog *log = maker->log; log; log = log->earlier) {
        for (const GList *link = log->processes.head; link; link = link->next) {
            const OpenProcess *other = link->data;
            if (other != maker && other->head_start.goal_ns && other->head_start.start_ns >= batch->time_ns)
                return true;
        }
    }
    return false;
}

bool open_process_read(OpenProcess *process, gint64 deadline_us)
{
    bool is_in_time = true;
    uint64_t event_count = 0;
    Batch batch;
    for (guint count = 1; is_in_time && !(process->is_early && head_start_is_at_goal(&process->head_start)) &&
                          process->pass->stage != PASS_AFTER_RANGE &&
                          (process->queue ? batch_queue_next(process->queue, &batch)
                                          : log_reader_next(process->reader, &batch));
         count++) {
        pass_feed(process->pass, &batch);
        process->has_news = true;
        process->is_spoilt |= !head_start_note(&process->head_start, &batch) ||
                              (batch.kind == BATCH_MAPPING && has_early_heir(process, &batch));
        event_count += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
        is_in_time = count % BATCHES_PER_LOOK_AT_CLOCK || g_get_monotonic_time() < deadline_us;
    }
    __atomic_fetch_add(&process->log->event_count, event_count, __ATOMIC_RELAXED);
    return is_in_time;
}

static void open_process_free(void *process)
{
    if (!process)
        return;
    log_reader_free(((OpenProcess *)process)->reader);
    pass_free(((OpenProcess *)process)->pass);
    g_free(process);
}

void open_log_free(void *data)
{
    OpenLog *log = data;
    if (!log)
        return;
    g_queue_clear_full(&log->processes, open_process_free);
    open_log_free(log->earlier);
    log_file_close(log->file);
    g_clear_pointer(&log->finished, g_hash_table_unref);
    g_free(log->path);
    g_free(log);
}

void open_log_finish_process(OpenLog *log, GList *link)
{
    uint32_t index = ((const OpenProcess *)link->data)->index;
    log->finished = log->finished ?: g_hash_table_new(NULL, NULL);
    g_hash_table_add(log->finished, GUINT_TO_POINTER(open_log_process(log, index)->number));
    open_process_free(link->data);
    log_file_forget_process(log->file, index);
    g_queue_delete_link(&log->processes, link);
}

bool open_log_has_finished(const OpenLog *log, const LogProcess *process)
{
    return log->finished && g_hash_table_contains(log->finished, GUINT_TO_POINTER(process->number));
}

void open_log_start_over(OpenLog *log)
{
    g_queue_clear_full(&log->processes, open_process_free);
    g_clear_pointer(&log->file, log_file_close);
    log->next_process = NULL;
    log->refreshed_us = 0;
    log->process_count = log->symbol_chunk_count = 0;
    log->event_count = 0;
}

GList *open_log_find(const OpenLog *log, uint32_t number)
{
    GList *link = log->processes.head;
    while (link && open_log_process(log, ((const OpenProcess *)link->data)->index)->number != number)
        link = link->next;
    return link;
}

bool open_log_is_final(const OpenLog *log)
{
    return !log->written_us || log->refreshed_us - log->written_us > AFTERMATH_US;
}

bool open_log_has_final(const OpenLog *log, const OpenProcess *open)
{
    const LogProcess *process = open_log_process(log, open->index);
    uint64_t end_ns = log_file_info(log->file)->summary.start_monotonic_ns + process->end_ns;
    return open_log_is_final(log) || open->pass->stage == PASS_AFTER_RANGE ||
           (process->end != LOG_END_NONE && log->refreshed_us > (gint64)(end_ns / 1000) + AFTERMATH_US);
}

bool open_log_has_parent_of(const OpenLog *log, const LogProcess *process)
{
    for (const GList *link = process->is_fork ? log->processes.head : NULL; link; link = link->next)
        if (open_log_process(log, ((const OpenProcess *)link->data)->index)->pid == process->parent_pid)
            return true;
    return false;
}

static bool head_starts_hold(const OpenLog *log, const OpenLog *later)
{
    const LogInfo *info = log_file_info(later->file);
    guint held_count = 0;
    for (uint32_t i = 0; log->processes.length && i < info->processes->len; i++) {
        const GList *link = open_log_find(log, open_log_process(later, i)->number);
        held_count += link && head_start_holds(&((const OpenProcess *)link->data)->head_start, info,
                                               open_log_process(later, i));
    }
    return held_count == log->processes.length && log->offset_ns == later->offset_ns;
}

bool open_log_review_head_starts(OpenLog *log, bool had_user_code)
{
    const OpenLog *early = log->earlier ?: log;
    if (log->earlier)
        log_file_refresh(early->file);
    for (const GList *link = log->processes.head; link; link = link->next) {
        OpenProcess *process = link->data;
        head_start_extend(&process->head_start, open_log_process(log, process->index),
                          heap_thread_count(process->pass->heap) > 1);
    }
    /* A process that was passed over may have become worth it. */
    log->process_count = 0;
    return !early->processes.length || (log->file && had_user_code == log->has_user_code &&
                                        head_starts_hold(early, early) && head_starts_hold(early, log));
}

bool open_log_hand_over(OpenLog *early, const GQueue *logs)
{
    bool has_head_starts = early->processes.length;
    for (const GList *link = has_head_starts ? logs->head : NULL; link; link = link->next) {
        OpenLog *log = link->data;
        if (g_str_equal(log->path, early->path)) {
            log->earlier = early;
            return true;
        }
    }
    open_log_free(early);
    return !has_head_starts;
}
