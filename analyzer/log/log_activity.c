/* Looks for a log's writers: by their lock, and then among the processes that /proc shows. */
#include "analyzer/log/log_activity.h"

#include "analyzer/base/proc_file.h"
#include "analyzer/base/process_stat.h"
#include "preload/format/writers.h"

#include <glib.h>
#include <stdlib.h>

/* The kernel writes a changed page back within 30 s, and the next store to it moves the file's time. */
enum { QUIET_LOG_S = 60 };

/* The initial pid namespace, from which every process can be seen, has this number on all machines. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

typedef enum { WRITERS_GONE, WRITERS_UNKNOWN, WRITERS_ALIVE } Search;

/* False for a zombie, and for a process that started after the last writer joined: it only reuses a pid. */
static bool may_be_writer(const LogWriters *writers, pid_t pid)
{
    ProcessStat stat;
    if (!process_stat_read(pid, &stat))
        return !log_pid_is_unused((uint32_t)pid);
    return !stat.is_zombie && stat.start_ticks / (uint64_t)sysconf(_SC_CLK_TCK) <= writers->last_join_boot_s;
}

/* The pid that a process has in its own namespace, or 0 if that is the namespace which /proc shows. */
static uint32_t inner_pid_of(const char *process)
{
    ProcFile status;
    g_autofree char *path = g_strdup_printf("/proc/%s/status", process);
    proc_file_read(&status, path);
    const char *last = strrchr(proc_file_text(&status, "NSpid"), '\t');
    return last ? (uint32_t)g_ascii_strtoull(last, NULL, 10) : 0;
}

static bool is_listed(const LogWriters *writers, uint32_t pid)
{
    for (size_t i = 0; pid && i < LOG_MAX_LISTED_WRITERS; i++)
        if (writers->pids[i] == pid)
            return true;
    return false;
}

static Search search_own_namespace(const LogWriters *writers)
{
    for (size_t i = 0; i < LOG_MAX_LISTED_WRITERS; i++)
        if (writers->pids[i] && may_be_writer(writers, (pid_t)writers->pids[i]))
            return WRITERS_ALIVE;
    return WRITERS_GONE;
}

/* Finding no writer proves something only if the writers' namespace lies below ours. */
static Search search_inner_namespaces(const LogWriters *writers)
{
    bool is_below = writers->pid_namespace && writers->pid_namespace != FIRST_PID_NAMESPACE &&
                    log_own_pid_namespace() == FIRST_PID_NAMESPACE;
    bool has_doubtful = false;
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_autofree char *link = g_strdup_printf("/proc/%d/ns/pid", pid);
        struct stat status;
        bool is_known = stat(link, &status) == 0;
        if (!pid || (is_known && status.st_ino != writers->pid_namespace))
            continue;
        is_below |= is_known;
        if (!is_listed(writers, inner_pid_of(name)) || !may_be_writer(writers, pid))
            continue;
        if (is_known)
            return WRITERS_ALIVE;
        has_doubtful = true;
    }
    return is_below && !has_doubtful ? WRITERS_GONE : WRITERS_UNKNOWN;
}

static Search search_list(const LogWriters *writers)
{
    static const uint32_t no_pids[LOG_MAX_LISTED_WRITERS];
    Search found = WRITERS_GONE;
    if (memcmp(writers->pids, no_pids, sizeof no_pids) != 0)
        found = log_writers_share_namespace(writers) && !inner_pid_of("self")
                    ? search_own_namespace(writers)
                    : search_inner_namespaces(writers);
    return found == WRITERS_GONE && writers->unlisted_count ? WRITERS_UNKNOWN : found;
}

LogActivity log_activity_of(int fd)
{
    if (log_is_locked_by_writer(fd))
        return (LogActivity){.is_running = true};
    struct stat file;
    LogWriters writers = {0};
    LogWriters searched = {0};
    Search found = WRITERS_GONE;
    /* A writer may fork and exit during the search, so the list is read until it has stayed the same. */
    while (found != WRITERS_ALIVE &&
           log_read_at(fd, &writers, sizeof writers, offsetof(LogHeader, writers)) && writers.is_in_use &&
           memcmp(&writers, &searched, sizeof writers) != 0) {
        /* A copy of a log has the list of the original, but no writers. */
        if (fstat(fd, &file) != 0 || (writers.inode && writers.inode != (uint32_t)file.st_ino))
            return (LogActivity){0};
        searched = writers;
        found = search_list(&writers);
        if (found == WRITERS_UNKNOWN)
            return (LogActivity){time(NULL) - file.st_mtime < QUIET_LOG_S, true};
    }
    return (LogActivity){.is_running = found == WRITERS_ALIVE};
}
