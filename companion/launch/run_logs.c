/* Collects and finishes the logs of one run. */
#include "companion/launch/run_logs.h"

#include "analyzer/log/log_file.h"
#include "analyzer/log/log_finish.h"
#include "analyzer/log/log_set.h"

#include <glib/gstdio.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/wait.h>

/* Returns the run's logs, oldest first, or NULL if the directory holds no log at all. */
static LogSet *find_logs(const char *directory, uint64_t run_id)
{
    LogSet *set = log_set_choose((const char *[]){directory, NULL}, true, NULL);
    for (guint i = set ? set->entries->len : 0; i-- > 0;)
        if (g_array_index(set->entries, LogEntry, i).summary.run_id != run_id)
            g_array_remove_index(set->entries, i);
    return set;
}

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

/* A log's name ends in `.PID.heapprof` or `.PID.N.heapprof`. */
static const LogEntry *last_image_of(const GArray *found, pid_t pid)
{
    g_autofree char *pattern = g_strdup_printf("\\.%d(\\.\\d+)?\\" LOG_SUFFIX "$", pid);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (guint i = found->len; i-- > 0;)
        if (g_regex_match(regex, g_array_index(found, LogEntry, i).path, 0, NULL))
            return &g_array_index(found, LogEntry, i);
    return NULL;
}

static bool started_nothing(const char *path)
{
    g_autoptr(LogFile) file = log_file_open(path, NULL);
    return file && log_file_info(file)->processes->len == 1 && log_file_info(file)->children->len == 0;
}

static LogEnding ending_for(const LogEntry *log, const ChildEnd *end, bool is_only_image)
{
    LogEnding ending = {
        .pid = (uint32_t)end->pid, .wait_status = end->wait_status, .monotonic_ns = end->monotonic_ns};
    for (guint i = end->rss_readings->len; i-- > 0;) {
        const OutsideReading *reading = &g_array_index(end->rss_readings, OutsideReading, i);
        if (reading->monotonic_ns < log->summary.start_monotonic_ns)
            break;
        ending.readings = reading;
        ending.reading_count++;
        ending.peak_rss_bytes = MAX(ending.peak_rss_bytes, reading->peak_rss_bytes);
    }
    /* The kernel's figure also covers the moments after our last reading, but may be another program's. */
    if (is_only_image && WIFSIGNALED(end->wait_status) && started_nothing(log->path))
        ending.peak_rss_bytes = MAX(ending.peak_rss_bytes, end->lifetime_peak_rss_bytes);
    return ending;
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

RunLogs run_logs_finish(const char *directory, uint64_t run_id, const ChildEnd *end, bool was_cargo,
                        RemarkFunction remark)
{
    RunLogs logs = {.paths = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(LogSet) set = find_logs(directory, run_id);
    if (!set)
        return logs;
    const GArray *found = set->entries;
    const LogEntry *last_image = end ? last_image_of(found, end->pid) : NULL;
    uint64_t largest_bytes = 0;
    for (guint i = 0; i < found->len; i++) {
        const LogEntry *log = &g_array_index(found, LogEntry, i);
        LogEnding ending = {0};
        if (log == last_image)
            ending = ending_for(log, end, found->len == 1 && !was_cargo);
        g_autoptr(GError) error = NULL;
        if (!log_finish(log->path, log == last_image ? &ending : NULL, &error))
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
