/* The resident pages that may be heap, and what the live blocks use of each. */
#pragma once

#include "analyzer/rss/address_space.h"

enum { GROUP_PAGES = 1024 };

/* Lines are numbered within a census, from 1. */
typedef struct {
    uint32_t used_bytes;
    uint32_t lines[2]; /* the first two that were met; the order of the blocks is as good as random */
    uint32_t sites[2]; /* of those blocks */
} Page;

/* The pages of one piece. */
typedef struct {
    uint64_t start;
    uint64_t end;
    Page **groups; /* of GROUP_PAGES each; NULL, as a whole or singly, where there is no block */
    size_t group_count;
    Piece *piece;
    unsigned page_shift;
} Span;

/* Returns Spans, rising. They point into `pieces`. */
GArray *spans_new(GArray *pieces, uint64_t page_bytes);

/* Notes that a block of that line and site takes [start, end), which lies within the span. */
void span_cover(Span *span, uint64_t start, uint64_t end, uint32_t line, uint32_t site);

/* The first span that ends above `address`, or the end of the spans. There must be one span at least. */
static inline Span *spans_from(const GArray *spans, uint64_t address)
{
    Span *first = &g_array_index(spans, Span, 0);
    size_t length = spans->len;
    for (; length > 1; length -= length / 2)
        first += first[length / 2 - 1].end <= address ? length / 2 : 0;
    return first + (first->end <= address);
}

/* NULL if the page is empty, or outside the span. */
static inline const Page *span_used_page(const Span *span, uint64_t address)
{
    if (!span->groups || address < span->start || address >= span->end)
        return NULL;
    size_t index = (address - span->start) >> span->page_shift;
    const Page *group = span->groups[index / GROUP_PAGES];
    return group && group[index % GROUP_PAGES].lines[0] ? &group[index % GROUP_PAGES] : NULL;
}

/* The first page in use within [start, end), or else `end`. */
uint64_t span_find_used(const Span *span, uint64_t start, uint64_t end);
