/* What the trials of one subject add up to. */
#pragma once

#include "analyzer/simulate/script.h"
#include "analyzer/simulate/trial.h"

typedef struct {
    const Subject *subject;
    GPtrArray *trials; /* Trial */
    ScriptTotals totals;
} TrialSet;

/* The finished trial that repeats the recording, or NULL. */
const Trial *trial_set_control(const TrialSet *set);

typedef enum { TRIAL_PEAK, TRIAL_LATE } TrialFigure;

static inline uint64_t trial_figure(const Trial *trial, TrialFigure figure)
{
    return figure == TRIAL_PEAK ? trial->peak_rss_bytes : trial->late_rss_bytes;
}

/*
 * The finished trial with the least of a figure, or NULL. Of those that are about equal it is the first,
 * unless a later one has far fewer page faults.
 */
const Trial *trial_set_best(const TrialSet *set, TrialFigure figure);

/* Sentences on what these figures leave out, or why to doubt them. */
GPtrArray *trial_set_caveats(const TrialSet *set);

/* Whether two figures differ by more than a replay may be off: 15%, and 4 MiB. */
bool trial_figures_differ(uint64_t bytes, uint64_t reference_bytes);
