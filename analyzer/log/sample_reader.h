/* Reads the memory samples of one process in turn. Private to this folder. */
#pragma once

#include "analyzer/log/log_index.h"
#include "analyzer/log/log_reader.h"

typedef struct {
    const GArray *places;
    uint32_t next;
    GArray *runs;
    MemorySample last;
    uint64_t most_profiler_bytes;
} SampleReader;

/* UINT64_MAX if there is none. */
uint64_t sample_reader_next_ns(const SampleReader *reader);

/* Returns false if the sample is damaged. `chunk` is scratch. */
bool sample_reader_read(SampleReader *reader, LogFile *file, GByteArray *chunk, MemorySample *sample);
