/*
 * The heaviest part of a series' stacks, as a tree. Its nodes are in falling order of weight, parents first,
 * so the first N of them are the best tree of that size.
 */
#pragma once

#include "analyzer/history/series.h"
#include "analyzer/log/stack_table.h"

/* In place of a frame, above the outermost one that is known. */
#define TREE_FRAME_CUT ((FrameId)-1)
#define TREE_FRAME_UNKNOWN ((FrameId)-2)

/* Nodes are named by their index plus one, and 0 is the root. */
typedef struct {
    uint32_t parent;
    FrameId frame;
} TreeNode;

/* How far a track's stack can be followed in the tree. */
typedef struct {
    uint32_t node;
    bool is_whole;
} TreePlace;

typedef struct {
    GArray *nodes;     /* TreeNode */
    TreePlace *places; /* for each track */
} StackTree;

/* Follows stacks from their outermost frame. `weights` are the tracks'. */
StackTree stack_tree_of_callees(const StackTable *stacks, const Series *series, const double *weights,
                                uint32_t node_limit);

/* Follows stacks from their innermost frame. Stacks of different lines share no node. */
StackTree stack_tree_of_callers(const StackTable *stacks, const Series *series, const double *weights,
                                uint32_t node_limit);

/* A track's place in the tree of the first `node_count` nodes. */
TreePlace stack_tree_place(const StackTree *tree, uint32_t track, uint32_t node_count);

void stack_tree_clear(StackTree *tree);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackTree, stack_tree_clear)

typedef struct {
    double weight;
    uint32_t id;
} Weighted;

/* For qsort: the heavier first, and of equal ones the lower id. */
int weighted_compare(const void *first, const void *second);
