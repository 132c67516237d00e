/* Collects and finishes the logs of one run. */
#include "companion/launch/run_logs.h"

#include "analyzer/log/log_file.h"
#include "analyzer/log/log_finish.h"
#include "analyzer/log/log_set.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>

/* Removes the folders that programs left when they gave up root, if no log went there. */
static void remove_empty_folders(const char *directory, uint64_t run_id)
{
    g_autofree char *suffix = g_strdup_printf(".%016" PRIx64 LOG_FOLDER_SUFFIX, run_id);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *folder = g_build_filename(directory, name, NULL);
        if (g_str_has_suffix(name, suffix))
            g_rmdir(folder);
    }
}

/* A log that could not be trimmed is as long as its size limit, but most of that is a hole. */
static uint64_t used_bytes_of(const char *path)
{
    GStatBuf file;
    return g_stat(path, &file) == 0 ? (uint64_t)MIN(file.st_size, file.st_blocks * S_BLKSIZE) : 0;
}

static bool is_tmpfs(const char *directory)
{
    struct statfs system;
    return statfs(directory, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

RunLogs run_logs_finish(const char *directory, uint64_t run_id, RemarkFunction remark)
{
    RunLogs logs = {.paths = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(LogSet) set = log_set_of_run(directory, run_id);
    if (!set) {
        remove_empty_folders(directory, run_id);
        return logs;
    }
    const GArray *found = set->entries;
    uint64_t largest_bytes = 0;
    for (guint i = 0; i < found->len; i++) {
        const LogEntry *log = &g_array_index(found, LogEntry, i);
        g_autoptr(GError) error = NULL;
        if (!log_finish(log->path, &error))
            remark("%s", error->message);
        uint64_t size_bytes = used_bytes_of(log->path);
        largest_bytes = MAX(largest_bytes, size_bytes);
        if (log->summary.is_running)
            logs.running_count++;
        else
            logs.total_bytes += size_bytes;
        g_ptr_array_add(logs.paths, g_strdup(log->path));
    }
    logs.has_filled_memory = logs.total_bytes >= LOG_IN_MEMORY_WARNING_BYTES &&
                             largest_bytes < LOG_IN_MEMORY_WARNING_BYTES && is_tmpfs(directory);
    /* A process that still runs may yet start a program that needs its folder. */
    if (logs.running_count == 0)
        remove_empty_folders(directory, run_id);
    return logs;
}

void run_logs_clear(RunLogs *logs)
{
    g_clear_pointer(&logs->paths, g_ptr_array_unref);
}
