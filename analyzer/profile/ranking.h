/* Picks and orders the rows of a view. */
#pragma once

#include "analyzer/profile/view.h"

typedef struct {
    Figure sort; /* FIGURE_NONE picks the rows that matter most by calls, bytes or peak, in order of calls */
    bool is_inclusive; /* rank by inclusive figures where a key has them */
    bool has_callers;  /* keep rows that allocate nothing themselves; implied by is_inclusive */
    size_t top;        /* 0 for all */
    bool is_by_memory; /* in place of FIGURE_NONE's choice: by the bytes held at the peak or at the end */
    const GArray
        *wanted_lines;  /* RowId: with is_by_memory, the lines to keep first, in this order; or NULL */
    bool is_of_holders; /* the table lists those, and no rows */
} Ranking;

/* A gain has this added, so that losses come last. */
#define GAIN_OFFSET (UINT64_C(1) << 63)

uint64_t row_value(const Row *row, Figure key, bool is_inclusive);

/* The chosen rows of one kind, greatest first. `row_count` is how many there were to choose from. */
GPtrArray *view_rank_rows(const View *view, GroupKind kind, const Ranking *ranking, size_t *row_count);
