/* Reads the memory limits of the process's control group and of those above it, in both versions. */
#include "preload/logfile/memory_limit.h"

#include "preload/sys/amounts.h"
#include "preload/sys/compiler.h"
#include "preload/sys/kernel.h"
#include "preload/sys/proc_file.h"
#include "preload/sys/text.h"

#include <limits.h>
#include <string.h>
#include <sys/statfs.h>

enum { LIMIT_PER_SHARE = 8 };

/* Version 1 gives a huge number where version 2 says "max". */
#define NO_LIMIT_BYTES ((uint64_t)1 << 60)

typedef struct {
    const char *mount_point;
    const char *marker; /* what stands before the group's path in /proc/self/cgroup */
    const char *limit_files[2];
    const char *usage_file;
    const char *stat_prefix; /* of the figures in memory.stat that include the groups below */
} Version;

static const Version versions[] = {
    {"/sys/fs/cgroup/memory", ":memory:", {"memory.limit_in_bytes"}, "memory.usage_in_bytes", "total_"},
    {"/sys/fs/cgroup", "::", {"memory.max", "memory.high"}, "memory.current", ""},
};

typedef struct {
    const Version *version;
    char path[PATH_MAX];      /* of its directory; empty if the process is in no group of this version */
    uint64_t droppable_bytes; /* caches, which the kernel gives up before it kills */
    uint64_t shared_bytes;    /* tmpfs files and other shared memory */
} Group;

static bool read_membership_line(const char *line, void *context)
{
    Group *group = context;
    text_read_number(&line, 10);
    const char *path = text_after(line, group->version->marker);
    if (!path)
        return true;
    Text text = text_over(group->path, sizeof group->path);
    text_add(&text, group->version->mount_point);
    text_add(&text, path[0] && path[1] ? path : "");
    return false;
}

static bool read_number_line(const char *line, void *number)
{
    if (*line >= '0' && *line <= '9')
        *(uint64_t *)number = text_read_number(&line, 10);
    return false;
}

static bool read_stat_line(const char *line, void *context)
{
    Group *group = context;
    const char *name = text_after(line, group->version->stat_prefix);
    const char *value = NULL;
    if (!name)
        return true;
    if ((value = text_after(name, "shmem ")))
        group->shared_bytes = text_read_number(&value, 10);
    else if ((value = text_after(name, "active_file ")) || (value = text_after(name, "inactive_file ")) ||
             (value = text_after(name, "slab_reclaimable ")))
        group->droppable_bytes += text_read_number(&value, 10);
    return true;
}

static void read_file(const Group *group, const char *name, ProcLineVisitor visit, void *context)
{
    char path[PATH_MAX];
    Text text = text_over(path, sizeof path);
    text_add(&text, group->path);
    text_add(&text, "/");
    text_add(&text, name);
    proc_file_read(path, visit, context);
}

/* What the files of a tmpfs take, whoever pays for them; UINT64_MAX if it does not say. */
static uint64_t used_bytes_of(const char *directory)
{
    struct statfs system = {0};
    KERNEL(SYS_statfs, directory, &system);
    return system.f_blocks ? (system.f_blocks - system.f_bfree) * (uint64_t)system.f_bsize : UINT64_MAX;
}

static uint64_t room_in_group(Group *group, const char *directory)
{
    const Version *version = group->version;
    uint64_t limit_bytes = NO_LIMIT_BYTES;
    for (size_t i = 0; i < COUNT_OF(version->limit_files) && version->limit_files[i]; i++) {
        uint64_t bytes = NO_LIMIT_BYTES;
        read_file(group, version->limit_files[i], read_number_line, &bytes);
        limit_bytes = smaller(limit_bytes, bytes);
    }
    if (limit_bytes == NO_LIMIT_BYTES)
        return UINT64_MAX;
    uint64_t used_bytes = 0;
    group->droppable_bytes = group->shared_bytes = 0;
    read_file(group, version->usage_file, read_number_line, &used_bytes);
    read_file(group, "memory.stat", read_stat_line, group);
    uint64_t share_bytes = limit_bytes / LIMIT_PER_SHARE;
    uint64_t free_bytes = less(limit_bytes, less(used_bytes, group->droppable_bytes));
    /* Each of these two includes the group's logs, and other things besides. */
    uint64_t log_bytes = smaller(group->shared_bytes, used_bytes_of(directory));
    return smaller(less(share_bytes, log_bytes), less(free_bytes, share_bytes));
}

/* A container may see its own group at the mount point, so groups that are missing are skipped. */
uint64_t memory_limit_room_for_logs(const char *directory)
{
    uint64_t room_bytes = UINT64_MAX;
    for (const Version *version = versions; version < versions + COUNT_OF(versions); version++) {
        Group group = {.version = version};
        proc_file_read("/proc/self/cgroup", read_membership_line, &group);
        for (; text_after(group.path, version->mount_point); *strrchr(group.path, '/') = '\0')
            room_bytes = smaller(room_bytes, room_in_group(&group, directory));
    }
    return room_bytes;
}
