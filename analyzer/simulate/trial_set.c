/* Picks the best trial, and checks the replay against the recording. */
#include "analyzer/simulate/trial_set.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/units.h"

enum { TOLERANCE_PERCENT = 15, TOLERANCE_BYTES = 4 << 20 };

bool trial_figures_differ(uint64_t bytes, uint64_t reference_bytes)
{
    uint64_t gap_bytes = amount_distance(bytes, reference_bytes);
    return gap_bytes > TOLERANCE_BYTES && gap_bytes > reference_bytes / 100 * TOLERANCE_PERCENT;
}

const Trial *trial_set_control(const TrialSet *set)
{
    for (guint i = 0; i < set->trials->len; i++) {
        const Trial *trial = set->trials->pdata[i];
        if (trial->is_as_recorded && trial->state == TRIAL_DONE)
            return trial;
    }
    return NULL;
}

const Trial *trial_set_best(const TrialSet *set, TrialFigure figure)
{
    const GPtrArray *trials = set->trials;
    uint64_t least_bytes = UINT64_MAX;
    for (guint i = 0; i < trials->len; i++)
        if (((const Trial *)trials->pdata[i])->state == TRIAL_DONE)
            least_bytes = MIN(least_bytes, trial_figure(trials->pdata[i], figure));
    const Trial *best = NULL;
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        if (trial->state == TRIAL_DONE && !trial_figures_differ(trial_figure(trial, figure), least_bytes) &&
            (!best || trial->page_faults < best->page_faults / 2))
            best = trial;
    }
    return best;
}

static void note_absent(const TrialSet *set, GPtrArray *caveats)
{
    const char *last = "";
    for (guint i = 0; i < set->trials->len; i++) {
        const Trial *trial = set->trials->pdata[i];
        if (trial->state == TRIAL_FAILED)
            ADD_TEXT(caveats, "%s failed: %s", trial->name, trial->failure);
        if (trial->state != TRIAL_ABSENT || g_str_equal(trial->allocator, last))
            continue;
        last = trial->allocator;
        ADD_TEXT(caveats, "%s is not installed (Debian package: %s)", trial->allocator, trial_package(trial));
    }
}

GPtrArray *trial_set_caveats(const TrialSet *set)
{
    const Subject *subject = set->subject;
    GPtrArray *caveats = g_ptr_array_new_with_free_func(g_free);
    const Trial *control = trial_set_control(set);
    if (control &&
        (trial_figures_differ(control->late_rss_bytes, subject->late_rss_bytes) ||
         trial_figures_differ(control->peak_rss_bytes, profile_lead(subject->profile)->peak_rss_bytes)))
        ADD_TEXT(caveats,
                 "the replay under %s does not match the recording, so take every row "
                 "as rough; the program may tune or trim its allocator itself",
                 control->name);
    for (guint i = 0; i < subject->caveats->len; i++)
        g_ptr_array_add(caveats, g_strdup(subject->caveats->pdata[i]));
    if (set->totals.reported_calls)
        ADD_TEXT(caveats,
                 "%s blocks that the program reported through heapprof.h are not "
                 "malloc's, and are not replayed",
                 label_count(set->totals.reported_calls).text);
    note_absent(set, caveats);
    return caveats;
}
