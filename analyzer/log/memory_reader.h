/* Reads the memory readings of one process in turn. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"
#include "analyzer/log/memory_reading.h"

typedef struct {
    const GArray *places;
    uint32_t next;
    GArray *runs;
    MemoryReading last;
    uint64_t most_rss_bytes;
    uint64_t most_profiler_bytes;
} MemoryReader;

/* UINT64_MAX if there is none. */
uint64_t memory_reader_next_ns(const MemoryReader *reader);

/* Returns false if the reading is damaged. `chunk` is scratch. */
bool memory_reader_read(MemoryReader *reader, LogFile *file, GByteArray *chunk, MemoryReading *reading);
