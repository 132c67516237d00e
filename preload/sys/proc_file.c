/* Reads a file of /proc line by line. */
#include "preload/sys/proc_file.h"

#include "preload/sys/kernel.h"

#include <string.h>

bool proc_file_read(const char *path, void (*visit)(const char *line, void *context), void *context)
{
    char buffer[16 << 10];
    size_t kept_bytes = 0;
    long count = 0;
    int fd = kernel_open(path, O_RDONLY);
    if (fd < 0)
        return false;
    while ((count = KERNEL(SYS_read, fd, buffer + kept_bytes, sizeof buffer - kept_bytes)) > 0) {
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
    KERNEL(SYS_close, fd);
    return count == 0;
}
