/*
 * Semidominators as Lengauer and Tarjan find them, and from those the dominators as nearest common ancestors.
 * Places are in the order of a depth-first search.
 */
#include "analyzer/holders/dominators.h"

#include "analyzer/base/large_array.h"

#include <string.h>

enum { PREFETCH_DISTANCE = 16, STEPS_PER_PAUSE = 1 << 16 };

/* With this bit, a node's place is not known yet, and the rest is where its first edge leads. */
#define UNSEEN ((uint32_t)1 << 31)

/* An edge, by places, that the search did not come by. */
typedef struct {
    uint32_t from;
    uint32_t to;
} Join;

/* Arrays serve several uses in turn, since each takes four bytes for every block. */
typedef struct {
    DominatorTree tree; /* `dominators` holds the search's parents until the last stage */
    Pause pause;
    GArray *joins;
    uint32_t *first_sources; /* by place, and one past the last */
    uint32_t *sources;       /* the places that point to each, but for its parent */
    uint32_t *semis;         /* each overwrites the end of its place's sources */
    uint32_t *labels;
    uint32_t *ancestors; /* in the memory of the tree's `places` */
} Search;

/* Down a list, each node is a miss of the cache. The hint lets those of one node and the next overlap. */
static uint32_t visit(Search *search, const PointerGraph *graph, uint32_t node, uint32_t parent)
{
    DominatorTree *tree = &search->tree;
    uint32_t next = tree->places[node] & ~UNSEEN;
    __builtin_prefetch(&tree->places[next], 1);
    __builtin_prefetch(&graph->first_edges[next]);
    uint32_t place = tree->places[node] = tree->count++;
    tree->nodes[place] = node;
    tree->dominators[place] = parent;
    search->labels[place] = graph->first_edges[node];
    return place;
}

/* `labels` serves as each node's next edge. */
static bool number_from(Search *search, const PointerGraph *graph, uint32_t entry)
{
    DominatorTree *tree = &search->tree;
    for (uint32_t place = visit(search, graph, entry, 0), step = 1; place; step++) {
        if (step % STEPS_PER_PAUSE == 0 && !pause_goes_on(search->pause))
            return false;
        uint32_t end = graph->first_edges[tree->nodes[place] + 1];
        if (search->labels[place] == end) {
            place = tree->dominators[place];
            continue;
        }
        Edge edge = graph->edges[search->labels[place]++];
        if (search->labels[place] < end) {
            uint32_t later = edge_target(graph->edges[search->labels[place]]);
            __builtin_prefetch(&tree->places[later], 1);
            __builtin_prefetch(&graph->first_edges[later]);
        }
        if (edge & EDGE_KEPT && tree->places[edge_target(edge)] & UNSEEN)
            place = visit(search, graph, edge_target(edge), place);
        else if (edge & EDGE_KEPT)
            g_array_append_val(search->joins, ((Join){place, tree->places[edge_target(edge)]}));
    }
    return true;
}

static bool number_nodes(Search *search, const PointerGraph *graph, const uint32_t *entries,
                         size_t entry_count)
{
    uint32_t *places = search->tree.places;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t first = graph->first_edges[node];
        places[node] =
            UNSEEN | (first < graph->first_edges[node + 1] ? edge_target(graph->edges[first]) : node);
    }
    for (size_t i = 0; i < entry_count; i++) {
        if (!(places[entries[i]] & UNSEEN))
            g_array_append_val(search->joins, ((Join){0, places[entries[i]]}));
        else if (!number_from(search, graph, entries[i]))
            return false;
    }
    for (uint32_t node = 0; search->tree.count <= graph->node_count && node < graph->node_count; node++)
        places[node] = places[node] & UNSEEN ? 0 : places[node];
    return true;
}

static void list_sources(Search *search)
{
    const Join *joins = (const Join *)(const void *)search->joins->data;
    uint32_t join_count = search->joins->len;
    uint32_t *firsts = search->first_sources = LARGE_ARRAY_NEW(uint32_t, (size_t)search->tree.count + 1);
    for (uint32_t i = 0; i < join_count; i++)
        firsts[joins[i].to]++;
    for (uint32_t place = 1; place <= search->tree.count; place++)
        firsts[place] += firsts[place - 1];
    search->sources = LARGE_ARRAY_NEW(uint32_t, (size_t)join_count + 1);
    for (uint32_t i = 0; i < join_count; i++)
        search->sources[--firsts[joins[i].to]] = joins[i].from;
    g_clear_pointer(&search->joins, g_array_unref);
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
        uint32_t semi = search->tree.dominators[place];
        for (uint32_t i = search->first_sources[place]; i < search->first_sources[place + 1]; i++) {
            uint32_t later = search->sources[i - MIN(i, PREFETCH_DISTANCE)];
            __builtin_prefetch(&search->ancestors[later]);
            __builtin_prefetch(&search->labels[later]);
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

static bool find_tree(Search *search, const PointerGraph *graph, const uint32_t *entries, size_t entry_count)
{
    DominatorTree *tree = &search->tree;
    if (!number_nodes(search, graph, entries, entry_count))
        return false;
    list_sources(search);
    search->semis = search->first_sources + 1;
    search->ancestors = tree->places;
    if (!pause_goes_on(search->pause))
        return false;
    find_semis(search);
    find_dominators(search);
    memset(tree->places, 0, graph->node_count * sizeof *tree->places);
    for (uint32_t place = 1; place < tree->count; place++)
        tree->places[tree->nodes[place]] = place;
    return pause_goes_on(search->pause);
}

DominatorTree dominator_tree_make(const PointerGraph *graph, const uint32_t *entries, size_t entry_count,
                                  Pause pause)
{
    size_t most = (size_t)graph->node_count + 1;
    Search search = {{1, LARGE_ARRAY_NEW(uint32_t, most), LARGE_ARRAY_NEW(uint32_t, most),
                      LARGE_ARRAY_NEW(uint32_t, most)},
                     pause,
                     g_array_new(FALSE, FALSE, sizeof(Join)),
                     .labels = LARGE_ARRAY_NEW(uint32_t, most)};
    if (!find_tree(&search, graph, entries, entry_count))
        search.tree.count = 0;
    g_free(search.first_sources);
    g_free(search.sources);
    g_clear_pointer(&search.joins, g_array_unref);
    g_free(search.labels);
    return search.tree;
}

void dominator_tree_clear(DominatorTree *tree)
{
    g_free(tree->nodes);
    g_free(tree->places);
    g_free(tree->dominators);
}
