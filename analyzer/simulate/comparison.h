/* What the trials of one subject add up to. */
#pragma once

#include "analyzer/simulate/script.h"
#include "analyzer/simulate/trial.h"

typedef struct {
    const Subject *subject;
    GPtrArray *trials; /* Trial */
    ScriptTotals totals;
} Comparison;

/* The finished trial that repeats the recording, or NULL. */
const Trial *comparison_control(const Comparison *comparison);

typedef enum { TRIAL_PEAK, TRIAL_LATE } TrialFigure;

static inline uint64_t trial_figure(const Trial *trial, TrialFigure figure)
{
    return figure == TRIAL_PEAK ? trial->peak_rss_bytes : trial->late_rss_bytes;
}

/*
 * The finished trial with the least of a figure, or NULL. Of those that are about equal it is the first,
 * unless a later one has far fewer page faults.
 */
const Trial *comparison_best(const Comparison *comparison, TrialFigure figure);

/* Sentences on what these figures leave out, or why to doubt them. */
GPtrArray *comparison_caveats(const Comparison *comparison);

/* Whether two figures differ by more than a replay may be off: 15%, and 4 MiB. */
bool comparison_differs(uint64_t bytes, uint64_t reference_bytes);
