/* Matches processes by name or pid, and finds their end from the logs' indexes alone. */
#include "analyzer/load/choice.h"

#include <string.h>

bool choice_has_process(const char *wanted, const LogInfo *info, const LogProcess *process)
{
    if (!wanted)
        return true;
    g_autofree char *pid = g_strdup_printf("%u", process->pid);
    const char *paths[] = {info->executable, info->arguments[0], pid};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        const char *slash = paths[i] ? strrchr(paths[i], '/') : NULL;
        if (g_strcmp0(paths[i], wanted) == 0 || (slash && g_str_equal(slash + 1, wanted)))
            return true;
    }
    return false;
}

uint64_t choice_end_ns(const char *wanted, const LogSet *logs)
{
    uint64_t end_ns = 0;
    for (guint i = 0; i < logs->entries->len; i++) {
        const LogEntry *entry = &g_array_index(logs->entries, LogEntry, i);
        g_autoptr(LogFile) file = log_file_open_to_read(entry->path, entry->file_offset, NULL);
        const LogInfo *info = file ? log_file_info(file) : NULL;
        for (guint j = 0; info && j < info->processes->len; j++) {
            const LogProcess *process = &g_array_index(info->processes, LogProcess, j);
            if (choice_has_process(wanted, info, process))
                end_ns = MAX(end_ns, entry->offset_ns + process->end_ns);
        }
    }
    return end_ns;
}
