/* A process that has ended goes into the builder for good. A result adds the others to a copy of that. */
#include "analyzer/load/loader.h"

#include "analyzer/base/error.h"
#include "analyzer/load/choice.h"
#include "analyzer/load/log_notes.h"
#include "analyzer/load/open_log.h"
#include "analyzer/log/heap_scans.h"
#include "analyzer/symbols/saved_symbols.h"

enum {
    BATCHES_PER_LOOK_AT_CLOCK = 64,
    LISTED_NAMES = 12,
    MOST_EARLY_FILES = 128, /* each holds a descriptor */
};

struct Loader {
    LoadOptions options;
    PassContext *context;
    Builder *builder;
    LogNotes *notes;
    GHashTable *paths;      /* of every log met, and its identity too */
    GHashTable *run_starts; /* run id to the monotonic time of its first log */
    GQueue logs;
    GList *next_log; /* of this round */
    guint round_length;
    guint round_position;
    bool is_round_over;
    bool has_news;
    bool has_match;
    GPtrArray *names; /* of some programs that were passed over */
    GError *first_failure;
    unsigned head_start_count;
    unsigned file_count; /* that are open */
    FrameId prepared_frame_count;
    bool is_spoilt;
};

static void start_round(Loader *loader, const LogSet *logs, bool takes_any_run)
{
    for (guint i = 0; logs && i < logs->entries->len; i++) {
        const LogEntry *entry = &g_array_index(logs->entries, LogEntry, i);
        const LogSummary *summary = &entry->summary;
        uint64_t *start_ns = g_hash_table_lookup(loader->run_starts, &summary->run_id);
        g_autofree char *identity = log_entry_identity(entry);
        if ((!start_ns && !takes_any_run) ||
            g_hash_table_contains(loader->paths, summary->is_portable ? identity : entry->path))
            continue;
        if (!start_ns) {
            start_ns = g_new(uint64_t, 1);
            *start_ns = summary->start_monotonic_ns - entry->offset_ns;
            g_hash_table_insert(loader->run_starts, g_memdup2(&summary->run_id, sizeof(uint64_t)), start_ns);
        }
        OpenLog *log = g_new0(OpenLog, 1);
        log->path = g_strdup(entry->path);
        log->offset_ns = amount_less(summary->start_monotonic_ns, *start_ns);
        log->file_offset = entry->file_offset;
        g_hash_table_add(loader->paths, g_strdup(log->path));
        g_hash_table_add(loader->paths, g_steal_pointer(&identity));
        g_queue_push_tail(&loader->logs, log);
    }
    loader->next_log = loader->logs.head;
    loader->round_length = loader->logs.length;
    loader->round_position = 0;
    loader->is_round_over = false;
}

static TimeRange settle_range(const LogSet *logs, const LoadOptions *options)
{
    TimeRange range = options->range;
    if (options->last_ns)
        range.from.time_ns =
            amount_less(MIN(choice_end_ns(options->process, logs), range.to.time_ns), options->last_ns);
    return range;
}

Loader *loader_new(const LogSet *logs, const LoadOptions *options, const Judge *judge)
{
    PassContext *context =
        pass_context_new(&options->symbols, settle_range(logs, options), &options->selection, options->cells);
    Loader *loader = g_new(Loader, 1);
    *loader = (Loader){
        .options = *options,
        .context = context,
        .builder =
            builder_new(context, &(BuildOptions){options->suppressions,
                                                 {judge, options->has_peaks_of_largest,
                                                  options->is_led_by_largest, options->keeps_runners_up},
                                                 options->process}),
        .notes = log_notes_new(context->strings, logs),
        .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .run_starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
        .names = g_ptr_array_new_with_free_func(g_free),
    };
    start_round(loader, logs, true);
    return loader;
}

void loader_free(Loader *loader)
{
    if (!loader)
        return;
    g_queue_clear_full(&loader->logs, open_log_free);
    g_hash_table_unref(loader->run_starts);
    g_hash_table_unref(loader->paths);
    g_ptr_array_unref(loader->names);
    g_clear_error(&loader->first_failure);
    log_notes_free(loader->notes);
    builder_free(loader->builder);
    pass_context_free(loader->context);
    g_free(loader);
}

/* Takes over the error. */
static void note_failure(Loader *loader, GError *error)
{
    log_notes_add_loss(loader->notes, error->message);
    if (loader->first_failure)
        g_error_free(error);
    else
        loader->first_failure = error;
}

static LogFile *open_file(const Loader *loader, const OpenLog *log, GError **error)
{
    const LoadOptions *options = &loader->options;
    bool reads_all = !options->followed && !options->process && time_range_is_whole(&loader->context->range);
    return (reads_all ? log_file_open_to_read : log_file_open_at)(log->path, log->file_offset, error);
}

static bool refresh_log(Loader *loader, OpenLog *log)
{
    GError *error = NULL;
    bool had_user_code = (log->earlier ?: log)->has_user_code;
    bool was_running = log->file && log_file_info(log->file)->summary.is_running;
    log->refreshed_us = g_get_monotonic_time();
    if (log->file)
        log_file_refresh(log->file);
    else if (!(log->file = open_file(loader, log, &error)))
        note_failure(loader, error);
    else
        loader->file_count++;
    bool is_running = log->file && log_file_info(log->file)->summary.is_running;
    if (loader->options.followed && (is_running || was_running) &&
        !log_file_info(log->file)->summary.is_portable)
        log->written_us = log->refreshed_us;
    loader->has_news |= is_running != was_running || !is_running;
    log->next_process = log->processes.head;
    if (log->file)
        saved_symbols_take(loader->context->symbolizer, log->file, &log->symbol_chunk_count);
    g_autoptr(GList) modules = log->file && !log->has_user_code ? log_file_modules(log->file) : NULL;
    log->has_user_code |= symbolizer_has_user_code(loader->context->symbolizer, modules);
    if (loader->options.is_head_start || log->earlier)
        loader->is_spoilt |= !open_log_review_head_starts(log, had_user_code);
    return log->file;
}

static void note_name(Loader *loader, const LogInfo *info)
{
    g_autofree char *name = log_info_program_name(info);
    if (loader->names->len < LISTED_NAMES &&
        !g_ptr_array_find_with_equal_func(loader->names, name, g_str_equal, NULL))
        g_ptr_array_add(loader->names, g_steal_pointer(&name));
}

static bool is_chosen(const Loader *loader, const OpenLog *log, const LogProcess *process)
{
    const LogInfo *info = log_file_info(log->file);
    if (process->is_replaced || open_log_has_finished(log, process) ||
        !choice_has_process(loader->options.process, info, process))
        return false;
    /* A fork finds what it has inherited through its parent's pass. */
    return !loader->options.is_head_start || (head_start_is_due(info, process, loader->head_start_count) &&
                                              !open_log_find(log, process->number) &&
                                              (!process->is_fork || open_log_has_parent_of(log, process)));
}

/* Goes on from a head start, if the process had one. */
static OpenProcess *open_process(Loader *loader, const OpenLog *log, uint32_t index)
{
    const LogProcess *logged = open_log_process(log, index);
    GList *link = log->earlier ? open_log_find(log->earlier, logged->number) : NULL;
    OpenProcess *process = link ? link->data : open_process_new(log, index, loader->context);
    if (link)
        g_queue_delete_link(&log->earlier->processes, link);
    process->index = index;
    if (loader->options.is_head_start) {
        process->head_start = head_start_make(log_file_info(log->file), logged);
        head_start_extend(&process->head_start, logged, false);
        loader->head_start_count++;
    } else if (!log->written_us) {
        log_reader_read_ahead(process->reader);
    }
    return process;
}

/* Starts on the next chosen process that is new, if there is one. */
static GList *open_next_process(Loader *loader, OpenLog *log)
{
    const LogInfo *info = log_file_info(log->file);
    while (log->process_count < info->processes->len) {
        uint32_t index = log->process_count++;
        if (!index)
            note_name(loader, info);
        if (!is_chosen(loader, log, open_log_process(log, index)))
            continue;
        g_queue_push_tail(&log->processes, open_process(loader, log, index));
        log->has_match = loader->has_match = loader->has_news = true;
        return log->processes.tail;
    }
    return NULL;
}

/* Returns false if the time ran out first. */
static bool read_process(Loader *loader, OpenLog *log, OpenProcess *process, gint64 deadline_us)
{
    bool is_early = loader->options.is_head_start;
    Batch batch;
    for (guint count = 1;
         !(is_early && head_start_is_at_goal(&process->head_start)) &&
         process->pass->stage != PASS_AFTER_RANGE && log_reader_next(process->reader, &batch);
         count++) {
        pass_feed(process->pass, &batch);
        loader->has_news = true;
        loader->is_spoilt |= !head_start_note(&process->head_start, &batch);
        if (batch.kind == BATCH_MAPPING && (is_early || log->earlier))
            loader->is_spoilt |= open_log_has_early_heir(log->earlier ?: log, process, &batch);
        log->event_count += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
        if (count % BATCHES_PER_LOOK_AT_CLOCK == 0 && g_get_monotonic_time() >= deadline_us)
            return false;
    }
    return true;
}

static void add_process(const Loader *loader, Builder *builder, const OpenLog *log, const OpenProcess *open)
{
    const LogInfo *info = log_file_info(log->file);
    const LogProcess *process = open_log_process(log, open->index);
    open->pass->is_heap_gone = loader->options.is_live_only_while_running &&
                               (process->end != LOG_END_NONE || !info->summary.is_running);
    builder_add_process(builder, open->pass, info, process);
}

static bool read_log(Loader *loader, OpenLog *log, gint64 deadline_us)
{
    while (log->next_process || (log->next_process = open_next_process(loader, log))) {
        GList *link = log->next_process;
        OpenProcess *process = link->data;
        if (g_get_monotonic_time() >= deadline_us || !read_process(loader, log, process, deadline_us))
            return false;
        if (log_file_is_outrun(log->file))
            break;
        log->next_process = link->next;
        if (loader->options.is_head_start)
            continue;
        if (open_log_has_final(log, process)) {
            add_process(loader, loader->builder, log, process);
            open_log_finish_process(log, link);
            loader->has_news = true;
        } else {
            builder_note_parent(process->pass, log_file_info(log->file),
                                open_log_process(log, process->index));
        }
    }
    return true;
}

static void close_log(Loader *loader, const OpenLog *log)
{
    const LogInfo *info = log_file_info(log->file);
    /* A filter may name code that is on no stack. */
    g_autoptr(GList) modules =
        selection_filters(&loader->options.selection) ? log_file_modules(log->file) : NULL;
    for (const GList *link = modules; link; link = link->next) {
        Module module = *(const Module *)link->data;
        module.is_beside_user_code = log->has_user_code;
        stack_table_add_module(loader->context->stacks, module);
    }
    log_notes_add(loader->notes, info, log->has_match);
    if (!log->process_count)
        note_failure(loader, g_error_new(HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG,
                                         "%s: the log holds no process (%s); record again", log->path,
                                         info->losses->len ? (const char *)info->losses->pdata[0]
                                                           : "it ends after its header"));
}

/* Returns false if the turn is not over: the time ran out, or the log must be read anew. */
static bool take_turn(Loader *loader, GList *link, gint64 deadline_us)
{
    OpenLog *log = link->data;
    bool is_early = loader->options.is_head_start;
    if (is_early && (log->file ? log->is_left : loader->file_count >= MOST_EARLY_FILES))
        return true;
    bool is_open = log->refreshed_us || refresh_log(loader, log);
    if (is_open && !read_log(loader, log, deadline_us))
        return false;
    if (is_open && log_file_is_outrun(log->file)) {
        loader->is_spoilt |= is_early && log->processes.length;
        loader->file_count--;
        open_log_start_over(log);
        return false;
    }
    if (is_open && !open_log_is_final(log)) {
        log->refreshed_us = 0;
        return true;
    }
    if ((log->is_left = is_early && log->processes.length))
        return true;
    if (is_open && !is_early)
        close_log(loader, log);
    loader->is_spoilt |= log->earlier && (log_file_info(log->earlier->file)->is_damaged ||
                                          log_file_is_outrun(log->earlier->file));
    loader->file_count -= is_open;
    open_log_free(log);
    g_queue_delete_link(&loader->logs, link);
    return true;
}

bool loader_read(Loader *loader, gint64 duration_us)
{
    if (loader->is_round_over && loader->options.followed) {
        /* A file that is being created is no log yet; a later round will find it. */
        g_autoptr(LogSet) logs = log_set_choose(loader->options.followed, true, NULL);
        start_round(loader, logs, loader->options.all_runs && !loader->options.is_head_start);
    }
    gint64 deadline_us = g_get_monotonic_time() + duration_us;
    for (GList *link; !loader->is_spoilt && (link = loader->next_log); loader->round_position++) {
        GList *next = link->next;
        if (!take_turn(loader, link, deadline_us))
            return false;
        loader->next_log = next;
    }
    g_clear_pointer(&loader->context->spare_heap, heap_free);
    return loader->is_round_over = true;
}

void loader_prepare(Loader *loader)
{
    for (const GList *link = loader->logs.head; link; link = link->next) {
        const OpenLog *log = link->data;
        if (log->processes.length)
            unseen_heaps_prepare(loader->context->unseen_heaps, log_file_info(log->file));
    }
    const PassContext *context = loader->context;
    stack_fingerprint(context->stacks, stack_table_stack_count(context->stacks) - 1, context->fingerprints);
    saved_symbols_prepare(loader->context->symbolizer, &loader->prepared_frame_count);
}

void loader_conclude(Loader *loader, const LogSet *logs)
{
    GQueue early = loader->logs;
    g_queue_init(&loader->logs);
    loader->options.followed = NULL;
    loader->options.is_head_start = loader->has_match = false;
    g_hash_table_remove_all(loader->paths);
    g_hash_table_remove_all(loader->run_starts);
    g_ptr_array_set_size(loader->names, 0);
    g_clear_error(&loader->first_failure);
    log_notes_free(loader->notes);
    loader->notes = log_notes_new(loader->context->strings, logs);
    start_round(loader, logs, true);
    for (OpenLog *log; (log = g_queue_pop_head(&early));)
        loader->is_spoilt |= !open_log_hand_over(log, &loader->logs);
    loader->is_spoilt |= symbolizer_has_overwritten_file(loader->context->symbolizer);
}

bool loader_is_spoilt(const Loader *loader)
{
    return loader->is_spoilt;
}

double loader_progress(const Loader *loader)
{
    const OpenLog *log = loader->next_log ? loader->next_log->data : NULL;
    if (!log)
        return 1;
    uint64_t total = 1;
    for (guint i = 0; log->file && i < log_file_info(log->file)->processes->len; i++)
        total += open_log_process(log, i)->event_count;
    return (loader->round_position + amount_share(log->event_count, total)) / loader->round_length;
}

bool loader_has_news(const Loader *loader)
{
    return loader->has_news;
}

bool loader_is_done(const Loader *loader)
{
    return !loader->logs.length;
}

static void explain_no_match(const Loader *loader, GError **error)
{
    if (loader->names->len) {
        g_autoptr(GString) names = g_string_new(loader->names->pdata[0]);
        for (guint i = 1; i < loader->names->len; i++)
            g_string_append_printf(names, ", %s", (const char *)loader->names->pdata[i]);
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "no process has the name or pid '%s'%s; the logs hold: %s", loader->options.process,
                    loader_is_done(loader) ? "" : " so far", names->str);
    } else if (loader->first_failure) {
        g_propagate_error(error, g_error_copy(loader->first_failure));
    } else {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG, "%s: no process is logged yet; try again",
                    ((const OpenLog *)loader->logs.head->data)->path);
    }
}

const View *loader_result(Loader *loader, Builder **builder, GError **error)
{
    if (loader->is_spoilt)
        return NULL;
    if (!loader->has_match) {
        explain_no_match(loader, error);
        return NULL;
    }
    *builder = loader->options.followed ? builder_copy(loader->builder) : g_steal_pointer(&loader->builder);
    g_autoptr(GArray) unfinished = g_array_new(FALSE, FALSE, sizeof(UnfinishedLog));
    for (const GList *link = loader->logs.head; link; link = link->next) {
        const OpenLog *log = link->data;
        for (const GList *inner = log->processes.head; inner; inner = inner->next)
            add_process(loader, *builder, log, inner->data);
        if (log->file)
            g_array_append_val(unfinished, ((UnfinishedLog){log_file_info(log->file), log->has_match}));
    }
    loader->has_news = false;
    return builder_finish(*builder, log_notes_list(loader->notes, unfinished), loader->options.with_inclusive,
                          error);
}
