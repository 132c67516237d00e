/* A node holds one walker for each stack that passes through it. To branch, every walker takes one step. */
#include "analyzer/profile/call_tree.h"

#include "analyzer/profile/attribution.h"

/* A line or function that the tree shows. */
typedef struct {
    const Location *location;
    const Row *row;
    CallNode *root;
    CallNode *branch; /* while a node's branches are being made */
} Place;

typedef struct {
    uint32_t total; /* indexes the profile's stack totals */
    StackId stack;  /* the frame that it stands on; STACK_ROOT once it has run off its stack */
    uint32_t step;  /* which of that frame's places, counted in the tree's direction */
} Walker;

struct CallTree {
    const Profile *profile;
    GroupKind kind;
    CallDirection direction;
    bool with_libraries;
    uint32_t stack_count; /* a live profile's table goes on growing */
    GHashTable *places;   /* RowKey to Place */
    GPtrArray *runs;      /* for each frame met, its places in the tree's direction, and then NULL */
    IdMap run_of_frame;   /* plus one */
    GPtrArray *nodes;
};

static Place *find_place(CallTree *tree, const Location *location, bool may_add)
{
    RowKey key = row_key(tree->kind, location);
    Place *place = g_hash_table_lookup(tree->places, &key);
    if (!place && may_add) {
        place = g_new0(Place, 1);
        place->location = location;
        g_hash_table_insert(tree->places, g_memdup2(&key, sizeof key), place);
    }
    return place;
}

static void node_free(void *data)
{
    CallNode *node = data;
    g_clear_pointer(&node->walkers, g_array_unref);
    g_clear_pointer(&node->branches, g_ptr_array_unref);
    g_free(node);
}

CallTree *call_tree_new(const Profile *profile, GroupKind kind, CallDirection direction, bool with_libraries)
{
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){
        .profile = profile,
        .kind = kind,
        .direction = direction,
        .with_libraries = with_libraries,
        .stack_count = stack_table_stack_count(profile->stacks),
        .places = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, g_free),
        .runs = g_ptr_array_new(),
        .nodes = g_ptr_array_new_with_free_func(node_free),
    };
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        const Row *row = profile_row(profile, id);
        if (row->kind == kind)
            find_place(tree, row->location, true)->row = row;
    }
    return tree;
}

void call_tree_free(CallTree *tree)
{
    if (!tree)
        return;
    g_hash_table_unref(tree->places);
    g_ptr_array_unref(tree->runs);
    g_ptr_array_unref(tree->nodes);
    id_map_clear(&tree->run_of_frame);
    g_free(tree);
}

/* Valid until the next call. */
static Place *const *places_of_frame(CallTree *tree, FrameId frame)
{
    if (!id_map_get(&tree->run_of_frame, frame)) {
        id_map_set(&tree->run_of_frame, frame, tree->runs->len + 1);
        size_t count = 0;
        const Location *locations = symbolizer_resolve(tree->profile->symbolizer, frame, &count);
        for (size_t i = 0; i < count; i++) {
            const Location *location = &locations[tree->direction == TOWARDS_CALLERS ? i : count - 1 - i];
            Place *place = find_place(tree, location, tree->with_libraries);
            if (place && location->code_class != CODE_PROFILER)
                g_ptr_array_add(tree->runs, place);
        }
        g_ptr_array_add(tree->runs, NULL);
    }
    return (Place *const *)&tree->runs->pdata[id_map_get(&tree->run_of_frame, frame) - 1];
}

static const StackTotal *total_at(const CallTree *tree, uint32_t index)
{
    return &g_array_index(tree->profile->stack_totals, StackTotal, index);
}

static CallNode *add_node(CallTree *tree, const Place *place)
{
    CallNode *node = g_new(CallNode, 1);
    *node = (CallNode){
        .location = place->location, .row = place->row, .walkers = g_array_new(FALSE, FALSE, sizeof(Walker))};
    g_ptr_array_add(tree->nodes, node);
    return node;
}

static void add_walker(const CallTree *tree, CallNode *node, Walker walker)
{
    const Figures *figures = &total_at(tree, walker.total)->figures;
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        node->figures[figure] += figures->main[figure];
    g_array_append_val(node->walkers, walker);
}

/* The first step of the frame that is at the place, plus one; 0 if none is. */
static uint32_t find_step(CallTree *tree, FrameId frame, const Place *place)
{
    Place *const *places = places_of_frame(tree, frame);
    for (uint32_t step = 0; places[step]; step++)
        if (places[step] == place)
            return step + 1;
    return 0;
}

CallNode *call_tree_root(CallTree *tree, const Row *row)
{
    Place *place = find_place(tree, row->location, true);
    if (place->root)
        return place->root;
    place->root = add_node(tree, place);
    const StackNode *nodes = stack_table_stacks(tree->profile->stacks);
    g_autofree StackId *start = g_new0(StackId, tree->stack_count);
    for (StackId stack = STACK_FIRST; stack < tree->stack_count; stack++) {
        StackId outer = start[nodes[stack].parent];
        bool keeps_outer = outer && tree->direction == TOWARDS_CALLEES;
        start[stack] = !keeps_outer && find_step(tree, nodes[stack].frame, place) ? stack : outer;
    }
    for (uint32_t i = 0; i < tree->profile->stack_totals->len; i++) {
        StackId stack = start[total_at(tree, i)->stack];
        if (stack)
            add_walker(tree, place->root, (Walker){i, stack, find_step(tree, nodes[stack].frame, place) - 1});
    }
    memcpy(place->root->figures, row->inclusive, sizeof row->inclusive);
    return place->root;
}

/* For each stack inside a walker's frame, the first frame on the way there that has a place; else a root. */
static StackId *find_callee_frames(CallTree *tree, const GArray *walkers)
{
    enum { SEARCHING = STACK_CUT };
    const StackNode *nodes = stack_table_stacks(tree->profile->stacks);
    StackId *found = g_new0(StackId, tree->stack_count);
    StackId first = tree->stack_count;
    for (guint i = 0; i < walkers->len; i++) {
        StackId stack = g_array_index(walkers, Walker, i).stack;
        found[stack] = SEARCHING;
        first = MIN(first, stack);
    }
    for (StackId stack = first; stack < tree->stack_count; stack++) {
        StackId outer = found[nodes[stack].parent];
        if (outer)
            found[stack] = outer == SEARCHING && *places_of_frame(tree, nodes[stack].frame) ? stack : outer;
    }
    return found;
}

/* Returns the place that the walker comes to, or NULL at the end of its stack. */
static Place *take_step(CallTree *tree, Walker *walker, const StackId *callee_frames)
{
    const StackNode *nodes = stack_table_stacks(tree->profile->stacks);
    Place *place = places_of_frame(tree, nodes[walker->stack].frame)[++walker->step];
    while (!place) {
        walker->step = 0;
        walker->stack =
            callee_frames ? callee_frames[total_at(tree, walker->total)->stack] : nodes[walker->stack].parent;
        if (walker->stack < STACK_FIRST)
            return NULL;
        place = *places_of_frame(tree, nodes[walker->stack].frame);
    }
    return place;
}

GPtrArray *call_tree_branches(CallTree *tree, CallNode *node)
{
    if (node->branches)
        return node->branches;
    node->branches = g_ptr_array_new();
    g_autoptr(GArray) walkers = g_steal_pointer(&node->walkers);
    g_autofree StackId *callee_frames =
        tree->direction == TOWARDS_CALLEES ? find_callee_frames(tree, walkers) : NULL;
    for (guint i = 0; i < walkers->len; i++) {
        Walker walker = g_array_index(walkers, Walker, i);
        Place *place = take_step(tree, &walker, callee_frames);
        if (!place)
            continue;
        if (!place->branch) {
            place->branch = add_node(tree, place);
            g_ptr_array_add(node->branches, place->branch);
        }
        add_walker(tree, place->branch, walker);
    }
    for (guint i = 0; i < node->branches->len; i++)
        find_place(tree, ((const CallNode *)node->branches->pdata[i])->location, false)->branch = NULL;
    return node->branches;
}
