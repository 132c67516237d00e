/* Walks the dominator tree from the top, and gives each block its step. */
#include "analyzer/holders/step_tree.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/large_array.h"
#include "analyzer/base/thresholds.h"

enum { MOST_DEPTH = 32, MOST_STEPS = 1 << 18, RECENT_STEPS = 1024, PREFETCH_DISTANCE = 32 };

/* Blocks that no single root retains, joined with those that they point to, and the roots that reach them. */
typedef struct {
    uint32_t leader;
    uint32_t roots[STEP_NAMED_ROOTS];
    uint32_t root_count;
} Group;

/* The bytes of a group to which a root is the nearest. */
typedef struct {
    Group *group;
    uint32_t root;
    uint64_t bytes;
} Claim;

typedef struct {
    uint64_t key;
    uint32_t step;
} RecentStep;

typedef struct {
    const StepSource *source;
    DominatorTree tree;
    uint32_t *tops;  /* by place: that of its ancestor just beneath the tree's top; last, the steps by node */
    uint32_t *steps; /* by place; for a shared block it is first its Group's number */
    GArray *groups;
    GArray *result;
    GHashTable *known; /* a parent and a site, or two roots, to a step plus one */
    RecentStep recent[RECENT_STEPS];
} Builder;

static Step *step_at(const Builder *builder, uint32_t number)
{
    return &g_array_index(builder->result, Step, number);
}

static bool is_shared(const Builder *builder, uint32_t place)
{
    uint32_t node = builder->tree.nodes[place];
    return !builder->tree.dominators[place] && node < builder->source->index->count &&
           !builder->source->reach->heads[node];
}

static Group *group_of(const Builder *builder, uint32_t place)
{
    Group *groups = &g_array_index(builder->groups, Group, 0);
    uint32_t number = builder->steps[place];
    while (groups[number].leader != number)
        number = groups[number].leader = groups[groups[number].leader].leader;
    return &groups[number];
}

static void group_add_root(Group *group, uint32_t root)
{
    for (uint32_t i = 0; i < MIN(group->root_count, STEP_NAMED_ROOTS); i++)
        if (group->roots[i] == root)
            return;
    if (group->root_count < STEP_NAMED_ROOTS)
        group->roots[group->root_count] = root;
    group->root_count += group->root_count <= STEP_NAMED_ROOTS;
}

static void group_join(Group *group, Group *other)
{
    for (uint32_t i = 0; group != other && i < MIN(other->root_count, STEP_NAMED_ROOTS); i++)
        group_add_root(group, other->roots[i]);
    group->root_count = MAX(group->root_count, other->root_count);
    other->leader = group->leader;
}

static void find_groups(Builder *builder)
{
    const PointerGraph *graph = builder->source->graph;
    const DominatorTree *tree = &builder->tree;
    for (uint32_t place = 1; place < tree->count; place++) {
        builder->tops[place] = tree->dominators[place] ? builder->tops[tree->dominators[place]] : place;
        builder->steps[place] = builder->groups->len;
        if (is_shared(builder, place))
            g_array_append_val(builder->groups, ((Group){.leader = builder->groups->len}));
    }
    /* Few edges lead to a shared block, and a bit for each node finds them without missing the cache. */
    g_autofree uint8_t *shared = g_new0(uint8_t, graph->node_count / 8 + 1);
    for (uint32_t place = 1; builder->groups->len && place < tree->count; place++)
        if (is_shared(builder, place))
            shared[tree->nodes[place] / 8] |= 1 << tree->nodes[place] % 8;
    for (uint32_t node = 0; builder->groups->len && node < graph->node_count; node++) {
        for (uint32_t i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++) {
            uint32_t target = edge_target(graph->edges[i]);
            if (!(graph->edges[i] & EDGE_KEPT) || !(shared[target / 8] >> target % 8 & 1))
                continue;
            uint32_t top = builder->tops[tree->places[node]];
            uint32_t to = tree->places[target];
            if (is_shared(builder, top))
                group_join(group_of(builder, top), group_of(builder, to));
            else
                group_add_root(group_of(builder, to), tree->nodes[top] - builder->source->index->count);
        }
    }
}

/* By node: the root that is the fewest pointers away, plus one; 0 if none reaches it. */
static uint32_t *find_nearest_roots(const StepSource *source)
{
    const PointerGraph *graph = source->graph;
    uint32_t *nearest = LARGE_ARRAY_NEW(uint32_t, graph->node_count);
    g_autofree uint32_t *queue = LARGE_ARRAY_NEW(uint32_t, graph->node_count);
    uint32_t count = 0;
    for (uint32_t node = source->index->count; node < graph->node_count; node++) {
        queue[count++] = node;
        nearest[node] = count;
    }
    for (uint32_t turn = 0; turn < count; turn++) {
        for (uint32_t i = graph->first_edges[queue[turn]]; i < graph->first_edges[queue[turn] + 1]; i++) {
            uint32_t target = edge_target(graph->edges[i]);
            if (graph->edges[i] & EDGE_KEPT && !nearest[target]) {
                queue[count++] = target;
                nearest[target] = nearest[queue[turn]];
            }
        }
    }
    return nearest;
}

static int compare_claims(const void *first, const void *second)
{
    const Claim *a = first;
    const Claim *b = second;
    return COMPARE(a->group, b->group) ?: COMPARE(a->bytes, b->bytes) ?: COMPARE(a->root, b->root);
}

/*
 * Where a group has more roots than can be named, names the one that is nearest to most of its bytes,
 * and the next if that comes close. Any other may be joined to it by no more than a small block.
 */
static void choose_named_roots(Builder *builder)
{
    g_autofree uint32_t *nearest = NULL;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free);
    Claim *claim = NULL;
    for (uint32_t place = 1; builder->groups->len && place < builder->tree.count; place++) {
        uint32_t top = builder->tops[place];
        Group *group = is_shared(builder, top) ? group_of(builder, top) : NULL;
        if (!group || group->root_count <= STEP_NAMED_ROOTS)
            continue;
        nearest = nearest ?: find_nearest_roots(builder->source);
        Claim wanted = {group, nearest[builder->tree.nodes[top]] - 1, 0};
        if (!claim || claim->group != group || claim->root != wanted.root) {
            void *key = GSIZE_TO_POINTER((uint64_t)group->leader << 32 | wanted.root);
            if (!(claim = g_hash_table_lookup(by_key, key)))
                g_hash_table_insert(by_key, key, claim = g_memdup2(&wanted, sizeof wanted));
        }
        claim->bytes += block_index_own_bytes(builder->source->index, builder->tree.nodes[place]);
    }
    g_autoptr(GList) claims = g_list_sort(g_hash_table_get_values(by_key), compare_claims);
    for (const GList *link = claims; link; link = link->next) {
        claim = link->data;
        const Claim *rival = link->prev ? link->prev->data : claim;
        bool is_close =
            rival->group == claim->group && rival->bytes >= amount_scaled(claim->bytes, LITTLE_SHARE);
        claim->group->roots[0] = claim->root;
        claim->group->roots[1] = is_close ? rival->root : claim->root;
    }
}

static uint32_t add_step(Builder *builder, Step step)
{
    step.first_offset = UINT32_MAX;
    g_array_append_val(builder->result, step);
    return builder->result->len - 1;
}

static uint32_t look_up(const Builder *builder, uint64_t key)
{
    return number_table_get(builder->known, key) - 1;
}

static uint32_t remember(const Builder *builder, uint64_t key, uint32_t step)
{
    number_table_set(builder->known, key, step + 1);
    return step;
}

static uint32_t top_of_group(Builder *builder, const Group *group)
{
    uint32_t first = MIN(group->roots[0], group->roots[1]);
    uint32_t second = MAX(group->roots[0], group->roots[1]);
    uint64_t key = (uint64_t)group->root_count << 62 | (uint64_t)first << 31 | second;
    uint32_t step = look_up(builder, key);
    Step top = {STEP_NONE, .roots = {first, second}, .root_count = group->root_count};
    return step != STEP_NONE ? step : remember(builder, key, add_step(builder, top));
}

static uint32_t choose_step(Builder *builder, uint32_t parent, uint32_t site)
{
    unsigned depth = 0;
    for (uint32_t above = parent; step_at(builder, above)->parent != STEP_NONE;
         above = step_at(builder, above)->parent, depth++)
        if (step_at(builder, above)->site == site)
            return above;
    return depth < MOST_DEPTH && builder->result->len < MOST_STEPS
               ? add_step(builder, (Step){parent, .site = site})
               : parent;
}

static uint32_t step_beneath(Builder *builder, uint32_t parent, uint32_t site)
{
    uint64_t key = (uint64_t)parent << 32 | (site + 1);
    RecentStep *recent = &builder->recent[hash_number(key) >> 32 & (RECENT_STEPS - 1)];
    if (recent->key != key) {
        uint32_t step = look_up(builder, key);
        *recent = (RecentStep){key, step != STEP_NONE ? step : choose_step(builder, parent, site)};
        if (step == STEP_NONE && g_hash_table_size(builder->known) < 4 * MOST_STEPS)
            remember(builder, key, recent->step);
    }
    return recent->step;
}

/* The first steps are the tops of the three kinds of head. */
static uint32_t step_above(Builder *builder, uint32_t place)
{
    if (builder->tree.dominators[place])
        return builder->steps[builder->tree.dominators[place]];
    HeadKind head = builder->source->reach->heads[builder->tree.nodes[place]];
    return head ? head - HEAD_UNSURE : top_of_group(builder, group_of(builder, place));
}

static void place_node(Builder *builder, uint32_t place)
{
    const StepSource *source = builder->source;
    uint32_t node = builder->tree.nodes[place];
    if (node >= source->index->count) {
        builder->steps[place] =
            add_step(builder, (Step){STEP_NONE, .roots = {node - source->index->count}, .root_count = 1});
        return;
    }
    uint32_t site = source->kin[source->index->blocks[node].site];
    uint64_t bytes = block_index_own_bytes(source->index, node);
    builder->steps[place] = step_beneath(builder, step_above(builder, place), site);
    Step *step = step_at(builder, builder->steps[place]);
    step->retained_bytes += bytes;
    step->retained_blocks++;
    if (step->parent != STEP_NONE && step->site == site) {
        step->own_bytes += bytes;
        step->own_blocks++;
    }
    uint32_t head = builder->tree.nodes[builder->tops[place]];
    if (source->reach->heads[head] >= HEAD_LOST)
        source->note_loss(source->context, node, head);
}

static void note_edges(Builder *builder, uint32_t node)
{
    const StepSource *source = builder->source;
    const PointerGraph *graph = source->graph;
    uint32_t from = builder->tops[node];
    bool has_offsets =
        node >= source->index->count || edge_place_shift(source->index->blocks[node].size_bytes) == 3;
    for (uint32_t i = graph->first_edges[node]; i < graph->first_edges[node + 1]; i++) {
        if (!(graph->edges[i] & EDGE_KEPT))
            continue;
        uint32_t target = edge_target(graph->edges[i]);
        step_at(builder, from)->closes_cycle |= source->reach->heads[target] == HEAD_CYCLE;
        Step *to = step_at(builder, builder->tops[target]);
        if (to->parent == from && has_offsets && graph->places[i] != EDGE_PLACE_UNKNOWN) {
            to->first_offset = MIN(to->first_offset, graph->places[i] * 8U);
            to->last_offset = MAX(to->last_offset, graph->places[i] * 8U);
        }
    }
}

static void place_nodes(Builder *builder)
{
    const DominatorTree *tree = &builder->tree;
    const BlockIndex *index = builder->source->index;
    for (uint32_t place = 1; place < tree->count; place++) {
        if (place + PREFETCH_DISTANCE < tree->count) {
            uint32_t node = tree->nodes[place + PREFETCH_DISTANCE];
            __builtin_prefetch(&index->blocks[MIN(node, index->count)]);
            __builtin_prefetch(&builder->source->reach->heads[node]);
        }
        place_node(builder, place);
    }
    for (uint32_t node = 0; node < builder->source->graph->node_count; node++)
        builder->tops[node] = builder->steps[tree->places[node]];
    for (uint32_t node = 0; node < builder->source->graph->node_count; node++)
        note_edges(builder, node);
}

GArray *step_tree_make(const StepSource *source)
{
    const GArray *entries = source->reach->entries;
    g_autofree Builder *builder = g_new0(Builder, 1);
    builder->source = source;
    builder->tree = dominator_tree_make(source->graph, (const uint32_t *)(const void *)entries->data,
                                        entries->len, source->pause);
    if (!builder->tree.count) {
        dominator_tree_clear(&builder->tree);
        return NULL;
    }
    builder->tops = LARGE_ARRAY_NEW(uint32_t, (size_t)source->graph->node_count + 1);
    builder->steps = LARGE_ARRAY_NEW(uint32_t, builder->tree.count);
    builder->groups = g_array_new(FALSE, FALSE, sizeof(Group));
    builder->known = g_hash_table_new(hash_packed_key, NULL);
    GArray *result = builder->result = g_array_new(FALSE, FALSE, sizeof(Step));
    for (HeadKind head = HEAD_UNSURE; head <= HEAD_CYCLE; head++)
        add_step(builder, (Step){STEP_NONE, .head = head});
    find_groups(builder);
    choose_named_roots(builder);
    place_nodes(builder);
    for (uint32_t number = result->len; number-- > 0;) {
        const Step *step = step_at(builder, number);
        if (step->parent != STEP_NONE) {
            step_at(builder, step->parent)->retained_bytes += step->retained_bytes;
            step_at(builder, step->parent)->retained_blocks += step->retained_blocks;
        }
    }
    dominator_tree_clear(&builder->tree);
    g_free(builder->tops);
    g_free(builder->steps);
    g_array_unref(builder->groups);
    g_hash_table_unref(builder->known);
    return result;
}
