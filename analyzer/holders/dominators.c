/*
 * Semidominators as Lengauer and Tarjan find them, and from those the dominators as nearest common ancestors.
 * Places are in the order of a depth-first search.
 */
#include "analyzer/holders/dominators.h"

#include "analyzer/holders/large_array.h"

#include <string.h>

typedef struct {
    DominatorTree tree;      /* `dominators` holds the search's parents until the last stage */
    uint32_t *first_sources; /* by place, and one past the last */
    uint32_t *sources;       /* the places that point to each, but for its parent */
    uint32_t *semis;
    uint32_t *labels;
    uint32_t *ancestors;
} Search;

static uint32_t visit(Search *search, const PointerGraph *graph, uint32_t node, uint32_t parent)
{
    DominatorTree *tree = &search->tree;
    uint32_t place = tree->places[node] = tree->count++;
    tree->nodes[place] = node;
    tree->dominators[place] = parent;
    search->labels[place] = graph->first_edges[node];
    return place;
}

/* `labels` serves as each node's next edge. */
static void number_from(Search *search, const PointerGraph *graph, uint32_t entry)
{
    DominatorTree *tree = &search->tree;
    for (uint32_t place = visit(search, graph, entry, 0); place;) {
        if (search->labels[place] == graph->first_edges[tree->nodes[place] + 1]) {
            place = tree->dominators[place];
            continue;
        }
        Edge edge = graph->edges[search->labels[place]++];
        if (edge & EDGE_KEPT && !tree->places[edge_target(edge)])
            place = visit(search, graph, edge_target(edge), place);
    }
}

/* Called twice: it counts the sources, and then files them. */
static void file_sources(Search *search, const PointerGraph *graph)
{
    const DominatorTree *tree = &search->tree;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t from = tree->places[node];
        for (uint32_t i = graph->first_edges[node]; from && i < graph->first_edges[node + 1]; i++) {
            uint32_t to = graph->edges[i] & EDGE_KEPT ? tree->places[edge_target(graph->edges[i])] : 0;
            if (!to || tree->dominators[to] == from)
                continue;
            if (search->sources)
                search->sources[--search->first_sources[to]] = from;
            else
                search->first_sources[to]++;
        }
    }
}

static void list_sources(Search *search, const PointerGraph *graph)
{
    uint32_t count = search->tree.count;
    search->first_sources = LARGE_ARRAY_NEW(uint32_t, (size_t)count + 1);
    file_sources(search, graph);
    for (uint32_t place = 1; place <= count; place++)
        search->first_sources[place] += search->first_sources[place - 1];
    search->sources = LARGE_ARRAY_NEW(uint32_t, (size_t)search->first_sources[count] + 1);
    file_sources(search, graph);
}

/*
 * The least semidominator on the path up from `place` through places above `limit`, which it shortens. The
 * links are turned round on the way up, and so lead back down.
 */
static uint32_t least_on_path(Search *search, uint32_t place, uint32_t limit)
{
    uint32_t *ancestors = search->ancestors;
    uint32_t below = 0;
    while (ancestors[place] > limit) {
        uint32_t above = ancestors[place];
        ancestors[place] = below;
        below = place;
        place = above;
    }
    while (below) {
        uint32_t next = ancestors[below];
        ancestors[below] = ancestors[place];
        search->labels[below] = MIN(search->labels[below], search->labels[place]);
        place = below;
        below = next;
    }
    return search->labels[place];
}

static void find_semis(Search *search)
{
    for (uint32_t place = search->tree.count; --place > 0;) {
        uint32_t semi = search->semis[place];
        for (uint32_t i = search->first_sources[place]; i < search->first_sources[place + 1]; i++) {
            uint32_t source = search->sources[i];
            uint32_t candidate = source <= place ? source : least_on_path(search, source, place);
            semi = MIN(semi, candidate);
        }
        search->semis[place] = search->labels[place] = semi;
        search->ancestors[place] = search->tree.dominators[place];
    }
}

/* Each node also has a jump further up. Without it, a list whose items are in a table too takes n² steps. */
static void find_dominators(Search *search)
{
    uint32_t *dominators = search->tree.dominators;
    uint32_t *jumps = search->ancestors;
    uint32_t *depths = search->labels;
    jumps[0] = depths[0] = 0;
    for (uint32_t place = 1; place < search->tree.count; place++) {
        uint32_t up = dominators[place];
        while (up > search->semis[place])
            up = jumps[up] > search->semis[place] ? jumps[up] : dominators[up];
        uint32_t jump = jumps[up];
        dominators[place] = up;
        depths[place] = depths[up] + 1;
        jumps[place] = depths[up] - depths[jump] == depths[jump] - depths[jumps[jump]] ? jumps[jump] : up;
    }
}

DominatorTree dominator_tree_make(const PointerGraph *graph, const uint32_t *entries, size_t entry_count)
{
    size_t most = (size_t)graph->node_count + 1;
    Search search = {{1, LARGE_ARRAY_NEW(uint32_t, most), LARGE_ARRAY_NEW(uint32_t, most),
                      LARGE_ARRAY_NEW(uint32_t, most)},
                     .labels = LARGE_ARRAY_NEW(uint32_t, most)};
    for (size_t i = 0; i < entry_count; i++)
        if (!search.tree.places[entries[i]])
            number_from(&search, graph, entries[i]);
    list_sources(&search, graph);
    search.semis = memcpy(LARGE_ARRAY_NEW(uint32_t, most), search.tree.dominators, most * sizeof(uint32_t));
    search.ancestors = LARGE_ARRAY_NEW(uint32_t, most);
    for (size_t i = 0; i < entry_count; i++)
        search.semis[search.tree.places[entries[i]]] = 0;
    find_semis(&search);
    find_dominators(&search);
    g_free(search.first_sources);
    g_free(search.sources);
    g_free(search.semis);
    g_free(search.labels);
    g_free(search.ancestors);
    return search.tree;
}

void dominator_tree_clear(DominatorTree *tree)
{
    g_free(tree->nodes);
    g_free(tree->places);
    g_free(tree->dominators);
}
