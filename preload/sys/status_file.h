/* What /proc/thread-self/status tells of the process's memory and of the calling thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* gVisor has none of the figures that have a flag. */
typedef struct {
    uint64_t rss_bytes;
    uint64_t anonymous_bytes;
    uint64_t high_water_bytes;
    uint64_t shared_bytes;
    uint64_t locked_bytes; /* of address space, resident or not */
    uint64_t swapped_bytes;
    uint64_t thread_count;
    bool has_anonymous;
    bool has_high_water;
    bool has_shared;
    bool has_locked;
    bool has_swapped;
    bool is_filtered; /* a seccomp filter binds the thread; it may be one that we have no copy of */
} StatusFile;

/* Returns false if the file cannot be read or has no RSS. */
bool status_file_read(StatusFile *status);
