/* Resolves groups of stacks into a tree, each stack node once. */
#include "analyzer/profile/pruned_tree.h"

#include "analyzer/profile/attribution.h"

typedef struct {
    const Profile *profile;
    TreeStyle style;
    PrunedTree *tree;
    GHashTable *frames;   /* TreeFrame to its index, plus one */
    GHashTable *children; /* a parent and a frame, packed into the key, to the child */
    IdMap node_of_prefix; /* plus one */
    IdMap tip_of_node;    /* plus one */
    GArray *unresolved;   /* StackId */
} Builder;

static guint frame_hash(const void *data)
{
    const TreeFrame *frame = data;
    return (guint)(block_hash((uintptr_t)frame->function + 31 * (uintptr_t)frame->file + frame->line) >> 32);
}

static gboolean frame_equal(const void *first, const void *second)
{
    const TreeFrame *a = first;
    const TreeFrame *b = second;
    return a->function == b->function && a->file == b->file && a->line == b->line;
}

static guint edge_hash(const void *key)
{
    return (guint)(block_hash((uintptr_t)key) >> 32);
}

static Builder builder_start(GArray *frames)
{
    PrunedTree *tree = g_new0(PrunedTree, 1);
    tree->frames = frames;
    tree->nodes = g_array_new(FALSE, TRUE, sizeof(TreeNode));
    tree->tips = g_array_new(FALSE, FALSE, sizeof(TreeTip));
    g_array_set_size(tree->nodes, 1);
    return (Builder){.tree = tree,
                     .frames = g_hash_table_new_full(frame_hash, frame_equal, g_free, NULL),
                     .children = g_hash_table_new(edge_hash, NULL),
                     .unresolved = g_array_new(FALSE, FALSE, sizeof(StackId))};
}

static PrunedTree *builder_finish(Builder *builder)
{
    g_hash_table_unref(builder->frames);
    g_hash_table_unref(builder->children);
    id_map_clear(&builder->node_of_prefix);
    id_map_clear(&builder->tip_of_node);
    g_array_unref(builder->unresolved);
    return builder->tree;
}

static uint32_t intern_frame(Builder *builder, TreeFrame frame)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->frames, &frame));
    if (!number) {
        number = g_array_append_val(builder->tree->frames, frame)->len;
        g_hash_table_insert(builder->frames, g_memdup2(&frame, sizeof frame), GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static uint32_t remark_frame(Builder *builder, const char *text)
{
    return intern_frame(builder, (TreeFrame){.function = g_intern_static_string(text), .is_remark = true});
}

static uint32_t location_frame(Builder *builder, const Location *location, uint64_t file_address)
{
    if (!location)
        return remark_frame(builder, "(unknown stack)");
    TreeStyle style = builder->style;
    bool is_own = location->code_class == CODE_OWN;
    bool has_place = style.lines != LINES_OWN || is_own;
    TreeFrame frame = {.function = style.has_full_names ? location->function : location->short_function,
                       .file = has_place ? location->file : NULL,
                       .line = has_place && location->file && style.lines != LINES_NONE ? location->line : 0,
                       .is_own = is_own,
                       .file_address = file_address};
    return intern_frame(builder, frame);
}

static NodeId child_of(Builder *builder, NodeId parent, uint32_t frame)
{
    GArray *nodes = builder->tree->nodes;
    void *edge = GSIZE_TO_POINTER((uint64_t)parent << 32 | frame);
    NodeId child = GPOINTER_TO_UINT(g_hash_table_lookup(builder->children, edge));
    if (child == NODE_ROOT) {
        child = nodes->len;
        TreeNode *above = &g_array_index(nodes, TreeNode, parent);
        TreeNode node = {.parent = parent, .next_sibling = above->first_child, .frame = frame};
        above->first_child = child;
        g_array_append_val(nodes, node);
        g_hash_table_insert(builder->children, edge, GUINT_TO_POINTER(child));
    }
    return child;
}

/* Where an own frame goes that is called from the node, if the runtime before the first is left out. */
static NodeId skip_runtime(const PrunedTree *tree, NodeId node)
{
    for (NodeId above = node; above != NODE_ROOT; above = pruned_tree_node(tree, above)->parent) {
        const TreeFrame *frame = pruned_tree_frame(tree, pruned_tree_node(tree, above)->frame);
        if (frame->is_own || frame->is_remark)
            return node;
    }
    return NODE_ROOT;
}

static NodeId descend(Builder *builder, NodeId node, FrameId frame)
{
    uint64_t file_address = stack_table_frames(builder->profile->stacks)[frame].file_address;
    size_t count = 0;
    const Location *locations = symbolizer_resolve(builder->profile->symbolizer, frame, &count);
    while (count--) {
        CodeClass class = locations[count].code_class;
        if (class == CODE_OWN && builder->style.starts_at_own_code)
            node = skip_runtime(builder->tree, node);
        if (class == CODE_OWN ||
            (!builder->style.is_own_only && class != CODE_ALLOCATOR && class != CODE_PROFILER))
            node = child_of(builder, node, location_frame(builder, &locations[count], file_address));
    }
    return node;
}

static NodeId resolve_stack(Builder *builder, StackId stack)
{
    const StackNode *stacks = stack_table_stacks(builder->profile->stacks);
    GArray *unresolved = g_array_set_size(builder->unresolved, 0);
    for (; stack >= STACK_FIRST && !id_map_get(&builder->node_of_prefix, stack); stack = stacks[stack].parent)
        g_array_append_val(unresolved, stack);
    NodeId node = NODE_ROOT;
    if (stack >= STACK_FIRST)
        node = id_map_get(&builder->node_of_prefix, stack) - 1;
    else if (stack != STACK_ROOT)
        node = child_of(builder, node,
                        remark_frame(builder, stack == STACK_CUT ? "(outer frames cut)" : "(unknown stack)"));
    for (guint i = unresolved->len; i-- > 0;) {
        stack = g_array_index(unresolved, StackId, i);
        node = descend(builder, node, stacks[stack].frame);
        id_map_set(&builder->node_of_prefix, stack, node + 1);
    }
    return node;
}

/* Whether the innermost own frame on the way to the node, or else the node's, is this one. */
static bool is_charged_to(const PrunedTree *tree, NodeId node, uint32_t frame)
{
    for (; node != NODE_ROOT; node = pruned_tree_node(tree, node)->parent) {
        uint32_t passed = pruned_tree_node(tree, node)->frame;
        if (passed == frame || pruned_tree_frame(tree, passed)->is_own)
            return passed == frame;
    }
    return false;
}

static NodeId resolve_group(Builder *builder, const StackGroup *group)
{
    NodeId node = resolve_stack(builder, group->stack);
    const Location *line = profile_row(builder->profile, group->line)->location;
    bool is_merged = group->stack_count > 1;
    bool is_line_hidden = builder->style.is_own_only && line && line->code_class != CODE_OWN;
    if (!is_merged && !is_line_hidden && node != NODE_ROOT)
        return node;
    uint32_t line_frame = location_frame(builder, line, 0);
    bool has_line = is_charged_to(builder->tree, node, line_frame);
    if (is_merged && !(has_line && builder->style.is_own_only))
        node = child_of(builder, node, remark_frame(builder, "(merged stacks)"));
    return has_line ? node : child_of(builder, node, line_frame);
}

static void add_figures(Figures *sum, const Figures *figures)
{
    figures_merge(sum, figures);
    sum->peak_bytes += figures->peak_bytes;
    sum->peak_blocks += figures->peak_blocks;
}

static void add_to_tip(Builder *builder, NodeId node, const Figures *figures)
{
    GArray *tips = builder->tree->tips;
    if (!id_map_get(&builder->tip_of_node, node)) {
        TreeTip tip = {.node = node};
        id_map_set(&builder->tip_of_node, node, g_array_append_val(tips, tip)->len);
    }
    add_figures(&g_array_index(tips, TreeTip, id_map_get(&builder->tip_of_node, node) - 1).figures, figures);
}

PrunedTree *pruned_tree_new(const Profile *profile, StackMerger *merger, TreeStyle style, size_t most_stacks)
{
    Builder builder = builder_start(g_array_new(FALSE, FALSE, sizeof(TreeFrame)));
    builder.profile = profile;
    builder.style = style;
    PrunedTree *tree = builder.tree;
    g_autoptr(GArray) groups = stack_merger_groups(merger, most_stacks);
    for (guint i = 0; i < groups->len; i++) {
        const StackGroup *group = &g_array_index(groups, StackGroup, i);
        NodeId node = resolve_group(&builder, group);
        Figures sum = {0};
        for (uint32_t at = group->first_member; at != MEMBER_NONE; at = stack_merger_next(merger, at)) {
            const StackTotal *total = stack_merger_member(merger, at);
            add_figures(&sum, &total->figures);
            id_map_set(&tree->node_of_stack, total->stack, node);
        }
        add_to_tip(&builder, node, &sum);
        tree->stack_count += group->stack_count;
        if (group->stack_count > 1) {
            tree->merged_stack_count += group->stack_count;
            add_figures(&tree->merged, &sum);
        }
    }
    return builder_finish(&builder);
}

PrunedTree *pruned_tree_invert(const PrunedTree *tree)
{
    Builder builder = builder_start(g_array_ref(tree->frames));
    for (guint i = 0; i < tree->tips->len; i++) {
        const TreeTip *tip = &g_array_index(tree->tips, TreeTip, i);
        NodeId inverted = NODE_ROOT;
        for (NodeId node = tip->node; node != NODE_ROOT; node = pruned_tree_node(tree, node)->parent)
            inverted = child_of(&builder, inverted, pruned_tree_node(tree, node)->frame);
        add_to_tip(&builder, inverted, &tip->figures);
    }
    return builder_finish(&builder);
}

void pruned_tree_free(PrunedTree *tree)
{
    if (!tree)
        return;
    g_array_unref(tree->frames);
    g_array_unref(tree->nodes);
    g_array_unref(tree->tips);
    id_map_clear(&tree->node_of_stack);
    g_free(tree);
}

void pruned_tree_path(const PrunedTree *tree, NodeId node, GArray *path)
{
    g_array_set_size(path, 0);
    for (; node != NODE_ROOT; node = pruned_tree_node(tree, node)->parent)
        g_array_append_vals(path, &pruned_tree_node(tree, node)->frame, 1);
}

uint64_t *pruned_tree_sums(const PrunedTree *tree, Figure figure)
{
    uint64_t *sums = g_new0(uint64_t, tree->nodes->len);
    for (guint i = 0; i < tree->tips->len; i++) {
        const TreeTip *tip = &g_array_index(tree->tips, TreeTip, i);
        sums[tip->node] = tip->figures.main[figure];
    }
    for (NodeId node = tree->nodes->len - 1; node != NODE_ROOT; node--)
        sums[pruned_tree_node(tree, node)->parent] += sums[node];
    return sums;
}

static int compare_sums(const void *first, const void *second, void *sums)
{
    uint64_t a = ((const uint64_t *)sums)[*(const NodeId *)first];
    uint64_t b = ((const uint64_t *)sums)[*(const NodeId *)second];
    return (a < b) - (a > b);
}

GArray *pruned_tree_children(const PrunedTree *tree, NodeId node, const uint64_t *sums)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(NodeId));
    NodeId child = pruned_tree_node(tree, node)->first_child;
    for (; child != NODE_ROOT; child = pruned_tree_node(tree, child)->next_sibling)
        if (sums[child])
            g_array_append_val(children, child);
    g_array_sort_with_data(children, compare_sums, (void *)sums);
    return children;
}
