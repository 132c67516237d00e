/* Many kernels do not list a process's children, so the parents of all processes are kept. */
#include "companion/watch/kin.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the state. */
enum { STAT_PARENT = 1, STAT_FLAGS = 6, STAT_START_TICKS = 19, STAT_STACK = 25, STAT_FIELDS };

enum { FLAG_FORKED_NO_EXEC = 0x40, LIST_LIFE_US = 50000 };

typedef struct {
    ino_t inode; /* of its folder, which is another for a new process with the same pid */
    pid_t parent;
} Known;

static GHashTable *known; /* pid to Known */
static gint64 listed_us;

bool kin_read(pid_t pid, Kin *kin)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *text = NULL;
    char *cursor = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    if (!cursor || strlen(cursor) < strlen(") S"))
        return false;
    cursor += strlen(") S");
    uint64_t fields[STAT_FIELDS];
    for (size_t i = 1; i < STAT_FIELDS; i++)
        fields[i] = strtoull(cursor, &cursor, 10);
    *kin = (Kin){(pid_t)fields[STAT_PARENT], fields[STAT_FLAGS] & FLAG_FORKED_NO_EXEC,
                 fields[STAT_START_TICKS] * 1000 / (uint64_t)sysconf(_SC_CLK_TCK), fields[STAT_STACK]};
    return true;
}

/* Only new processes are read. */
static void list_processes(void)
{
    g_autoptr(GHashTable) old = known;
    known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        const Known *was = old ? g_hash_table_lookup(old, GINT_TO_POINTER(pid)) : NULL;
        Kin kin = {.parent = was ? was->parent : 0};
        if (pid && ((was && was->inode == entry->d_ino) || kin_read(pid, &kin)))
            g_hash_table_insert(known, GINT_TO_POINTER(pid),
                                g_memdup2(&(Known){entry->d_ino, kin.parent}, sizeof(Known)));
    }
    if (folder)
        closedir(folder);
    listed_us = g_get_monotonic_time();
}

GArray *kin_list_children(pid_t parent)
{
    if (!known || g_get_monotonic_time() - listed_us > LIST_LIFE_US)
        list_processes();
    GArray *children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    GHashTableIter iterator;
    void *pid = NULL;
    void *process = NULL;
    for (g_hash_table_iter_init(&iterator, known); g_hash_table_iter_next(&iterator, &pid, &process);)
        if (((const Known *)process)->parent == parent)
            g_array_append_val(children, (pid_t){GPOINTER_TO_INT(pid)});
    return children;
}
