/* Sums the dominator tree by the blocks' sites, so that a list of millions of blocks is one step. */
#pragma once

#include "analyzer/holders/dominators.h"
#include "analyzer/holders/reach.h"

#define STEP_NONE UINT32_MAX

enum { STEP_NAMED_ROOTS = 2 };

/* A top, which stands for some roots or for the heads of one kind, or the blocks of a site beneath one. */
typedef struct {
    uint32_t parent; /* STEP_NONE for a top; else lower than its own number */
    uint32_t site;
    HeadKind head; /* of a top; HEAD_NONE if it stands for roots */
    /*
     * Of a top: one root, or two of several that hold its blocks together, or one of many twice. The first is
     * 0.
     */
    uint32_t roots[STEP_NAMED_ROOTS];
    uint32_t root_count; /* at most STEP_NAMED_ROOTS + 1, which says that there are more */
    uint64_t own_bytes;
    uint64_t own_blocks;
    uint64_t retained_bytes;
    uint64_t retained_blocks;
    /* The range of offsets in the parent's blocks that point here. The first is above the last if unknown. */
    uint32_t first_offset;
    uint32_t last_offset;
    bool closes_cycle; /* it points back to its head */
} Step;

typedef struct {
    const PointerGraph *graph;
    const BlockIndex *index;
    const Reach *reach;
    const uint32_t *kin; /* by site: the site that stands for it in the steps */
    /* Told of each block that is lost, with the head of its structure. */
    void (*note_loss)(void *context, uint32_t block, uint32_t head);
    void *context;
    Pause pause;
} StepSource;

/*
 * Returns an array of Step. A block whose site is already on its path joins that step, so recursion adds no
 * depth. Blocks beyond 32 steps down, or beyond 262,144 steps in all, count only as retained. NULL if the
 * pause ends it.
 */
GArray *step_tree_make(const StepSource *source);
