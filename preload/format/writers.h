/*
 * Who may still write to a log. There are two checks, and a log is shortened only if both find no writer.
 *
 * The lock. Each writer holds a shared lock on the open file, and its mappings keep that file open. This
 * needs no descriptor, passes to forked children and ends with the process, in any namespace. But on some
 * file systems, such as overlayfs, a mapping keeps another file open, and the lock ends with the descriptor.
 *
 * The list. Unless the file system is known to keep the lock, the writers also enter themselves in the
 * header; see LogWriters. A process adds a writer only while it is one itself, or while it holds the shared
 * lock through a descriptor. So an empty list stays empty for the holder of the exclusive lock.
 */
#pragma once

#include "preload/format/file_io.h"
#include "preload/format/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* `type` is F_RDLCK for a writer, which waits for a trim to end, or F_WRLCK for a trim, which never waits. */
static inline bool log_lock(int fd, short type)
{
    struct flock lock = {.l_type = type};
    return LOG_SYSTEM_CALL(SYS_fcntl, fd, type == F_RDLCK ? F_OFD_SETLKW : F_OFD_SETLK, &lock) == 0;
}

static inline bool log_is_locked_by_writer(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return LOG_SYSTEM_CALL(SYS_fcntl, fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK;
}

/* The number of the caller's pid namespace, or 0 if /proc does not tell. */
static inline uint32_t log_own_pid_namespace(void)
{
    struct stat status = {0};
    LOG_SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
    return (uint32_t)status.st_ino;
}

static inline bool log_writers_share_namespace(const LogWriters *writers)
{
    return writers->pid_namespace && writers->pid_namespace == log_own_pid_namespace();
}

/* True only if the kernel says that no process in the caller's namespace has this pid. Sends no signal. */
static inline bool log_pid_is_unused(uint32_t pid)
{
    return LOG_SYSTEM_CALL(SYS_tgkill, pid, pid, 0) == -ESRCH;
}

/*
 * Whether the list proves that every writer has left or died. `is_same_namespace` says that the caller lives
 * in the list's pid namespace; from any other, a listed pid proves nothing.
 */
static inline bool log_writers_are_gone(int fd, bool is_same_namespace)
{
    LogWriters before;
    LogWriters after;
    if (!log_read_at(fd, &before, sizeof before, offsetof(LogHeader, writers)))
        return false;
    if (!before.is_in_use)
        return true;
    if (before.unlisted_count)
        return false;
    for (size_t i = 0; i < LOG_MAX_LISTED_WRITERS; i++)
        if (before.pids[i] && !(is_same_namespace && log_pid_is_unused(before.pids[i])))
            return false;
    /* A writer may have forked after we read the list and died before we asked about it. */
    return log_read_at(fd, &after, sizeof after, offsetof(LogHeader, writers)) &&
           memcmp(&before, &after, sizeof before) == 0;
}

/*
 * Takes the exclusive lock, and returns whether the file may now be shortened. The list is read before the
 * lock too: a process that took the lock in vain could keep the last writer from getting it.
 */
static inline bool log_lock_if_abandoned(int fd, bool is_same_namespace)
{
    return log_writers_are_gone(fd, is_same_namespace) && log_lock(fd, F_WRLCK) &&
           log_writers_are_gone(fd, is_same_namespace);
}
