/* Keeps each node's edges in a row. */
#include "analyzer/holders/pointer_graph.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/large_array.h"

void pointer_graph_clear(PointerGraph *graph)
{
    g_free(graph->first_edges);
    g_free(graph->edges);
    g_free(graph->places);
    *graph = (PointerGraph){0};
}

void pointer_graph_extend(PointerGraph *graph, uint32_t node_count)
{
    if (node_count >= graph->node_capacity) {
        graph->node_capacity = (size_t)node_count * 2 + 1;
        graph->first_edges = g_renew(uint32_t, graph->first_edges, graph->node_capacity);
        large_array_advise(graph->first_edges, graph->node_capacity * sizeof(uint32_t));
        graph->first_edges[0] = 0;
    }
    while (graph->node_count < node_count)
        graph->first_edges[++graph->node_count] = graph->edge_count;
}

static void reserve_edges(PointerGraph *graph, size_t count)
{
    if (G_LIKELY(count <= graph->edge_capacity))
        return;
    graph->edge_capacity = count * 2;
    graph->edges = g_renew(Edge, graph->edges, graph->edge_capacity);
    large_array_advise(graph->edges, graph->edge_capacity * sizeof(Edge));
    graph->places = g_renew(uint16_t, graph->places, graph->edge_capacity);
}

void pointer_graph_add(PointerGraph *graph, Edge edge, uint16_t place)
{
    bool is_repeat = graph->edge_count > graph->first_edges[graph->node_count - 1] &&
                     graph->edges[graph->edge_count - 1] == edge;
    if (is_repeat)
        return;
    reserve_edges(graph, (size_t)graph->edge_count + 1);
    graph->edges[graph->edge_count] = edge;
    graph->places[graph->edge_count] = place;
    graph->first_edges[graph->node_count] = ++graph->edge_count;
}

/* From the last node back, so that the edges can move up in place. */
void pointer_graph_merge(PointerGraph *graph, GArray *loose)
{
    g_array_sort(loose, uint32_compare);
    const LooseEdge *added = (const LooseEdge *)(const void *)loose->data;
    reserve_edges(graph, (size_t)graph->edge_count + loose->len);
    graph->edge_count += loose->len;
    for (uint32_t node = graph->node_count, left = loose->len; left && node-- > 0;) {
        uint32_t end = graph->first_edges[node + 1];
        graph->first_edges[node + 1] = end + left;
        for (; left && added[left - 1].from == node; left--) {
            graph->edges[end + left - 1] = added[left - 1].edge;
            graph->places[end + left - 1] = added[left - 1].place;
        }
        for (uint32_t at = end; left && at-- > graph->first_edges[node];) {
            graph->edges[at + left] = graph->edges[at];
            graph->places[at + left] = graph->places[at];
        }
    }
}
