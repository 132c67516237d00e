/* Copies steps into nodes. What a node retains beyond its branches is its tip. */
#include "viewer/export/retained.h"

#include "analyzer/profile/holder_wording.h"

static CallNode *add_node(CallTree *tree, CallNode *parent, const TreeFrame *frame, uint64_t bytes)
{
    CallNode *node = call_tree_add_branch(tree, parent, frame);
    node->figures[RETAINED_AS] += bytes;
    return node;
}

/* Takes over the words. */
static const TreeFrame *frame_of_words(CallTree *tree, char *words)
{
    const char *interned = g_intern_string(words);
    g_free(words);
    return tree_frames_remark(&tree->frames, interned);
}

static CallNode *add_step(CallTree *tree, CallNode *parent, const HolderStep *step)
{
    uint64_t bytes = step->retained_bytes;
    if (step->parent == HOLDER_STEP_NONE)
        return add_node(tree, parent, frame_of_words(tree, holder_root_wording(step->root, step->name)),
                        bytes);
    if (step->name)
        parent = add_node(tree, parent, frame_of_words(tree, g_strconcat(".", step->name, NULL)), bytes);
    return add_node(tree, parent, tree_frames_of_location(&tree->frames, step->location), bytes);
}

static void list_tips(const CallTree *tree, GArray *list)
{
    for (uint32_t id = 1; id < tree->nodes->len; id++) {
        Tip tip = {.node = call_tree_node(tree, id)};
        uint64_t bytes = tip.node->figures[RETAINED_AS];
        for (guint i = 0; tip.node->branches && i < tip.node->branches->len; i++)
            bytes =
                amount_less(bytes, ((const CallNode *)tip.node->branches->pdata[i])->figures[RETAINED_AS]);
        tip.figures.main[RETAINED_AS] = bytes;
        g_array_append_vals(list, &tip, bytes > 0);
    }
}

Tips retained_grow(CallTree *tree, size_t most_steps)
{
    const HolderTree *holders = tree->frames.view->profile->holders;
    g_autoptr(GArray) ranked = holder_tree_rank(holders, SIZE_MAX);
    g_autofree CallNode **nodes = g_new0(CallNode *, holders->steps->len);
    CallNode *all = call_tree_node(tree, 0);
    Tips tips = {.list = g_array_new(FALSE, FALSE, sizeof(Tip)), .stack_count = ranked->len};
    for (guint i = 0; i < ranked->len; i++) {
        uint32_t number = g_array_index(ranked, uint32_t, i);
        const HolderStep *step = holder_tree_step(holders, number);
        CallNode *parent = step->parent == HOLDER_STEP_NONE ? all : nodes[step->parent];
        all->figures[RETAINED_AS] += parent == all ? step->retained_bytes : 0;
        if (i < most_steps)
            nodes[number] = add_step(tree, parent, step);
        else if (parent == all)
            add_node(tree, all, tree_frames_remark(&tree->frames, "(merged holders)"), step->retained_bytes);
        tips.merged_stack_count += i >= most_steps;
    }
    list_tips(tree, tips.list);
    return tips;
}
