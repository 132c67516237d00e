/* A process that has ended goes into the builder for good. A snapshot adds the others to a copy of that. */
#include "analyzer/load/follower.h"

#include "analyzer/base/error.h"
#include "analyzer/load/load.h"
#include "analyzer/load/log_notes.h"
#include "analyzer/log/log_reader.h"

enum {
    BATCHES_PER_CLOCK_READING = 64,
    /* Other threads can allocate for a moment after a process's end, and a launcher adds how it was killed.
     */
    AFTERMATH_US = 1000000,
};

/* A chosen process that may have more to read. */
typedef struct {
    uint32_t process;
    LogReader *reader;
    Replay *replay;
} Reading;

/* A log that may have more to read. */
typedef struct {
    char *path;
    uint64_t offset_ns;
    LogFile *file;       /* NULL until its first turn */
    gint64 refreshed_us; /* when this round looked at it; 0 if it has not yet */
    gint64 written_us;   /* when it was last seen to have a writer */
    GQueue readings;
    GList *next_reading;    /* of this round */
    uint32_t process_count; /* how many of its processes have been considered */
    uint64_t event_count;
    bool has_match;
} Source;

struct Follower {
    const FollowOptions *options;
    ProfileBuilder *builder;
    LogNotes *notes;
    GHashTable *paths;      /* of every log met */
    GHashTable *run_starts; /* run id to the monotonic time of its first log */
    GQueue sources;
    GList *next_source; /* of this round */
    guint round_length;
    guint round_position;
    bool is_round_over;
    bool has_news;
    bool has_match;
};

static void reading_free(void *data)
{
    Reading *reading = data;
    log_reader_free(reading->reader);
    replay_free(reading->replay);
    g_free(reading);
}

static void source_free(void *data)
{
    Source *source = data;
    g_queue_clear_full(&source->readings, reading_free);
    log_file_close(source->file);
    g_free(source);
}

static void start_round(Follower *follower, const LogSet *logs, bool takes_any_run)
{
    for (guint i = 0; logs && i < logs->entries->len; i++) {
        const LogEntry *entry = &g_array_index(logs->entries, LogEntry, i);
        const LogSummary *summary = &entry->summary;
        uint64_t *start_ns = g_hash_table_lookup(follower->run_starts, &summary->run_id);
        if ((!start_ns && !takes_any_run) || g_hash_table_contains(follower->paths, entry->path))
            continue;
        if (!start_ns) {
            start_ns = g_new(uint64_t, 1);
            *start_ns = summary->start_monotonic_ns - entry->offset_ns;
            g_hash_table_insert(follower->run_starts, g_memdup2(&summary->run_id, sizeof(uint64_t)),
                                start_ns);
        }
        Source *source = g_new0(Source, 1);
        source->path = g_strdup(entry->path);
        source->offset_ns = summary->start_monotonic_ns - MIN(*start_ns, summary->start_monotonic_ns);
        g_hash_table_add(follower->paths, source->path);
        g_queue_push_tail(&follower->sources, source);
    }
    follower->next_source = follower->sources.head;
    follower->round_length = follower->sources.length;
    follower->round_position = 0;
    follower->is_round_over = false;
}

Follower *follower_new(const LogSet *logs, const FollowOptions *follow, const ProfileOptions *options)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){
        .options = follow,
        .builder = profile_builder_new(options),
        .notes = log_notes_new(),
        .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .run_starts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    log_notes_warn_of_set(follower->builder, logs);
    start_round(follower, logs, true);
    return follower;
}

void follower_free(Follower *follower)
{
    if (!follower)
        return;
    g_queue_clear_full(&follower->sources, source_free);
    g_hash_table_unref(follower->run_starts);
    g_hash_table_unref(follower->paths);
    log_notes_free(follower->notes);
    profile_builder_free(follower->builder);
    g_free(follower);
}

static const LogProcess *process_at(const Source *source, uint32_t index)
{
    return &g_array_index(log_file_info(source->file)->processes, LogProcess, index);
}

static bool refresh_source(Follower *follower, Source *source)
{
    g_autoptr(GError) error = NULL;
    bool was_running = source->file && log_file_info(source->file)->summary.is_running;
    source->refreshed_us = g_get_monotonic_time();
    if (source->file)
        log_file_refresh(source->file);
    else if (!(source->file = log_file_open(source->path, &error)))
        profile_builder_warn(follower->builder, true, "%s", error->message);
    bool is_running = source->file && log_file_info(source->file)->summary.is_running;
    if (is_running || was_running)
        source->written_us = source->refreshed_us;
    follower->has_news |= is_running != was_running || !is_running;
    source->next_reading = source->readings.head;
    return source->file;
}

/* Starts on the next chosen process that is new, if there is one. */
static GList *add_reading(Follower *follower, Source *source)
{
    const LogInfo *log = log_file_info(source->file);
    while (source->process_count < log->processes->len) {
        uint32_t index = source->process_count++;
        if (!index)
            log_notes_add_image(follower->notes, log);
        if (!process_is_chosen(follower->options->process, log, process_at(source, index)))
            continue;
        profile_builder_begin_process(follower->builder, log, process_at(source, index), source->offset_ns);
        Reading *reading = g_new(Reading, 1);
        *reading = (Reading){
            index, log_reader_new(source->file, index, profile_builder_profile(follower->builder)->stacks),
            profile_builder_detach_replay(follower->builder)};
        g_autoptr(GList) modules = log_file_modules(source->file);
        if (symbolizer_has_user_code(profile_builder_profile(follower->builder)->symbolizer, modules))
            log_reader_note_user_code(reading->reader);
        g_queue_push_tail(&source->readings, reading);
        source->has_match = follower->has_match = follower->has_news = true;
        return source->readings.tail;
    }
    return NULL;
}

/* Returns false if the time ran out first. */
static bool read_reading(Follower *follower, Source *source, const Reading *reading, gint64 deadline_us)
{
    Batch batch;
    for (guint count = 1; log_reader_next(reading->reader, &batch) && replay_feed(reading->replay, &batch);
         count++) {
        follower->has_news = true;
        source->event_count += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
        if (count % BATCHES_PER_CLOCK_READING == 0 && g_get_monotonic_time() >= deadline_us)
            return false;
    }
    return true;
}

static bool is_source_final(const Source *source)
{
    return !source->written_us || source->refreshed_us - source->written_us > AFTERMATH_US;
}

static bool is_reading_final(const Source *source, const Reading *reading)
{
    const LogProcess *process = process_at(source, reading->process);
    uint64_t end_ns = log_file_info(source->file)->summary.start_monotonic_ns + process->end_ns;
    return is_source_final(source) || reading->replay->stage == REPLAY_AFTER_RANGE ||
           (process->end != LOG_END_NONE && source->refreshed_us > (gint64)(end_ns / 1000) + AFTERMATH_US);
}

static bool read_source(Follower *follower, Source *source, gint64 deadline_us)
{
    while (source->next_reading || (source->next_reading = add_reading(follower, source))) {
        GList *link = source->next_reading;
        Reading *reading = link->data;
        if (g_get_monotonic_time() >= deadline_us || !read_reading(follower, source, reading, deadline_us))
            return false;
        source->next_reading = link->next;
        if (is_reading_final(source, reading)) {
            profile_builder_add_replay(follower->builder, reading->replay, log_file_info(source->file),
                                       process_at(source, reading->process));
            reading_free(reading);
            g_queue_delete_link(&source->readings, link);
            follower->has_news = true;
        }
    }
    return true;
}

bool follower_read(Follower *follower, gint64 duration_us)
{
    if (follower->is_round_over) {
        /* A file that is being created is no log yet; a later round will find it. */
        g_autoptr(LogSet) logs = log_set_choose(follower->options->paths, true, NULL);
        start_round(follower, logs, follower->options->all_runs);
    }
    gint64 deadline_us = g_get_monotonic_time() + duration_us;
    for (GList *link; (link = follower->next_source); follower->round_position++) {
        Source *source = link->data;
        bool is_open = source->refreshed_us || refresh_source(follower, source);
        if (is_open && !read_source(follower, source, deadline_us))
            return false;
        follower->next_source = link->next;
        if (is_open && !is_source_final(source)) {
            source->refreshed_us = 0;
            continue;
        }
        if (is_open && (source->has_match || !source->process_count))
            log_notes_add(follower->notes, follower->builder, log_file_info(source->file), true);
        source_free(source);
        g_queue_delete_link(&follower->sources, link);
    }
    return follower->is_round_over = true;
}

double follower_progress(const Follower *follower)
{
    const Source *source = follower->next_source ? follower->next_source->data : NULL;
    if (!source)
        return 1;
    uint64_t total = 1;
    for (guint i = 0; source->file && i < log_file_info(source->file)->processes->len; i++)
        total += process_at(source, i)->event_count;
    return (follower->round_position + MIN((double)source->event_count / (double)total, 1)) /
           follower->round_length;
}

bool follower_has_news(const Follower *follower)
{
    return follower->has_news;
}

bool follower_is_done(const Follower *follower)
{
    return !follower->sources.length;
}

Profile *follower_snapshot(Follower *follower, GError **error)
{
    if (!follower->has_match) {
        if (follower->options->process)
            g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                        "no process has the name or pid '%s' so far; 'heapprof report' lists them",
                        follower->options->process);
        else
            g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG,
                        "%s: no process is logged yet; try again", follower->options->paths[0]);
        return NULL;
    }
    g_autoptr(ProfileBuilder) builder = profile_builder_snapshot(follower->builder);
    for (const GList *link = follower->sources.head; link; link = link->next) {
        const Source *source = link->data;
        const LogInfo *log = log_file_info(source->file);
        for (const GList *inner = source->readings.head; inner; inner = inner->next) {
            const Reading *reading = inner->data;
            profile_builder_add_replay(builder, reading->replay, log, process_at(source, reading->process));
        }
        if (source->has_match)
            log_notes_add(follower->notes, builder, log, false);
    }
    log_notes_list_unfollowed(follower->notes, profile_builder_profile(builder));
    follower->has_news = false;
    return profile_builder_finish(builder, error);
}
