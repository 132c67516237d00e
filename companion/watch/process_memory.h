/* Reads one process's memory from outside, through /proc. It does not stop the process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    READ_TOTALS, /* status: microseconds */
    READ_SUMS,   /* and smaps, for PSS and the states of pages: the cost grows with RSS */
    READ_PAGES,  /* and pagemap and the memory files: up to as much again */
    READ_HEAP,   /* and the headers in glibc's heaps: this alone reads pages, those that are resident */
} ReadDepth;

typedef struct {
    uint64_t monotonic_ns; /* when the reading began, so one dated after an exec is of the new program */
    uint64_t rss_bytes;    /* these two are the kernel's, with the profiler's share */
    uint64_t peak_rss_bytes;
    uint64_t pss_bytes;         /* less the profiler's share where that is known; 0 if unknown */
    uint64_t memory_file_bytes; /* held open and not in RSS; 0 if unknown */
    bool has_heap_space;        /* the walk of READ_HEAP has worked */
    GByteArray *payload;        /* of a CHUNK_OUTSIDE_READING, ready to append; the caller unrefs it */
} ProcessMemory;

/*
 * Fails, and sets no payload, for a process that has ended, or if /proc is not mounted. Where the kernel
 * refuses the deeper files, as it does for another user's process, the reading holds what could be read.
 * READ_PAGES also compares its pages with those of `children`, which are pid_t and may be NULL.
 */
bool process_memory_read(pid_t pid, ReadDepth depth, const GArray *children, ProcessMemory *memory);
