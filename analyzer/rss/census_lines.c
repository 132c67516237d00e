/* Visits every block to find its pages, and lists the lines and stacks that have enough. */
#include "analyzer/rss/census_lines.h"

#include "analyzer/base/thresholds.h"

enum { LARGE_BLOCK_BYTES = 128 << 10 };

CensusLines census_lines_make(const Heap *heap, uint64_t page_bytes)
{
    return (CensusLines){heap, page_bytes, .all = g_array_new(FALSE, FALSE, sizeof(CensusLine))};
}

void census_lines_clear(CensusLines *lines)
{
    g_array_unref(lines->all);
    id_map_clear(&lines->line_of_row);
    g_free(lines->sites);
}

static inline uint32_t line_number(CensusLines *lines, RowId row)
{
    if (!id_map_get(&lines->line_of_row, row)) {
        const Account *account = accounts_find(&lines->heap->lines, row);
        CensusLine line = {.pages = {.row = row, .allocator = account ? account->allocator : NULL}};
        g_array_append_val(lines->all, line);
        id_map_set(&lines->line_of_row, row, lines->all->len);
    }
    return id_map_get(&lines->line_of_row, row);
}

CensusLine *census_lines_of_row(CensusLines *lines, RowId row)
{
    return census_lines_at(lines, line_number(lines, row));
}

/* What a block has to do with reported ones. */
typedef struct {
    uint64_t lent_bytes;
    bool is_pool;    /* only the blocks inside it count as in use */
    bool is_covered; /* it lies inside a block that counts as a whole */
} Loans;

static Loans find_loans(const Lenders *lenders, const Block *block)
{
    const Lender *own = lenders_find_own(lenders, block);
    bool is_covered = lenders_cover(lenders, block);
    return (Loans){own ? own->lent_bytes : 0, own && own->is_pool && !is_covered, is_covered};
}

static void lay_block(CensusLines *lines, const GArray *spans, const Block *block, uint32_t number)
{
    uint64_t address = raw_plain_address(block->address);
    uint64_t size_bytes = block->size_bytes;
    Lenders *lenders = lines->heap->lenders;
    Loans loans = G_UNLIKELY(lenders) ? find_loans(lenders, block) : (Loans){0};
    LinePages *line = &census_lines_at(lines, number)->pages;
    line->blocks++;
    line->live_bytes += size_bytes - loans.lent_bytes;
    lines->sites[block->site].live_bytes += size_bytes - loans.lent_bytes;
    if (loans.is_pool) {
        line->pool_bytes += size_bytes - loans.lent_bytes;
        return;
    }
    const Allocator *allocator = address == block->address ? line->allocator : ALLOCATOR_REPORTED;
    uint64_t start = address - MIN(address, allocator->header_bytes);
    uint64_t end = start + allocator_footprint_bytes(allocator, size_bytes);
    uint64_t page_mask = lines->page_bytes - 1;
    if (allocator_has_mapped(allocator->least_mapped_bytes, address, size_bytes, page_mask + 1)) {
        start &= ~page_mask; /* it has a mapping of its own */
        end = (end + page_mask) & ~page_mask;
    }
    line->padding_bytes += amount_less(end - start, size_bytes);
    if (!spans->len)
        return;
    const Span *last = &g_array_index(spans, Span, spans->len - 1);
    for (Span *span = spans_from(spans, start); span <= last && span->start < end; span++) {
        if (!loans.is_covered)
            span_cover(span, MAX(start, span->start), MIN(end, span->end), number, block->site);
        uint64_t from = MAX(address, span->start);
        uint64_t resident_bytes = MAX(MIN(address + size_bytes, span->end), from) - from;
        uint64_t lent_bytes = MIN(loans.lent_bytes, resident_bytes);
        loans.lent_bytes -= lent_bytes;
        resident_bytes -= lent_bytes;
        line->resident_bytes += resident_bytes;
        line->large_bytes += size_bytes >= LARGE_BLOCK_BYTES ? resident_bytes : 0;
        if (span->piece->region == REGION_BREAK && address > lines->top_address) {
            lines->top_address = address;
            lines->top_row = line->row;
        }
    }
}

void census_lines_lay(CensusLines *lines, const Block *leaving, const GArray *spans)
{
    const Heap *heap = lines->heap;
    lines->sites = LARGE_ARRAY_NEW(SitePages, heap->sites->len);
    BlockCursor cursor = {0};
    for (const Block *block = leaving ?: live_blocks_next(&heap->blocks, &cursor); block;
         block = live_blocks_next(&heap->blocks, &cursor))
        lay_block(lines, spans, block, line_number(lines, heap_block_line(heap, block)));
}

static void sum_sites(CensusLines *lines, PageCensus *census)
{
    const Heap *heap = lines->heap;
    g_autoptr(GArray) pinners = g_array_new(FALSE, FALSE, sizeof(StackLevel));
    g_autoptr(GArray) freers = g_array_new(FALSE, FALSE, sizeof(StackLevel));
    for (guint i = 0; i < heap->sites->len; i++) {
        const SitePages *pages = &lines->sites[i];
        if (!pages->live_bytes && !pages->releasable_bytes)
            continue;
        const Site *site = heap_site(heap, i);
        if (pages->live_bytes && pages->freed_bytes >= amount_scaled(pages->live_bytes, THINNED_SHARE))
            census_lines_of_row(lines, site->line->row)->pages.thinned_bytes += pages->live_bytes;
        stack_list_add(pinners, site->stack, site->line->row, pages->pinned_bytes);
        stack_list_add(freers, site->stack, site->line->row, pages->releasable_bytes);
    }
    census->pinners = stack_levels_sum(pinners);
    census->freers = stack_levels_sum(freers);
}

/* Lines with less than a page of anything are left out. */
uint64_t census_lines_finish(CensusLines *lines, PageCensus *census)
{
    sum_sites(lines, census);
    uint64_t resident_bytes = 0;
    for (uint32_t number = 1; number <= lines->all->len; number++) {
        CensusLine *line = census_lines_at(lines, number);
        LinePages *pages = &line->pages;
        pages->gap_row = line->gap_votes[0].row;
        resident_bytes += pages->resident_bytes;
        uint64_t free_bytes = pages->pinned_bytes + pages->left_gap_bytes + pages->releasable_bytes;
        if (pages->row != ROW_NONE && pages->live_bytes + free_bytes >= lines->page_bytes)
            g_array_append_val(census->lines, *pages);
    }
    g_array_sort(census->lines, uint32_compare);
    census->top_row = lines->top_row;
    return resident_bytes;
}
