/* Finds a control group through /proc/PID/cgroup, and reads its files. */
#include "analyzer/base/control_group.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/proc_file.h"

#include <glib.h>

/* Version 1 gives a huge number where version 2 says "max". */
#define NO_LIMIT_BYTES ((uint64_t)1 << 60)

typedef struct {
    const char *mount_point;
    const char *marker; /* what stands before the group's path in /proc/PID/cgroup */
    const char *limit_file;
    const char *usage_file;
    const char *events_file;
    const char *caches[3]; /* fields of memory.stat */
} Version;

static const Version versions[] = {
    {"/sys/fs/cgroup/memory",
     ":memory:/",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     "memory.oom_control",
     {"total_active_file", "total_inactive_file"}},
    {"/sys/fs/cgroup",
     "0::/",
     "memory.max",
     "memory.current",
     "memory.events",
     {"active_file", "inactive_file", "slab_reclaimable"}},
};

struct ControlGroup {
    const Version *version;
    char *folder;
};

ControlGroup *control_group_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    for (const Version *version = versions; version < versions + G_N_ELEMENTS(versions); version++) {
        char *name = strstr(text, version->marker);
        if (!name)
            continue;
        name += strlen(version->marker);
        name[strcspn(name, "\n")] = '\0';
        /* The group lies outside our namespace of groups. */
        if (g_str_has_prefix(name, ".."))
            return NULL;
        ControlGroup *group = g_new(ControlGroup, 1);
        *group = (ControlGroup){version, g_build_filename(version->mount_point, name, NULL)};
        return group;
    }
    return NULL;
}

void control_group_free(ControlGroup *group)
{
    if (group)
        g_free(group->folder);
    g_free(group);
}

bool control_group_is_same(const ControlGroup *one, const ControlGroup *other)
{
    return g_str_equal(one->folder, other->folder);
}

static bool read_file(ProcFile *file, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return proc_file_read(file, path);
}

static bool read_use(const Version *version, const char *folder, uint64_t *used_bytes)
{
    ProcFile file;
    if (!read_file(&file, folder, version->usage_file))
        return false;
    *used_bytes = proc_file_number(&file, NULL, 0);
    read_file(&file, folder, "memory.stat");
    for (size_t i = 0; i < G_N_ELEMENTS(version->caches) && version->caches[i]; i++)
        *used_bytes = amount_less(*used_bytes, proc_file_number(&file, version->caches[i], 0));
    return true;
}

/* Returns false if the folder is no group with figures. */
static bool add_level(const Version *version, const char *folder, bool is_own, GroupMemory *memory)
{
    ProcFile file;
    read_file(&file, folder, version->limit_file);
    uint64_t limit_bytes = proc_file_number(&file, NULL, NO_LIMIT_BYTES);
    uint64_t used_bytes = 0;
    bool has_limit = limit_bytes < NO_LIMIT_BYTES;
    if ((!is_own && !has_limit) || !read_use(version, folder, &used_bytes))
        return false;
    if (!memory->limit_bytes ||
        amount_less(limit_bytes, used_bytes) < amount_less(memory->limit_bytes, memory->used_bytes)) {
        memory->used_bytes = used_bytes;
        memory->limit_bytes = has_limit ? limit_bytes : 0;
    }
    if (is_own && read_file(&file, folder, version->events_file)) {
        memory->has_kill_count = *proc_file_text(&file, "oom_kill");
        memory->kill_count = proc_file_number(&file, "oom_kill", 0);
    }
    return true;
}

/* A container may see its own group at the mount point, so groups that are missing are skipped. */
bool control_group_read(const ControlGroup *group, GroupMemory *memory)
{
    *memory = (GroupMemory){0};
    bool has_own = false;
    g_autofree char *folder = g_strdup(group->folder);
    for (; g_str_has_prefix(folder, group->version->mount_point); *strrchr(folder, '/') = '\0')
        has_own |= add_level(group->version, folder, !has_own, memory);
    return has_own;
}
