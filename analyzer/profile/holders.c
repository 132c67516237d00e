/* Joins steps by their lines, and reads holders off the tree. */
#include "analyzer/profile/holders.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/hash.h"

static guint hash_step(const void *key)
{
    const HolderStep *step = key;
    return hash_packed_key(
        GSIZE_TO_POINTER(((uint64_t)step->parent << 32 | step->row) + (uintptr_t)step->name + step->root));
}

static gboolean is_same_step(const void *first, const void *second)
{
    const HolderStep *a = first;
    const HolderStep *b = second;
    return a->parent == b->parent && a->row == b->row && a->name == b->name && a->root == b->root;
}

HolderTree *holder_tree_new(void)
{
    HolderTree *tree = g_rc_box_new(HolderTree);
    *tree = (HolderTree){g_array_new(FALSE, FALSE, sizeof(HolderStep)),
                         g_array_new(FALSE, FALSE, sizeof(HolderShare)),
                         g_hash_table_new_full(hash_step, is_same_step, g_free, NULL)};
    return tree;
}

static void holder_tree_clear(void *data)
{
    HolderTree *tree = data;
    g_array_unref(tree->steps);
    g_array_unref(tree->shares);
    g_hash_table_unref(tree->numbers);
}

void holder_tree_release(HolderTree *tree)
{
    g_rc_box_release_full(tree, holder_tree_clear);
}

static HolderStep *step_at(const HolderTree *tree, uint32_t number)
{
    return &g_array_index(tree->steps, HolderStep, number);
}

static bool is_root(const HolderTree *tree, uint32_t number)
{
    return step_at(tree, number)->parent == HOLDER_STEP_NONE;
}

/* A line that is already on the path takes the bytes back from the steps beneath it. */
static uint32_t join_ancestor(HolderTree *tree, const HolderStep *step)
{
    uint32_t same = step->parent;
    while (same != HOLDER_STEP_NONE && (is_root(tree, same) || step_at(tree, same)->row != step->row))
        same = step_at(tree, same)->parent;
    for (uint32_t between = step->parent; same != HOLDER_STEP_NONE && between != same;
         between = step_at(tree, between)->parent) {
        HolderStep *passed = step_at(tree, between);
        passed->retained_bytes = amount_less(passed->retained_bytes, step->retained_bytes);
        passed->retained_blocks = amount_less(passed->retained_blocks, step->retained_blocks);
    }
    return same;
}

uint32_t holder_tree_add(HolderTree *tree, HolderStep step)
{
    step.root = step.parent == HOLDER_STEP_NONE ? step.root : step_at(tree, step.parent)->root;
    uint32_t number = join_ancestor(tree, &step);
    if (number != HOLDER_STEP_NONE) {
        step_at(tree, number)->closes_cycle |= step.closes_cycle;
        return number;
    }
    number = GPOINTER_TO_UINT(g_hash_table_lookup(tree->numbers, &step));
    if (!number) {
        g_hash_table_insert(tree->numbers, g_memdup2(&step, sizeof step),
                            GUINT_TO_POINTER(tree->steps->len + 1));
        return g_array_append_val(tree->steps, step)->len - 1;
    }
    HolderStep *known = step_at(tree, number - 1);
    known->retained_bytes += step.retained_bytes;
    known->retained_blocks += step.retained_blocks;
    known->closes_cycle |= step.closes_cycle;
    return number - 1;
}

void holder_tree_merge(HolderTree *tree, const HolderTree *other)
{
    g_autofree uint32_t *numbers = g_new(uint32_t, other->steps->len);
    for (guint i = 0; i < other->steps->len; i++) {
        HolderStep step = *step_at(other, i);
        step.parent = step.parent == HOLDER_STEP_NONE ? step.parent : numbers[step.parent];
        numbers[i] = holder_tree_add(tree, step);
    }
}

static int compare_steps(const void *first, const void *second, void *bytes)
{
    const uint64_t *retained = bytes;
    return COMPARE(retained[*(const uint32_t *)second], retained[*(const uint32_t *)first]);
}

GArray *holder_tree_rank(const HolderTree *tree, size_t most)
{
    GArray *numbers = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), tree->steps->len);
    /* In a damaged log a step can retain more than its parent. */
    g_autofree uint64_t *retained = g_new(uint64_t, tree->steps->len);
    for (uint32_t i = 0; i < tree->steps->len; i++) {
        const HolderStep *step = step_at(tree, i);
        retained[i] = MIN(step->retained_bytes, is_root(tree, i) ? UINT64_MAX : retained[step->parent]);
        g_array_append_vals(numbers, &i, retained[i] > 0);
    }
    /* The sort is stable. */
    g_array_sort_with_data(numbers, compare_steps, retained);
    return g_array_set_size(numbers, (guint)MIN(numbers->len, most));
}

static uint32_t first_step_of(const HolderTree *tree, uint32_t number)
{
    while (!is_root(tree, step_at(tree, number)->parent))
        number = step_at(tree, number)->parent;
    return number;
}

/* The heaviest of the later steps that point back to a first one, or else that one. */
static uint32_t end_of_cycle(const HolderTree *tree, uint32_t first)
{
    uint32_t end = first;
    for (uint32_t number = first + 1; number < tree->steps->len; number++)
        if (step_at(tree, number)->closes_cycle && first_step_of(tree, number) == first &&
            (end == first || step_at(tree, number)->retained_bytes > step_at(tree, end)->retained_bytes))
            end = number;
    return end;
}

Holder holder_tree_holder(const HolderTree *tree, uint32_t step)
{
    const HolderStep *first = step_at(tree, first_step_of(tree, step));
    Holder holder = {first->root, step_at(tree, first->parent)->name, first->retained_bytes,
                     .blocks = first->retained_blocks};
    uint32_t last = first->root == ROOT_CYCLE ? end_of_cycle(tree, first_step_of(tree, step)) : step;
    uint32_t depth = 0;
    for (uint32_t number = last; !is_root(tree, number); number = step_at(tree, number)->parent)
        depth++;
    holder.step_count = MIN(depth, HOLDER_MOST_STEPS);
    for (uint32_t number = last; depth-- > 0; number = step_at(tree, number)->parent)
        if (number == last || depth < HOLDER_MOST_STEPS - 1)
            holder.path[MIN(depth, HOLDER_MOST_STEPS - 1)] = *step_at(tree, number);
    return holder;
}

static int compare_holders(const void *first, const void *second)
{
    return COMPARE(((const Holder *)second)->retained_bytes, ((const Holder *)first)->retained_bytes);
}

GArray *holder_tree_list(const HolderTree *tree)
{
    g_autofree uint32_t *heaviest = g_new0(uint32_t, tree->steps->len);
    for (guint i = 0; i < tree->steps->len; i++) {
        uint32_t *rival = is_root(tree, i) ? NULL : &heaviest[step_at(tree, i)->parent];
        if (rival && (!*rival || step_at(tree, i)->retained_bytes > step_at(tree, *rival)->retained_bytes))
            *rival = i;
    }
    GArray *holders = g_array_new(FALSE, FALSE, sizeof(Holder));
    for (guint first = 0; first < tree->steps->len; first++) {
        if (is_root(tree, first) || !is_root(tree, step_at(tree, first)->parent))
            continue;
        uint32_t last = first;
        while (heaviest[last] &&
               step_at(tree, heaviest[last])->retained_bytes > step_at(tree, first)->retained_bytes / 2)
            last = heaviest[last];
        Holder holder = holder_tree_holder(tree, last);
        g_array_append_val(holders, holder);
    }
    g_array_sort(holders, compare_holders);
    return holders;
}

bool holder_is_same(const Holder *one, const Holder *other)
{
    return one->root == other->root && one->name == other->name && one->path[0].row == other->path[0].row &&
           one->path[0].name == other->path[0].name;
}

const char *root_kind_name(RootKind root)
{
    static const char *const names[ROOT_KIND_COUNT] = {"static", "thread-local", "mapping",
                                                       "stack",  "lost",         "cycle"};
    return names[root];
}
