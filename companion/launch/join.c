/* Finds a process's log among its mappings. */
#include "companion/launch/join.h"

#include "analyzer/log/log_file.h"
#include "companion/watch/process_facts.h"
#include "companion/watch/smaps.h"

char *join_root_of(pid_t pid)
{
    g_autofree char *root = process_path(pid, "");
    return paths_are_same_file(root, "/") ? NULL : g_steal_pointer(&root);
}

/* The run's directory is above the folder of a program that gave up root. */
static char *directory_of(const char *log_path)
{
    g_autofree char *folder = g_path_get_dirname(log_path);
    return g_str_has_suffix(folder, LOG_FOLDER_SUFFIX) ? g_path_get_dirname(folder)
                                                       : g_steal_pointer(&folder);
}

bool join_find(pid_t pid, Join *join)
{
    g_autoptr(Smaps) maps = smaps_read_maps(pid);
    for (guint i = 0; maps && i < maps->entries->len; i++) {
        const SmapsEntry *entry = smaps_at(maps, i);
        if (!entry->is_shared || !g_str_has_suffix(entry->name, LOG_SUFFIX))
            continue;
        g_autofree char *inside = process_path(pid, entry->name);
        const char *path = paths_are_same_file(inside, entry->name) ? entry->name : inside;
        g_autoptr(LogFile) file = log_file_open(path, NULL);
        *join = (Join){.pid = pid};
        if (!file || log_file_info(file)->is_attached || !process_stat_read(pid, &join->stat))
            return false;
        join->directory = directory_of(path);
        join->log = log_file_info(file)->summary;
        return true;
    }
    return false;
}

static bool is_alive(const void *context)
{
    const Join *join = context;
    ProcessStat stat;
    return process_stat_read(join->pid, &stat) && !stat.is_zombie &&
           stat.start_ticks == join->stat.start_ticks;
}

void join_keep(const Join *join, const Stay *stay, KeepPlan keep)
{
    sigset_t before = stay_block_signals();
    WatchPlan plan = {join->pid, join->directory, .run_id = join->log.run_id, .keep = keep};
    RunWatch *watch = run_watch_new(&plan);
    stay_keep(stay, &plan, watch, is_alive, join);
    run_watch_finish(watch, NULL);
    stay_restore_signals(&before);
}
