/*
 * The one call tree: a view's stacks, from either end, with inlined frames. Equal paths are one node. It is
 * worked out a node at a time: as a user opens them, or the heaviest first until it has a given size.
 */
#pragma once

#include "analyzer/profile/tree_frames.h"

typedef struct CallNode {
    const TreeFrame *frame; /* NULL for the root of all stacks */
    struct CallNode *parent;
    GPtrArray *branches;                 /* CallNode, in no order; NULL if it has none so far */
    uint64_t figures[MAIN_FIGURE_COUNT]; /* of the stacks that follow the path from the root to here */
    uint32_t id;                         /* indexes the tree's nodes; a parent's is below its child's */
    double weight;                       /* this and the rest are private */
    GArray *walkers;
} CallNode;

/* How far a stack can be followed in a tree that was grown. */
typedef struct {
    CallNode *node; /* NULL for a stack that has no weight */
    bool is_whole;
} StackPlace;

typedef struct {
    TreeFrames frames;
    GPtrArray *nodes;   /* CallNode; the first is the root of all stacks */
    StackPlace *places; /* by the view's stacks; only after call_tree_grow() */
} CallTree;

/* `weights` has one for each of the view's stacks; a stack with 0 is left out. NULL weighs all alike. */
CallTree *call_tree_new(const View *view, TreeStyle style, const double *weights);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* Adds the heaviest nodes beneath the root of all stacks, until it has so many or is whole. Call it once. */
void call_tree_grow(CallTree *tree, size_t most_nodes);

/* In a grown tree, a node's branch with this frame. If there is none, it is added with no figures. */
CallNode *call_tree_add_branch(CallTree *tree, CallNode *node, const TreeFrame *frame);

/*
 * A root of its own for the stacks that pass through a row. Callers are followed from the row's innermost
 * frame on each stack and callees from its outermost, so under recursion too a stack is in at most one
 * branch.
 */
CallNode *call_tree_row_root(CallTree *tree, const Row *row);

/* Adds all the branches of a node beneath such a root, if it has not yet. */
void call_tree_open(CallTree *tree, CallNode *node);

/* The branches of a node, the greatest by a figure first. Unless `keeps_empty`, those with none of it are
 left out. The caller frees the array. */
GPtrArray *call_node_rank_branches(const CallNode *node, Figure figure, bool keeps_empty);

static inline CallNode *call_tree_node(const CallTree *tree, uint32_t id)
{
    return g_ptr_array_index(tree->nodes, id);
}
