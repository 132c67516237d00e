/* One thread's stacks, as a tree of frames from the outermost in. A node's index is its stack's id. */
#pragma once

#include "preload/format/events.h"
#include "preload/sys/compiler.h"

#include <stdbool.h>

typedef struct {
    uint32_t frame;
    uint32_t first_child; /* 0 for none, since node 0 is the root */
    uint32_t next_sibling;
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
    uint32_t first = nodes[parent].first_child;
    if (LIKELY(nodes[first].frame == frame))
        return first;
    uint32_t previous = first;
    uint32_t child = nodes[first].next_sibling;
    while (child && nodes[child].frame != frame) {
        previous = child;
        child = nodes[child].next_sibling;
    }
    if (child) {
        nodes[previous].next_sibling = nodes[child].next_sibling;
    } else {
        child = tree->count++;
        nodes[child] = (TreeNode){.frame = frame};
    }
    nodes[child].next_sibling = first;
    nodes[parent].first_child = child;
    return child;
}
