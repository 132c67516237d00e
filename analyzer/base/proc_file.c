/* Reads the kernel's files of named fields. */
#include "analyzer/base/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns how many bytes it kept, or -1. */
static ssize_t read_lines(int fd, char *lines, size_t capacity)
{
    char buffer[4096];
    size_t length = 0;
    size_t column = 0;
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0) {
        for (const char *at = buffer; at < buffer + count && length < capacity; at++) {
            if (*at != '\n' && column++ < PROC_FILE_LINE_BYTES) {
                lines[length++] = *at;
            } else if (*at == '\n' && column) {
                lines[length++] = '\0';
                column = 0;
            }
        }
    }
    return count < 0 ? -1 : (ssize_t)length;
}

bool proc_file_read(ProcFile *file, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read_lines(fd, file->lines, sizeof file->lines - 2);
    if (fd >= 0)
        close(fd);
    memset(file->lines + (length < 0 ? 0 : length), 0, 2);
    return length >= 0;
}

bool proc_file_read_status(ProcFile *file, pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", tid);
    return proc_file_read(file, path);
}

const char *proc_file_text(const ProcFile *file, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = file->lines; *line; line += strlen(line) + 1)
        if (strncmp(line, name, length) == 0 && (line[length] == ':' || line[length] == ' '))
            return line + length + 1 + strspn(line + length + 1, " \t");
    return "";
}

uint64_t proc_file_number(const ProcFile *file, const char *name, uint64_t otherwise)
{
    const char *text = name ? proc_file_text(file, name) : file->lines;
    char *end = NULL;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text)
        return otherwise;
    return strcmp(end, " kB") == 0 ? number * 1024 : number;
}

bool proc_file_write(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = write(fd, text, strlen(text)) > 0;
    close(fd);
    return is_written;
}
