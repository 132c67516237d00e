/* The memfd and tmpfs files that a process holds open. Their pages are in RSS only if mapped. */
#pragma once

#include "companion/watch/smaps.h"

#include <sys/types.h>

typedef struct {
    uint64_t bytes; /* outside the process's RSS */
    uint64_t largest_bytes;
    char *largest_name; /* NULL if there is none; the caller frees it */
} MemoryFiles;

/* Leaves out heapprof's logs, and files with a name that are only being read. Fails if the kernel refuses. */
bool memory_files_read(pid_t pid, const Smaps *smaps, MemoryFiles *files);

/* Whether the process sees that device mounted as a file system in memory. */
bool memory_files_are_on(pid_t pid, uint64_t device);
