/* Finds logs, and sorts them into runs by their headers. */
#include "analyzer/log/log_set.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/base/error.h"

#include <errno.h>
#include <sys/stat.h>

enum { MAX_FOLDER_DEPTH = 8 };

static void entry_clear(void *entry)
{
    g_free(((LogEntry *)entry)->path);
}

void log_set_free(LogSet *set)
{
    if (!set)
        return;
    g_array_unref(set->entries);
    g_ptr_array_unref(set->unreadable);
    g_ptr_array_unref(set->notes);
    g_free(set);
}

static void add_file(LogSet *set, const char *path)
{
    g_autoptr(GError) error = NULL;
    LogEntry entry = {0};
    while (log_file_peek_at(path, entry.file_offset, &entry.summary, &error)) {
        entry.path = g_strdup(path);
        g_array_append_val(set->entries, entry);
        if (!(entry.file_offset = entry.summary.next_offset))
            return;
    }
    g_ptr_array_add(set->unreadable, g_strdup(error->message));
}

static void add_directory(LogSet *set, const char *path, int depth)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) directory = g_dir_open(path, 0, &error);
    if (!directory) {
        g_ptr_array_add(set->unreadable, g_strdup(error->message));
        return;
    }
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (g_str_has_suffix(name, LOG_SUFFIX) && !g_file_test(child, G_FILE_TEST_IS_DIR))
            add_file(set, child);
        else if (g_str_has_suffix(name, LOG_FOLDER_SUFFIX) && depth < MAX_FOLDER_DEPTH &&
                 !g_file_test(child, G_FILE_TEST_IS_SYMLINK))
            add_directory(set, child, depth + 1);
    }
}

/* For a directory with no log: notes as unreadable a file such as NAME.heapprof.gz, if there is one. */
static void note_packed_log(LogSet *set, const char *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        g_autoptr(GError) error = NULL;
        LogSummary summary;
        if (strstr(name, LOG_SUFFIX ".") && g_file_test(child, G_FILE_TEST_IS_REGULAR) &&
            !log_file_peek(child, &summary, &error)) {
            g_ptr_array_add(set->unreadable, g_strdup(error->message));
            return;
        }
    }
}

/* Maps each run among the entries from `first` on to its earliest entry. Valid until `entries` changes. */
static GHashTable *find_run_starts(GArray *entries, guint first)
{
    GHashTable *starts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = first; i < entries->len; i++) {
        LogSummary *summary = &g_array_index(entries, LogEntry, i).summary;
        const LogSummary *start = g_hash_table_lookup(starts, &summary->run_id);
        if (!start || summary->start_monotonic_ns < start->start_monotonic_ns)
            g_hash_table_replace(starts, &summary->run_id, summary);
    }
    return starts;
}

static void keep_newest_run(LogSet *set, guint first, const char *path)
{
    g_autoptr(GHashTable) starts = find_run_starts(set->entries, first);
    guint run_count = g_hash_table_size(starts);
    if (run_count < 2)
        return;
    LogSummary newest = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, starts);
    for (void *start; g_hash_table_iter_next(&iterator, NULL, &start);)
        if (((const LogSummary *)start)->start_unix_ns >= newest.start_unix_ns)
            newest = *(const LogSummary *)start;
    for (guint i = set->entries->len; i-- > first;)
        if (g_array_index(set->entries, LogEntry, i).summary.run_id != newest.run_id)
            g_array_remove_index_fast(set->entries, i);
    g_ptr_array_add(set->notes, g_strdup_printf("this is the newest of %u runs in %s; --all-runs sums them",
                                                run_count, g_str_equal(path, ".") ? "this directory" : path));
}

static bool add_path(LogSet *set, const char *path, bool all_runs, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(error, BAD_INPUT, "%s: %s; name a log, or a directory of logs", path, g_strerror(errno));
    if (!S_ISDIR(status.st_mode)) {
        add_file(set, path);
        return true;
    }
    guint first = set->entries->len;
    guint unreadable_count = set->unreadable->len;
    add_directory(set, path, 0);
    if (set->entries->len == first && set->unreadable->len == unreadable_count)
        note_packed_log(set, path);
    if (set->entries->len == first && set->unreadable->len == unreadable_count)
        return FAIL(error, BAD_INPUT,
                    "%s: no logs (*" LOG_SUFFIX
                    ") in this directory; make one with 'heapprof record -- COMMAND'",
                    path);
    if (!all_runs)
        keep_newest_run(set, first, path);
    return true;
}

static int compare_entries(const void *first, const void *second)
{
    const LogSummary *a = &((const LogEntry *)first)->summary;
    const LogSummary *b = &((const LogEntry *)second)->summary;
    return COMPARE(a->run_id, b->run_id) ?: COMPARE(a->start_monotonic_ns, b->start_monotonic_ns);
}

char *log_entry_identity(const LogEntry *entry)
{
    const LogSummary *summary = &entry->summary;
    return g_strdup_printf("%ju %ju %ju", (uintmax_t)summary->run_id, (uintmax_t)summary->start_monotonic_ns,
                           (uintmax_t)summary->start_unix_ns);
}

/* A log that is named twice, by any path, counts once. */
static void drop_repeats(GArray *entries)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = entries->len; i-- > 0;) {
        const LogEntry *entry = &g_array_index(entries, LogEntry, i);
        struct stat status;
        if (!entry->summary.is_portable && stat(entry->path, &status) == 0 &&
            !g_hash_table_add(seen,
                              g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)))
            g_array_remove_index_fast(entries, i);
    }
}

/* A portable copy has symbols that the original may lack, but one made during the run lacks events. */
static int rank_as_copy(const LogEntry *entry)
{
    return !entry->summary.is_portable ? 1 : entry->summary.is_running ? 0 : 2;
}

static void drop_lesser_copies(GArray *entries)
{
    g_autoptr(GHashTable) best = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *is_dropped = g_new0(bool, entries->len);
    for (guint i = 0; i < entries->len; i++) {
        const LogEntry *entry = &g_array_index(entries, LogEntry, i);
        g_autofree char *identity = log_entry_identity(entry);
        const LogEntry *rival = g_hash_table_lookup(best, identity);
        if (rival && !rival->summary.is_portable && !entry->summary.is_portable)
            continue;
        is_dropped[i] = rival && rank_as_copy(rival) >= rank_as_copy(entry);
        if (rival && !is_dropped[i])
            is_dropped[rival - &g_array_index(entries, LogEntry, 0)] = true;
        if (!is_dropped[i])
            g_hash_table_insert(best, g_steal_pointer(&identity), (void *)entry);
    }
    for (guint i = entries->len; i-- > 0;)
        if (is_dropped[i])
            g_array_remove_index_fast(entries, i);
}

LogSet *log_set_choose(const char *const *paths, bool all_runs, GError **error)
{
    g_autoptr(LogSet) set = g_new(LogSet, 1);
    set->entries = array_of(sizeof(LogEntry), entry_clear);
    set->unreadable = g_ptr_array_new_with_free_func(g_free);
    set->notes = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++)
        if (!add_path(set, *paths, all_runs, error))
            return NULL;
    if (!set->entries->len) {
        g_set_error_literal(error, HEAPPROF_ERROR, HEAPPROF_ERROR_BAD_LOG,
                            set->unreadable->len ? set->unreadable->pdata[0] : "no log was named");
        return NULL;
    }
    drop_repeats(set->entries);
    drop_lesser_copies(set->entries);
    g_array_sort(set->entries, compare_entries);
    const LogSummary *start = NULL;
    for (guint i = 0; i < set->entries->len; i++) {
        LogEntry *entry = &g_array_index(set->entries, LogEntry, i);
        if (!start || start->run_id != entry->summary.run_id)
            start = &entry->summary;
        entry->offset_ns = entry->summary.start_monotonic_ns - start->start_monotonic_ns;
    }
    return g_steal_pointer(&set);
}

LogSet *log_set_of_run(const char *directory, uint64_t run_id)
{
    g_autoptr(LogSet) set = log_set_choose((const char *[]){directory, NULL}, true, NULL);
    if (!set)
        return NULL;
    for (guint i = set->entries->len; i-- > 0;)
        if (g_array_index(set->entries, LogEntry, i).summary.run_id != run_id)
            g_array_remove_index(set->entries, i);
    g_ptr_array_set_size(set->unreadable, 0);
    return set->entries->len ? g_steal_pointer(&set) : NULL;
}
