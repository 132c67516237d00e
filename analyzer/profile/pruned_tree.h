/*
 * A profile's stacks as a whole call tree of named frames, inlined ones included, cut down to a given number
 * of stacks. Merged stacks read: the callers that they share, "(merged stacks)", and their own line.
 * Frames of the allocator are left out. Equal paths are one node.
 */
#pragma once

#include "analyzer/profile/stack_merger.h"

typedef enum { LINES_ALL, LINES_OWN, LINES_NONE } LineDetail;

typedef struct {
    LineDetail lines;        /* which frames are told apart by their line */
    bool is_own_only;        /* leaves out the frames of libraries and wrappers */
    bool starts_at_own_code; /* leaves out the runtime that calls the outermost own frame */
    bool has_full_names;
} TreeStyle;

/* Its strings are the symbolizer's, and may hold control characters. */
typedef struct {
    const char *function;
    const char *file; /* may be NULL */
    uint32_t line;    /* may be 0 */
    bool is_own;
    bool is_remark;        /* it stands for missing frames, and is no code */
    uint64_t file_address; /* of some call that it makes; may be 0 */
} TreeFrame;

typedef uint32_t NodeId;
#define NODE_ROOT ((NodeId)0)

/* A parent's id is below its child's. The root has no frame, and ends every list of siblings. */
typedef struct {
    NodeId parent;
    NodeId first_child;
    NodeId next_sibling;
    uint32_t frame;
} TreeNode;

/* What the stacks that end in a node allocated. Its maximum is the greatest of any one of them. */
typedef struct {
    NodeId node; /* never the root */
    Figures figures;
} TreeTip;

typedef struct {
    GArray *frames;      /* TreeFrame */
    GArray *nodes;       /* TreeNode */
    GArray *tips;        /* TreeTip, at most one for a node */
    IdMap node_of_stack; /* for each stack that allocates, the node of its tip */
    uint32_t stack_count;
    uint32_t merged_stack_count;
    Figures merged; /* of the stacks that were merged */
} PrunedTree;

/* The merger is of the same profile, which must outlive the tree. See stack_merger_groups for `most_stacks`.
 */
PrunedTree *pruned_tree_new(const Profile *profile, StackMerger *merger, TreeStyle style, size_t most_stacks);

/* The same stacks from the innermost frame out, so that children are callers. It maps no stacks. */
PrunedTree *pruned_tree_invert(const PrunedTree *tree);

void pruned_tree_free(PrunedTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrunedTree, pruned_tree_free)

static inline const TreeNode *pruned_tree_node(const PrunedTree *tree, NodeId node)
{
    return &g_array_index(tree->nodes, TreeNode, node);
}

static inline const TreeFrame *pruned_tree_frame(const PrunedTree *tree, uint32_t frame)
{
    return &g_array_index(tree->frames, TreeFrame, frame);
}

/* Fills `path` with the uint32_t frames from the node up to the root. */
void pruned_tree_path(const PrunedTree *tree, NodeId node, GArray *path);

/* For each node, the figure summed over it and all below it. The caller frees the array. */
uint64_t *pruned_tree_sums(const PrunedTree *tree, Figure figure);

/* The NodeIds of a node's children whose sum is not 0, greatest first. */
GArray *pruned_tree_children(const PrunedTree *tree, NodeId node, const uint64_t *sums);
