/* A sparse table of pages. */
#include "analyzer/rss/page_grid.h"

#include "analyzer/base/arrays.h"

enum { MAX_PAGES = 1 << 27 }; /* 512 GiB; the pages beyond count as remainder */

static void span_clear(void *data)
{
    Span *span = data;
    for (size_t i = 0; i < span->group_count; i++)
        g_free(span->groups[i]);
    g_free(span->groups);
}

GArray *spans_new(GArray *pieces, uint64_t page_bytes)
{
    GArray *spans = array_of(sizeof(Span), span_clear);
    uint64_t page_count = 0;
    for (guint i = 0; i < pieces->len; i++) {
        Piece *piece = &g_array_index(pieces, Piece, i);
        Span span = {.start = piece->address,
                     .end = piece->address + piece->size_bytes,
                     .piece = piece,
                     .page_shift = (unsigned)__builtin_ctzll(page_bytes)};
        bool may_hold_blocks = piece->region == REGION_ANONYMOUS || piece->region == REGION_BREAK;
        if (may_hold_blocks && page_count + piece->size_bytes / page_bytes <= MAX_PAGES) {
            page_count += piece->size_bytes / page_bytes;
            g_array_append_val(spans, span);
        }
    }
    return spans;
}

/* Pages get storage only where blocks lie, so that a reading's word alone cannot make us allocate. */
static Page *span_page(Span *span, uint64_t address)
{
    size_t index = (address - span->start) >> span->page_shift;
    size_t page_count = (span->end - span->start) >> span->page_shift;
    if (!span->groups) {
        span->group_count = (page_count + GROUP_PAGES - 1) / GROUP_PAGES;
        span->groups = g_new0(Page *, span->group_count);
    }
    Page **group = &span->groups[index / GROUP_PAGES];
    if (!*group)
        *group = g_new0(Page, MIN(page_count, GROUP_PAGES));
    return &(*group)[index % GROUP_PAGES];
}

void span_cover(Span *span, uint64_t start, uint64_t end, uint32_t line, uint32_t site)
{
    uint64_t page_mask = ((uint64_t)1 << span->page_shift) - 1;
    while (start < end) {
        Page *page = span_page(span, start);
        uint64_t stop = MIN(end, (start | page_mask) + 1);
        page->used_bytes += (uint32_t)(stop - start);
        size_t place = page->lines[0] && page->lines[0] != line;
        if (!page->lines[place]) {
            page->lines[place] = line;
            page->sites[place] = site;
        }
        start = stop;
    }
}

uint64_t span_find_used(const Span *span, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; span->groups && address < end; address += (uint64_t)1 << span->page_shift)
        if (span_used_page(span, address))
            return address;
    return end;
}
