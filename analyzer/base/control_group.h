/* The memory figures of a process's control group, in both versions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    /* These two are of the group, the process's own or one above it, that has the least room left. */
    uint64_t used_bytes;  /* less the caches that the kernel drops before it kills */
    uint64_t limit_bytes; /* 0 if no group has one; the use is then that of the process's own */
    uint64_t kill_count;  /* of the process's own group, for lack of memory, since it was made */
    bool has_kill_count;
} GroupMemory;

/* The folder of a process's group, and its version. */
typedef struct ControlGroup ControlGroup;

/* NULL if the process is in no group that counts memory, or if that is not mounted in the usual place. */
ControlGroup *control_group_of(pid_t pid);
void control_group_free(ControlGroup *group);

bool control_group_is_same(const ControlGroup *one, const ControlGroup *other);

/* Fails if the group is gone, or is the root of version 2, which counts nothing. */
bool control_group_read(const ControlGroup *group, GroupMemory *memory);
