/*
 * A node that has not branched yet holds walkers, which stand on the stack table. To branch, each takes one
 * step. Towards callers there is a walker for each stack. Towards callees one stands for all the stacks
 * inside its frame, which lie side by side in depth-first order, and it divides where they do.
 */
#include "analyzer/profile/call_tree.h"

#include "analyzer/base/hash.h"
#include "analyzer/profile/stack_links.h"

enum { SEARCHED_BRANCHES = 8 };

/* From `first` up to `end` in depth-first order. */
typedef struct {
    uint32_t first;
    uint32_t end;
} StackRun;

typedef struct {
    StackId at;
    uint32_t step; /* how many of that frame's tree frames it has passed */
    StackRun stacks;
} Walker;

/* Of all the stacks before one in depth-first order, so that any run's sums are a difference. */
typedef struct {
    uint64_t figures[MAIN_FIGURE_COUNT];
    double weight;
    uint32_t total; /* that stack itself, as an index in the view's */
} Prefix;

typedef struct {
    CallTree tree;
    uint32_t stack_count; /* the table of a running program goes on growing */
    StackLinks *links;
    StackRun *runs; /* for each stack, itself and those inside it */
    Prefix *prefixes;
    GPtrArray *branch_of_frame; /* all NULL between two branchings */
    GHashTable *row_roots;      /* by TreeFrame */
    GHashTable *edges; /* a parent and a frame to their node, for branches past the SEARCHED_BRANCHES */
} Tree;

static void node_free(void *data)
{
    CallNode *node = data;
    g_clear_pointer(&node->walkers, g_array_unref);
    g_clear_pointer(&node->branches, g_ptr_array_unref);
    g_free(node);
}

/* It is no part of the tree until it is attached. */
static CallNode *node_new(CallNode *parent, const TreeFrame *frame)
{
    CallNode *node = g_new(CallNode, 1);
    *node = (CallNode){frame, parent, .walkers = g_array_new(FALSE, FALSE, sizeof(Walker))};
    return node;
}

static CallNode *attach(CallTree *tree, CallNode *node)
{
    node->id = tree->nodes->len;
    g_ptr_array_add(tree->nodes, node);
    if (node->parent && !node->parent->branches)
        node->parent->branches = g_ptr_array_sized_new(1);
    if (node->parent)
        g_ptr_array_add(node->parent->branches, node);
    return node;
}

static void add_walker(const Tree *tree, CallNode *node, Walker walker)
{
    const Prefix *first = &tree->prefixes[walker.stacks.first];
    const Prefix *end = &tree->prefixes[walker.stacks.end];
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        node->figures[figure] += end->figures[figure] - first->figures[figure];
    node->weight += end->weight - first->weight;
    g_array_append_val(node->walkers, walker);
}

/* The first step of a stack's innermost frame that is at `frame`, or at any own frame for NULL; else -1. */
static int find_step(Tree *tree, StackId stack, const TreeFrame *frame)
{
    const TreeFrame *const *frames = tree_frames_of_stack(&tree->tree.frames, stack);
    for (int step = 0; frames[step]; step++)
        if (frame ? frames[step] == frame : tree_frame_is_own(frames[step]))
            return step;
    return -1;
}

/* Marks the stacks whose innermost frame is the first own one beneath STACK_ROOT. */
static bool *find_outermost_own(Tree *tree, const StackTable *table)
{
    const StackNode *nodes = stack_table_stacks(table);
    g_autofree bool *is_runtime = g_new0(bool, tree->stack_count);
    bool *is_outermost = g_new0(bool, tree->stack_count);
    is_runtime[STACK_ROOT] = true;
    for (StackId stack = STACK_FIRST; stack < tree->stack_count; stack++) {
        is_outermost[stack] = is_runtime[nodes[stack].parent] && find_step(tree, stack, NULL) >= 0;
        is_runtime[stack] = is_runtime[nodes[stack].parent] && !is_outermost[stack];
    }
    return is_outermost;
}

/* A child's id is above its parent's, so sizes can be summed downwards and places handed out upwards. */
static void order_stacks(Tree *tree, const View *view, const double *weights)
{
    StackLinks *links = tree->links;
    StackRun *runs = tree->runs = FILLED_ARRAY_NEW(StackRun, tree->stack_count);
    for (StackId stack = tree->stack_count; stack-- > 0;) {
        if (links[stack].total && weights && weights[links[stack].total - 1] <= 0)
            links[stack].total = 0;
        runs[stack].end = links[stack].total > 0;
        for (StackId child = links[stack].first_child; child; child = links[child].next_sibling)
            runs[stack].end += runs[child].end;
    }
    Prefix *prefixes = tree->prefixes = FILLED_ARRAY_NEW(Prefix, runs[STACK_ROOT].end + 1);
    for (StackId stack = 0; stack < tree->stack_count; stack++) {
        uint32_t next = runs[stack].first;
        if (links[stack].total)
            prefixes[next++].total = links[stack].total - 1;
        for (StackId child = links[stack].first_child; child; child = links[child].next_sibling) {
            runs[child] = (StackRun){next, next + runs[child].end};
            next = runs[child].end;
        }
    }
    for (Prefix *prefix = prefixes; prefix < prefixes + runs[STACK_ROOT].end; prefix++) {
        for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
            prefix[1].figures[figure] =
                prefix->figures[figure] + view->stacks[prefix->total].figures.main[figure];
        prefix[1].weight = prefix->weight + (weights ? weights[prefix->total] : 1);
    }
}

static StackId stack_at(const Tree *tree, uint32_t position)
{
    return tree->tree.frames.view->stacks[tree->prefixes[position].total].stack;
}

CallTree *call_tree_new(const View *view, TreeStyle style, const double *weights)
{
    const StackTable *table = view->profile->stack_table;
    Tree *tree = g_new(Tree, 1);
    *tree =
        (Tree){.tree = {tree_frames_make(view, style), .nodes = g_ptr_array_new_with_free_func(node_free)},
               .stack_count = stack_table_stack_count(table),
               .branch_of_frame = g_ptr_array_new(),
               .row_roots = g_hash_table_new(NULL, NULL),
               .edges = g_hash_table_new(hash_packed_key, NULL)};
    g_autofree bool *is_top = style.starts_at_own_code ? find_outermost_own(tree, table) : NULL;
    tree->links = stack_links_make(table, view->stacks, view->stack_count, is_top);
    order_stacks(tree, view, weights);
    attach(&tree->tree, node_new(NULL, NULL));
    return &tree->tree;
}

void call_tree_free(CallTree *public)
{
    Tree *tree = (Tree *)public;
    if (!tree)
        return;
    tree_frames_clear(&public->frames);
    g_ptr_array_unref(public->nodes);
    g_free(public->places);
    g_free(tree->links);
    g_free(tree->runs);
    g_free(tree->prefixes);
    g_ptr_array_unref(tree->branch_of_frame);
    g_hash_table_unref(tree->row_roots);
    g_hash_table_unref(tree->edges);
    g_free(tree);
}

static void place_stacks(const Tree *tree, StackRun stacks, CallNode *node, bool is_whole)
{
    for (uint32_t i = stacks.first; tree->tree.places && i < stacks.end; i++)
        tree->tree.places[tree->prefixes[i].total] = (StackPlace){node, is_whole};
}

/* For a walker that has passed all of its frame: adds those that go on from there to the node's. */
static void leave_frame(Tree *tree, CallNode *node, Walker walker)
{
    TreeStyle style = tree->tree.frames.style;
    if (style.direction == TOWARDS_CALLERS && walker.at >= STACK_FIRST) {
        StackId caller = stack_table_stacks(tree->tree.frames.view->profile->stack_table)[walker.at].parent;
        g_array_append_val(node->walkers, ((Walker){caller, 0, walker.stacks}));
        return;
    }
    if (style.direction == TOWARDS_CALLERS || tree->links[walker.at].total)
        place_stacks(tree, (StackRun){walker.stacks.first, walker.stacks.first + 1}, node, true);
    if (style.direction == TOWARDS_CALLERS)
        return;
    for (StackId child = tree->links[walker.at].first_child; child; child = tree->links[child].next_sibling) {
        int step = style.starts_at_own_code && walker.at == STACK_ROOT ? find_step(tree, child, NULL) : 0;
        if (tree->runs[child].first < tree->runs[child].end)
            g_array_append_val(node->walkers, ((Walker){child, (uint32_t)MAX(step, 0), tree->runs[child]}));
    }
}

/* Moves the node's walkers on into new nodes, which are appended to `branches` and not attached. */
static void branch_out(Tree *tree, CallNode *node, GPtrArray *branches)
{
    guint first_branch = branches->len;
    while (node->walkers->len) {
        Walker walker = g_array_index(node->walkers, Walker, --node->walkers->len);
        const TreeFrame *frame = tree_frames_of_stack(&tree->tree.frames, walker.at)[walker.step++];
        if (!frame) {
            leave_frame(tree, node, walker);
            continue;
        }
        if (frame->index >= tree->branch_of_frame->len)
            g_ptr_array_set_size(tree->branch_of_frame, (int)tree->tree.frames.list->len);
        void **branch = &tree->branch_of_frame->pdata[frame->index];
        if (!*branch)
            g_ptr_array_add(branches, *branch = node_new(node, frame));
        add_walker(tree, *branch, walker);
    }
    for (guint i = first_branch; i < branches->len; i++)
        tree->branch_of_frame->pdata[((const CallNode *)branches->pdata[i])->frame->index] = NULL;
    g_clear_pointer(&node->walkers, g_array_unref);
}

/* A node that is not attached yet. Its keys are copied, so that ordering them reads no node. */
typedef struct {
    double weight;
    uint32_t parent_id;
    uint32_t place; /* among its parent's branches */
    CallNode *node;
} Candidate;

/* Of equal weights the later comes first, so that a stack is finished before another is begun. */
static bool comes_before(const Candidate *a, const Candidate *b)
{
    if (a->weight != b->weight)
        return a->weight > b->weight;
    return a->parent_id != b->parent_id ? a->parent_id > b->parent_id : a->place > b->place;
}

/* The candidates are a binary heap. */
static void add_candidate(GArray *candidates, Candidate added)
{
    guint at = candidates->len;
    Candidate *all = &g_array_index(g_array_set_size(candidates, at + 1), Candidate, 0);
    for (; at && comes_before(&added, &all[(at - 1) / 2]); at = (at - 1) / 2)
        all[at] = all[(at - 1) / 2];
    all[at] = added;
}

static CallNode *take_heaviest(GArray *candidates)
{
    Candidate *all = &g_array_index(candidates, Candidate, 0);
    CallNode *node = all->node;
    guint count = --candidates->len;
    guint at = 0;
    for (guint child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_before(&all[child + 1], &all[child]);
        if (!comes_before(&all[child], &all[count]))
            break;
        all[at] = all[child];
    }
    all[at] = all[count];
    return node;
}

void call_tree_grow(CallTree *public, size_t most_nodes)
{
    Tree *tree = (Tree *)public;
    public->places = g_new0(StackPlace, public->frames.view->stack_count + 1);
    CallNode *node = call_tree_node(public, 0);
    if (public->frames.style.direction == TOWARDS_CALLEES)
        add_walker(tree, node, (Walker){STACK_ROOT, 0, tree->runs[STACK_ROOT]});
    for (uint32_t i = 0; public->frames.style.direction == TOWARDS_CALLERS && i < tree->runs[STACK_ROOT].end;
         i++)
        add_walker(tree, node, (Walker){stack_at(tree, i), 0, {i, i + 1}});
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    for (;;) {
        branch_out(tree, node, branches);
        /* An only branch that weighs as much as its parent is the heaviest there is. */
        bool goes_on = branches->len == 1 && ((const CallNode *)branches->pdata[0])->weight >= node->weight &&
                       public->nodes->len <= most_nodes;
        if (goes_on) {
            node = attach(public, g_ptr_array_steal_index(branches, 0));
            continue;
        }
        for (guint i = 0; i < branches->len; i++) {
            CallNode *branch = branches->pdata[i];
            add_candidate(candidates, (Candidate){branch->weight, node->id, i, branch});
        }
        g_ptr_array_set_size(branches, 0);
        if (public->nodes->len > most_nodes || !candidates->len)
            break;
        node = attach(public, take_heaviest(candidates));
    }
    for (guint at = 0; at < candidates->len; at++) {
        CallNode *left = g_array_index(candidates, Candidate, at).node;
        for (guint i = 0; i < left->walkers->len; i++)
            place_stacks(tree, g_array_index(left->walkers, Walker, i).stacks, left->parent, false);
        node_free(left);
    }
}

static void *edge_key(const CallNode *parent, const TreeFrame *frame)
{
    return GSIZE_TO_POINTER((uint64_t)parent->id << 32 | frame->index);
}

CallNode *call_tree_add_branch(CallTree *public, CallNode *node, const TreeFrame *frame)
{
    Tree *tree = (Tree *)public;
    guint count = node->branches ? node->branches->len : 0;
    CallNode *branch = NULL;
    for (guint i = 0; i < MIN(count, SEARCHED_BRANCHES) && !branch; i++)
        branch =
            ((const CallNode *)node->branches->pdata[i])->frame == frame ? node->branches->pdata[i] : NULL;
    /* Those that the table lacks are the last. */
    for (guint i = count; i > SEARCHED_BRANCHES; i--) {
        CallNode *known = node->branches->pdata[i - 1];
        if (!g_hash_table_insert(tree->edges, edge_key(node, known->frame), known))
            break;
    }
    if (!branch && count > SEARCHED_BRANCHES)
        branch = g_hash_table_lookup(tree->edges, edge_key(node, frame));
    return branch ? branch : attach(public, g_memdup2(&(CallNode){frame, .parent = node}, sizeof *node));
}

CallNode *call_tree_row_root(CallTree *public, const Row *row)
{
    Tree *tree = (Tree *)public;
    const TreeFrame *frame = tree_frames_of_location(&public->frames, row->location);
    CallNode *root = g_hash_table_lookup(tree->row_roots, frame);
    if (root)
        return root;
    root = attach(public, node_new(NULL, frame));
    g_hash_table_insert(tree->row_roots, (void *)frame, root);
    bool is_inwards = public->frames.style.direction == TOWARDS_CALLEES;
    const StackNode *nodes = stack_table_stacks(public->frames.view->profile->stack_table);
    g_autofree StackId *starts = g_new0(StackId, tree->stack_count);
    for (StackId stack = STACK_FIRST; stack < tree->stack_count; stack++) {
        StackRun run = tree->runs[stack];
        StackId outer = starts[nodes[stack].parent];
        bool may_start = run.first < run.end && !(outer && is_inwards);
        StackId start = starts[stack] = may_start && find_step(tree, stack, frame) >= 0 ? stack : outer;
        if (is_inwards ? start == stack : start && tree->links[stack].total)
            add_walker(tree, root,
                       (Walker){start,
                                (uint32_t)find_step(tree, start, frame) + 1,
                                {run.first, is_inwards ? run.end : run.first + 1}});
    }
    memcpy(root->figures, row->inclusive, sizeof row->inclusive);
    return root;
}

void call_tree_open(CallTree *tree, CallNode *node)
{
    if (node->walkers) {
        g_autoptr(GPtrArray) branches = g_ptr_array_new();
        branch_out((Tree *)tree, node, branches);
        for (guint i = 0; i < branches->len; i++)
            attach(tree, branches->pdata[i]);
    }
}

static int compare_figures(const void *first, const void *second, void *figure)
{
    return COMPARE((*(const CallNode *const *)second)->figures[*(const Figure *)figure],
                   (*(const CallNode *const *)first)->figures[*(const Figure *)figure]);
}

GPtrArray *call_node_rank_branches(const CallNode *node, Figure figure, bool keeps_empty)
{
    GPtrArray *ranked = g_ptr_array_new();
    for (guint i = 0; node->branches && i < node->branches->len; i++)
        if (keeps_empty || ((const CallNode *)node->branches->pdata[i])->figures[figure])
            g_ptr_array_add(ranked, node->branches->pdata[i]);
    g_ptr_array_sort_with_data(ranked, compare_figures, &figure);
    return ranked;
}
