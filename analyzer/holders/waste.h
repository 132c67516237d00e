/* Counts what each site's blocks hold in vain: spare capacity, tails never written, and copies. */
#pragma once

#include "analyzer/holders/containers.h"
#include "analyzer/holders/memory_source.h"
#include "analyzer/holders/pointer_graph.h"

/* Only the sites that hold much are looked at, since each needs its symbols. */
typedef struct {
    ContainerGuess container;
    uint32_t line; /* the same for sites of one own line; 0 if it is not looked at */
    uint64_t spare_bytes;
    uint64_t blank_bytes;
    uint64_t duplicate_bytes;
} SiteWaste;

typedef struct WasteCounter WasteCounter;

/* Borrows both. `sites` is by site, and gets the counts. */
WasteCounter *waste_counter_new(const BlockIndex *index, SiteWaste *sites);
void waste_counter_free(WasteCounter *counter);

/* Takes a pointer to a block, with the words around it as containers.h needs them. */
void waste_counter_note_pointer(WasteCounter *counter, uint32_t block, const uint64_t *pointer);

/* Takes a block's bytes from `start` to `end`. A large block comes in pieces, in order, less absent ones. */
void waste_counter_note_piece(WasteCounter *counter, uint32_t block, const MemoryWindow *window,
                              uint64_t start, uint64_t end);

/* Once all is read: counts the spare capacity, and makes the edges that start in it weak. */
void waste_counter_finish(WasteCounter *counter, PointerGraph *graph);
