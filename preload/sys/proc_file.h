/*
 * Reads files of /proc. The descriptor is open only for the call, at a number out of the program's way, and
 * is left alone if another thread has put a file of its own there.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives each line, without its ending, to `visit`. Returns false unless the whole file was read. */
bool proc_file_read(const char *path, void (*visit)(const char *line, void *context), void *context);

bool proc_file_read_at(const char *path, void *data, size_t size_bytes, uint64_t offset);
