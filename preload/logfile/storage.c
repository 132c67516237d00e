/*
 * Tells file systems apart. Stores are safe only where a page is overwritten in place. One that copies on
 * write needs new space whenever a page that was written back changes again, and XFS becomes such a file
 * system as soon as anyone copies the log. A network or FUSE file system can fail at any time.
 */
#include "preload/logfile/storage.h"

#include "preload/sys/kernel.h"

#include <errno.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

/* Not in every version of linux/magic.h. */
#define MAGIC_OF_BCACHEFS 0xca451a4eU
#define MAGIC_OF_CEPH 0x00c36400U
#define MAGIC_OF_ZFS 0x2fc12fc1U

/* The size of a tmpfs directory is this much for each entry. */
enum { TMPFS_ENTRY_BYTES = 20 };

/* Only file systems on a local disk can say where a file's blocks lie. */
static bool lacks_block_map(int fd)
{
    struct fiemap request = {.fm_length = 1};
    long result = KERNEL(SYS_ioctl, fd, FS_IOC_FIEMAP, &request);
    return result == -EOPNOTSUPP || result == -ENOTTY;
}

/* No other file system sets this flag. */
static bool has_ext4_extents(int fd)
{
    long flags = 0;
    return KERNEL(SYS_ioctl, fd, FS_IOC_GETFLAGS, &flags) == 0 && flags & FS_EXTENT_FL;
}

static bool is_tmpfs_directory(const char *directory)
{
    struct stat status = {0};
    return KERNEL(SYS_newfstatat, AT_FDCWD, directory, &status, 0) == 0 && status.st_blocks == 0 &&
           status.st_size > 0 && status.st_size % TMPFS_ENTRY_BYTES == 0;
}

/* overlayfs hides the type of its upper layer, and in a container that layer's path leads nowhere. */
static Storage storage_under_overlay(int fd, const char *directory)
{
    if (!lacks_block_map(fd))
        return (Storage){.has_safe_stores = has_ext4_extents(fd), .has_holes = true};
    bool is_tmpfs = is_tmpfs_directory(directory);
    return (Storage){.has_safe_stores = is_tmpfs, .has_holes = true, .is_memory = is_tmpfs};
}

Storage storage_of(int fd, const char *directory)
{
    struct statfs system = {0};
    KERNEL(SYS_fstatfs, fd, &system);
    switch ((uint32_t)system.f_type) {
    case EXT4_SUPER_MAGIC:
        /* A 9p mount reports the type of its server's file system. */
        if (lacks_block_map(fd))
            return (Storage){0};
        return (Storage){.has_safe_stores = true, .keeps_locks = true, .has_holes = true};
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
        return (Storage){.has_safe_stores = true, .keeps_locks = true, .has_holes = true, .is_memory = true};
    case OVERLAYFS_SUPER_MAGIC:
        return storage_under_overlay(fd, directory);
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case MAGIC_OF_BCACHEFS:
    case MAGIC_OF_ZFS:
    case XFS_SUPER_MAGIC:
        return (Storage){.keeps_locks = true, .has_holes = true};
    case MAGIC_OF_CEPH:
    case NFS_SUPER_MAGIC:
        return (Storage){.has_holes = true, .is_remote = true};
    default:
        return (Storage){0};
    }
}
