/* Writes a copy of each log, and the next straight after it. */
#include "analyzer/log/portable.h"

#include "analyzer/log/log_copy.h"

struct Portable {
    const LogSet *logs;
    GPtrArray *running; /* by entry: its LogFile if it still grows, or else NULL */
};

static LogFile *open_entry(const LogSet *logs, guint index, GError **error)
{
    const LogEntry *entry = &g_array_index(logs->entries, LogEntry, index);
    return log_file_open_at(entry->path, entry->file_offset, error);
}

Portable *portable_new(const LogSet *logs)
{
    Portable *portable = g_new(Portable, 1);
    *portable = (Portable){logs, g_ptr_array_new_with_free_func((GDestroyNotify)log_file_close)};
    for (guint i = 0; i < logs->entries->len; i++)
        g_ptr_array_add(portable->running, g_array_index(logs->entries, LogEntry, i).summary.is_running
                                               ? open_entry(logs, i, NULL)
                                               : NULL);
    return portable;
}

void portable_free(Portable *portable)
{
    g_ptr_array_unref(portable->running);
    g_free(portable);
}

static bool starts_run(const GArray *entries, guint index)
{
    const LogEntry *entry = &g_array_index(entries, LogEntry, index);
    return !index || entry[-1].summary.run_id != entry->summary.run_id;
}

bool portable_write(Portable *portable, const GPtrArray *symbols, FILE *stream, GError **error)
{
    const LogSet *logs = portable->logs;
    for (guint i = 0; i < logs->entries->len; i++) {
        g_autoptr(LogFile) file = g_steal_pointer(&portable->running->pdata[i]) ?: open_entry(logs, i, error);
        if (!file)
            return false;
        /* A reader may choose one run of the file. */
        CopyPlan plan = {LOG_FLAG_PORTABLE | (i + 1 < logs->entries->len ? LOG_FLAG_CONTINUED : 0),
                         i ? NULL : logs->unreadable, starts_run(logs->entries, i) ? symbols : NULL};
        if (!log_copy_write(file, &plan, stream, error))
            return false;
    }
    return true;
}
