/*
 * One depth-first walk over the tree of stacks, with a running total. A row gains what the total grew by
 * between the walk entering and leaving its outermost frame, so recursion counts nothing twice.
 */
#include "analyzer/profile/inclusive.h"

typedef struct {
    StackId first_child; /* STACK_ROOT for none: a root is nobody's child */
    StackId next_sibling;
    uint32_t total; /* indexes the stack totals, plus one */
} Links;

typedef struct {
    Profile *profile;
    Attribution *attribution;
    GArray *frame_rows; /* for each frame met, a run of RowId that ends in ROW_NONE */
    IdMap run_of_frame; /* plus one */
    IdMap depth_of_row; /* how many frames of the current stack belong to it */
    uint64_t running[MAIN_FIGURE_COUNT];
} Walk;

static Links *link_stacks(const Profile *profile)
{
    uint32_t count = stack_table_stack_count(profile->stacks);
    const StackNode *nodes = stack_table_stacks(profile->stacks);
    Links *links = g_new0(Links, count);
    for (uint32_t i = 0; i < profile->stack_totals->len; i++)
        links[g_array_index(profile->stack_totals, StackTotal, i).stack].total = i + 1;
    for (StackId stack = count - 1; stack >= STACK_FIRST; stack--) {
        if (links[stack].total || links[stack].first_child) {
            links[stack].next_sibling = links[nodes[stack].parent].first_child;
            links[nodes[stack].parent].first_child = stack;
        }
    }
    return links;
}

static void add_location_row(Walk *walk, GroupKind kind, const Location *location)
{
    bool is_users = location->code_class == CODE_OWN ||
                    (location->code_class == CODE_WRAPPER && location_has_line(location));
    bool may_add = kind == GROUP_MODULE ? location->code_class != CODE_PROFILER : is_users;
    RowId row = attribution_row_of_location(walk->attribution, kind, location, may_add);
    if (row != ROW_NONE)
        g_array_append_val(walk->frame_rows, row);
}

static const RowId *rows_of_frame(Walk *walk, FrameId frame)
{
    if (!id_map_get(&walk->run_of_frame, frame)) {
        id_map_set(&walk->run_of_frame, frame, walk->frame_rows->len + 1);
        GroupKind group = walk->profile->group;
        size_t count = 0;
        const Location *locations = symbolizer_resolve(walk->profile->symbolizer, frame, &count);
        for (size_t i = 0; i < count; i++) {
            add_location_row(walk, GROUP_LINE, &locations[i]);
            if (group == GROUP_FUNCTION || group == GROUP_MODULE)
                add_location_row(walk, group, &locations[i]);
        }
        RowId end = ROW_NONE;
        g_array_append_val(walk->frame_rows, end);
    }
    return &g_array_index(walk->frame_rows, RowId, id_map_get(&walk->run_of_frame, frame) - 1);
}

/* `sign` is 1 or -1; the sums wrap around and come out right. */
static void inclusive_add(uint64_t *sums, const uint64_t *terms, int sign)
{
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        sums[figure] += terms[figure] * (uint64_t)sign;
}

/* `step` is 1 to enter the frame and -1 to leave it. */
static void cross_frame(Walk *walk, FrameId frame, int step)
{
    for (const RowId *row = rows_of_frame(walk, frame); *row != ROW_NONE; row++) {
        uint32_t before = id_map_get(&walk->depth_of_row, *row);
        uint32_t after = before + (uint32_t)step;
        id_map_set(&walk->depth_of_row, *row, after);
        if (!before || !after)
            inclusive_add(profile_row(walk->profile, *row)->inclusive, walk->running, -step);
    }
}

static void walk_tree(Walk *walk, const Links *links, StackId root)
{
    const StackNode *nodes = stack_table_stacks(walk->profile->stacks);
    StackId stack = links[root].first_child;
    while (stack >= STACK_FIRST) {
        cross_frame(walk, nodes[stack].frame, 1);
        if (links[stack].total)
            inclusive_add(
                walk->running,
                g_array_index(walk->profile->stack_totals, StackTotal, links[stack].total - 1).figures.main,
                1);
        StackId next = links[stack].first_child;
        for (; !next && stack >= STACK_FIRST; stack = nodes[stack].parent) {
            cross_frame(walk, nodes[stack].frame, -1);
            next = links[stack].next_sibling;
        }
        stack = next;
    }
}

void inclusive_fill(Profile *profile, Attribution *attribution)
{
    g_autofree Links *links = link_stacks(profile);
    g_autoptr(GArray) frame_rows = g_array_new(FALSE, FALSE, sizeof(RowId));
    Walk walk = {.profile = profile, .attribution = attribution, .frame_rows = frame_rows};
    for (StackId root = 0; root < STACK_FIRST; root++)
        walk_tree(&walk, links, root);
    id_map_clear(&walk.run_of_frame);
    id_map_clear(&walk.depth_of_row);
    for (RowId id = ROW_NONE + 1; id < profile->rows->len; id++) {
        Row *row = profile_row(profile, id);
        if (!row->location || row->kind == GROUP_STACK)
            memcpy(row->inclusive, row->self.main, sizeof row->inclusive);
    }
}
