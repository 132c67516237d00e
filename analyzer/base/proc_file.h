/*
 * Reads the kernel's files of named fields, such as /proc/PID/status, /proc/meminfo and a control group's
 * memory.stat. It uses neither GLib nor the heap, because the player of `heapprof replay` links it too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Only the start of a long line is kept: a status file lists up to 65,536 groups on one. */
enum { PROC_FILE_LINE_BYTES = 128 };

typedef struct {
    char lines[16384]; /* each ends with a NUL, and an empty one follows the last */
} ProcFile;

/* If the file cannot be read, these return false and leave `file` with no fields. */
bool proc_file_read(ProcFile *file, const char *path);
bool proc_file_read_status(ProcFile *file, pid_t tid);

/* What follows `name` and a colon or a space, less the blanks before it; "" if no line has that name. */
const char *proc_file_text(const ProcFile *file, const char *name);

/*
 * The number that a field starts with, in bytes if the file gives it in kB, or `otherwise` if there is none.
 * A NULL name stands for a file that holds one value.
 */
uint64_t proc_file_number(const ProcFile *file, const char *name, uint64_t otherwise);

/* Sets a file to a text. Returns whether the kernel took it. */
bool proc_file_write(const char *path, const char *text);
