/*
 * What each process hands down to its forks. Their pages in its shared mappings go to the line that made
 * those, and as much of their heap as it had live is no waste.
 */
#pragma once

#include "analyzer/rss/rss_point.h"

typedef struct ForkNode ForkNode; /* of one process */
typedef struct ForkTree ForkTree;

ForkTree *fork_tree_new(void);
void fork_tree_free(ForkTree *tree);

/*
 * Adds a process, after its parent. `offset_ns` is that of its log in the run. Release it before the tree
 * goes.
 */
ForkNode *fork_tree_add(ForkTree *tree, const LogInfo *log, const LogProcess *process, uint64_t offset_ns);
void fork_node_release(void *node);

/* Whether it is shared, and large enough to be noted. */
bool mapping_is_handed_down(const Mapping *mapping);

/* Takes any mapping, and keeps those that matter. */
void fork_node_note_mapping(ForkNode *node, const Mapping *mapping, RowId row, uint64_t time_ns);

/* The line of an ancestor that mapped this address before the fork, or ROW_NONE. */
RowId fork_node_inherited_line(const ForkNode *node, uint64_t address);

/* Notes, or notes anew, what a process has had live at its points. */
void fork_node_note_levels(ForkNode *node, const GPtrArray *points);

/* What its ancestors had live when it began. That is unknown unless its parent's levels were noted. */
KnownAmount fork_node_inherited_bytes(const ForkNode *node);
