/* Dominators, retained bytes and lost heads, beside a count by brute force. */
#include "analyzer/holders/step_tree.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { MOST_BLOCKS = 40, MOST_ROOTS = 3, MOST_NODES = MOST_BLOCKS + MOST_ROOTS, GRAPH_COUNT = 1500 };

typedef struct {
    PointerGraph graph;
    BlockIndex *index;
    uint32_t root_count;
    uint32_t kin[MOST_BLOCKS];
    uint32_t heads[MOST_BLOCKS]; /* of the lost blocks, plus one */
} Sample;

static bool always_sure(void *context G_GNUC_UNUSED, uint32_t block G_GNUC_UNUSED)
{
    return true;
}

static void note_head(void *sample, uint32_t block, uint32_t head)
{
    ((Sample *)sample)->heads[block] = head + 1;
}

static BlockIndex *index_of(uint32_t count, bool has_one_site)
{
    BlockIndex *index = g_new0(BlockIndex, 1);
    index->blocks = g_new(IndexedBlock, count);
    index->count = count;
    for (uint32_t block = 0; block < count; block++)
        index->blocks[block] = (IndexedBlock){.size_bytes = has_one_site ? 16 : 1 + block * block,
                                              .site = has_one_site ? 0 : block};
    return index;
}

/* Each block has a site of its own. Half of the edges are added late, as those of roots are. */
static Sample random_sample(GRand *random)
{
    uint32_t block_count = (uint32_t)g_rand_int_range(random, 1, MOST_BLOCKS + 1);
    Sample sample = {.index = index_of(block_count, false),
                     .root_count = (uint32_t)g_rand_int_range(random, 1, MOST_ROOTS + 1)};
    g_autoptr(GArray) loose = g_array_new(FALSE, FALSE, sizeof(LooseEdge));
    int most_edges = g_rand_int_range(random, 2, 6);
    for (uint32_t node = 0; node < block_count + sample.root_count; node++) {
        pointer_graph_extend(&sample.graph, node + 1);
        for (int i = g_rand_int_range(random, 0, most_edges); i > 0; i--) {
            Edge edge = (Edge)g_rand_int_range(random, 0, (int)block_count);
            if (edge != node && g_rand_boolean(random))
                pointer_graph_add(&sample.graph, edge, 0);
            else if (edge != node)
                g_array_append_val(loose, ((LooseEdge){node, edge, 0}));
        }
    }
    pointer_graph_merge(&sample.graph, loose);
    for (uint32_t site = 0; site < MOST_BLOCKS; site++)
        sample.kin[site] = site;
    return sample;
}

static void sample_clear(Sample *sample)
{
    pointer_graph_clear(&sample->graph);
    block_index_free(sample->index);
}

/* Returns a bit for each node that is reached. */
static uint64_t flood(const PointerGraph *graph, uint64_t reached, uint32_t avoided)
{
    reached &= ~((uint64_t)1 << avoided);
    for (uint64_t before = 0; reached != before;) {
        before = reached;
        for (uint32_t node = 0; node < graph->node_count; node++)
            for (uint32_t i = graph->first_edges[node];
                 reached >> node & 1 && i < graph->first_edges[node + 1]; i++)
                reached |= (uint64_t)(edge_target(graph->edges[i]) != avoided)
                           << edge_target(graph->edges[i]);
    }
    return reached;
}

static uint64_t roots_of(const Sample *sample)
{
    return (((uint64_t)1 << sample->root_count) - 1) << sample->index->count;
}

static uint64_t bytes_of(const Sample *sample, uint64_t nodes)
{
    uint64_t bytes = 0;
    for (uint32_t block = 0; block < sample->index->count; block++)
        bytes += nodes >> block & 1 ? (uint64_t)sample->index->blocks[block].size_bytes : 0;
    return bytes;
}

static GArray *steps_of(Sample *sample, const uint32_t *ranks, Reach *reach)
{
    *reach = reach_find(&sample->graph, sample->index, ranks, (LossJudge){always_sure, NULL});
    return step_tree_make(
        &(StepSource){&sample->graph, sample->index, reach, sample->kin, note_head, .context = sample});
}

static void a_node_dominates_what_is_unreached_without_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    for (int round = 0; round < GRAPH_COUNT; round++) {
        Sample sample = random_sample(random);
        uint32_t entries[MOST_ROOTS];
        for (uint32_t i = 0; i < sample.root_count; i++)
            entries[i] = sample.index->count + i;
        for (uint32_t i = 0; i < sample.graph.edge_count; i++)
            sample.graph.edges[i] |= EDGE_KEPT;
        DominatorTree tree = dominator_tree_make(&sample.graph, entries, sample.root_count, (Pause){0});
        uint64_t held = flood(&sample.graph, roots_of(&sample), MOST_NODES);
        uint64_t dominated[MOST_NODES] = {0};
        for (uint32_t place = 1; place < tree.count; place++)
            for (uint32_t above = place; above; above = tree.dominators[above])
                dominated[tree.nodes[above]] |= (uint64_t)1 << tree.nodes[place];
        for (uint32_t node = 0; node < sample.graph.node_count; node++)
            assert_int_equal(dominated[node], held & ~flood(&sample.graph, roots_of(&sample), node));
        dominator_tree_clear(&tree);
        sample_clear(&sample);
    }
}

static void a_step_retains_what_would_be_lost_without_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    unsigned shared_count = 0;
    for (int round = 0; round < GRAPH_COUNT; round++) {
        Sample sample = random_sample(random);
        Reach reach;
        g_autoptr(GArray) steps = steps_of(&sample, (const uint32_t[MOST_ROOTS]){0}, &reach);
        uint64_t held = flood(&sample.graph, roots_of(&sample), MOST_NODES);
        uint64_t top_bytes = 0;
        for (guint i = 0; i < steps->len; i++) {
            const Step *step = &g_array_index(steps, Step, i);
            bool is_top = step->parent == STEP_NONE;
            uint32_t node = is_top ? sample.index->count + step->roots[0] : step->site;
            top_bytes += is_top && !step->head ? step->retained_bytes : 0;
            shared_count += step->root_count > 1;
            if (is_top ? step->root_count == 1 : held >> node & 1)
                assert_int_equal(step->retained_bytes,
                                 bytes_of(&sample, held & ~flood(&sample.graph, roots_of(&sample), node)));
        }
        assert_int_equal(top_bytes, bytes_of(&sample, held));
        reach_clear(&reach);
        sample_clear(&sample);
    }
    assert_true(shared_count > GRAPH_COUNT / 10);
}

static void what_several_ranks_reach_belongs_to_the_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(17);
    for (int round = 0; round < GRAPH_COUNT; round++) {
        Sample sample = random_sample(random);
        Reach reach;
        g_autoptr(GArray) steps =
            steps_of(&sample, (const uint32_t[MOST_ROOTS]){0, 1, RANK_DOUBTFUL}, &reach);
        for (guint i = 0; i < steps->len; i++) {
            const Step *step = &g_array_index(steps, Step, i);
            uint64_t root = (uint64_t)1 << (sample.index->count + step->roots[0]);
            uint64_t taken = flood(&sample.graph, roots_of(&sample) & (root - 1), MOST_NODES);
            assert_true(step->root_count <= 1);
            if (step->root_count)
                assert_int_equal(step->retained_bytes,
                                 bytes_of(&sample, flood(&sample.graph, root, MOST_NODES) & ~taken));
        }
        reach_clear(&reach);
        sample_clear(&sample);
    }
}

static void only_its_own_cycle_reaches_the_head_of_a_lost_block(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    unsigned cycle_count = 0;
    for (int round = 0; round < GRAPH_COUNT; round++) {
        Sample sample = random_sample(random);
        Reach reach;
        g_array_unref(steps_of(&sample, (const uint32_t[MOST_ROOTS]){0}, &reach));
        uint64_t held = flood(&sample.graph, roots_of(&sample), MOST_NODES);
        uint64_t reached[MOST_BLOCKS];
        for (uint32_t block = 0; block < sample.index->count; block++)
            reached[block] = flood(&sample.graph, (uint64_t)1 << block, MOST_NODES);
        for (uint32_t block = 0; block < sample.index->count; block++) {
            assert_int_equal(!sample.heads[block], held >> block & 1);
            assert_true(!sample.heads[block] || reached[sample.heads[block] - 1] >> block & 1);
            bool is_in_cycle = false;
            for (uint32_t other = 0; reach.heads[block] && other < sample.index->count; other++) {
                bool leads_here = other != block && reached[other] >> block & 1;
                assert_true(!leads_here || (reached[block] >> other & 1 && !reach.heads[other]));
                is_in_cycle |= leads_here;
            }
            assert_int_equal(reach.heads[block] == HEAD_CYCLE, is_in_cycle);
            cycle_count += is_in_cycle;
        }
        reach_clear(&reach);
        sample_clear(&sample);
    }
    assert_true(cycle_count > GRAPH_COUNT / 20);
}

static void a_weak_edge_holds_only_what_nothing_else_does(void **state G_GNUC_UNUSED)
{
    Sample sample = {.index = index_of(2, false), .root_count = 2, .kin = {0, 1}};
    pointer_graph_extend(&sample.graph, 3);
    pointer_graph_add(&sample.graph, 0 | EDGE_WEAK, 0);
    pointer_graph_add(&sample.graph, 1 | EDGE_WEAK, 0);
    pointer_graph_extend(&sample.graph, 4);
    pointer_graph_add(&sample.graph, 1, 0);
    Reach reach;
    g_autoptr(GArray) steps = steps_of(&sample, (const uint32_t[]){0, 1}, &reach);
    uint64_t by_root[2] = {0};
    for (guint i = 0; i < steps->len; i++)
        if (g_array_index(steps, Step, i).root_count)
            by_root[g_array_index(steps, Step, i).roots[0]] += g_array_index(steps, Step, i).retained_bytes;
    assert_int_equal(by_root[0], sample.index->blocks[0].size_bytes);
    assert_int_equal(by_root[1], sample.index->blocks[1].size_bytes);
    reach_clear(&reach);
    sample_clear(&sample);
}

/* The first two roots share only a small block, to which the large ones of the other two also lead. */
static void of_many_roots_those_nearest_to_the_bytes_are_named(void **state G_GNUC_UNUSED)
{
    static const Edge edges[] = {EDGE_NONE, 2, 0, 0, 0, 1, 2};
    Sample sample = {.index = index_of(3, false), .root_count = 4, .kin = {0, 1, 2}};
    for (uint32_t node = 0; node < G_N_ELEMENTS(edges); node++) {
        pointer_graph_extend(&sample.graph, node + 1);
        if (edges[node] != EDGE_NONE)
            pointer_graph_add(&sample.graph, edges[node], 0);
        if (node == 2)
            pointer_graph_add(&sample.graph, 1, 0);
    }
    Reach reach;
    g_autoptr(GArray) steps = steps_of(&sample, (const uint32_t[4]){0}, &reach);
    const Step *top = &g_array_index(steps, Step, 0);
    while (top->root_count <= STEP_NAMED_ROOTS)
        top++;
    assert_int_equal(top->retained_blocks, 3);
    assert_int_equal(top->roots[0], 2);
    assert_int_equal(top->roots[1], 3);
    reach_clear(&reach);
    sample_clear(&sample);
}

/* Every thousandth node is in a table too, and each links back. */
static void a_list_of_ten_million_nodes_is_one_step(void **state G_GNUC_UNUSED)
{
    enum { NODES = 10000000 };
    Sample sample = {.index = index_of(NODES, true), .root_count = 1};
    for (uint32_t node = 0; node < NODES; node++) {
        pointer_graph_extend(&sample.graph, node + 1);
        pointer_graph_add(&sample.graph, node + 1 < NODES ? node + 1 : 0, 0);
        pointer_graph_add(&sample.graph, node ? node - 1 : 1, 0);
    }
    pointer_graph_extend(&sample.graph, NODES + 1);
    for (uint32_t node = 0; node < NODES; node += 1000)
        pointer_graph_add(&sample.graph, node, 0);
    Reach reach;
    g_autoptr(GArray) steps = steps_of(&sample, (const uint32_t[]){0}, &reach);
    const Step *list = &g_array_index(steps, Step, steps->len - 1);
    assert_int_equal(g_array_index(steps, Step, list->parent).root_count, 1);
    assert_int_equal(list->own_blocks, NODES);
    assert_int_equal(list->retained_bytes, (uint64_t)NODES * 16);
    reach_clear(&reach);
    sample_clear(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_dominates_what_is_unreached_without_it),
        cmocka_unit_test(a_step_retains_what_would_be_lost_without_it),
        cmocka_unit_test(what_several_ranks_reach_belongs_to_the_first),
        cmocka_unit_test(only_its_own_cycle_reaches_the_head_of_a_lost_block),
        cmocka_unit_test(a_weak_edge_holds_only_what_nothing_else_does),
        cmocka_unit_test(of_many_roots_those_nearest_to_the_bytes_are_named),
        cmocka_unit_test(a_list_of_ten_million_nodes_is_one_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
