/* Why one process's RSS is what it is. It points to nothing, so it outlives the process's points. */
#pragma once

#include "analyzer/diagnose/finding.h"
#include "analyzer/load/judge.h"

typedef struct {
    Cause verdict;
    char *summary;    /* the first finding's, or why there is nothing to fix */
    GArray *findings; /* Finding: the one behind the verdict, then the rest by size; none if healthy */
    uint64_t unexplained_bytes; /* 0 unless it is a large part of RSS, or growth that may be a leak */
    int moment_index;           /* of its points; -1 if it has none */
    int measured_index;         /* the point with a census that stands for the moment, or -1 */
    RowId heap_peak_row;        /* the line that held most at the heap's peak */
} Judgement;

/* Makes Judgements. */
extern const Judge process_judge;
