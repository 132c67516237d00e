/* Who points to whom. The nodes are the blocks of a BlockIndex, in its order, and then the roots. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The node that is pointed to, and two flags. */
typedef uint32_t Edge;

/* It may be stale, or no pointer at all. It keeps a block from being lost, but yields to any other. */
#define EDGE_WEAK ((Edge)1 << 31)
/* It counts for the dominators; see reach.h. */
#define EDGE_KEPT ((Edge)1 << 30)
#define EDGE_NONE UINT32_MAX

enum { GRAPH_MOST_NODES = 1 << 29, EDGE_PLACE_UNKNOWN = UINT16_MAX };

/* Start it zeroed. */
typedef struct {
    uint32_t node_count;
    uint32_t edge_count;
    uint32_t *first_edges; /* by node, and one past the last */
    Edge *edges;
    uint16_t *places; /* by edge: where the pointer lies in its node; see edge_place() */
    size_t node_capacity;
    size_t edge_capacity;
} PointerGraph;

typedef struct {
    uint32_t from;
    Edge edge;
    uint16_t place;
} LooseEdge;

void pointer_graph_clear(PointerGraph *graph);

/* Adds nodes with no edges until there are so many. */
void pointer_graph_extend(PointerGraph *graph, uint32_t node_count);

/* Adds an edge from the last node. */
void pointer_graph_add(PointerGraph *graph, Edge edge, uint16_t place);

/* Adds an array of LooseEdge, from any nodes that exist. It sorts the array. */
void pointer_graph_merge(PointerGraph *graph, GArray *loose);

static inline uint32_t edge_target(Edge edge)
{
    return edge & ~(EDGE_WEAK | EDGE_KEPT);
}

/* Places count words, and larger steps in a node of over 256 KiB. */
static inline unsigned edge_place_shift(uint64_t node_bytes)
{
    return node_bytes >> 18 ? g_bit_storage(node_bytes) - 15 : 3;
}

static inline uint16_t edge_place(uint64_t offset, uint64_t node_bytes)
{
    return (uint16_t)(offset >> edge_place_shift(node_bytes));
}
