/* Reads files of /proc. */
#include "preload/sys/proc_file.h"

#include "preload/sys/kernel.h"

#include <string.h>
#include <sys/stat.h>

/* Far above what a small program uses, yet within the kernel's first table of 64, which is slow to grow. */
enum { OUT_OF_THE_WAY = 56 };

typedef struct {
    int fd;
    struct stat identity;
} ProcFile;

static bool proc_file_open(ProcFile *file, const char *path)
{
    *file = (ProcFile){.fd = kernel_open(path, O_RDONLY)};
    long moved = file->fd >= 0 && file->fd < OUT_OF_THE_WAY
                     ? KERNEL(SYS_fcntl, file->fd, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY)
                     : -1;
    if (moved >= 0) {
        KERNEL(SYS_close, file->fd);
        file->fd = (int)moved;
    }
    if (file->fd >= 0)
        KERNEL(SYS_fstat, file->fd, &file->identity);
    return file->fd >= 0;
}

/* Returns whether the descriptor was still ours. */
static bool proc_file_close(const ProcFile *file)
{
    struct stat now;
    bool is_ours = KERNEL(SYS_fstat, file->fd, &now) != 0 || !file->identity.st_ino ||
                   (now.st_dev == file->identity.st_dev && now.st_ino == file->identity.st_ino);
    if (is_ours)
        KERNEL(SYS_close, file->fd);
    return is_ours;
}

bool proc_file_read_at(const char *path, void *data, size_t size_bytes, uint64_t offset)
{
    ProcFile file;
    if (!proc_file_open(&file, path))
        return false;
    long count = KERNEL(SYS_pread64, file.fd, data, size_bytes, offset);
    return proc_file_close(&file) && count == (long)size_bytes;
}

bool proc_file_read(const char *path, void (*visit)(const char *line, void *context), void *context)
{
    char buffer[16 << 10];
    size_t kept_bytes = 0;
    long count = 0;
    ProcFile file;
    if (!proc_file_open(&file, path))
        return false;
    /* Unlike read, pread can take nothing away from a file that is not ours. */
    for (long offset = 0;
         (count = KERNEL(SYS_pread64, file.fd, buffer + kept_bytes, sizeof buffer - kept_bytes, offset)) > 0;
         offset += count) {
        char *line = buffer;
        char *end = buffer + kept_bytes + count;
        for (char *ending = NULL; (ending = memchr(line, '\n', (size_t)(end - line))); line = ending + 1) {
            *ending = '\0';
            visit(line, context);
        }
        /* A line that fills the buffer, such as a long list of groups, loses its start. */
        kept_bytes = (size_t)(end - line) % sizeof buffer;
        memmove(buffer, line, kept_bytes);
    }
    return proc_file_close(&file) && count == 0;
}
