/* Finds or makes the node for each line at each place where stacks end. */
#include "viewer/export/tips.h"

#include "analyzer/base/hash.h"

/* Whether the path to the node already charges its stacks to this frame. */
static bool has_line(const CallTree *tree, const CallNode *node, const TreeFrame *line)
{
    bool is_inwards = tree->frames.style.direction == TOWARDS_CALLEES;
    for (; node->frame && node->frame != line; node = node->parent)
        if (is_inwards && (tree_frame_is_own(node->frame) || !tree_frame_is_own(line)))
            return false;
    return node->frame;
}

static CallNode *find_tip_node(CallTree *tree, StackPlace place, const Location *location)
{
    TreeStyle style = tree->frames.style;
    CallNode *node = place.node;
    bool is_line_hidden = style.shown == SHOW_OWN && location && location->code_class != CODE_OWN;
    if (place.is_whole && !is_line_hidden && node->frame)
        return node;
    const TreeFrame *line = tree_frames_of_location(&tree->frames, location);
    bool lacks_line = !has_line(tree, node, line);
    if (lacks_line && style.direction == TOWARDS_CALLERS)
        node = call_tree_add_branch(tree, node, line);
    if (!place.is_whole)
        node = call_tree_add_branch(tree, node, tree_frames_remark(&tree->frames, remark_on_merged));
    /* With own frames alone a stack must end in its line, even if that has been passed. */
    if (style.direction == TOWARDS_CALLEES && (lacks_line || (!place.is_whole && style.shown == SHOW_OWN)))
        node = call_tree_add_branch(tree, node, line);
    return node;
}

Tips tips_make(CallTree *tree)
{
    const View *view = tree->frames.view;
    Tips tips = {.list = g_array_new(FALSE, FALSE, sizeof(Tip))};
    g_autoptr(GHashTable) known =
        g_hash_table_new(hash_packed_key, NULL); /* a place and a line to their node */
    IdMap tip_of_node = {0};
    for (uint32_t i = 0; i < view->stack_count; i++) {
        const StackTotal *total = &view->stacks[i];
        StackPlace place = tree->places[i];
        if (!place.node)
            continue;
        void *key =
            GSIZE_TO_POINTER((uint64_t)place.node->id << 32 | (uint64_t)total->line << 1 | place.is_whole);
        CallNode *node = g_hash_table_lookup(known, key);
        if (!node)
            g_hash_table_insert(known, key,
                                node = find_tip_node(tree, place, view->lines[total->line].location));
        for (CallNode *added = node; added != place.node; added = added->parent)
            for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
                added->figures[figure] += total->figures.main[figure];
        if (!id_map_get(&tip_of_node, node->id))
            id_map_set(&tip_of_node, node->id, g_array_append_val(tips.list, (Tip){.node = node})->len);
        figures_add(&g_array_index(tips.list, Tip, id_map_get(&tip_of_node, node->id) - 1).figures,
                    &total->figures);
        id_map_set(&tips.node_of_stack, total->stack, node->id);
        tips.stack_count++;
        tips.merged_stack_count += !place.is_whole;
        if (!place.is_whole)
            figures_add(&tips.merged, &total->figures);
    }
    id_map_clear(&tip_of_node);
    return tips;
}

void tips_clear(Tips *tips)
{
    g_clear_pointer(&tips->list, g_array_unref);
    id_map_clear(&tips->node_of_stack);
}

GArray *tips_path(const CallNode *node)
{
    guint depth = 0;
    for (const CallNode *outer = node; outer->frame; outer = outer->parent)
        depth++;
    GArray *path = g_array_set_size(g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), depth), depth);
    for (guint i = 0; i < depth; i++, node = node->parent)
        g_array_index(path, uint32_t, i) = node->frame->index;
    return path;
}
