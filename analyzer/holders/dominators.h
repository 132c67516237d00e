/* Which node each node would be lost without. Nothing here recurses, so a graph may be of any depth. */
#pragma once

#include "analyzer/holders/pause.h"
#include "analyzer/holders/pointer_graph.h"

/* The nodes that the entries reach, each at a place. Place 0 is a top that points to every entry. */
typedef struct {
    uint32_t count;       /* of the places */
    uint32_t *nodes;      /* by place */
    uint32_t *places;     /* by node; 0 for one that is not reached */
    uint32_t *dominators; /* by place: that of the nearest node on every path to it, which is lower */
} DominatorTree;

/* Follows only the edges with EDGE_KEPT. If the pause ends it, the count is 0. */
DominatorTree dominator_tree_make(const PointerGraph *graph, const uint32_t *entries, size_t entry_count,
                                  Pause pause);
void dominator_tree_clear(DominatorTree *tree);
