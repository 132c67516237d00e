/*
 * The nodes of a call tree at which its stacks end, for formats that list whole stacks. A stack that the tree
 * had no room for ends in "(merged stacks)" and its own line, so that every line's figures stay exact.
 */
#pragma once

#include "analyzer/profile/call_tree.h"

/* What the stacks that end in a node allocated. Its maximum is the greatest of any one of them. */
typedef struct {
    const CallNode *node; /* never the root */
    Figures figures;
} Tip;

typedef struct {
    GArray *list;        /* Tip, at most one for a node */
    IdMap node_of_stack; /* for each stack that has weight, the id of its tip's node */
    uint32_t stack_count;
    uint32_t merged_stack_count;
    Figures merged; /* of the stacks that were merged */
} Tips;

/* Adds to a tree that was grown the nodes that its stacks lack. */
Tips tips_make(CallTree *tree);
void tips_clear(Tips *tips);

/* The indices of the frames from a node up to the root, as uint32_t. The caller frees the array. */
GArray *tips_path(const CallNode *node);
