/* The observer that counts, by stack, the mappings and thread stacks that a program makes. */
#pragma once

#include "analyzer/heap/heap.h"

/* From the start of the process, whatever the range, and whether or not they were unmapped since. */
typedef struct {
    StackId stack;
    RowId line;
    uint64_t calls;
    uint64_t bytes; /* of address space, resident or not */
} MappedStack;

typedef struct MappingTracker MappingTracker;

MappingTracker *mapping_tracker_new(Heap *heap, uint64_t time_ns);
void mapping_tracker_free(MappingTracker *tracker);

/* MappedStack, the most bytes first. The caller frees the array. */
GArray *mapping_tracker_stacks(const MappingTracker *tracker);
