/* Who holds the live blocks, as a scan found it: a tree from the roots down, with a step for each line. */
#pragma once

#include "analyzer/symbols/row_index.h"
#include "preload/format/scan.h"

#define HOLDER_STEP_NONE UINT32_MAX

/* A root, or the blocks of one line that its parent retains. A run of blocks from one line is one step. */
typedef struct {
    uint32_t parent; /* HOLDER_STEP_NONE for a root; else lower than its own number */
    RootKind root;   /* that of its root */
    const char
        *name; /* of a root, its variable or function; else its parent's field. May be NULL; any bytes */
    RowId row;
    const Location *location; /* NULL for a root, and for a stack that is unknown */
    uint64_t retained_bytes;  /* its own and those beneath it, where small steps are left out */
    uint64_t retained_blocks;
    bool closes_cycle; /* it points back to the first step */
} HolderStep;

/* The bytes of a step that come from one stack. */
typedef struct {
    uint32_t step;
    StackId stack;
    uint64_t bytes;
} HolderShare;

/* It is a g_rc_box. */
typedef struct {
    GArray *steps;       /* HolderStep */
    GArray *shares;      /* HolderShare */
    GHashTable *numbers; /* private */
} HolderTree;

HolderTree *holder_tree_new(void);
void holder_tree_release(HolderTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HolderTree, holder_tree_release)

/*
 * Adds a step, whose name must be interned, and returns the number of the one that it became part of. Its
 * bytes must already count in its parent's.
 */
uint32_t holder_tree_add(HolderTree *tree, HolderStep step);

/* Adds all the steps of another tree, but not its shares. */
void holder_tree_merge(HolderTree *tree, const HolderTree *other);

static inline const HolderStep *holder_tree_step(const HolderTree *tree, uint32_t number)
{
    return &g_array_index(tree->steps, HolderStep, number);
}

/*
 * The numbers of at most so many steps, as uint32_t: those that retain most first, each after its parent.
 * The caller frees the array.
 */
GArray *holder_tree_rank(const HolderTree *tree, size_t most);

enum { HOLDER_MOST_STEPS = 8 };

/* A root and a path from it. It retains what the path's first step does. All zeroes is none. */
typedef struct {
    RootKind root;
    const char *name;
    uint64_t retained_bytes;
    uint64_t blocks;
    uint32_t step_count;
    HolderStep path[HOLDER_MOST_STEPS]; /* of a longer path, the first ones and the last */
} Holder;

/* The holder whose path leads to a step or, in a cycle, goes round that. */
Holder holder_tree_holder(const HolderTree *tree, uint32_t step);

/* Returns an array of Holder, the largest first. Each path goes on as far as most of the bytes go one way. */
GArray *holder_tree_list(const HolderTree *tree);

/* Whether they have the same root and first step. They may be of different trees. */
bool holder_is_same(const Holder *one, const Holder *other);

static inline bool root_is_lost(RootKind root)
{
    return root == ROOT_LOST || root == ROOT_CYCLE;
}

/* "static", "thread-local" and so on. */
const char *root_kind_name(RootKind root);
