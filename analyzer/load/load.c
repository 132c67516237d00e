/* Feeds each chosen process to a builder. */
#include "analyzer/load/load.h"

#include "analyzer/base/error.h"
#include "analyzer/load/builder.h"
#include "analyzer/load/log_notes.h"
#include "analyzer/log/log_reader.h"

enum { EVENTS_PER_PROGRESS = 1 << 20, LISTED_NAMES = 12 };

typedef struct {
    const LogSet *logs;
    const LoadOptions *options;
    ProfileBuilder *builder;
    Profile *profile;
    guint file_index;
    LogNotes *notes;
    GPtrArray *names; /* of some programs that were passed over */
    bool has_match;
} Loader;

bool process_is_chosen(const char *wanted, const LogInfo *log, const LogProcess *process)
{
    if (!wanted)
        return true;
    g_autofree char *pid = g_strdup_printf("%u", process->pid);
    const char *paths[] = {log->executable, log->arguments[0], pid};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        const char *slash = paths[i] ? strrchr(paths[i], '/') : NULL;
        if (g_strcmp0(paths[i], wanted) == 0 || (slash && g_str_equal(slash + 1, wanted)))
            return true;
    }
    return false;
}

static void tell_progress(const Loader *loader, uint64_t done, uint64_t total)
{
    if (!loader->options->progress)
        return;
    double share_of_file = done < total ? (double)done / (double)total : 1;
    loader->options->progress(loader->options->progress_context,
                              (loader->file_index + share_of_file) / loader->logs->entries->len);
}

/* Returns how many of the file's processes were chosen. */
static guint replay_file(Loader *loader, LogFile *file, uint64_t offset_ns)
{
    const LogInfo *log = log_file_info(file);
    uint64_t total = 0;
    for (guint i = 0; i < log->processes->len; i++)
        total += g_array_index(log->processes, LogProcess, i).event_count;
    uint64_t done = 0;
    guint chosen_count = 0;
    for (guint i = 0; i < log->processes->len; i++) {
        const LogProcess *process = &g_array_index(log->processes, LogProcess, i);
        if (!process_is_chosen(loader->options->process, log, process))
            continue;
        chosen_count++;
        g_autoptr(LogReader) reader = log_reader_new(file, i, loader->profile->stacks);
        g_autoptr(GList) modules = log_file_modules(file);
        if (symbolizer_has_user_code(loader->profile->symbolizer, modules))
            log_reader_note_user_code(reader);
        log_reader_read_ahead(reader);
        Replay *replay = profile_builder_begin_process(loader->builder, log, process, offset_ns);
        Batch batch;
        while (log_reader_next(reader, &batch) && replay_feed(replay, &batch)) {
            uint64_t before = done;
            done += batch.kind == BATCH_EVENTS ? batch.event_count : 0;
            if (done / EVENTS_PER_PROGRESS != before / EVENTS_PER_PROGRESS)
                tell_progress(loader, done, total);
        }
        profile_builder_end_process(loader->builder, log, process);
    }
    tell_progress(loader, total, total);
    return chosen_count;
}

static void note_name(Loader *loader, const LogInfo *log)
{
    g_autofree char *name = g_path_get_basename(log->executable);
    if (loader->names->len < LISTED_NAMES &&
        !g_ptr_array_find_with_equal_func(loader->names, name, g_str_equal, NULL))
        g_ptr_array_add(loader->names, g_steal_pointer(&name));
}

static bool load_file(Loader *loader, const LogEntry *entry, GError **error)
{
    g_autoptr(LogFile) file = log_file_open(entry->path, error);
    if (!file)
        return false;
    const LogInfo *log = log_file_info(file);
    if (!log->processes->len) {
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG,
                    "%s: the log holds no process (%s); record again", entry->path,
                    log->losses->len ? (const char *)log->losses->pdata[0] : "it ends after its header");
        return false;
    }
    log_notes_add_image(loader->notes, log);
    if (replay_file(loader, file, entry->offset_ns)) {
        loader->has_match = true;
        log_notes_add(loader->notes, loader->builder, log, true);
    } else {
        note_name(loader, log);
    }
    return true;
}

static bool load_files(Loader *loader, GError **error)
{
    const GArray *entries = loader->logs->entries;
    g_autoptr(GError) first_error = NULL;
    guint failure_count = 0;
    for (; loader->file_index < entries->len; loader->file_index++) {
        const LogEntry *entry = &g_array_index(entries, LogEntry, loader->file_index);
        g_autoptr(GError) failure = NULL;
        if (!load_file(loader, entry, &failure)) {
            profile_builder_warn(loader->builder, true, "%s", failure->message);
            if (!failure_count++)
                first_error = g_steal_pointer(&failure);
        }
    }
    log_notes_list_unfollowed(loader->notes, loader->profile);
    if (failure_count == entries->len) {
        g_propagate_error(error, g_steal_pointer(&first_error));
        return false;
    }
    if (!loader->has_match) {
        g_ptr_array_add(loader->names, NULL);
        g_autofree char *names = g_strjoinv(", ", (char **)loader->names->pdata);
        g_set_error(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_INPUT,
                    "no process has the name or pid '%s'; the logs hold: %s", loader->options->process,
                    names);
    }
    return loader->has_match;
}

Profile *profile_load(const LogSet *logs, const LoadOptions *load, const ProfileOptions *options,
                      GError **error)
{
    g_autoptr(ProfileBuilder) builder = profile_builder_new(options);
    g_autoptr(LogNotes) notes = log_notes_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Loader loader = {.logs = logs,
                     .options = load,
                     .builder = builder,
                     .profile = profile_builder_profile(builder),
                     .notes = notes,
                     .names = names};
    log_notes_warn_of_set(builder, logs);
    return load_files(&loader, error) ? profile_builder_finish(builder, error) : NULL;
}
