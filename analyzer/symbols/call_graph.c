/* Gathers callers and callees in one pass over the stacks. */
#include "analyzer/symbols/call_graph.h"

static void add_caller(Neighbours *neighbours, FrameId caller)
{
    if (neighbours->caller_count == CALL_GRAPH_CALLERS)
        return;
    for (int i = 0; i < neighbours->caller_count; i++) {
        if (neighbours->callers[i] == caller)
            return;
    }
    neighbours->callers[neighbours->caller_count++] = caller;
}

static void add_callee(Neighbours *neighbours, FrameId callee)
{
    if (!neighbours->callee_count) {
        neighbours->callee = callee;
        neighbours->callee_count = 1;
    } else if (neighbours->callee != callee) {
        neighbours->callee_count = 2;
    }
}

Neighbours call_graph_neighbours(CallGraph *graph, const StackTable *stacks, FrameId frame)
{
    if (!graph->frames) {
        graph->frames = g_array_new(FALSE, TRUE, sizeof(Neighbours));
        graph->stacks_seen = STACK_FIRST;
    }
    g_array_set_size(graph->frames, stack_table_frame_count(stacks));
    Neighbours *frames = &g_array_index(graph->frames, Neighbours, 0);
    const StackNode *nodes = stack_table_stacks(stacks);
    for (uint32_t count = stack_table_stack_count(stacks); graph->stacks_seen < count; graph->stacks_seen++) {
        StackNode node = nodes[graph->stacks_seen];
        if (node.parent < STACK_FIRST)
            continue;
        add_caller(&frames[node.frame], nodes[node.parent].frame);
        add_callee(&frames[nodes[node.parent].frame], node.frame);
    }
    return frames[frame];
}

void call_graph_clear(CallGraph *graph)
{
    g_clear_pointer(&graph->frames, g_array_unref);
}
