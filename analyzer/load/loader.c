/*
 * A process that has ended goes into the builder for good. A result adds the others to a copy of that, and
 * their logs to a copy of the notes.
 */
#include "analyzer/load/loader.h"

#include "analyzer/base/error.h"
#include "analyzer/load/choice.h"
#include "analyzer/load/log_finder.h"
#include "analyzer/load/log_notes.h"
#include "analyzer/load/parallel_passes.h"
#include "analyzer/log/heap_scans.h"
#include "analyzer/symbols/saved_symbols.h"

enum {
    LOOKAHEAD_STEPS = 32,   /* each opens a log or a process */
    MOST_EARLY_FILES = 128, /* each holds a descriptor */
};

struct Loader {
    LoadOptions options;
    PassContext *context;
    Builder *builder;
    LogNotes *notes;
    LogFinder finder;
    GQueue logs;
    GList *next_log; /* of this round */
    guint round_length;
    guint round_position;
    bool is_round_over;
    bool has_news;
    bool has_match;
    Turns *turns; /* of the processes that are being read in parallel, or NULL */
    unsigned head_start_count;
    unsigned file_count; /* that are open */
    FrameId prepared_frame_count;
    bool is_spoilt;
};

static void start_round(Loader *loader, const LogSet *logs, bool takes_any_run)
{
    if (logs)
        log_finder_add_new(&loader->finder, logs, takes_any_run, &loader->logs);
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
        .finder = log_finder_make(),
    };
    start_round(loader, logs, true);
    return loader;
}

void loader_free(Loader *loader)
{
    if (!loader)
        return;
    turns_free(loader->turns);
    g_queue_clear_full(&loader->logs, open_log_free);
    log_finder_clear(&loader->finder);
    g_clear_pointer(&loader->notes, log_notes_free);
    builder_free(loader->builder);
    pass_context_free(loader->context);
    g_free(loader);
}

static LogFile *open_file(const Loader *loader, const OpenLog *log, GError **error)
{
    const LoadOptions *options = &loader->options;
    bool reads_all = !options->followed && !options->process && time_range_is_whole(&loader->context->range);
    return (reads_all ? log_file_open_to_read : log_file_open_at)(log->path, log->file_offset, error);
}

/* Once in a round. Returns whether the log is open. */
static bool refresh_log(Loader *loader, OpenLog *log, GError **error)
{
    if (log->refreshed_us)
        return true;
    bool had_user_code = (log->earlier ?: log)->has_user_code;
    bool was_running = log->file && log_file_info(log->file)->summary.is_running;
    gint64 now_us = g_get_monotonic_time();
    if (log->file)
        log_file_refresh(log->file);
    else if ((log->file = open_file(loader, log, error)))
        loader->file_count++;
    log->refreshed_us = log->file ? now_us : 0;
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

/* Starts on the next chosen process that is new, if there is one. */
static GList *open_next_process(Loader *loader, OpenLog *log)
{
    const LogInfo *info = log_file_info(log->file);
    while (log->process_count < info->processes->len) {
        uint32_t index = log->process_count++;
        const LogProcess *logged = open_log_process(log, index);
        if (!index)
            log_notes_add_program(loader->notes, info);
        if (!is_chosen(loader, log, logged))
            continue;
        OpenProcess *process = open_log_add_process(log, index, loader->context);
        if ((process->is_early = loader->options.is_head_start)) {
            process->head_start = head_start_make(info, logged);
            head_start_extend(&process->head_start, logged, false);
            loader->head_start_count++;
        }
        log->has_match = loader->has_match = loader->has_news = true;
        return log->processes.tail;
    }
    return NULL;
}

/* If the next process is long, opens those that follow, to read some of them beside it. */
static Turns *start_parallel_passes(Loader *loader, const GList *log_link)
{
    ParallelPasses passes = {0};
    OpenLog *log = log_link->data;
    const GList *link = log->next_process;
    if (loader->options.followed || !parallel_passes_offer(&passes, link->data))
        return NULL;
    for (unsigned step = 0; step < LOOKAHEAD_STEPS && passes.count < MOST_PARALLEL_PASSES; step++) {
        if ((link = (link ? link->next : log->processes.head) ?: open_next_process(loader, log)))
            parallel_passes_offer(&passes, link->data);
        else if (!(log_link = log_link->next) || !refresh_log(loader, log = log_link->data, NULL))
            break;
    }
    return parallel_passes_start(&passes);
}

/* Returns false if the time ran out first. */
static bool read_next_process(Loader *loader, const GList *log_link, gint64 deadline_us)
{
    const OpenLog *log = log_link->data;
    OpenProcess *process = log->next_process->data;
    loader->turns = loader->turns ?: start_parallel_passes(loader, log_link);
    if (loader->turns && !turns_wait(loader->turns, deadline_us))
        return false;
    g_clear_pointer(&loader->turns, turns_free);
    if (!process->is_early && !log->written_us && !process->is_read)
        log_reader_read_ahead(process->reader);
    bool is_in_time = open_process_read(process, deadline_us);
    loader->has_news |= process->has_news;
    loader->is_spoilt |= process->is_spoilt;
    process->has_news = false;
    return is_in_time;
}

static void add_process(const Loader *loader, Builder *builder, const OpenLog *log, const OpenProcess *open)
{
    const LogInfo *info = log_file_info(log->file);
    const LogProcess *process = open_log_process(log, open->index);
    open->pass->is_heap_gone = loader->options.is_live_only_while_running &&
                               (process->end != LOG_END_NONE || !info->summary.is_running);
    builder_add_process(builder, open->pass, info, process);
}

static bool read_log(Loader *loader, const GList *log_link, gint64 deadline_us)
{
    OpenLog *log = log_link->data;
    while (log->next_process || open_next_process(loader, log)) {
        GList *link = log->next_process;
        OpenProcess *process = link->data;
        if (g_get_monotonic_time() >= deadline_us || !read_next_process(loader, log_link, deadline_us))
            return false;
        if (log_file_is_outrun(log->file))
            break;
        log->next_process = link->next;
        if (loader->options.is_head_start)
            continue;
        if (open_log_has_final(log, process)) {
            process->pass->is_over = true;
            add_process(loader, loader->builder, log, process);
            open_log_finish_process(log, link);
            loader->has_news = true;
        } else {
            /* Its forks may end before it. */
            fork_node_note_levels(process->pass->node, rss_tracker_points(process->pass->rss));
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
    if (log->process_count)
        return;
    g_autofree char *failure = g_strdup_printf("%s: the log holds no process (%s); record again", log->path,
                                               info->losses->len ? (const char *)info->losses->pdata[0]
                                                                 : "it ends after its header");
    log_notes_add_failure(loader->notes, failure);
}

/* Returns false if the visit is not over: the time ran out, or the log must be read anew. */
static bool visit_log(Loader *loader, GList *link, gint64 deadline_us)
{
    OpenLog *log = link->data;
    bool is_early = loader->options.is_head_start;
    if (is_early && (log->file ? log->is_left : loader->file_count >= MOST_EARLY_FILES))
        return true;
    g_autoptr(GError) error = NULL;
    bool is_open = refresh_log(loader, log, &error);
    if (!is_open)
        log_notes_add_failure(loader->notes, error->message);
    if (is_open && !read_log(loader, link, deadline_us))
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
        if (!visit_log(loader, link, deadline_us))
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
    log_finder_clear(&loader->finder);
    loader->finder = log_finder_make();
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
    return (loader->round_position +
            amount_share(__atomic_load_n(&log->event_count, __ATOMIC_RELAXED), total)) /
           loader->round_length;
}

bool loader_has_news(const Loader *loader)
{
    return loader->has_news;
}

bool loader_is_done(const Loader *loader)
{
    return !loader->logs.length;
}

const View *loader_result(Loader *loader, Builder **builder, GError **error)
{
    if (loader->is_spoilt)
        return NULL;
    if (!loader->has_match) {
        const OpenLog *open = loader->logs.head ? loader->logs.head->data : NULL;
        log_notes_explain_no_process(loader->notes, loader->options.process, open ? open->path : NULL, error);
        return NULL;
    }
    *builder = loader->options.followed ? builder_copy(loader->builder) : g_steal_pointer(&loader->builder);
    g_autoptr(LogNotes) notes =
        loader->options.followed ? log_notes_copy(loader->notes) : g_steal_pointer(&loader->notes);
    for (const GList *link = loader->logs.head; link; link = link->next) {
        const OpenLog *log = link->data;
        for (const GList *inner = log->processes.head; inner; inner = inner->next)
            add_process(loader, *builder, log, inner->data);
        if (log->file)
            log_notes_add(notes, log_file_info(log->file), log->has_match);
    }
    loader->has_news = false;
    return builder_finish(*builder, notes, loader->options.with_inclusive, error);
}
