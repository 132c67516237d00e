/* Marks what can be reached in the graph, once for each rank of roots and for each head. */
#include "analyzer/holders/reach.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/large_array.h"

typedef struct {
    PointerGraph *graph;
    Reach reach;
    uint32_t *queue; /* the nodes that have been reached, in that order */
    uint32_t *turns; /* by node: its place in the queue plus one, or 0 */
    uint32_t count;
    uint32_t weak_count; /* of those whose weak edges have been followed */
    uint32_t weak_end;   /* none from here on has any */
} Flood;

static void enqueue(Flood *flood, uint32_t node)
{
    flood->queue[flood->count++] = node;
    flood->turns[node] = flood->count;
}

/* Spreads from the nodes that were queued since `start`. Returns whether it came back to the first. */
static bool spread(Flood *flood, uint32_t start, bool keeps_edges)
{
    PointerGraph *graph = flood->graph;
    bool has_returned = false;
    for (uint32_t turn = start; turn < flood->count; turn++) {
        uint32_t node = flood->queue[turn];
        for (uint32_t i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++) {
            uint32_t target = edge_target(graph->edges[i]);
            if (graph->edges[i] & EDGE_WEAK) {
                flood->weak_end = turn + 1;
                continue;
            }
            if (!flood->turns[target])
                enqueue(flood, target);
            if (keeps_edges && flood->turns[target] > start)
                graph->edges[i] |= EDGE_KEPT;
            has_returned |= flood->turns[target] == start + 1;
        }
    }
    return has_returned;
}

static bool spread_from(Flood *flood, uint32_t node, bool keeps_edges)
{
    enqueue(flood, node);
    return spread(flood, flood->count - 1, keeps_edges);
}

static void follow_weak_edges(Flood *flood)
{
    PointerGraph *graph = flood->graph;
    for (; flood->weak_count < flood->weak_end; flood->weak_count++) {
        uint32_t node = flood->queue[flood->weak_count];
        for (uint32_t i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++) {
            if (graph->edges[i] & EDGE_WEAK && !flood->turns[edge_target(graph->edges[i])]) {
                graph->edges[i] |= EDGE_KEPT;
                spread_from(flood, edge_target(graph->edges[i]), true);
            }
        }
    }
}

static int compare_ranks(const void *first, const void *second, void *ranks)
{
    return COMPARE(((const uint32_t *)ranks)[*(const uint32_t *)first],
                   ((const uint32_t *)ranks)[*(const uint32_t *)second]);
}

static void spread_from_roots(Flood *flood, uint32_t block_count, const uint32_t *ranks)
{
    GArray *entries = flood->reach.entries;
    for (uint32_t root = 0; root < flood->graph->node_count - block_count; root++)
        g_array_append_val(entries, root);
    g_array_sort_with_data(entries, compare_ranks, (void *)ranks);
    uint32_t *roots = (uint32_t *)(void *)entries->data;
    for (guint i = 0; i < entries->len;) {
        uint32_t rank = ranks[roots[i]];
        if (rank >= RANK_DOUBTFUL)
            follow_weak_edges(flood);
        uint32_t start = flood->count;
        for (; i < entries->len && ranks[roots[i]] == rank; i++)
            enqueue(flood, roots[i] += block_count);
        spread(flood, start, true);
    }
    follow_weak_edges(flood);
}

static void add_head(Flood *flood, uint32_t block, HeadKind kind)
{
    flood->reach.heads[block] = kind;
    g_array_append_val(flood->reach.entries, block);
}

static int compare_sites(const void *first, const void *second, void *blocks)
{
    const IndexedBlock *all = blocks;
    return COMPARE(all[*(const uint32_t *)first].site, all[*(const uint32_t *)second].site);
}

/*
 * A first pass floods from each block that is still unreached. Of its starts, taken from the last, one that
 * no later start reaches has nothing outside its own cycle that points to it. The order by site makes cycles
 * of one shape start at the same line.
 */
static void find_lost_heads(Flood *flood, const BlockIndex *index, GArray *blocks)
{
    g_array_sort_with_data(blocks, compare_sites, index->blocks);
    uint32_t *starts = (uint32_t *)(void *)blocks->data;
    uint32_t held_count = flood->count;
    guint start_count = 0;
    for (guint i = 0; i < blocks->len; i++) {
        if (!flood->turns[starts[i]]) {
            spread_from(flood, starts[i], false);
            starts[start_count++] = starts[i];
        }
    }
    while (flood->count > held_count)
        flood->turns[flood->queue[--flood->count]] = 0;
    for (guint i = start_count; i-- > 0;)
        if (!flood->turns[starts[i]])
            add_head(flood, starts[i], spread_from(flood, starts[i], true) ? HEAD_CYCLE : HEAD_LOST);
}

Reach reach_find(PointerGraph *graph, const BlockIndex *index, const uint32_t *ranks, LossJudge judge)
{
    size_t most = (size_t)graph->node_count + 1;
    g_autofree uint32_t *queue = LARGE_ARRAY_NEW(uint32_t, most);
    g_autofree uint32_t *turns = LARGE_ARRAY_NEW(uint32_t, most);
    Flood flood = {graph,
                   {g_array_new(FALSE, FALSE, sizeof(uint32_t)), LARGE_ARRAY_NEW(uint8_t, most)},
                   queue,
                   .turns = turns};
    spread_from_roots(&flood, index->count, ranks);

    g_autoptr(GArray) sure = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) unsure = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t block = 0; block < index->count; block++)
        if (!turns[block])
            g_array_append_val(judge.is_sure(judge.context, block) ? sure : unsure, block);
    for (guint i = 0; i < unsure->len; i++) {
        uint32_t block = g_array_index(unsure, uint32_t, i);
        if (!turns[block]) {
            add_head(&flood, block, HEAD_UNSURE);
            spread_from(&flood, block, true);
        }
    }
    follow_weak_edges(&flood);
    find_lost_heads(&flood, index, sure);
    return flood.reach;
}

void reach_clear(Reach *reach)
{
    g_array_unref(reach->entries);
    g_free(reach->heads);
}
