/* A profile as the user sees it: filtered, grouped, with inclusive figures. No verdict depends on one. */
#pragma once

#include "analyzer/profile/profile.h"
#include "analyzer/profile/selection.h"

typedef struct {
    const Profile *profile;
    SelectionOptions selection;
    Figures totals;              /* of the allocations that are kept; has no maximum */
    uint64_t highest_peak_bytes; /* the most of them that any process held at its own peak */
    uint64_t cut_stack_calls;
    const Row *lines;  /* by the profile's RowIds; after those come the lines that only call others */
    const Row *groups; /* by RowId; of the selection's kind, unless that is GROUP_LINE */
    const StackTotal *stacks;
    const char *const *warnings; /* the profile's, and then those on symbols */
    uint32_t line_count;
    uint32_t group_count;
    uint32_t stack_count;
    uint32_t warning_count;
} View;

/*
 * The figures of the selection, summed over the processes: arrays of Row, by RowId. The view completes them
 * in place, as there may be millions.
 */
typedef struct {
    GArray *lines; /* those of the profile, unless there is a filter. Lines are added, so they may move */
    GArray *groups;
    uint64_t highest_peak_bytes;
} SelectedRows;

/* Borrows the profile. */
View *view_new(const Profile *profile, Selection *selection, SelectedRows rows, bool with_inclusive);
void view_free(View *view);

/* The name of a track's tag; NULL for the blocks that have none. */
const char *view_tag(const View *view, RowId tag);

static inline bool view_is_filtered(const View *view)
{
    return selection_filters(&view->selection);
}

/* The lines, or the groups. The first is unused. */
static inline const Row *view_rows(const View *view, GroupKind kind, uint32_t *count)
{
    *count = kind == GROUP_LINE ? view->line_count : view->group_count;
    return kind == GROUP_LINE ? view->lines : view->groups;
}

static inline bool row_allocates(const Row *row)
{
    return row->self.calls || row->self.max_live_bytes;
}

/* Whether it allocates, or calls what does. */
static inline bool row_has_figures(const Row *row)
{
    return row_allocates(row) || row->inclusive[FIGURE_CALLS] || row->inclusive[FIGURE_PEAK] ||
           row->inclusive[FIGURE_LIVE];
}
