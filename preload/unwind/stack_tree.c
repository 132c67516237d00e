/* The memory of the stack trees. */
#include "preload/unwind/stack_tree.h"

#include "preload/sys/pages.h"

#include <stdatomic.h>

enum { FIRST_CAPACITY = 4096, FRUGAL_CAPACITY = 1024, MAX_GROWTH_OF_ALL_TREES = 4 << 20 };

static _Atomic uint32_t growth_of_all_trees;

static size_t bytes_for(size_t capacity)
{
    return pages_round_up(capacity * sizeof(TreeNode));
}

bool stack_tree_start(StackTree *tree)
{
    uint32_t capacity = pages_limit_bytes() == SIZE_MAX ? FIRST_CAPACITY : FRUGAL_CAPACITY;
    tree->nodes = pages_map(bytes_for(capacity));
    if (!tree->nodes)
        return false;
    tree->capacity = tree->first_capacity = capacity;
    stack_tree_clear(tree);
    return true;
}

void stack_tree_free(StackTree *tree)
{
    if (!tree->nodes)
        return;
    growth_of_all_trees -= tree->capacity - tree->first_capacity;
    pages_unmap(tree->nodes, bytes_for(tree->capacity));
    *tree = (StackTree){0};
}

bool stack_tree_grow(StackTree *tree)
{
    size_t capacity = tree->capacity;
    if (capacity * 2 > RAW_MAX_STACKS || growth_of_all_trees + capacity > MAX_GROWTH_OF_ALL_TREES)
        return false;
    /* If another thread forks while the nodes move, the child must not keep a pointer to their old place. */
    TreeNode *nodes = tree->nodes;
    tree->nodes = NULL;
    TreeNode *grown = pages_remap(nodes, bytes_for(capacity), bytes_for(capacity * 2));
    if (grown) {
        growth_of_all_trees += (uint32_t)capacity;
        tree->capacity *= 2;
    }
    COMPILER_BARRIER();
    tree->nodes = grown ? grown : nodes;
    return grown != NULL;
}

void stack_tree_clear(StackTree *tree)
{
    /* The roots match no frame, which spares stack_tree_child() a test for an empty list. */
    for (tree->count = 0; tree->count < RAW_STACK_FIRST; tree->count++)
        tree->nodes[tree->count] = (TreeNode){.frame = UINT32_MAX};
}
