/* Remembers logs by their paths, and those of a portable file by their identities. */
#include "analyzer/load/log_finder.h"

#include "analyzer/load/open_log.h"

LogFinder log_finder_make(void)
{
    return (LogFinder){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free)};
}

void log_finder_clear(LogFinder *finder)
{
    g_hash_table_unref(finder->paths);
    g_hash_table_unref(finder->run_starts);
}

void log_finder_add_new(LogFinder *finder, const LogSet *logs, bool takes_any_run, GQueue *queue)
{
    for (guint i = 0; i < logs->entries->len; i++) {
        const LogEntry *entry = &g_array_index(logs->entries, LogEntry, i);
        const LogSummary *summary = &entry->summary;
        uint64_t *start_ns = g_hash_table_lookup(finder->run_starts, &summary->run_id);
        g_autofree char *identity = log_entry_identity(entry);
        if ((!start_ns && !takes_any_run) ||
            g_hash_table_contains(finder->paths, summary->is_portable ? identity : entry->path))
            continue;
        if (!start_ns) {
            start_ns = g_new(uint64_t, 1);
            *start_ns = summary->start_monotonic_ns - entry->offset_ns;
            g_hash_table_insert(finder->run_starts, g_memdup2(&summary->run_id, sizeof(uint64_t)), start_ns);
        }
        OpenLog *log = g_new0(OpenLog, 1);
        log->path = g_strdup(entry->path);
        log->offset_ns = amount_less(summary->start_monotonic_ns, *start_ns);
        log->file_offset = entry->file_offset;
        g_hash_table_add(finder->paths, g_strdup(log->path));
        g_hash_table_add(finder->paths, g_steal_pointer(&identity));
        g_queue_push_tail(queue, log);
    }
}
