/* One reading as the log has it, checked but not corrected. Private to this folder. */
#pragma once

#include "analyzer/log/memory_reading.h"
#include "analyzer/log/stack_map.h"

/* VmLck and VmSwap. */
typedef struct {
    bool are_known;
    uint64_t locked_bytes;
    uint64_t swapped_bytes;
} StatusCounts;

typedef struct {
    bool are_known;
    uint64_t anonymous_bytes;
    uint64_t shared_bytes;
} ProfilerParts;

typedef struct {
    ReadingPayload totals;
    HeapSpace heap_space;
    MemoryFacts facts; /* but for the age; the locked and swapped states are those of smaps */
    StatusCounts counts;
    ProfilerParts profiler;
    KnownAmount duration_ns;
    uint32_t child_count;
    uint32_t compared_count;
    GArray *runs;           /* PageRun */
    GArray *modules;        /* ModulePlace */
    GArray *mapping_states; /* MappingState */
    GArray *copies;         /* CopyRun */
} ReadingChunk;

ReadingChunk reading_chunk_make(void);
void reading_chunk_clear(ReadingChunk *reading);

/* Replaces `reading`. Returns false if it is damaged. `scratch` is for the bytes of the file. */
bool reading_chunk_load(ReadingChunk *reading, StackSource *source, const ReadingPlace *place,
                        GByteArray *scratch);
