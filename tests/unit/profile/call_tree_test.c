/* What a call tree promises, on random stacks. */
#include "analyzer/profile/call_tree.h"
#include "tests/unit/load/made_up.h"
#include "viewer/export/tips.h"

enum { SEEDS = 20, STACKS = 300, MOST_DEPTH = 7, HEAVY_BYTES = 1000000 };

/* With four letters the stacks share much, and recur. The last outweighs all the others. */
static const View *random_view(Builder *builder, PassContext *context, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Event events[STACKS];
    for (uint64_t i = 0; i < STACKS; i++) {
        char frames[MOST_DEPTH + 1] = "";
        for (int depth = g_rand_int_range(random, 0, MOST_DEPTH); depth >= 0; depth--)
            frames[depth] = (char)('a' + g_rand_int_range(random, 0, 4));
        events[i] =
            (Event){16 * i, i + 1 < STACKS ? (uint64_t)g_rand_int_range(random, 1, 100) : HEAVY_BYTES,
                    made_up_stack(context, i % 10 ? STACK_ROOT : STACK_CUT, frames), .kind = RAW_ALLOCATE};
    }
    made_up_process(builder, context, 1, events, STACKS);
    return made_up_view(builder);
}

/* A stack's letters in the tree's direction, with "!" where it was cut. */
static GString *spell_stack(const View *view, StackId stack, CallDirection direction)
{
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    StackId root = profile_stack_locations(view->profile, stack, locations);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < locations->len; i++)
        g_string_append_c(text, (char)((const Location *)locations->pdata[i])->file_address);
    g_string_append(text, root == STACK_CUT ? "!" : "");
    if (direction == TOWARDS_CALLEES)
        g_strreverse(text->str);
    return text;
}

static GString *spell_node(const CallNode *node)
{
    GString *text = g_string_new(NULL);
    for (; node && node->frame; node = node->parent)
        g_string_prepend_c(text, node->frame->location ? (char)node->frame->location->file_address : '!');
    return text;
}

static void check_grown_tree(const View *view, CallDirection direction, size_t most_nodes)
{
    g_autofree double *weights = g_new(double, view->stack_count);
    for (uint32_t i = 0; i < view->stack_count; i++)
        weights[i] = (double)view->stacks[i].figures.bytes;
    g_autoptr(CallTree) tree = call_tree_new(view, (TreeStyle){.direction = direction}, weights);
    call_tree_grow(tree, most_nodes);
    assert_in_range(tree->nodes->len - 1, MIN(most_nodes, STACKS), most_nodes);
    g_autofree uint64_t *bytes_of_node = g_new0(uint64_t, tree->nodes->len);
    for (uint32_t i = 0; i < view->stack_count; i++) {
        g_autoptr(GString) whole = spell_stack(view, view->stacks[i].stack, direction);
        g_autoptr(GString) kept = spell_node(tree->places[i].node);
        assert_true(g_str_has_prefix(whole->str, kept->str));
        assert_int_equal(tree->places[i].is_whole, kept->len == whole->len);
        if (most_nodes > MOST_DEPTH &&
            (most_nodes == SIZE_MAX || view->stacks[i].figures.bytes >= HEAVY_BYTES))
            assert_true(tree->places[i].is_whole);
        for (const CallNode *node = tree->places[i].node; node; node = node->parent)
            bytes_of_node[node->id] += view->stacks[i].figures.bytes;
    }
    for (uint32_t id = 0; id < tree->nodes->len; id++)
        assert_int_equal(call_tree_node(tree, id)->figures[FIGURE_BYTES], bytes_of_node[id]);

    /* However few nodes there are, the frame nearest the allocator gives each line its own figure. */
    Tips tips = tips_make(tree);
    uint64_t bytes_of_line[128] = {0};
    for (guint i = 0; i < tips.list->len; i++) {
        const Tip *tip = &g_array_index(tips.list, Tip, i);
        g_autoptr(GString) path = spell_node(tip->node);
        const char *letters = direction == TOWARDS_CALLEES ? g_strreverse(path->str) : path->str;
        bytes_of_line[(int)letters[strspn(letters, "!")]] += tip->figures.bytes;
    }
    for (RowId id = ROW_NONE + 1; id < view->line_count; id++)
        assert_int_equal(bytes_of_line[view->lines[id].location->file_address], view->lines[id].self.bytes);
    tips_clear(&tips);
}

static void a_tree_of_any_size_keeps_the_heaviest_stack_and_every_sum(void **state G_GNUC_UNUSED)
{
    static const size_t limits[] = {0, 20, 150, SIZE_MAX};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
        g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
        const View *view = random_view(builder, context, seed);
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(limits); i++)
            check_grown_tree(view, i % 2 ? TOWARDS_CALLERS : TOWARDS_CALLEES, limits[i / 2]);
    }
}

/* The stacks of a node are those that go on like its path from the first time that they meet its root. */
static void check_opened_node(const View *view, CallTree *tree, CallNode *node)
{
    g_autoptr(GString) path = spell_node(node);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < view->stack_count; i++) {
        g_autoptr(GString) whole = spell_stack(view, view->stacks[i].stack, tree->frames.style.direction);
        const char *start = strchr(whole->str, path->str[0]);
        bytes += start && g_str_has_prefix(start, path->str) ? view->stacks[i].figures.bytes : 0;
    }
    assert_int_equal(node->figures[FIGURE_BYTES], bytes);
    call_tree_open(tree, node);
    for (guint i = 0; path->len < 3 && i < node->branches->len; i++)
        check_opened_node(view, tree, node->branches->pdata[i]);
}

static void under_recursion_a_stack_is_in_one_branch_of_a_row(void **state G_GNUC_UNUSED)
{
    g_autoptr(PassContext) context = made_up_context(RANGE_WHOLE, (SelectionOptions){0}, CELLS_NONE);
    g_autoptr(Builder) builder = builder_new(context, &(BuildOptions){0});
    const View *view = random_view(builder, context, 1);
    for (CallDirection direction = TOWARDS_CALLEES; direction <= TOWARDS_CALLERS; direction++) {
        g_autoptr(CallTree) tree =
            call_tree_new(view, (TreeStyle){direction, SHOW_ROWS, .identity = SAME_LINE_ROW}, NULL);
        for (RowId id = ROW_NONE + 1; id < view->line_count; id++)
            check_opened_node(view, tree, call_tree_row_root(tree, &view->lines[id]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_of_any_size_keeps_the_heaviest_stack_and_every_sum),
        cmocka_unit_test(under_recursion_a_stack_is_in_one_branch_of_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
