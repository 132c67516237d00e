/*
 * Who calls a line or a function, or what it calls, as a tree that is worked out one node at a time.
 * Callers are followed from a row's innermost frame on each stack and callees from its outermost, so under
 * recursion too an allocation is in at most one branch of a node.
 */
#pragma once

#include "analyzer/profile/profile.h"

typedef enum { TOWARDS_CALLERS, TOWARDS_CALLEES } CallDirection;

typedef struct {
    const Location *location;            /* NULL for the row of unknown stacks */
    const Row *row;                      /* NULL for library code that has no row */
    uint64_t figures[MAIN_FIGURE_COUNT]; /* of the allocations whose stacks follow the path from the root to
                                            here */
    GArray *walkers;                     /* private */
    GPtrArray *branches;                 /* private */
} CallNode;

typedef struct CallTree CallTree;

/*
 * `kind` is GROUP_LINE, or GROUP_FUNCTION if the profile has such rows. The tree passes over frames that have
 * no row, unless `with_libraries` is set. It borrows the profile, which must have inclusive figures.
 */
CallTree *call_tree_new(const Profile *profile, GroupKind kind, CallDirection direction, bool with_libraries);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* Nodes live as long as the tree. Each takes at most one pass over the stacks, the first time. */
CallNode *call_tree_root(CallTree *tree, const Row *row);

/* The CallNodes one step further from the root, in no order; the caller may sort them. */
GPtrArray *call_tree_branches(CallTree *tree, CallNode *node);
