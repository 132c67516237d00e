/* Finds among a scan's holders the one that has a finding's blocks. */
#include "analyzer/diagnose/rules.h"
#include "analyzer/profile/holder_wording.h"
#include "analyzer/profile/wording.h"

/* A holder, with its path to the step that has most of the finding's bytes. */
typedef struct {
    Holder holder;
    uint64_t step_bytes;
    uint64_t bytes;
} Candidate;

static Candidate *find_candidate(const GArray *candidates, const Holder *holder)
{
    for (guint i = 0; i < candidates->len; i++)
        if (holder_is_same(&g_array_index(candidates, Candidate, i).holder, holder))
            return &g_array_index(candidates, Candidate, i);
    return NULL;
}

/* `tree` may be NULL. Sets `all_bytes` to the sum over the candidates. */
static GArray *list_candidates(const Evidence *evidence, const Finding *finding, const HolderTree *tree,
                               uint64_t *all_bytes)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autofree uint64_t *by_step = g_new0(uint64_t, tree ? tree->steps->len : 0);
    for (guint i = 0; tree && i < tree->shares->len; i++) {
        const HolderShare *share = &g_array_index(tree->shares, HolderShare, i);
        if (holder_tree_step(tree, share->step)->row == finding->row &&
            callers_match(evidence, finding, share->stack))
            by_step[share->step] += share->bytes;
    }
    *all_bytes = 0;
    for (guint step = 0; tree && step < tree->steps->len; step++) {
        if (!by_step[step])
            continue;
        Candidate found = {holder_tree_holder(tree, step), by_step[step], 0};
        Candidate *known =
            find_candidate(candidates, &found.holder)
                ?: &g_array_index(g_array_append_val(candidates, found), Candidate, candidates->len - 1);
        if (found.step_bytes > known->step_bytes)
            *known = (Candidate){found.holder, found.step_bytes, known->bytes};
        known->bytes += found.step_bytes;
        *all_bytes += found.step_bytes;
    }
    return candidates;
}

/*
 * A container that doubles sets off a scan, which may find the new buffer in a local while the old is copied.
 */
static bool is_in_transit(const Candidate *candidate, const GArray *candidates, const GArray *earlier)
{
    if (candidate->holder.root != ROOT_STACK || find_candidate(earlier, &candidate->holder))
        return false;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *other = &g_array_index(candidates, Candidate, i);
        if (other->bytes >= MAX(DRIFT_BYTES, amount_scaled(candidate->bytes, SLIGHT_SHARE)) &&
            find_candidate(earlier, &other->holder))
            return true;
    }
    return false;
}

/* A line's blocks may have several holders. A leak's is the one that has lost or gained most of them. */
static const Candidate *choose(const GArray *candidates, const GArray *earlier, bool is_growing)
{
    const Candidate *best = NULL;
    uint64_t most_bytes = 0;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Candidate *before = is_growing ? find_candidate(earlier, &candidate->holder) : NULL;
        uint64_t bytes = before && !root_is_lost(candidate->holder.root)
                             ? amount_less(candidate->bytes, before->bytes)
                             : candidate->bytes;
        /* Too little to be the cause, as with a block that is being worked on. */
        if (candidate->bytes < DRIFT_BYTES || (is_growing && is_in_transit(candidate, candidates, earlier)))
            continue;
        /* What was held all along still counts a little, since two scans may have seen no growth. */
        bytes = MAX(is_growing && root_is_lost(candidate->holder.root) ? amount_scaled(bytes, LITTLE_SHARE)
                                                                       : bytes,
                    amount_scaled(candidate->bytes, SLIGHT_SHARE));
        best = bytes > most_bytes ? candidate : best;
        most_bytes = MAX(most_bytes, bytes);
    }
    return best;
}

/* A sampled scan misses holders, and the one it sees may have only the line's blocks that stay level. */
static uint64_t least_sampled_bytes(const Evidence *evidence, const Finding *finding)
{
    uint64_t live_bytes = rss_point_line(evidence->moment, finding->row).live_bytes;
    if (finding->cause != CAUSE_LEAK)
        return finding->bytes / 2;
    return amount_less(live_bytes, finding->bytes) + amount_scaled(finding->bytes, LITTLE_SHARE);
}

/*
 * The blocks that were freed around the survivors may have had another holder. So only a scan counts that saw
 * about as much of the line as the moment has.
 */
static void find_holder_of_survivors(const Evidence *evidence, Finding *finding)
{
    const ProcessScans *scans = &profile_lead(evidence->profile)->scans;
    HolderTree *late[LATE_SCAN_COUNT] = {0};
    if (scans->late)
        scans->late->read(scans->late, late);
    const HolderTree *trees[] = {scans->holders, late[0], late[1], scans->peak_holders};
    uint64_t live_bytes = rss_point_line(evidence->moment, finding->row).live_bytes;
    uint64_t least_bytes = evidence->profile->sample_interval_bytes ? live_bytes / 2 : 0;
    uint64_t least_distance = live_bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        uint64_t bytes = 0;
        g_autoptr(GArray) candidates = list_candidates(evidence, finding, trees[i], &bytes);
        const Candidate *best = choose(candidates, NULL, false);
        if (best && best->bytes >= least_bytes && amount_distance(bytes, live_bytes) < least_distance) {
            least_distance = amount_distance(bytes, live_bytes);
            finding->holder = best->holder;
        }
    }
    for (size_t i = 0; i < LATE_SCAN_COUNT; i++)
        g_clear_pointer(&late[i], holder_tree_release);
}

static void find_holder(const Evidence *evidence, Finding *finding)
{
    const ProcessScans *scans = &profile_lead(evidence->profile)->scans;
    uint64_t steady_bytes = 0;
    uint64_t peak_bytes = 0;
    uint64_t earlier_bytes = 0;
    g_autoptr(GArray) steady = list_candidates(evidence, finding, scans->holders, &steady_bytes);
    g_autoptr(GArray) peak = list_candidates(evidence, finding, scans->peak_holders, &peak_bytes);
    g_autoptr(GArray) earlier = list_candidates(evidence, finding, scans->earlier_holders, &earlier_bytes);
    bool is_past = steady_bytes < peak_bytes / 2;
    const Candidate *best =
        choose(is_past ? peak : steady, earlier, finding->cause == CAUSE_LEAK && !is_past);
    if (best && evidence->profile->sample_interval_bytes &&
        best->bytes < least_sampled_bytes(evidence, finding))
        return;
    if (best && best->bytes >= amount_scaled(finding->bytes, SLIGHT_SHARE))
        finding->holder = best->holder;
}

static void set_advice(Finding *finding, const char *mechanism, char *advice)
{
    finding->mechanism = mechanism;
    g_free(finding->advice);
    finding->advice = advice;
}

/*
 * Whether a line has gained since a quarter of a leak's time, by when even a table that doubles had more to
 * do.
 */
static bool grows_along(const Evidence *evidence, const Finding *leak, RowId row)
{
    uint64_t early_ns = leak->from_ns + amount_scaled(amount_less(leak->to_ns, leak->from_ns), LITTLE_SHARE);
    guint index = 0;
    while (index < evidence->moment_index && rss_point_at(evidence->points, index)->time_ns < early_ns)
        index++;
    return rss_point_line(evidence->moment, row).live_bytes >
           amount_scaled(rss_point_line(rss_point_at(evidence->points, index), row).live_bytes,
                         1 + SLIGHT_SHARE);
}

/* The outermost of the steps that grow with a leak. A handle or a channel before it is not what piles up. */
static const HolderStep *find_piling_step(const Evidence *evidence, const Finding *leak)
{
    const HolderStep *step = &leak->holder.path[leak->holder.step_count - 1];
    while (step > leak->holder.path && grows_along(evidence, leak, step[-1].row))
        step--;
    return step;
}

static void advise_on_leak(const Evidence *evidence, Finding *finding)
{
    const Holder *holder = &finding->holder;
    const Row *row = evidence_row(evidence, holder->path[0].row);
    g_autofree char *head = wording_place(holder->path[0].location, 0);
    g_autofree char *piling = wording_place(find_piling_step(evidence, finding)->location, 0);
    if (holder->root == ROOT_CYCLE)
        set_advice(finding, "cycle",
                   g_strdup(advice_in_language(
                       row, "free these blocks before the last pointer to them from outside goes.",
                       "make one of these references a std::weak_ptr, or find the missing delete.",
                       "make one of these references a Weak.")));
    else if (holder->root == ROOT_LOST)
        set_advice(finding, "lost",
                   g_strdup_printf("find the path on which the block from %s is %s.", head,
                                   advice_in_language(row, "never freed", "never deleted",
                                                      "forgotten, leaked or left as a raw pointer")));
    else if (!finding->is_not_for_holder)
        set_advice(finding, "accumulation",
                   g_strdup_printf("bound or prune what keeps the blocks from %s. If that is meant to fill "
                                   "up, a longer run will show "
                                   "it level off.",
                                   piling));
}

static bool is_about_live_blocks(const Finding *finding)
{
    return finding->row != ROW_NONE && finding->cause != CAUSE_RETENTION &&
           finding->cause != CAUSE_NON_HEAP && finding->cause <= CAUSE_PLATEAU &&
           g_strcmp0(finding->mechanism, "runtime-heap") != 0;
}

void holding_explain(Evidence *evidence)
{
    const ProfileProcess *process = profile_lead(evidence->profile);
    for (guint i = 0; i < evidence->findings->len; i++) {
        Finding *finding = &g_array_index(evidence->findings, Finding, i);
        if (!is_about_live_blocks(finding))
            continue;
        if (finding->cause == CAUSE_FRAGMENTATION)
            find_holder_of_survivors(evidence, finding);
        else
            find_holder(evidence, finding);
        if (finding->cause == CAUSE_LEAK && finding->holder.step_count) {
            advise_on_leak(evidence, finding);
        } else if (finding->cause == CAUSE_LEAK && (!process->scans.holders || process->scans.failure)) {
            g_autofree char *reason =
                process->scans.peak_holders && !process->scans.holders
                    ? g_strdup("no path of sampled blocks leads to most of them; record without --sample")
                    : wording_missing_scan(evidence->profile, process);
            set_advice(finding, finding->mechanism,
                       g_strdup_printf("%s The holder is unknown: %s.", finding->advice, reason));
        }
    }
}
