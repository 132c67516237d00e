/* Reads the free memory of the machine, and of version 2 control groups. */
#include "analyzer/simulate/memory_room.h"

#include "analyzer/base/proc_file.h"

#include <glib.h>
#include <string.h>

static uint64_t read_number(const char *folder, const char *name, const char *field, uint64_t otherwise)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    ProcFile file;
    proc_file_read(&file, path);
    return proc_file_number(&file, field, otherwise);
}

uint64_t memory_room_bytes(void)
{
    uint64_t room_bytes = read_number("/proc", "meminfo", "MemAvailable", UINT64_MAX);
    g_autofree char *groups = NULL;
    char *group =
        g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL) ? strstr(groups, "0::/") : NULL;
    if (!group)
        return room_bytes;
    group[strcspn(group, "\n")] = '\0';
    g_autofree char *path = g_strconcat(group + strlen("0::"), "/", NULL);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        g_autofree char *folder = g_strconcat("/sys/fs/cgroup", path, NULL);
        uint64_t limit_bytes = read_number(folder, "memory.max", NULL, UINT64_MAX);
        /* The rest of what a group uses is mostly cached files, which give way. */
        uint64_t used_bytes = read_number(folder, "memory.stat", "anon", 0);
        room_bytes = MIN(room_bytes, limit_bytes - MIN(limit_bytes, used_bytes));
    }
    return room_bytes;
}
