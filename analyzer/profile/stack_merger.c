/* Sorts each line's stacks in depth-first order, so that one pass can merge them from the leaves up. */
#include "analyzer/profile/stack_merger.h"

#include <math.h>

enum {
    SEARCH_STEPS = 20,
    NEAR_ENOUGH_ONE_IN = 16,
    LEAST_WEIGHT_LOG2 = -66,
    ALL_WEIGHT_LOG2 = 3,
    END_OF_LINE = -1
};

typedef struct {
    const StackTotal *total;
    uint64_t order; /* the line, then the place in a depth-first walk */
    int64_t fork; /* the callers shared with the next member, or END_OF_LINE; a deeper one has a higher id */
    double weight;
    StackId stack; /* the total's, kept here to spare each pass a cache miss */
    uint32_t next;
} Member;

/* Members that are too light so far. It is empty if its group has no stacks. */
typedef struct {
    StackGroup group;
    uint32_t last_member;
    double weight;
    int64_t fork;
} Pile;

struct StackMerger {
    Member *members;
    uint32_t member_count;
};

static uint32_t *number_depth_first(const StackTable *stacks)
{
    uint32_t count = stack_table_stack_count(stacks);
    const StackNode *nodes = stack_table_stacks(stacks);
    /* An entry is first the number of its descendants, and later the place for its next child. */
    g_autofree uint32_t *room = g_new0(uint32_t, count);
    for (StackId stack = count - 1; stack >= STACK_FIRST; stack--)
        room[nodes[stack].parent] += room[stack] + 1;
    uint32_t *places = g_new(uint32_t, count);
    uint32_t next_root = 0;
    for (StackId stack = 0; stack < count; stack++) {
        uint32_t *next = stack < STACK_FIRST ? &next_root : &room[nodes[stack].parent];
        places[stack] = *next;
        *next += room[stack] + 1;
        room[stack] = places[stack] + 1;
    }
    return places;
}

static StackId shared_callers(const StackNode *nodes, StackId a, StackId b)
{
    while (a != b) {
        StackId *later = a > b ? &a : &b;
        *later = *later < STACK_FIRST ? STACK_ROOT : nodes[*later].parent;
    }
    return a;
}

static double weigh(const Profile *profile, const Figures *figures, FigureSet set)
{
    double weight = 0;
    for (Figure figure = 0; figure <= FIGURE_LIVE; figure++)
        if (set & FIGURE_BIT(figure) && figures->main[figure])
            weight += (double)figures->main[figure] / (double)profile->selected.main[figure];
    return weight;
}

static int compare_members(const void *first, const void *second)
{
    uint64_t a = ((const Member *)first)->order;
    uint64_t b = ((const Member *)second)->order;
    return (a > b) - (a < b);
}

StackMerger *stack_merger_new(const Profile *profile, FigureSet set)
{
    g_autofree uint32_t *places = number_depth_first(profile->stacks);
    Member *members = g_new(Member, profile->stack_totals->len + 1);
    uint32_t count = 0;
    for (guint i = 0; i < profile->stack_totals->len; i++) {
        const StackTotal *total = &g_array_index(profile->stack_totals, StackTotal, i);
        members[count] = (Member){.total = total,
                                  .order = (uint64_t)total->line << 32 | places[total->stack],
                                  .fork = END_OF_LINE,
                                  .stack = total->stack,
                                  .weight = weigh(profile, &total->figures, set)};
        count += members[count].weight > 0;
    }
    qsort(members, count, sizeof *members, compare_members);
    const StackNode *nodes = stack_table_stacks(profile->stacks);
    for (uint32_t i = 1; i < count; i++)
        if (members[i - 1].total->line == members[i].total->line)
            members[i - 1].fork = shared_callers(nodes, members[i - 1].stack, members[i].stack);
    StackMerger *merger = g_new(StackMerger, 1);
    *merger = (StackMerger){members, count};
    return merger;
}

void stack_merger_free(StackMerger *merger)
{
    if (merger)
        g_free(merger->members);
    g_free(merger);
}

static Pile join_piles(StackMerger *merger, Pile earlier, Pile later)
{
    if (!earlier.group.stack_count || !later.group.stack_count)
        return earlier.group.stack_count ? earlier : later;
    merger->members[earlier.last_member].next = later.group.first_member;
    earlier.group.stack = (StackId)earlier.fork;
    earlier.group.stack_count += later.group.stack_count;
    earlier.last_member = later.last_member;
    earlier.weight += later.weight;
    return earlier;
}

static void take_if_heavy(Pile *pile, double least_weight, GArray *groups)
{
    if (pile->group.stack_count && pile->weight >= least_weight) {
        g_array_append_val(groups, pile->group);
        pile->group.stack_count = 0;
    }
}

static void merge(StackMerger *merger, double least_weight, GArray *groups)
{
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(Pile));
    g_array_set_size(groups, 0);
    for (uint32_t i = 0; i < merger->member_count; i++) {
        Member *member = &merger->members[i];
        member->next = MEMBER_NONE;
        Pile pile = {{member->stack, (RowId)(member->order >> 32), 1, i}, i, member->weight, END_OF_LINE};
        take_if_heavy(&pile, least_weight, groups);
        while (waiting->len && g_array_index(waiting, Pile, waiting->len - 1).fork >= member->fork) {
            pile = join_piles(merger, g_array_index(waiting, Pile, waiting->len - 1), pile);
            g_array_set_size(waiting, waiting->len - 1);
            take_if_heavy(&pile, least_weight, groups);
        }
        pile.fork = member->fork;
        if (member->fork == END_OF_LINE)
            take_if_heavy(&pile, 0, groups);
        else
            g_array_append_val(waiting, pile);
    }
}

GArray *stack_merger_groups(StackMerger *merger, size_t most)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(StackGroup));
    if (merger->member_count <= most) {
        merge(merger, 0, groups);
        return groups;
    }
    double too_light = LEAST_WEIGHT_LOG2;
    double enough = ALL_WEIGHT_LOG2;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double middle = (too_light + enough) / 2;
        merge(merger, exp2(middle), groups);
        if (groups->len <= most && groups->len >= most - most / NEAR_ENOUGH_ONE_IN)
            return groups;
        *(groups->len > most ? &too_light : &enough) = middle;
    }
    merge(merger, exp2(enough), groups);
    return groups;
}

const StackTotal *stack_merger_member(const StackMerger *merger, uint32_t member)
{
    return merger->members[member].total;
}

uint32_t stack_merger_next(const StackMerger *merger, uint32_t member)
{
    return merger->members[member].next;
}
