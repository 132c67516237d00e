/*
 * Merges the recorder's readings of one process and the companion's into one series. Private to this folder.
 *
 * The recorder's are exact, and are taken between events. So where they come often, the companion's add no
 * readings of their own: their facts go on with the recorder's next ones.
 */
#pragma once

#include "analyzer/log/reading_chunk.h"

typedef struct {
    const GArray *places;
    uint32_t next;
    uint32_t next_own; /* no reading of the recorder's lies from `next` to here */
    ReadingChunk chunk;
    uint64_t start_ns;
    uint64_t own_ns;     /* of the recorder's last reading, or the start of the process */
    bool has_signed_off; /* that reading was READING_IS_LAST */
    uint64_t outside_ns; /* these two are of the companion's last reading */
    uint64_t outside_rss_bytes;
    uint64_t smaps_ns; /* these three are of its last one with smaps */
    StatusCounts smaps_counts;
    GArray *mapping_states;
    HeapSpace heap_space; /* until a reading has given it */
    MemoryFacts facts;    /* these four are the latest known */
    StatusCounts counts;
    ProfilerParts profiler;
    uint64_t profiler_bytes;
    uint64_t most_profiler_bytes;
    uint64_t backed_bytes; /* what was not anonymous in the recorder's last reading */
    uint64_t peak_rss_bytes;
    uint64_t most_rss_bytes;
} MemoryReader;

/* Borrows the places. */
MemoryReader memory_reader_make(const GArray *places, uint64_t process_start_ns);
void memory_reader_clear(MemoryReader *reader);

/* UINT64_MAX if there is none. */
uint64_t memory_reader_next_ns(const MemoryReader *reader);

/* The times of the process's events on either side of the next reading. */
typedef struct {
    uint64_t before_ns;
    uint64_t after_ns; /* UINT64_MAX if none follows */
} EventGap;

typedef enum {
    YIELD_NOTHING,
    YIELD_READING,
    YIELD_FORKS, /* only `forks` is set */
    YIELD_DAMAGE,
} ReadingYield;

ReadingYield memory_reader_read(MemoryReader *reader, StackSource *source, GByteArray *scratch, EventGap gap,
                                MemoryReading *reading);
