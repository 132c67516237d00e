/* Reads files of /proc. */
#include "preload/sys/proc_file.h"

#include "preload/sys/kernel.h"
#include "preload/sys/text.h"

#include <string.h>
#include <sys/stat.h>

bool proc_file_open(ProcFile *file, const char *path)
{
    int fd = kernel_open_high(path, O_RDONLY);
    struct stat status = {0};
    if (fd >= 0)
        KERNEL(SYS_fstat, fd, &status);
    *file = (ProcFile){fd, status.st_dev, status.st_ino};
    return fd >= 0;
}

bool proc_file_close(const ProcFile *file)
{
    struct stat now = {0};
    bool is_ours = KERNEL(SYS_fstat, file->fd, &now) != 0 || !file->inode ||
                   (now.st_dev == file->device && now.st_ino == file->inode);
    if (is_ours)
        KERNEL(SYS_close, file->fd);
    return is_ours;
}

bool proc_file_visit_lines(const ProcFile *file, ProcLineVisitor visit, void *context)
{
    char buffer[16 << 10];
    size_t kept_bytes = 0;
    long count = 0;
    /* Unlike read, pread can take nothing away from a file that is not ours. */
    for (long offset = 0;
         (count = KERNEL(SYS_pread64, file->fd, buffer + kept_bytes, sizeof buffer - kept_bytes, offset)) > 0;
         offset += count) {
        char *line = buffer;
        char *end = buffer + kept_bytes + count;
        for (char *ending = NULL; (ending = memchr(line, '\n', (size_t)(end - line))); line = ending + 1) {
            *ending = '\0';
            if (!visit(line, context))
                return true;
        }
        /* A line that fills the buffer, such as a long list of groups, loses its start. */
        kept_bytes = (size_t)(end - line) % sizeof buffer;
        memmove(buffer, line, kept_bytes);
    }
    return count == 0;
}

bool proc_file_read(const char *path, ProcLineVisitor visit, void *context)
{
    ProcFile file;
    if (!proc_file_open(&file, path))
        return false;
    bool is_read = proc_file_visit_lines(&file, visit, context);
    return proc_file_close(&file) && is_read;
}

bool proc_file_figure(const char *line, const char *label, uint64_t *figure)
{
    const char *value = text_after(line, label);
    if (!value)
        return false;
    while (*value == ' ' || *value == '\t')
        value++;
    *figure = text_read_number(&value, 10);
    *figure *= text_after(value, " kB") ? 1024 : 1;
    return true;
}
