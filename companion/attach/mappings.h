/* A process's mappings, as /proc/PID/maps lists them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    bool is_code;
    char *name; /* a path, a name in brackets, or "" */
} Mapping;

/* Returns Mapping by address, or NULL if the file cannot be read. */
GArray *mappings_read(pid_t tid);
