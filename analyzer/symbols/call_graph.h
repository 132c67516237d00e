/* For each frame, a few of its neighbours on the recorded stacks. */
#pragma once

#include "analyzer/log/stack_table.h"

enum { CALL_GRAPH_CALLERS = 3 };

typedef struct {
    FrameId callers[CALL_GRAPH_CALLERS]; /* the first distinct ones */
    FrameId callee;                      /* the first */
    uint8_t caller_count;
    uint8_t callee_count; /* 0 if the frame is always innermost; 2 stands for any more than 1 */
} Neighbours;

typedef struct {
    GArray *frames; /* Neighbours, by FrameId */
    StackId stacks_seen;
} CallGraph;

/* Takes in the stacks that were added since the last call. `graph` starts out zeroed. */
Neighbours call_graph_neighbours(CallGraph *graph, const StackTable *stacks, FrameId frame);
void call_graph_clear(CallGraph *graph);
