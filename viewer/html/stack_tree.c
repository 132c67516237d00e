/* Picks the heaviest stack nodes, from either end of the stacks. */
#include "viewer/html/stack_tree.h"

#include <float.h>
#include <stdlib.h>

int weighted_compare(const void *first, const void *second)
{
    const Weighted *a = first;
    const Weighted *b = second;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

static StackTree tree_new(const Series *series)
{
    return (StackTree){g_array_new(FALSE, FALSE, sizeof(TreeNode)), g_new0(TreePlace, series->tracks->len)};
}

static uint32_t add_node(StackTree *tree, uint32_t parent, FrameId frame)
{
    TreeNode node = {parent, frame};
    g_array_append_val(tree->nodes, node);
    return tree->nodes->len;
}

static bool has_stack(const Track *track)
{
    return track->line != ROW_NONE && track->stack != SERIES_FOLDED;
}

/* Every stack that something passes through, with all that passes through it; the heaviest first. */
static GArray *rank_stacks(const StackTable *stacks, const Series *series, const double *weights)
{
    const StackNode *nodes = stack_table_stacks(stacks);
    g_autofree double *sums = g_new0(double, stack_table_stack_count(stacks));
    for (uint32_t i = 0; i < series->tracks->len; i++)
        if (has_stack(series_track(series, i)))
            sums[series_track(series, i)->stack] += MAX(weights[i], DBL_MIN);
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(Weighted));
    for (StackId stack = stack_table_stack_count(stacks) - 1; stack > STACK_ROOT; stack--) {
        if (sums[stack] == 0)
            continue;
        g_array_append_vals(ranked, &(Weighted){sums[stack], stack}, 1);
        if (stack >= STACK_FIRST)
            sums[nodes[stack].parent] += sums[stack];
    }
    g_array_sort(ranked, weighted_compare);
    return ranked;
}

StackTree stack_tree_of_callees(const StackTable *stacks, const Series *series, const double *weights,
                                uint32_t node_limit)
{
    StackTree tree = tree_new(series);
    const StackNode *nodes = stack_table_stacks(stacks);
    g_autoptr(GArray) ranked = rank_stacks(stacks, series, weights);
    g_autofree TreePlace *places = g_new0(TreePlace, stack_table_stack_count(stacks));
    places[STACK_ROOT].is_whole = true;
    for (guint i = 0; i < MIN(ranked->len, node_limit); i++) {
        StackId stack = g_array_index(ranked, Weighted, i).id;
        uint32_t node = stack >= STACK_FIRST
                            ? add_node(&tree, places[nodes[stack].parent].node, nodes[stack].frame)
                            : add_node(&tree, 0, stack == STACK_CUT ? TREE_FRAME_CUT : TREE_FRAME_UNKNOWN);
        places[stack] = (TreePlace){node, true};
    }
    for (StackId stack = STACK_FIRST; stack < stack_table_stack_count(stacks); stack++)
        if (!places[stack].is_whole)
            places[stack].node = places[nodes[stack].parent].node;
    for (uint32_t i = 0; i < series->tracks->len; i++)
        if (has_stack(series_track(series, i)))
            tree.places[i] = places[series_track(series, i)->stack];
    return tree;
}

/* A track on its way out along its stack. Those that have come the same way are linked. */
typedef struct {
    StackId rest;
    uint32_t next; /* plus one */
    double weight;
} Climber;

/* A node that the tree could take next. */
typedef struct {
    Weighted rank; /* its id is its first climber, plus one */
    TreeNode node;
} Candidate;

typedef struct {
    const StackNode *stacks;
    StackTree *tree;
    Climber *climbers;
    GSequence *candidates; /* Candidate, the heaviest first */
    Candidate **of_frame;  /* all NULL between two splits */
    GPtrArray *fresh;
} Climb;

static int candidate_compare(const void *first, const void *second, void *context G_GNUC_UNUSED)
{
    return weighted_compare(first, second);
}

/* Puts a list of climbers at `node`, and makes a candidate of each frame that some of them go on to. */
static void split(Climb *climb, uint32_t first, uint32_t node)
{
    for (uint32_t number = first, next = 0; number; number = next) {
        Climber *climber = &climb->climbers[number - 1];
        next = climber->next;
        climb->tree->places[number - 1] = (TreePlace){node, climber->rest < STACK_FIRST};
        if (climber->rest < STACK_FIRST)
            continue;
        StackNode step = climb->stacks[climber->rest];
        Candidate *candidate = climb->of_frame[step.frame];
        if (!candidate) {
            climb->of_frame[step.frame] = candidate = g_new0(Candidate, 1);
            candidate->node = (TreeNode){node, step.frame};
            g_ptr_array_add(climb->fresh, candidate);
        }
        climber->rest = step.parent;
        climber->next = candidate->rank.id;
        candidate->rank = (Weighted){candidate->rank.weight + climber->weight, number};
    }
    while (climb->fresh->len) {
        Candidate *candidate = g_ptr_array_steal_index(climb->fresh, climb->fresh->len - 1);
        climb->of_frame[candidate->node.frame] = NULL;
        g_sequence_insert_sorted(climb->candidates, candidate, candidate_compare, NULL);
    }
}

StackTree stack_tree_of_callers(const StackTable *stacks, const Series *series, const double *weights,
                                uint32_t node_limit)
{
    StackTree tree = tree_new(series);
    g_autofree Climber *climbers = g_new0(Climber, series->tracks->len + 1);
    g_autofree Candidate **of_frame = g_new0(Candidate *, stack_table_frame_count(stacks) + 1);
    g_autoptr(GSequence) candidates = g_sequence_new(g_free);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    Climb climb = {stack_table_stacks(stacks), &tree, climbers, candidates, of_frame, fresh};
    IdMap first_of_line = {0};
    for (uint32_t i = 0; i < series->tracks->len; i++) {
        const Track *track = series_track(series, i);
        if (has_stack(track)) {
            climbers[i] = (Climber){track->stack, id_map_get(&first_of_line, track->line), weights[i]};
            id_map_set(&first_of_line, track->line, i + 1);
        }
    }
    for (RowId line = 0; line < first_of_line.length; line++)
        split(&climb, id_map_get(&first_of_line, line), 0);
    id_map_clear(&first_of_line);
    while (tree.nodes->len < node_limit && !g_sequence_is_empty(candidates)) {
        Candidate best = *(Candidate *)g_sequence_get(g_sequence_get_begin_iter(candidates));
        g_sequence_remove(g_sequence_get_begin_iter(candidates));
        split(&climb, best.rank.id, add_node(&tree, best.node.parent, best.node.frame));
    }
    return tree;
}

TreePlace stack_tree_place(const StackTree *tree, uint32_t track, uint32_t node_count)
{
    TreePlace place = tree->places[track];
    while (place.node > node_count)
        place = (TreePlace){g_array_index(tree->nodes, TreeNode, place.node - 1).parent, false};
    return place;
}

void stack_tree_clear(StackTree *tree)
{
    g_array_unref(tree->nodes);
    g_free(tree->places);
}
