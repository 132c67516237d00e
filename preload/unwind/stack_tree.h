/* One thread's stacks, as a tree of frames from the outermost in. A node's index is its stack's id. */
#pragma once

#include "preload/format/events.h"
#include "preload/sys/compiler.h"

#include <stdbool.h>

/*
 * A node's children form a binary tree, which branches by the bits of their frames, from the lowest. An
 * interpreter's loop has hundreds, and each step of a search is likely to miss the cache.
 */
typedef struct {
    uint32_t frame;
    uint32_t first_child; /* 0 for none, since node 0 is the root */
    uint32_t siblings[2];
} TreeNode;

typedef struct {
    TreeNode *nodes;
    uint32_t count;
    uint32_t capacity;
    uint32_t first_capacity;
} StackTree;

bool stack_tree_start(StackTree *tree);
void stack_tree_free(StackTree *tree);

/* Doubles the capacity, unless this tree or all trees together are at their limit. */
bool stack_tree_grow(StackTree *tree);

void stack_tree_clear(StackTree *tree);

/* Returns the child for a frame, adding it if need be; there must be room. */
static inline uint32_t stack_tree_child(StackTree *tree, uint32_t parent, uint32_t frame)
{
    TreeNode *nodes = tree->nodes;
    uint32_t *link = &nodes[parent].first_child;
    for (uint32_t bits = frame; *link; bits >>= 1) {
        if (nodes[*link].frame == frame)
            return *link;
        link = &nodes[*link].siblings[bits & 1];
    }
    nodes[tree->count] = (TreeNode){.frame = frame};
    return *link = tree->count++;
}
