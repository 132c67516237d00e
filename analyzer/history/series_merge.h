/* Makes a series smaller and keeps its sums. Nothing here may be called while a bucket is open. */
#pragma once

#include "analyzer/history/series.h"

/* Joins the buckets in pairs. */
void series_coarsen(Series *series);

/*
 * How much each track matters: its shares of all calls, of all bytes, of the memory held over time and of
 * each bucket's calls, summed. So a stack that rules a quiet stretch has weight too. The caller frees it.
 */
double *series_track_weights(const Series *series);

/*
 * Keeps the heaviest tracks that fit in `cell_count` cells, folds the others into their lines, and renumbers
 * all. Returns the Cells that give the open process's folded stacks their live bytes back.
 */
GArray *series_fold(Series *series, size_t cell_count);

/* One more than the last bucket in which a process ran. */
uint32_t series_bucket_count(const Series *series);
