/* The figures of passes, summed by stack, line and group. */
#pragma once

#include "analyzer/load/pass.h"

typedef enum {
    SUMS_OF_STACKS,
    SUMS_OF_LINES,
    SUMS_OF_SELECTED_LINES,
    SUMS_OF_GROUPS,
    SUM_TABLE_COUNT
} SumTable;

typedef struct {
    Figures totals;
    Waste waste;
    uint64_t highest_selected_peak_bytes; /* of any process, at its own peak */
    GArray
        *tables[SUM_TABLE_COUNT]; /* StackTotal for the first, and else Row by RowId, with only its figures */
    GArray *peaks[SUM_TABLE_COUNT]; /* the indices that hold peaks, to undo if another process peaks higher */
    IdMap total_of_stack;           /* plus one */
    GArray *suppressions;           /* Suppression, with what each has hidden */
    SuppressionSearch search;
} FigureSums;

/* Borrows the texts of `suppressions`, which may be NULL. */
FigureSums figure_sums_make(const GArray *suppressions);
FigureSums figure_sums_copy(const FigureSums *sums);
void figure_sums_clear(FigureSums *sums);

/*
 * Adds a process, at a cost that follows that process alone, and leaves the pass as it is unless that
 * `is_over`. `first_thread` is how many threads came before. Returns the live bytes that suppressions hide.
 */
uint64_t figure_sums_add(FigureSums *sums, const Pass *pass, uint32_t first_thread, bool is_peaking);

/* Then adds its StackWastes. A suppression hides a loss by its own stack, or by that of its head. */
void figure_sums_add_wastes(FigureSums *sums, const Pass *pass, const GArray *wastes);
