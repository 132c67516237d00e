/* Reads a file of /proc line by line. Its descriptor is open only for the call. */
#pragma once

#include <stdbool.h>

/* Gives each line, without its ending, to `visit`. Returns false unless the whole file was read. */
bool proc_file_read(const char *path, void (*visit)(const char *line, void *context), void *context);
