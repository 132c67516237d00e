/*
 * When each thread of a process ended, which matters because an allocator then frees the thread's cache and
 * passes on its arena. A log holds no such event, so this infers it from stacks, arenas and counts of
 * threads.
 */
#pragma once

#include "analyzer/log/log_file.h"

typedef struct {
    uint64_t batch; /* it ends after this many of the reader's batches */
    uint32_t thread;
} ThreadEnd;

/* Reads the whole process. Returns ThreadEnd, by batch, without the main thread and those that live on. */
GArray *thread_ends_infer(LogFile *file, uint32_t process);
