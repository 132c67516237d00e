/* Finds the rows with the most bytes in a stream, in fixed space. */
#pragma once

#include "analyzer/rss/rss_point.h"

/*
 * Keeps `votes` greatest first. When it is full, a newcomer and the last entry cancel out, so a row's bytes
 * are never overstated, and a row with a majority is sure to stay.
 */
static inline void row_votes_add(RowBytes *votes, size_t count, RowId row, uint64_t bytes)
{
    if (row == ROW_NONE || !bytes)
        return;
    size_t i = 0;
    while (i + 1 < count && votes[i].row != row && votes[i].row != ROW_NONE)
        i++;
    if (votes[i].row == row)
        votes[i].bytes += bytes;
    else if (votes[i].bytes >= bytes)
        votes[i].bytes -= bytes;
    else
        votes[i] = (RowBytes){row, bytes - votes[i].bytes};
    for (; i && votes[i].bytes > votes[i - 1].bytes; i--) {
        RowBytes lesser = votes[i - 1];
        votes[i - 1] = votes[i];
        votes[i] = lesser;
    }
}
