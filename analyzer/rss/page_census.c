/* Counts what lies on each resident page, then sums the pages by line and into a map. */
#include "analyzer/rss/page_census.h"

#include "analyzer/rss/row_votes.h"

enum {
    LARGE_BLOCK_BYTES = 128 << 10,
    MAX_PAGES = 1 << 27, /* 512 GiB; the pages beyond count as remainder */
    GROUP_PAGES = 1024,
    VOTES = 3,
    FAIR_SHARE = 64,
};

/* Lines are numbered within a census, from 1. */
typedef struct {
    uint32_t used_bytes;
    uint32_t lines[2]; /* the first two that were met; the order of the blocks is as good as random */
} Page;

typedef struct {
    uint64_t start;
    uint64_t end;
    Page **groups; /* of GROUP_PAGES each; NULL, as a whole or singly, where there is no block */
    size_t group_count;
    Piece *piece;
} Span;

typedef struct {
    LinePages pages;
    RowBytes gap_votes[VOTES];
} Line;

typedef struct {
    const CensusInput *input;
    uint64_t *parts;
    unsigned page_shift;
    GArray *spans; /* Span, rising */
    GArray *lines; /* Line */
    IdMap line_of_row;
    IdMap pages_of_thread; /* releasable ones */
    uint64_t top_address;  /* of the highest block in the main heap */
    PageCensus *result;
    PageStretch stretch; /* the one that is being filled */
    RowBytes live_votes[VOTES];
    RowBytes freed_votes[VOTES];
} Count;

static bool may_hold_blocks(const Piece *piece)
{
    return piece->region == REGION_ANONYMOUS || piece->region == REGION_BREAK;
}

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

static Line *line_at(const Count *count, uint32_t number)
{
    return &g_array_index(count->lines, Line, number - 1);
}

static inline uint32_t line_number(Count *count, RowId row)
{
    if (!id_map_get(&count->line_of_row, row)) {
        const Account *account = accounts_find(&count->input->heap->lines, row);
        Line line = {.pages = {.row = row, .allocator = account ? account->allocator : NULL}};
        g_array_append_val(count->lines, line);
        id_map_set(&count->line_of_row, row, count->lines->len);
    }
    return id_map_get(&count->line_of_row, row);
}

static void make_spans(Count *count)
{
    GArray *pieces = count->input->pieces;
    uint64_t page_count = 0;
    for (guint i = 0; i < pieces->len; i++) {
        Piece *piece = &g_array_index(pieces, Piece, i);
        Span span = {.start = piece->address, .end = piece->address + piece->size_bytes, .piece = piece};
        if (may_hold_blocks(piece) && page_count + (piece->size_bytes >> count->page_shift) <= MAX_PAGES) {
            page_count += piece->size_bytes >> count->page_shift;
            g_array_append_val(count->spans, span);
        }
    }
}

static void span_clear(void *data)
{
    Span *span = data;
    for (size_t i = 0; i < span->group_count; i++)
        g_free(span->groups[i]);
    g_free(span->groups);
}

/* Pages get storage only where blocks lie, so that a reading's word alone cannot make us allocate. */
static Page *span_page(const Count *count, Span *span, uint64_t address)
{
    size_t index = (address - span->start) >> count->page_shift;
    size_t page_count = (span->end - span->start) >> count->page_shift;
    if (!span->groups) {
        span->group_count = (page_count + GROUP_PAGES - 1) / GROUP_PAGES;
        span->groups = g_new0(Page *, span->group_count);
    }
    Page **group = &span->groups[index / GROUP_PAGES];
    if (!*group)
        *group = g_new0(Page, MIN(page_count, GROUP_PAGES));
    return &(*group)[index % GROUP_PAGES];
}

/* The first span that ends above `address`, or the end of the spans. */
static Span *span_from(const Count *count, uint64_t address)
{
    Span *first = &g_array_index(count->spans, Span, 0);
    size_t length = count->spans->len;
    for (; length > 1; length -= length / 2)
        first += first[length / 2 - 1].end <= address ? length / 2 : 0;
    return first + (first->end <= address);
}

static void cover_pages(const Count *count, Span *span, uint64_t start, uint64_t end, uint32_t line)
{
    uint64_t page_mask = count->input->page_bytes - 1;
    while (start < end) {
        Page *page = span_page(count, span, start);
        uint64_t stop = MIN(end, (start | page_mask) + 1);
        page->used_bytes += (uint32_t)(stop - start);
        if (!page->lines[0])
            page->lines[0] = line;
        else if (!page->lines[1] && page->lines[0] != line)
            page->lines[1] = line;
        start = stop;
    }
}

static void lay_block(Count *count, const Block *block, uint32_t number)
{
    uint64_t address = block->address;
    uint64_t size_bytes = block->size_bytes;
    /* A pool's blocks lie inside a block or a mapping that is counted already. */
    if (address & RAW_ADDRESS_REPORTED)
        return;
    LinePages *line = &line_at(count, number)->pages;
    line->blocks++;
    line->live_bytes += size_bytes;
    const Allocator *allocator = line->allocator;
    uint64_t start = address - MIN(address, allocator->header_bytes);
    uint64_t end = start + allocator_footprint_bytes(allocator, size_bytes);
    uint64_t page_mask = count->input->page_bytes - 1;
    if (allocator_has_mapped(allocator->least_mapped_bytes, address, size_bytes, page_mask + 1)) {
        start &= ~page_mask; /* it has a mapping of its own */
        end = (end + page_mask) & ~page_mask;
    }
    line->padding_bytes += amount_less(end - start, size_bytes);
    if (!count->spans->len)
        return;
    const Span *last = &g_array_index(count->spans, Span, count->spans->len - 1);
    for (Span *span = span_from(count, start); span <= last && span->start < end; span++) {
        cover_pages(count, span, MAX(start, span->start), MIN(end, span->end), number);
        uint64_t from = MAX(address, span->start);
        uint64_t resident_bytes = MAX(MIN(address + size_bytes, span->end), from) - from;
        line->resident_bytes += resident_bytes;
        line->large_bytes += size_bytes >= LARGE_BLOCK_BYTES ? resident_bytes : 0;
        if (span->piece->region == REGION_BREAK && address > count->top_address) {
            count->top_address = address;
            count->result->top_row = line->row;
        }
    }
}

static void lay_blocks(Count *count)
{
    const Heap *heap = count->input->heap;
    BlockCursor cursor = {0};
    const Block *block =
        count->input->leaving ? count->input->leaving : live_blocks_next(&heap->blocks, &cursor);
    for (; block; block = live_blocks_next(&heap->blocks, &cursor))
        lay_block(count, block, line_number(count, heap_block_line(heap, block)));
}

static uint64_t stretch_size(const PageStretch *stretch)
{
    return stretch->live_bytes + stretch->pinned_bytes + stretch->releasable_bytes;
}

static void close_stretch(Count *count)
{
    count->stretch.live_row = count->live_votes[0].row;
    count->stretch.freed_row = count->freed_votes[0].row;
    if (stretch_size(&count->stretch))
        g_array_append_val(count->result->stretches, count->stretch);
    count->stretch = (PageStretch){0};
    memset(count->live_votes, 0, sizeof count->live_votes);
    memset(count->freed_votes, 0, sizeof count->freed_votes);
}

static void count_used_page(Count *count, const Page *page, uint64_t address, bool is_older)
{
    uint64_t used_bytes = MIN(page->used_bytes, count->input->page_bytes);
    uint64_t gap_bytes = count->input->page_bytes - used_bytes;
    count->parts[PART_PADDING] += used_bytes;
    count->parts[is_older ? PART_OLDER : PART_PINNED] += gap_bytes;
    if (is_older)
        return;
    count->stretch.live_bytes += used_bytes;
    count->stretch.pinned_bytes += gap_bytes;
    row_votes_add(count->live_votes, VOTES, line_at(count, page->lines[0])->pages.row, used_bytes);
    if (!gap_bytes)
        return;
    RowId gap_row = last_users_find(count->input->users, address).row;
    row_votes_add(count->freed_votes, VOTES, gap_row, gap_bytes);
    unsigned sharers = page->lines[1] ? 2 : 1;
    for (unsigned i = 0; i < sharers; i++) {
        Line *line = line_at(count, page->lines[i]);
        uint64_t share_bytes = gap_bytes / sharers;
        line->pages.pinned_bytes += share_bytes;
        line->pages.alone_bytes += sharers == 1 ? gap_bytes : 0;
        row_votes_add(count->stretch.pinners, STRETCH_PINNERS, line->pages.row, share_bytes);
        if (gap_row == line->pages.row)
            line->pages.own_gap_bytes += share_bytes;
        else
            row_votes_add(line->gap_votes, VOTES, gap_row, share_bytes);
    }
}

/* A page that no block is known to have used may be the allocator's tables, or a mapping that we missed. */
static void count_empty_page(Count *count, const Span *span, uint64_t address)
{
    uint64_t page_bytes = count->input->page_bytes;
    LastUser user = last_users_find(count->input->users, address);
    bool is_in_break = span->piece->region == REGION_BREAK;
    if (!user.thread && !is_in_break)
        return;
    count->parts[PART_RELEASABLE] += page_bytes;
    count->stretch.releasable_bytes += page_bytes;
    count->result->break_releasable_bytes += is_in_break && address < count->top_address ? page_bytes : 0;
    row_votes_add(count->freed_votes, VOTES, user.row, page_bytes);
    uint32_t number = line_number(count, user.row);
    line_at(count, number)->pages.releasable_bytes += page_bytes;
    if (user.thread)
        id_map_set(&count->pages_of_thread, user.thread,
                   id_map_get(&count->pages_of_thread, user.thread) + 1);
}

static void count_span(Count *count, const Span *span)
{
    bool is_older = span->piece->part == PART_OLDER;
    for (uint64_t address = span->start; address < span->end; address += count->input->page_bytes) {
        size_t index = (address - span->start) >> count->page_shift;
        const Page *group = span->groups ? span->groups[index / GROUP_PAGES] : NULL;
        if (!stretch_size(&count->stretch))
            count->stretch.address = address;
        if (group && group[index % GROUP_PAGES].lines[0])
            count_used_page(count, &group[index % GROUP_PAGES], address, is_older);
        else if (is_older)
            count->parts[PART_OLDER] += count->input->page_bytes;
        else
            count_empty_page(count, span, address);
        if (stretch_size(&count->stretch) >= count->result->stretch_bytes)
            close_stretch(count);
    }
}

static void count_pages(Count *count)
{
    uint64_t heap_pages = 0;
    for (guint i = 0; i < count->spans->len; i++) {
        const Span *span = &g_array_index(count->spans, Span, i);
        if (span->groups && span->piece->part != PART_OLDER) {
            address_space_drop_stack(count->input->space, span->start);
            span->piece->part = PART_LIVE;
        }
        heap_pages += span->piece->part == PART_LIVE ? span->piece->size_bytes >> count->page_shift : 0;
    }
    count->result->stretch_bytes = MAX((heap_pages + MAX_STRETCHES - 1) / MAX_STRETCHES, 1)
                                   << count->page_shift;
    for (guint i = 0; i < count->spans->len; i++) {
        const Span *span = &g_array_index(count->spans, Span, i);
        if (span->piece->part == PART_LIVE || span->piece->part == PART_OLDER)
            count_span(count, span);
    }
    close_stretch(count);
}

/* Lines with less than a page of anything are left out. */
static void sum_lines(Count *count)
{
    uint64_t resident_bytes = 0;
    for (uint32_t number = 1; number <= count->lines->len; number++) {
        Line *line = line_at(count, number);
        LinePages *pages = &line->pages;
        pages->gap_row = line->gap_votes[0].row;
        resident_bytes += pages->resident_bytes;
        if (pages->row != ROW_NONE &&
            pages->live_bytes + pages->pinned_bytes + pages->releasable_bytes >= count->input->page_bytes)
            g_array_append_val(count->result->lines, *pages);
    }
    g_array_sort(count->result->lines, row_id_compare);
    /* So far the padding has held all the used bytes. */
    count->parts[PART_LIVE] = MIN(resident_bytes, count->parts[PART_PADDING]);
    count->parts[PART_PADDING] -= count->parts[PART_LIVE];
    uint64_t fair_pages = (count->parts[PART_RELEASABLE] >> count->page_shift) / FAIR_SHARE;
    for (size_t i = 0; i < count->pages_of_thread.length; i++)
        count->result->releasing_threads += count->pages_of_thread.values[i] > fair_pages;
}

PageCensus *page_census_take(const CensusInput *input, uint64_t parts[PART_COUNT])
{
    PageCensus *census = g_new0(PageCensus, 1);
    census->lines = g_array_new(FALSE, FALSE, sizeof(LinePages));
    census->stretches = g_array_new(FALSE, FALSE, sizeof(PageStretch));
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    Count count = {.input = input,
                   .parts = parts,
                   .page_shift = (unsigned)__builtin_ctzll(input->page_bytes),
                   .spans = spans,
                   .lines = lines,
                   .result = census};
    g_array_set_clear_func(spans, span_clear);
    make_spans(&count);
    lay_blocks(&count);
    count_pages(&count);
    sum_lines(&count);
    id_map_clear(&count.line_of_row);
    id_map_clear(&count.pages_of_thread);
    return census;
}
