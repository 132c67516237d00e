/* Reads a process's small files in /proc. */
#include "companion/watch/process_facts.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/proc_file.h"
#include "companion/watch/cpu_budget.h"

#include <sys/stat.h>
#include <unistd.h>

uint64_t process_stat_start_ns(const ProcessStat *stat)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t boot_ns = stat->start_ticks * (1000 * MS_NS / (uint64_t)sysconf(_SC_CLK_TCK));
    return amount_less(now_ns, amount_less(clock_ns(CLOCK_BOOTTIME), boot_ns));
}

uint32_t process_own_pid(pid_t pid)
{
    ProcFile status;
    proc_file_read_status(&status, pid);
    const char *last = strrchr(proc_file_text(&status, "NSpid"), '\t');
    return last ? (uint32_t)strtoul(last, NULL, 10) : (uint32_t)pid;
}

char *process_path(pid_t pid, const char *path)
{
    return g_strdup_printf("/proc/%d/root%s", pid, path);
}

bool paths_are_same_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

char *process_program(pid_t pid, const ProcessStat *stat)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    char *path = g_file_read_link(link, NULL);
    return path ? path : g_strdup(stat->name);
}

/* Inlined, it draws a false warning of a dangling pointer from gcc 12. */
__attribute__((noinline)) static char *read_text(pid_t pid, const char *name, gsize *size_bytes)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, size_bytes, NULL);
    return text;
}

char *process_text(pid_t tid, const char *name)
{
    return read_text(tid, name, NULL);
}

GArray *process_threads(pid_t pid)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        pid_t tid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_array_append_val(threads, tid);
    }
    return threads;
}

bool process_thread_lives(pid_t tid)
{
    ProcFile status;
    proc_file_read_status(&status, tid);
    const char *state = proc_file_text(&status, "State");
    return *state && *state != 'Z' && *state != 'X';
}

bool process_has_variable(pid_t pid, const char *prefix, const char *part)
{
    gsize size_bytes = 0;
    g_autofree char *all = read_text(pid, "environ", &size_bytes);
    for (const char *entry = all; all && entry < all + size_bytes; entry += strlen(entry) + 1)
        if (g_str_has_prefix(entry, prefix) && strstr(entry, part))
            return true;
    return false;
}

char *process_mappings(pid_t pid)
{
    gsize size_bytes = 0;
    g_autofree char *text = read_text(pid, "maps", &size_bytes);
    return size_bytes ? g_steal_pointer(&text) : NULL;
}
