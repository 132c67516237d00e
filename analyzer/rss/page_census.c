/* Says what each resident page is, once the blocks are laid, and sums the pages into parts and a map. */
#include "analyzer/rss/page_census.h"

#include "analyzer/base/large_array.h"
#include "analyzer/rss/census_lines.h"
#include "analyzer/rss/empty_pages.h"
#include "analyzer/rss/row_votes.h"

typedef struct {
    uint64_t start;
    bool is_heaps;
    RowId row; /* of a block that lies or lay there */
} HugePage;

typedef struct {
    const CensusInput *input;
    uint64_t *parts;
    unsigned page_shift;
    GArray *spans; /* Span, rising */
    CensusLines lines;
    EmptyTally empty;
    HugePage huge;       /* the last that was looked at */
    uint64_t huge_bytes; /* of all that were the heap's */
    PageCensus *result;
    PageStretch stretch; /* the one that is being filled */
    RowBytes freed_votes[CENSUS_VOTES];
} Count;

uint64_t page_census_cost(const CensusInput *input)
{
    uint64_t cost = input->heap->block_count + input->heap->sites->len + input->pieces->len;
    cost += input->heap->blocks.capacity / 16;
    for (guint i = 0; i < input->pieces->len; i++) {
        const Piece *piece = &g_array_index(input->pieces, Piece, i);
        cost +=
            piece->part == PART_LIVE || piece->part == PART_OLDER ? piece->size_bytes / input->page_bytes : 0;
    }
    return cost;
}

static uint64_t stretch_size(const PageStretch *stretch)
{
    return stretch->live_bytes + stretch->pinned_bytes + stretch->releasable_bytes;
}

static void close_stretch(Count *count)
{
    count->stretch.freed_row = count->freed_votes[0].row;
    if (stretch_size(&count->stretch))
        g_array_append_val(count->result->stretches, count->stretch);
    count->stretch = (PageStretch){0};
    memset(count->freed_votes, 0, sizeof count->freed_votes);
}

static void open_stretch(Count *count, uint64_t address)
{
    if (stretch_size(&count->stretch) >= count->result->stretch_bytes)
        close_stretch(count);
    if (!stretch_size(&count->stretch))
        count->stretch.address = address;
}

/* Charges free space to the stack whose block last lay there, and returns its line. */
static RowId charge_freer(Count *count, LastUser user, uint64_t bytes)
{
    if (!user.size_bytes)
        return ROW_NONE;
    RowId row = heap_site(count->input->heap, user.site)->line->row;
    count->lines.sites[user.site].freed_bytes += bytes;
    row_votes_add(count->freed_votes, CENSUS_VOTES, row, bytes);
    return row;
}

/* Free space at `address` that the blocks on `page` keep in use. */
static void count_gap(Count *count, const Page *page, uint64_t address, uint64_t gap_bytes)
{
    count->parts[PART_PINNED] += gap_bytes;
    count->stretch.pinned_bytes += gap_bytes;
    RowId gap_row = charge_freer(count, last_users_find(count->input->users, address), gap_bytes);
    if (gap_row != ROW_NONE)
        census_lines_of_row(&count->lines, gap_row)->pages.left_gap_bytes += gap_bytes;
    unsigned sharers = page->lines[1] ? 2 : 1;
    for (unsigned i = 0; i < sharers; i++) {
        CensusLine *line = census_lines_at(&count->lines, page->lines[i]);
        uint64_t share_bytes = gap_bytes / sharers;
        census_line_pin(line, gap_row, share_bytes);
        count->lines.sites[page->sites[i]].pinned_bytes += share_bytes;
        line->pages.alone_bytes += sharers == 1 ? gap_bytes : 0;
        row_votes_add(count->stretch.pinners, STRETCH_PINNERS, line->pages.row, share_bytes);
    }
}

static HeapPage heap_page(const Count *count, const Span *span, uint64_t address)
{
    return (HeapPage){address, count->input->page_bytes, span->piece->region == REGION_BREAK};
}

static void count_used_page(Count *count, const Span *span, uint64_t address)
{
    const Page *page = span_used_page(span, address);
    uint64_t used_bytes = MIN(page->used_bytes, count->input->page_bytes);
    open_stretch(count, address);
    empty_tally_pass_used(&count->empty, heap_page(count, span, address));
    count->parts[PART_PADDING] += used_bytes;
    count->stretch.live_bytes += used_bytes;
    if (used_bytes < count->input->page_bytes)
        count_gap(count, page, address, count->input->page_bytes - used_bytes);
}

static void count_releasable(Count *count, HeapPage page, RowId row, uint64_t freed_bytes)
{
    count->parts[PART_RELEASABLE] += page.size_bytes;
    count->stretch.releasable_bytes += page.size_bytes;
    census_lines_of_row(&count->lines, row)->pages.releasable_bytes += page.size_bytes;
    empty_tally_add(&count->empty, page, row, freed_bytes);
}

/* Empty pages in a row. */
typedef struct {
    const Span *span;
    uint64_t start;
    uint64_t end;
    const Page *below; /* the pages in use on either side; NULL where the span ends */
    const Page *above;
} EmptyRun;

/*
 * The page in use that shares a slab with an empty page, if there must be one. Where slabs begin is not
 * known, so the run is taken to hold as many whole ones as fit.
 */
static const Page *find_slab_user(const Count *count, const EmptyRun *run, uint64_t address, LastUser user)
{
    const Allocator *allocator = heap_site(count->input->heap, user.site)->line->allocator;
    uint64_t slab_bytes = allocator_slab_bytes(allocator, user.size_bytes, count->input->page_bytes);
    if (!slab_bytes)
        return NULL;
    uint64_t mask = MAX(allocator->slab_step_bytes, count->input->page_bytes) - 1;
    uint64_t start = run->below ? (run->start + mask) & ~mask : run->start;
    uint64_t end = run->above ? run->end & ~mask : run->end;
    if (address < start)
        return run->below;
    if (address >= end)
        return run->above;
    if (!run->below || !run->above)
        return NULL;
    return address >= end - (end - start) % slab_bytes ? run->above : NULL;
}

/*
 * Moves `count->huge` to the heap's huge page at an address, if there is one. The kernel tells only how many
 * there are, so any aligned range that is all resident is taken for one, up to that number.
 */
static bool find_huge_page(Count *count, const Span *span, uint64_t address)
{
    HugePage huge = {address / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, .row = ROW_NONE};
    uint64_t end = huge.start + HUGE_PAGE_BYTES;
    if (huge.start == count->huge.start)
        return count->huge.is_heaps;
    if (count->huge_bytes >= count->input->huge_bytes || huge.start < span->start || end > span->end)
        return false;
    uint64_t used = span_find_used(span, huge.start, end);
    if (used < end)
        huge.row = census_lines_at(&count->lines, span_used_page(span, used)->lines[0])->pages.row;
    for (uint64_t mark = huge.start; huge.row == ROW_NONE && mark < end; mark += MARK_STEP_BYTES)
        huge.row = charge_freer(count, last_users_find(count->input->users, mark), 0);
    huge.is_heaps = huge.row != ROW_NONE || address_space_is_allocators(count->input->space, huge.start);
    count->huge = huge;
    count->huge_bytes += huge.is_heaps ? HUGE_PAGE_BYTES : 0;
    return huge.is_heaps;
}

/* A page that no block is known to have used may be the allocator's tables, or a mapping that we missed. */
static void count_empty_page(Count *count, const EmptyRun *run, uint64_t address)
{
    HeapPage page = heap_page(count, run->span, address);
    LastUser user = last_users_find(count->input->users, address);
    open_stretch(count, address);
    if (!user.size_bytes) {
        if (find_huge_page(count, run->span, address))
            count_releasable(count, page, count->huge.row, 0);
        else if (page.is_in_break)
            count_releasable(count, page, ROW_NONE, 0);
        return;
    }
    const Page *slab_user = find_slab_user(count, run, address, user);
    if (slab_user) {
        count_gap(count, slab_user, address, page.size_bytes);
        return;
    }
    count->lines.sites[user.site].releasable_bytes += page.size_bytes;
    count_releasable(count, page, charge_freer(count, user, page.size_bytes), user.size_bytes);
}

static void count_span(Count *count, const Span *span)
{
    uint64_t page_bytes = count->input->page_bytes;
    for (uint64_t address = span->start; address < span->end; address += page_bytes) {
        EmptyRun run = {span, address, span_find_used(span, address, span->end),
                        .below = span_used_page(span, address - page_bytes)};
        run.above = span_used_page(span, run.end);
        for (; address < run.end; address += page_bytes)
            count_empty_page(count, &run, address);
        if (run.above)
            count_used_page(count, span, address);
    }
}

/* No event tells what lies between the new blocks here. */
static void count_older_span(Count *count, const Span *span)
{
    uint64_t page_bytes = count->input->page_bytes;
    empty_tally_pass_used(&count->empty, heap_page(count, span, span->start));
    for (uint64_t address = span->start; address < span->end; address += page_bytes) {
        const Page *page = span_used_page(span, address);
        uint64_t used_bytes = page ? MIN(page->used_bytes, page_bytes) : 0;
        count->parts[PART_PADDING] += used_bytes;
        count->parts[PART_OLDER] += page_bytes - used_bytes;
    }
}

static void count_pages(Count *count)
{
    uint64_t heap_pages = 0;
    for (guint i = 0; i < count->spans->len; i++) {
        const Span *span = &g_array_index(count->spans, Span, i);
        if (span->groups && span->piece->part != PART_OLDER) {
            address_space_drop_stacks(count->input->space, span->start, span->start + 1);
            span->piece->part = PART_LIVE;
        }
        heap_pages += span->piece->part == PART_LIVE ? span->piece->size_bytes >> count->page_shift : 0;
    }
    count->result->stretch_bytes = MAX((heap_pages + MAX_STRETCHES - 1) / MAX_STRETCHES, 1)
                                   << count->page_shift;
    for (guint i = 0; i < count->spans->len; i++) {
        const Span *span = &g_array_index(count->spans, Span, i);
        if (span->piece->part == PART_LIVE)
            count_span(count, span);
        else if (span->piece->part == PART_OLDER)
            count_older_span(count, span);
    }
    close_stretch(count);
}

PageCensus *page_census_take(const CensusInput *input, uint64_t parts[PART_COUNT])
{
    PageCensus *census = page_census_new(input->users->largest_unmapped);
    g_autoptr(GArray) spans = spans_new(input->pieces, input->page_bytes);
    Count count = {.input = input,
                   .parts = parts,
                   .page_shift = (unsigned)__builtin_ctzll(input->page_bytes),
                   .spans = spans,
                   .lines = census_lines_make(input->heap, input->page_bytes),
                   .empty = empty_tally_make(census->empty_pages),
                   .result = census};
    census_lines_lay(&count.lines, input->leaving, spans);
    count_pages(&count);
    uint64_t resident_bytes = census_lines_finish(&count.lines, census);
    census_lines_clear(&count.lines);
    /* So far the padding has held all the used bytes. */
    parts[PART_LIVE] = MIN(resident_bytes, parts[PART_PADDING]);
    parts[PART_PADDING] -= parts[PART_LIVE];
    empty_tally_finish(&count.empty);
    return census;
}
