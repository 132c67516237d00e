/* Lists the directory when it has changed, and keeps the logs by the pid in their names. */
#include "companion/watch/log_directory.h"

#include "analyzer/base/amounts.h"
#include "companion/watch/cpu_budget.h"

#include <sys/stat.h>

enum {
    MOST_FIRST_LOOKS = 256, /* in one round, since the directory may be full of older runs */
    FILE_TIME_STEP_S = 2,   /* the coarsest of any file system */
    MEMORY_MS = 60000,      /* for how long a process that nobody claims is remembered */
};

typedef struct {
    char *path;
    time_t settled_time; /* its time of change when it was listed, if that was long enough before; else 0 */
} Folder;

struct LogDirectory {
    uint64_t run_id;
    GArray *folders;           /* Folder: the directory, and those of programs that gave up root */
    GHashTable *by_name;       /* WatchedLog, which this owns */
    GHashTable *by_named_pid;  /* to a GSList of WatchedLogs */
    GHashTable *newest_by_pid; /* LoggedProcess */
    GPtrArray *unfinished;     /* the WatchedLogs that may have a writer */
    WatchedLog *any;
    uint64_t forgotten_ns;
    bool may_wait;
    bool has_listed; /* these two in this round */
    bool has_read_all;
};

static void folder_clear(void *folder)
{
    g_free(((Folder *)folder)->path);
}

LogDirectory *log_directory_new(const char *path, uint64_t run_id)
{
    LogDirectory *directory = g_new(LogDirectory, 1);
    *directory = (LogDirectory){
        .run_id = run_id,
        .folders = g_array_new(FALSE, FALSE, sizeof(Folder)),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)watched_log_free),
        .by_named_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free),
        .newest_by_pid = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release),
        .unfinished = g_ptr_array_new(),
        .forgotten_ns = clock_now_ns(),
    };
    g_array_set_clear_func(directory->folders, folder_clear);
    g_array_append_val(directory->folders, (Folder){.path = g_strdup(path)});
    return directory;
}

static void flush_log(void *name G_GNUC_UNUSED, void *log, void *unused G_GNUC_UNUSED)
{
    if (((WatchedLog *)log)->waiting.length)
        watched_log_flush(log);
}

void log_directory_close(LogDirectory *directory)
{
    g_hash_table_foreach(directory->by_name, flush_log, NULL);
    g_array_unref(directory->folders);
    g_hash_table_unref(directory->by_name);
    g_hash_table_unref(directory->by_named_pid);
    g_hash_table_unref(directory->newest_by_pid);
    g_ptr_array_unref(directory->unfinished);
    g_free(directory);
}

static void tend_log(void *name, void *log, void *before_ns)
{
    watched_log_forget(log, *(uint64_t *)before_ns);
    flush_log(name, log, NULL);
}

void log_directory_begin_round(LogDirectory *directory, bool may_wait)
{
    directory->may_wait = may_wait;
    directory->has_listed = directory->has_read_all = false;
    if (clock_now_ns() - directory->forgotten_ns < MEMORY_MS * MS_NS)
        return;
    g_hash_table_foreach(directory->by_name, tend_log, &directory->forgotten_ns);
    directory->forgotten_ns = clock_now_ns();
}

/* A name ends in `.PID.heapprof` or `.PID.N.heapprof`, so either of its last two numbers may be the pid. */
static void add_log(LogDirectory *directory, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    WatchedLog *log = watched_log_new(path, directory->run_id, directory->newest_by_pid);
    g_hash_table_insert(directory->by_name, strrchr(log->path, '/') + 1, log);
    g_ptr_array_add(directory->unfinished, log);
    const char *end = name + strlen(name) - strlen(LOG_SUFFIX);
    for (int i = 0; i < 2 && (end = g_strrstr_len(name, end - name, ".")); i++) {
        void *pid = GUINT_TO_POINTER(strtoul(end + 1, NULL, 10));
        GSList *logs = g_hash_table_lookup(directory->by_named_pid, pid);
        g_hash_table_steal(directory->by_named_pid, pid);
        g_hash_table_insert(directory->by_named_pid, pid, g_slist_prepend(logs, log));
    }
}

static void add_folder(LogDirectory *directory, const char *parent, const char *name)
{
    g_autofree char *suffix = g_strdup_printf(".%016jx" LOG_FOLDER_SUFFIX, (uintmax_t)directory->run_id);
    g_autofree char *path = g_build_filename(parent, name, NULL);
    for (guint i = 0; i < directory->folders->len; i++)
        if (g_str_equal(g_array_index(directory->folders, Folder, i).path, path))
            return;
    if (g_str_has_suffix(name, suffix) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        g_array_append_val(directory->folders, (Folder){.path = g_steal_pointer(&path)});
}

static void list_folder(LogDirectory *directory, guint index)
{
    Folder *folder = &g_array_index(directory->folders, Folder, index);
    const char *path = folder->path;
    struct stat status;
    if (stat(path, &status) != 0 || (folder->settled_time && status.st_mtime == folder->settled_time))
        return;
    folder->settled_time = time(NULL) - status.st_mtime > FILE_TIME_STEP_S ? status.st_mtime : 0;
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_suffix(name, LOG_SUFFIX) && !g_hash_table_contains(directory->by_name, name))
            add_log(directory, path, name);
        else if (index == 0 && g_str_has_suffix(name, LOG_FOLDER_SUFFIX))
            add_folder(directory, path, name);
    }
}

static void list_once(LogDirectory *directory)
{
    for (guint i = 0; !directory->has_listed && i < directory->folders->len; i++)
        list_folder(directory, i);
    directory->has_listed = true;
}

static void note_read(LogDirectory *directory, WatchedLog *log)
{
    if (log->start_ns && !log->is_foreign && (!directory->any || directory->any->is_cut))
        directory->any = log;
}

/* The newest names come first. */
static void read_all_once(LogDirectory *directory)
{
    unsigned first_looks = 0;
    for (guint i = directory->unfinished->len; !directory->has_read_all && i-- > 0;) {
        WatchedLog *log = directory->unfinished->pdata[i];
        if (!log->start_ns && ++first_looks > MOST_FIRST_LOOKS)
            continue;
        if (log->user_count || watched_log_may_be_running(log))
            watched_log_refresh(log, directory->may_wait);
        else
            g_ptr_array_remove_index(directory->unfinished, i);
        note_read(directory, log);
    }
    directory->has_read_all = true;
}

LoggedProcess *log_directory_find_process(LogDirectory *directory, uint32_t pid, LookUp look)
{
    if (look != LOOK_AT_KNOWN)
        list_once(directory);
    if (look == LOOK_EVERYWHERE)
        read_all_once(directory);
    const GSList *named =
        look == LOOK_BY_NAME ? g_hash_table_lookup(directory->by_named_pid, GUINT_TO_POINTER(pid)) : NULL;
    for (; named; named = named->next) {
        watched_log_refresh(named->data, directory->may_wait);
        note_read(directory, named->data);
    }
    return g_hash_table_lookup(directory->newest_by_pid, GUINT_TO_POINTER(pid));
}

WatchedLog *log_directory_find_mapped(LogDirectory *directory, const char *mappings)
{
    list_once(directory);
    for (const char *end = mappings; (end = strstr(end, LOG_SUFFIX "\n")); end++) {
        const char *slash = g_strrstr_len(mappings, end - mappings, "/");
        g_autofree char *name =
            slash ? g_strndup(slash + 1, (gsize)(end - slash) - 1 + strlen(LOG_SUFFIX)) : NULL;
        WatchedLog *log = name ? g_hash_table_lookup(directory->by_name, name) : NULL;
        if (log && watched_log_refresh(log, directory->may_wait))
            return log;
    }
    return NULL;
}

WatchedLog *log_directory_find_path(LogDirectory *directory, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    if (!g_hash_table_contains(directory->by_name, name))
        add_log(directory, folder, name);
    WatchedLog *log = g_hash_table_lookup(directory->by_name, name);
    return log->start_ns || watched_log_refresh(log, true) ? log : NULL;
}

WatchedLog *log_directory_find_any(LogDirectory *directory)
{
    if (!directory->any) {
        list_once(directory);
        read_all_once(directory);
    }
    return directory->any;
}
