/* Finds out whether a process has an allocator whose calls are not in its log. */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/symbols/symbolizer.h"

/* Remembers what it has read of each file. It borrows the symbolizer. */
typedef struct UnseenHeaps UnseenHeaps;

UnseenHeaps *unseen_heaps_new(Symbolizer *symbolizer);
void unseen_heaps_free(UnseenHeaps *unseen);

/* What the program's own mappings show. */
typedef struct {
    uint64_t anonymous_bytes; /* of all that it has made */
    bool is_by_global_allocator;
} MappingSigns;

void unseen_heaps_note_mapping(UnseenHeaps *unseen, const Mapping *mapping, MappingSigns *signs);

/* Returns sentences on the first such allocator and on what to do, or NULL. The caller frees them. */
char *unseen_heaps_describe(UnseenHeaps *unseen, const LogInfo *log, const LogProcess *process,
                            const Heap *heap, MappingSigns mappings);

/* Reads now what that will need of the log's binaries. */
void unseen_heaps_prepare(UnseenHeaps *unseen, const LogInfo *log);
