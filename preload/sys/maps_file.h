/* The process's mappings, from the lines of /proc/thread-self/maps or by asking that file for one. */
#pragma once

#include "preload/sys/proc_file.h"

#include <limits.h>

#define MAPS_FILE_PATH "/proc/thread-self/maps"

typedef struct {
    uintptr_t start;
    uintptr_t end;
    bool is_readable;
    bool is_writable;
    bool is_executable;
    bool is_file;     /* or shared memory */
    const char *name; /* a path, a label such as "[heap]", or empty */
} MapsEntry;

/* Returns false if the line is not a mapping's. The name points into the line. */
bool maps_file_parse(const char *line, MapsEntry *entry);

/*
 * Finds the first readable mapping that ends above `address`, and puts its name in `name`. Returns 0, -ENOENT
 * if there is none, or another error, as on every kernel before Linux 6.11.
 */
long maps_file_find(const ProcFile *maps, uintptr_t address, MapsEntry *entry, char name[PATH_MAX]);
