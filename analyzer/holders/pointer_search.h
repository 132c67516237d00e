/* Reads the blocks and the roots, and takes each word that points into a block for a pointer. */
#pragma once

#include "analyzer/holders/likely_pointers.h"
#include "analyzer/holders/waste.h"

/* Memory outside the blocks that may point to them. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t number;    /* the caller's */
    bool with_files;    /* see MemorySource */
    bool is_allocators; /* it also holds the allocator's lists */
} RootRange;

typedef struct {
    uint64_t address;
    uint32_t range; /* its number */
    Edge edge;
} RootPointer;

/* Told of each stretch of a root, for what else the caller seeks there. */
typedef void (*RootVisitor)(void *context, const MemoryWindow *window, uint64_t start, uint64_t end);

typedef struct {
    BlockIndex *index;
    SiteWaste *sites;
    MemorySource memory;
    bool has_chunk_headers; /* as glibc has them: the last word of a block is also the next one's header */
    /* Whether an address that is in no block might point to one that is newer than the index; may be NULL. */
    bool (*may_be_newer)(void *context, uint64_t word);
    RootVisitor visit_root;
    void *context;
    uint64_t most_bytes; /* for the pointers that it keeps */

    /* The results, which start zeroed. */
    PointerGraph graph;    /* has the blocks' nodes */
    GArray *root_pointers; /* RootPointer */
    GArray *dangling;
    WasteCounter *waste;
    LikelyPointers *likely;
    struct RecentTarget *recent_targets;
    bool is_full;
} PointerSearch;

void pointer_search_start(PointerSearch *search);
void pointer_search_clear(PointerSearch *search);

/* The edge that a value in a register makes, or EDGE_NONE. */
Edge pointer_search_edge(const PointerSearch *search, uint64_t word);

/* These return false if the memory's source ended the scan, or if `is_full`. */
bool pointer_search_root(PointerSearch *search, RootRange range, MemorySource memory);
bool pointer_search_blocks(PointerSearch *search);

/*
 * Takes the blocks that were allocated while the others were read. Those that any word led to are appended to
 * the index and the graph, so that a list with a new head, or a map with a new table, holds what it did.
 */
bool pointer_search_newer(PointerSearch *search, BlockIndex *newer);

/* Call it last. */
void pointer_search_finish(PointerSearch *search);
