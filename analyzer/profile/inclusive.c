/*
 * One depth-first walk over the tree of stacks, with a running total. A row gains what the total grew by
 * between the walk entering and leaving its outermost frame, so recursion counts nothing twice.
 */
#include "analyzer/profile/inclusive.h"

#include "analyzer/base/id_map.h"
#include "analyzer/profile/stack_links.h"

typedef struct {
    Symbolizer *symbolizer;
    GArray *rows;
    RowIndex index;
    GArray *frame_rows; /* for each frame met, a run of RowId that ends in ROW_NONE */
    IdMap run_of_frame; /* plus one */
    IdMap depth_of_row; /* how many frames of the current stack belong to it */
    uint64_t running[MAIN_FIGURE_COUNT];
} Walk;

static void add_location_row(Walk *walk, const Location *location)
{
    bool is_users = location->code_class == CODE_OWN ||
                    (location->code_class == CODE_WRAPPER && location_has_line(location));
    bool may_add =
        group_kind_is_component(walk->index.kind) ? location->code_class != CODE_PROFILER : is_users;
    RowId row = may_add ? row_index_add(&walk->index, location) : row_index_find(&walk->index, location);
    if (row == walk->rows->len)
        g_array_append_val(walk->rows, ((Row){.kind = walk->index.kind, .id = row, .location = location}));
    if (row != ROW_NONE)
        g_array_append_val(walk->frame_rows, row);
}

static const RowId *rows_of_frame(Walk *walk, FrameId frame)
{
    if (!id_map_get(&walk->run_of_frame, frame)) {
        id_map_set(&walk->run_of_frame, frame, walk->frame_rows->len + 1);
        size_t count = 0;
        const Location *locations = symbolizer_resolve(walk->symbolizer, frame, &count);
        for (size_t i = 0; i < count; i++)
            add_location_row(walk, &locations[i]);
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
            inclusive_add(g_array_index(walk->rows, Row, *row).inclusive, walk->running, -step);
    }
}

static void walk_tree(Walk *walk, const StackLinks *links, const StackTotal *totals, StackId root)
{
    const StackNode *nodes = stack_table_stacks(symbolizer_stacks(walk->symbolizer));
    StackId stack = links[root].first_child;
    while (stack && stack < STACK_FIRST)
        stack = links[stack].next_sibling;
    while (stack >= STACK_FIRST) {
        cross_frame(walk, nodes[stack].frame, 1);
        if (links[stack].total)
            inclusive_add(walk->running, totals[links[stack].total - 1].figures.main, 1);
        StackId next = links[stack].first_child;
        for (; !next && stack >= STACK_FIRST; stack = nodes[stack].parent) {
            cross_frame(walk, nodes[stack].frame, -1);
            next = links[stack].next_sibling;
        }
        stack = next;
    }
}

static void fill_rows(Symbolizer *symbolizer, const StackLinks *links, const StackTotal *totals, GArray *rows)
{
    GroupKind kind = g_array_index(rows, Row, ROW_NONE).kind;
    g_autoptr(GArray) frame_rows = g_array_new(FALSE, FALSE, sizeof(RowId));
    Walk walk = {symbolizer, rows, row_index_make(kind), .frame_rows = frame_rows};
    bool has_frames = kind != GROUP_STACK && kind != GROUP_THREAD && !group_kind_is_label(kind);
    for (RowId id = ROW_NONE + 1; id < rows->len; id++) {
        Row *row = &g_array_index(rows, Row, id);
        if (has_frames)
            row_index_put(&walk.index, row->location);
        if (!row->location || !has_frames)
            memcpy(row->inclusive, row->self.main, sizeof row->inclusive);
    }
    for (StackId root = 0; has_frames && root < STACK_FIRST; root++)
        walk_tree(&walk, links, totals, root);
    row_index_clear(&walk.index);
    id_map_clear(&walk.run_of_frame);
    id_map_clear(&walk.depth_of_row);
}

void inclusive_fill(Symbolizer *symbolizer, const StackTotal *stacks, uint32_t stack_count, GArray *lines,
                    GArray *groups)
{
    g_autofree StackLinks *links = stack_links_make(symbolizer_stacks(symbolizer), stacks, stack_count, NULL);
    fill_rows(symbolizer, links, stacks, lines);
    if (g_array_index(groups, Row, ROW_NONE).kind != GROUP_LINE)
        fill_rows(symbolizer, links, stacks, groups);
}
