/*
 * Reads files of /proc. A descriptor is moved to a number out of the program's way, and is left alone if
 * another thread puts a file of its own there. Close it before the hook returns.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int fd; /* negative if it is not open */
    uint64_t device;
    uint64_t inode;
} ProcFile;

/* Takes a line without its ending. Returns whether it wants the next one. */
typedef bool (*ProcLineVisitor)(const char *line, void *context);

bool proc_file_open(ProcFile *file, const char *path);

/* Returns whether the descriptor was still ours. If not, what was read from it cannot be trusted. */
bool proc_file_close(const ProcFile *file);

/* Returns false if a read fails before the file ends or the visitor has had enough. */
bool proc_file_visit_lines(const ProcFile *file, ProcLineVisitor visit, void *context);

/* Opens, visits the lines and closes. */
bool proc_file_read(const char *path, ProcLineVisitor visit, void *context);

/* The figure of a line such as "VmRSS:   12 kB", in bytes if it has that unit. False for any other label. */
bool proc_file_figure(const char *line, const char *label, uint64_t *figure);
