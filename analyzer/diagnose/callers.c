/* Follows a finding's stacks outwards, as far as most of their bytes go the same way. */
#include "analyzer/diagnose/callers.h"

typedef struct {
    const Location *callers[MOST_CALLERS]; /* NULL past the last */
    uint64_t bytes;
} Chain;

const StackLevels *evidence_stacks_at(const Evidence *evidence, guint index)
{
    for (guint i = index + 1; i-- > 0;)
        if (rss_point_at(evidence->points, i)->stacks)
            return rss_point_at(evidence->points, i)->stacks;
    return NULL;
}

static const Finding *last_finding(const Evidence *evidence)
{
    return &g_array_index(evidence->findings, Finding, evidence->findings->len - 1);
}

/* Recursion repeats a line, and says nothing new. */
static Chain find_chain(const Profile *profile, const Location *line, StackId stack)
{
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    profile_stack_locations(profile, stack, locations);
    guint index = 0;
    while (index < locations->len && !location_is_same_line(locations->pdata[index], line))
        index++;
    Chain chain = {0};
    for (size_t count = 0; index < locations->len && count < MOST_CALLERS; index++) {
        const Location *location = locations->pdata[index];
        bool is_new = !location_is_same_line(location, line);
        for (size_t i = 0; i < count; i++)
            is_new &= !location_is_same_line(location, chain.callers[i]);
        bool is_named = location_has_line(location) || !location_has_line(line);
        if (is_new && is_named && location->code_class == line->code_class)
            chain.callers[count++] = location;
    }
    return chain;
}

static bool goes_through(const Chain *chain, const Chain *start, size_t depth)
{
    for (size_t i = 0; i < depth; i++)
        if (!location_is_same_line(chain->callers[i], start->callers[i]))
            return false;
    return true;
}

static int compare_chains(const void *first, const void *second)
{
    return COMPARE(((const Chain *)second)->bytes, ((const Chain *)first)->bytes);
}

/* The ways on from the first `depth` callers of `start`, the heaviest first. */
static GArray *list_branches(const GArray *chains, const Chain *start, size_t depth)
{
    GArray *branches = g_array_new(FALSE, FALSE, sizeof(Chain));
    for (const Chain *chain = (Chain *)(void *)chains->data;
         chain < (Chain *)(void *)chains->data + chains->len; chain++) {
        if (!chain->callers[depth] || !goes_through(chain, start, depth))
            continue;
        guint i = 0;
        while (i < branches->len && !goes_through(chain, &g_array_index(branches, Chain, i), depth + 1))
            i++;
        if (i == branches->len) {
            Chain branch = {0};
            memcpy((void *)branch.callers, (const void *)chain->callers, (depth + 1) * sizeof(void *));
            g_array_append_val(branches, branch);
        }
        g_array_index(branches, Chain, i).bytes += chain->bytes;
    }
    g_array_sort(branches, compare_chains);
    return branches;
}

/* Adds to `causes` the longest chains that explain most of `start`. */
static void follow(const GArray *chains, Chain start, size_t depth, uint64_t least_bytes, GArray *causes)
{
    g_autoptr(GArray) branches = depth < MOST_CALLERS ? list_branches(chains, &start, depth) : NULL;
    guint count = 0;
    uint64_t bytes = 0;
    while (branches && count < branches->len &&
           (!count || g_array_index(branches, Chain, count).bytes >= least_bytes))
        bytes += g_array_index(branches, Chain, count++).bytes;
    if (bytes < amount_scaled(start.bytes, MOST_SHARE) || !count) {
        g_array_append_val(causes, start);
        return;
    }
    for (guint i = 0; i < count; i++)
        follow(chains, g_array_index(branches, Chain, i), depth + 1, least_bytes, causes);
}

static void split_finding(Evidence *evidence, GArray *causes, uint64_t all_bytes)
{
    guint index = evidence->findings->len - 1;
    Finding whole = g_array_index(evidence->findings, Finding, index);
    g_array_sort(causes, compare_chains);
    for (guint i = 0; i < causes->len; i++) {
        if (i)
            g_array_append_vals(evidence->findings, (Finding[]){finding_copy(&whole)}, 1);
        Finding *finding = &g_array_index(evidence->findings, Finding, index + i);
        const Chain *cause = &g_array_index(causes, Chain, i);
        memcpy((void *)finding->callers, (const void *)cause->callers, sizeof finding->callers);
        if (causes->len > 1)
            finding->bytes = amount_scaled(whole.bytes, amount_share(cause->bytes, all_bytes));
    }
}

/* Names the last finding by what its line's stacks gained of `line_bytes`. `before` may be NULL. */
static void name_by_gain(Evidence *evidence, const StackLevels *before, const StackLevels *after,
                         uint64_t line_bytes)
{
    const Finding *finding = last_finding(evidence);
    const Row *row = evidence_row(evidence, finding->row);
    if (!row || !row->location || !after)
        return;
    g_autoptr(GArray) chains = g_array_new(FALSE, FALSE, sizeof(Chain));
    uint64_t all_bytes = 0;
    for (const StackLevel *level = after->levels; level < after->levels + after->count; level++) {
        uint64_t bytes = amount_less(level->bytes, before ? stack_levels_find(before, level->stack) : 0);
        if (level->row != finding->row || !bytes)
            continue;
        Chain chain = find_chain(evidence->profile, row->location, level->stack);
        all_bytes += chain.bytes = bytes;
        g_array_append_val(chains, chain);
    }
    /* Stacks that are too small to be listed may hold the greater part. */
    if (!all_bytes || all_bytes < line_bytes / 2)
        return;
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(Chain));
    follow(chains, (Chain){.bytes = all_bytes}, 0,
           MAX(LEAST_LEAK_BYTES, amount_scaled(all_bytes, OWN_FINDING_SHARE)), causes);
    split_finding(evidence, causes, all_bytes);
}

void callers_name_among(Evidence *evidence, const StackLevels *stacks)
{
    name_by_gain(evidence, NULL, stacks, last_finding(evidence)->bytes);
}

/* Gives a line's level at the later point, less that at the earlier, which may be NULL. */
static LineLevel line_gain(const RssPoint *from, const RssPoint *to, RowId row)
{
    LineLevel then = from ? rss_point_line(from, row) : (LineLevel){0};
    LineLevel now = rss_point_line(to, row);
    return (LineLevel){.live_bytes = amount_less(now.live_bytes, then.live_bytes),
                       .mapped_bytes = amount_less(now.mapped_bytes + now.stack_bytes,
                                                   then.mapped_bytes + then.stack_bytes)};
}

void callers_name(Evidence *evidence, guint from_index, guint to_index)
{
    const RssPoint *from = from_index != FROM_NOTHING ? rss_point_at(evidence->points, from_index) : NULL;
    const RssPoint *to = rss_point_at(evidence->points, to_index);
    const Finding *finding = last_finding(evidence);
    LineLevel gain = line_gain(from, to, finding->row);
    if (finding->cause == CAUSE_NON_HEAP ||
        (finding->cause == CAUSE_SPIKE && gain.mapped_bytes > gain.live_bytes))
        name_by_gain(evidence, from ? from->mappers : NULL, to->mappers, gain.mapped_bytes);
    else
        name_by_gain(evidence, from ? evidence_stacks_at(evidence, from_index) : NULL,
                     evidence_stacks_at(evidence, to_index), gain.live_bytes);
}

bool callers_match(const Evidence *evidence, const Finding *finding, StackId stack)
{
    const Location *line = evidence_row(evidence, finding->row)->location;
    Chain chain = line && finding->callers[0] ? find_chain(evidence->profile, line, stack) : (Chain){0};
    for (size_t i = 0; i < MOST_CALLERS && finding->callers[i]; i++)
        if (!location_is_same_line(chain.callers[i], finding->callers[i]))
            return false;
    return true;
}
