/* The change from one run to another, line by line. */
#pragma once

#include "analyzer/compare/holder_changes.h"

typedef struct {
    const DigestLine *old_line; /* NULL for a new line */
    const DigestLine *new_line; /* NULL for one that is gone */
    bool is_whole_function;     /* one build has no lines here, so the other's are summed */
    uint64_t before[MAIN_FIGURE_COUNT];
    uint64_t after[MAIN_FIGURE_COUNT];
} Change;

typedef struct {
    const Digest *before; /* both borrowed */
    const Digest *after;
    GArray *changes; /* Change, of the lines whose figures differ; the most prominent first */
    guint unchanged_count;
    GArray *holders;  /* HolderChange */
    GPtrArray *notes; /* sentences on what makes the two less than comparable */
} Comparison;

/* Fails if the two counted different things, as under different filters. */
Comparison *comparison_new(const Digest *before, const Digest *after, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* Adds a note if only one of the runs has suppressions. */
void comparison_note_suppressions(Comparison *comparison);

/* Puts the greatest change in one figure first, up or down. */
void comparison_sort(Comparison *comparison, Figure figure);

/* The words for a figure of both runs. */
static inline const FigureWords *comparison_words(const Comparison *comparison, Figure figure)
{
    return figure_words_at(figure, comparison->before->is_at_exit && comparison->after->is_at_exit);
}

/* Whether both runs know a total. */
static inline bool comparison_has_total(const Comparison *comparison, Figure figure)
{
    return figure != FIGURE_RSS || (comparison->before->totals[figure] && comparison->after->totals[figure]);
}

/* Whether a figure has a row among the totals. A waste needs two scans, and some bytes in either. */
static inline bool comparison_shows_total(const Comparison *comparison, Figure figure)
{
    const Digest *before = comparison->before;
    const Digest *after = comparison->after;
    return figure <= FIGURE_RSS ||
           (before->has_scan && after->has_scan && (before->totals[figure] || after->totals[figure]));
}

/* The line as it is now, or was last. */
static inline const DigestLine *change_line(const Change *change)
{
    return change->new_line ? change->new_line : change->old_line;
}

/* "new", "gone", "edited" if its source text differs, or else "kept". */
const char *change_status(const Change *change);
