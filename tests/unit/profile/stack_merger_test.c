/* What merging promises, on random trees of stacks. */
#include "analyzer/profile/stack_merger.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SEEDS = 40, STACKS = 400, LINES = 5, HEAVY_BYTES = 1000000 };

/* Each stack but the roots allocates; the last outweighs all the others. */
static Profile random_profile(GRand *random)
{
    Profile profile = {.stacks = stack_table_new(),
                       .stack_totals = g_array_new(FALSE, TRUE, sizeof(StackTotal))};
    for (int i = 0; i < STACKS; i++) {
        StackId parent = (StackId)g_rand_int_range(random, i / 2, STACK_FIRST + i);
        FrameId frame = stack_table_add_frame(profile.stacks, MODULE_NONE, i);
        StackTotal total = {stack_table_add_stack(profile.stacks, parent, frame),
                            (RowId)g_rand_int_range(random, 1, LINES + 1),
                            {.bytes = i + 1 < STACKS ? g_rand_int_range(random, 1, 100) : HEAVY_BYTES}};
        g_array_append_val(profile.stack_totals, total);
        profile.selected.bytes += total.figures.bytes;
    }
    return profile;
}

/* The deepest stack that all the members pass through, found the slow way. */
static StackId deepest_shared(const Profile *profile, const StackMerger *merger, const StackGroup *group)
{
    const StackNode *nodes = stack_table_stacks(profile->stacks);
    uint32_t passes[STACK_FIRST + STACKS] = {0};
    for (uint32_t at = group->first_member; at != MEMBER_NONE; at = stack_merger_next(merger, at)) {
        StackId stack = stack_merger_member(merger, at)->stack;
        for (; stack >= STACK_FIRST; stack = nodes[stack].parent)
            passes[stack]++;
        passes[stack]++;
    }
    StackId shared = STACK_FIRST + STACKS - 1;
    while (shared != STACK_ROOT && passes[shared] != group->stack_count)
        shared--;
    return shared;
}

static void check_groups(const Profile *profile, StackMerger *merger, size_t most)
{
    g_autoptr(GArray) groups = stack_merger_groups(merger, most);
    assert_in_range(groups->len, MIN(most, STACKS) / 2, MAX(most, LINES));
    int seen[STACK_FIRST + STACKS] = {0};
    for (guint i = 0; i < groups->len; i++) {
        const StackGroup *group = &g_array_index(groups, StackGroup, i);
        assert_int_equal(group->stack, deepest_shared(profile, merger, group));
        for (uint32_t at = group->first_member; at != MEMBER_NONE; at = stack_merger_next(merger, at)) {
            const StackTotal *member = stack_merger_member(merger, at);
            assert_int_equal(member->line, group->line);
            if (most >= STACKS || (most > LINES && member->figures.bytes == HEAVY_BYTES))
                assert_int_equal(group->stack_count, 1);
            seen[member->stack]++;
        }
    }
    for (StackId stack = STACK_FIRST; stack < STACK_FIRST + STACKS; stack++)
        assert_int_equal(seen[stack], 1);
}

static void each_stack_is_in_one_group_of_its_line_under_their_deepest_shared_caller(void **state)
{
    (void)state;
    static const size_t limits[] = {0, 20, 150, STACKS};
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Profile profile = random_profile(random);
        g_autoptr(StackMerger) merger = stack_merger_new(&profile, FIGURE_BIT(FIGURE_BYTES));
        for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
            check_groups(&profile, merger, limits[i]);
        g_array_unref(profile.stack_totals);
        stack_table_free(profile.stacks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stack_is_in_one_group_of_its_line_under_their_deepest_shared_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
