/* What each line and each stack has on the pages of one census. Private to this folder. */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/rss/page_grid.h"
#include "analyzer/rss/row_votes.h"

enum { CENSUS_VOTES = 3 };

typedef struct {
    uint64_t live_bytes;
    uint64_t freed_bytes;      /* the free space where its blocks last lay */
    uint64_t releasable_bytes; /* the part of that in empty pages */
    uint64_t pinned_bytes;
} SitePages;

typedef struct {
    LinePages pages;
    RowBytes gap_votes[CENSUS_VOTES];
    uint64_t freed_bytes;  /* only a sampled census has these two */
    uint32_t freeing_site; /* that has most of those */
} CensusLine;

typedef struct {
    const Heap *heap;
    uint64_t page_bytes;
    GArray *all;       /* CensusLine */
    IdMap line_of_row; /* its number, as in a Page */
    SitePages *sites;
    uint64_t top_address; /* these two are of the highest block in the main heap */
    RowId top_row;
} CensusLines;

CensusLines census_lines_make(const Heap *heap, uint64_t page_bytes);
void census_lines_clear(CensusLines *lines);

/* Lays the live blocks over the Spans, and `leaving` too unless it is NULL. Free space is not yet counted. */
void census_lines_lay(CensusLines *lines, const Block *leaving, const GArray *spans);

static inline CensusLine *census_lines_at(const CensusLines *lines, uint32_t number)
{
    return &g_array_index(lines->all, CensusLine, number - 1);
}

/* Adds the line if need be, which moves the others. */
CensusLine *census_lines_of_row(CensusLines *lines, RowId row);

/* Charges a line with free space that it pins, and that freed blocks of `gap_row` have left. */
static inline void census_line_pin(CensusLine *line, RowId gap_row, uint64_t bytes)
{
    line->pages.pinned_bytes += bytes;
    if (gap_row == line->pages.row)
        line->pages.own_gap_bytes += bytes;
    else
        row_votes_add(line->gap_votes, CENSUS_VOTES, gap_row, bytes);
}

/*
 * After that, copies the lines and the stacks into the census. Returns the resident bytes of all the blocks.
 */
uint64_t census_lines_finish(CensusLines *lines, PageCensus *census);
