/*
 * A size class's pinned space goes to the sampled survivors of that size, by how much room lies around each.
 * Releasable pages go to the sampled blocks that last lay on resident pages with too few survivors.
 */
#include "analyzer/rss/sampled_census.h"

#include "analyzer/base/arrays.h"
#include "analyzer/base/thresholds.h"
#include "analyzer/rss/census_lines.h"
#include "analyzer/rss/empty_pages.h"

#include <math.h>

/* The classes that the statement lists, and one for all other sizes. */
enum { OTHER_SIZES = SPACE_MAX_PINNERS };

/* 4 TiB at the usual interval. The pages beyond have no line. */
enum { MOST_CELLS = 1 << 22 };

enum { FARTHEST_NEIGHBOUR = 8 /* times as far as the nearer */ };

/* Resident pages of the heap in a row. */
typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t bytes_below; /* of all such spans */
    bool is_in_break;
} HeapSpan;

typedef struct {
    uint64_t place; /* the resident bytes of heap below it */
    uint64_t address;
    uint32_t site;
    uint32_t size_class;
    RowId row;
    uint64_t footprint_bytes; /* of all the blocks that it stands for */
    double room_bytes;        /* the free space around those; it is noisy, and may be negative */
} Survivor;

/* The pages where one stack's freed blocks last lay, less what is live there. */
typedef struct {
    double bytes;
    double break_bytes;
    uint32_t size_bytes; /* of one such block */
} FreedPages;

typedef struct {
    const CensusInput *input;
    const HeapSpace *space;
    const Allocator *allocator;
    bool has_older_heap;
    GArray *spans;
    uint64_t heap_bytes;
    GArray *survivors;
    FreedPages *freed; /* by site */
    CensusLines lines;
    GArray *pinners; /* StackLevel */
} Estimate;

static void list_spans(Estimate *estimate)
{
    const GArray *pieces = estimate->input->pieces;
    uint64_t most_bytes = MOST_CELLS * last_users_step_bytes(estimate->input->users);
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        if (piece->part != PART_LIVE || piece->size_bytes > most_bytes - estimate->heap_bytes)
            continue;
        HeapSpan span = {piece->address, piece->address + piece->size_bytes, estimate->heap_bytes,
                         piece->region == REGION_BREAK};
        g_array_append_val(estimate->spans, span);
        estimate->heap_bytes += piece->size_bytes;
    }
}

/* The first that ends above the address, or NULL. */
static const HeapSpan *span_from(const Estimate *estimate, uint64_t address)
{
    size_t low =
        FIRST_INDEX(estimate->spans->len, g_array_index(estimate->spans, HeapSpan, at).end > address);
    return low < estimate->spans->len ? &g_array_index(estimate->spans, HeapSpan, low) : NULL;
}

/* Adds the resident pages of a range, times `factor`, to the stacks whose blocks last lay there. */
static void charge_range(Estimate *estimate, uint64_t start, uint64_t end, double factor)
{
    LastUsers *users = estimate->input->users;
    uint64_t cell_bytes = last_users_step_bytes(users);
    for (const HeapSpan *span; (span = span_from(estimate, start)) && MAX(start, span->start) < end;) {
        start = MAX(start, span->start);
        uint64_t stop = MIN(MIN(end, span->end), (start / cell_bytes + 1) * cell_bytes);
        LastUser user = last_users_find(users, start);
        if (user.size_bytes) {
            FreedPages *freed = &estimate->freed[user.site];
            freed->bytes += factor * (double)(stop - start);
            freed->break_bytes += span->is_in_break ? factor * (double)(stop - start) : 0;
            freed->size_bytes = user.size_bytes;
        }
        start = stop;
    }
}

static uint32_t class_of(const HeapSpace *space, uint64_t size_bytes)
{
    for (uint32_t i = 0; i < SPACE_MAX_PINNERS && space->pinners[i].pinned_bytes; i++)
        if (size_bytes >= space->pinners[i].least_bytes && size_bytes <= space->pinners[i].most_bytes)
            return i;
    return OTHER_SIZES;
}

static void add_survivor(Estimate *estimate, const Block *block)
{
    const Heap *heap = estimate->input->heap;
    const Account *account = heap_site(heap, block->site)->line;
    Weight weight = heap_block_weight(heap, block);
    uint64_t address = block->address;
    uint64_t size_bytes = MAX((uint64_t)block->size_bytes, 1);
    uint64_t footprint_bytes = weight.blocks * allocator_footprint_bytes(account->allocator, size_bytes);
    const HeapSpan *span = span_from(estimate, address);
    if (address & RAW_ADDRESS_REPORTED || !span)
        return;
    charge_range(estimate, address, address + size_bytes, -(double)footprint_bytes / (double)size_bytes);
    if (span->start > address || account->allocator != estimate->allocator)
        return;
    LinePages *line = &census_lines_of_row(&estimate->lines, account->row)->pages;
    line->blocks += weight.blocks;
    line->live_bytes += weight.bytes;
    line->padding_bytes += footprint_bytes - weight.blocks * block->size_bytes;
    line->sample_count++;
    Survivor survivor = {
        span->bytes_below + address - span->start, address,      block->site,
        class_of(estimate->space, size_bytes),     account->row, .footprint_bytes = footprint_bytes};
    g_array_append_val(estimate->survivors, survivor);
}

static int compare_places(const void *first, const void *second)
{
    return COMPARE(((const Survivor *)first)->place, ((const Survivor *)second)->place);
}

static int compare_kinds(const void *first, const void *second)
{
    const Survivor *a = first;
    const Survivor *b = second;
    return a->size_class != b->size_class ? COMPARE(a->size_class, b->size_class) : COMPARE(a->row, b->row);
}

/* A survivor has the pages halfway to each neighbour, unless one is so far that empty pages lie between. */
static void find_room(Estimate *estimate)
{
    GArray *all = estimate->survivors;
    g_array_sort(all, compare_places);
    for (guint i = 0; i < all->len; i++) {
        Survivor *survivor = &g_array_index(all, Survivor, i);
        uint64_t below_bytes = i ? survivor->place - survivor[-1].place : estimate->heap_bytes;
        uint64_t above_bytes = i + 1 < all->len ? survivor[1].place - survivor->place : estimate->heap_bytes;
        uint64_t near_bytes = MIN(below_bytes, above_bytes);
        uint64_t far_bytes = MIN(MAX(below_bytes, above_bytes), near_bytes * FARTHEST_NEIGHBOUR);
        survivor->room_bytes = (double)(near_bytes + far_bytes) / 2 - (double)survivor->footprint_bytes;
    }
    g_array_sort(all, compare_kinds);
}

/* How far off a share from so many samples may be, 19 times in 20, by Wilson's interval. */
static double share_error(double share, double count)
{
    const double z = 1.96;
    double pull = z * z / MAX(count, 1);
    double middle = (share + pull / 2) / (1 + pull);
    return fabs(middle - share) + sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull);
}

/* Whether the survivors of a stack are what is left of many more. */
static bool is_thinned(const Estimate *estimate, uint32_t site)
{
    const Figures *figures = &heap_site(estimate->input->heap, site)->tally.figures;
    double noise_bytes =
        sqrt((double)figures->max_live_bytes * (double)estimate->input->heap->sample_interval_bytes);
    uint64_t fall_bytes = amount_less(figures->max_live_bytes, figures->live_bytes);
    return estimate->freed[site].bytes >= (double)figures->live_bytes * THINNED_SHARE ||
           (fall_bytes >= figures->live_bytes && (double)fall_bytes >= NOISE_DEVIATIONS * noise_bytes) ||
           figures->max_live_bytes / UNREUSED_FACTOR >= figures->live_bytes;
}

/* In a slab, only blocks of the survivor's own size can have left the gaps. */
static RowId find_gap_row(const Estimate *estimate, const Survivor *survivor)
{
    LastUser user = last_users_find(estimate->input->users, survivor->address);
    if (user.size_bytes && (!estimate->allocator->slab_bytes ||
                            class_of(estimate->space, user.size_bytes) == survivor->size_class))
        return heap_site(estimate->input->heap, user.site)->line->row;
    return is_thinned(estimate, survivor->site) ? survivor->row : ROW_NONE;
}

static void charge_survivor(Estimate *estimate, const Survivor *survivor, uint64_t bytes)
{
    const Site *site = heap_site(estimate->input->heap, survivor->site);
    RowId gap_row = find_gap_row(estimate, survivor);
    if (gap_row != ROW_NONE)
        census_lines_of_row(&estimate->lines, gap_row)->pages.left_gap_bytes += bytes;
    CensusLine *line = census_lines_of_row(&estimate->lines, survivor->row);
    census_line_pin(line, gap_row, bytes);
    line->pages.thinned_bytes += is_thinned(estimate, survivor->site) ? bytes : 0;
    stack_list_add(estimate->pinners, site->stack, survivor->row, bytes);
}

/* The survivors of one line in one class. */
typedef struct {
    const Survivor *end;
    double footprint_bytes;
    double room_bytes;  /* not negative */
    double roomy_bytes; /* the same, of only those that have some */
} Group;

static Group group_at(const Survivor *first, const Survivor *end)
{
    Group group = {.end = first};
    for (; group.end < end && group.end->row == first->row; group.end++) {
        group.footprint_bytes += (double)group.end->footprint_bytes;
        group.room_bytes += group.end->room_bytes;
        group.roomy_bytes += MAX(group.end->room_bytes, 0);
    }
    group.room_bytes = MAX(group.room_bytes, 0);
    return group;
}

/* Shares out what one class pins. Where the room around its survivors tells nothing, their bytes must do. */
static void charge_class(Estimate *estimate, const Survivor *first, const Survivor *end, SizeUse size)
{
    Group all = {0};
    for (const Survivor *at = first; at < end;) {
        Group group = group_at(at, end);
        all.footprint_bytes += group.footprint_bytes;
        all.room_bytes += group.room_bytes;
        at = group.end;
    }
    uint64_t used_bytes = size.used_bytes ? size.used_bytes : estimate->space->used_bytes;
    double known_share =
        estimate->has_older_heap ? MIN(all.footprint_bytes / (double)MAX(used_bytes, 1), 1) : 1;
    double bytes = (double)amount_scaled(size.pinned_bytes, known_share);
    bool has_room = all.room_bytes > bytes * LITTLE_SHARE;
    for (const Survivor *at = first; at < end;) {
        Group group = group_at(at, end);
        double share = has_room ? group.room_bytes / all.room_bytes
                                : group.footprint_bytes / MAX(all.footprint_bytes, 1);
        census_lines_of_row(&estimate->lines, at->row)->pages.pinned_error_bytes +=
            (uint64_t)(bytes * share_error(share, (double)(end - first)));
        for (; at < group.end; at++) {
            double part = has_room ? MAX(at->room_bytes, 0) / MAX(group.roomy_bytes, 1)
                                   : (double)at->footprint_bytes / MAX(group.footprint_bytes, 1);
            charge_survivor(estimate, at, (uint64_t)(bytes * share * part));
        }
    }
}

static void charge_pinned(Estimate *estimate, uint64_t pinned_bytes)
{
    const HeapSpace *space = estimate->space;
    SizeUse sizes[OTHER_SIZES + 1] = {[OTHER_SIZES] = {0, 0, space->used_bytes, space->pinned_bytes}};
    for (size_t i = 0; i < OTHER_SIZES; i++) {
        SizeUse *others = &sizes[OTHER_SIZES];
        sizes[i] = space->pinners[i];
        others->pinned_bytes -= sizes[i].pinned_bytes = MIN(sizes[i].pinned_bytes, others->pinned_bytes);
        others->used_bytes = amount_less(others->used_bytes, sizes[i].used_bytes);
    }
    const GArray *all = estimate->survivors;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        const Survivor *survivors = &g_array_index(all, Survivor, 0);
        while (end < all->len && survivors[end].size_class == survivors[first].size_class)
            end++;
        SizeUse size = sizes[survivors[first].size_class];
        size.pinned_bytes = amount_scaled(size.pinned_bytes, amount_share(pinned_bytes, space->pinned_bytes));
        charge_class(estimate, survivors + first, survivors + end, size);
    }
}

static EmptyPages describe_empty_pages(const Estimate *estimate, const CensusLine *line)
{
    const HeapSpace *space = estimate->space;
    const FreedPages *freed = &estimate->freed[line->freeing_site];
    bool is_in_break = freed->break_bytes > freed->bytes / 2;
    uint64_t top_bytes = is_in_break ? space->main_top_bytes : space->thread_top_bytes;
    return (EmptyPages){line->pages.row,
                        empty_pages_classify(freed->size_bytes),
                        is_in_break,
                        top_bytes > space->releasable_bytes / 2,
                        line->pages.releasable_bytes,
                        is_in_break ? top_bytes : space->largest_top_bytes};
}

/* Returns all that freed blocks left, but for the gaps that are pinned. */
static uint64_t sum_freed(Estimate *estimate)
{
    const Heap *heap = estimate->input->heap;
    for (uint32_t site = 0; site < heap->sites->len; site++) {
        const FreedPages *freed = &estimate->freed[site];
        if (freed->bytes < 1 || heap_site(heap, site)->line->allocator != estimate->allocator)
            continue;
        CensusLine *line = census_lines_of_row(&estimate->lines, heap_site(heap, site)->line->row);
        if (!line->freed_bytes || freed->bytes > estimate->freed[line->freeing_site].bytes)
            line->freeing_site = site;
        line->freed_bytes += (uint64_t)freed->bytes;
    }
    uint64_t bytes = 0;
    for (guint i = 0; i < estimate->lines.all->len; i++) {
        const CensusLine *line = &g_array_index(estimate->lines.all, CensusLine, i);
        bytes += amount_less(line->freed_bytes, line->pages.left_gap_bytes);
    }
    return bytes;
}

static void charge_releasable(Estimate *estimate, uint64_t releasable_bytes, PageCensus *census)
{
    uint64_t freed_bytes = sum_freed(estimate);
    double count = (double)freed_bytes / (double)last_users_step_bytes(estimate->input->users);
    /* Samples that were freed on few of the pages do not speak for the rest. */
    bool is_covered = !estimate->has_older_heap && freed_bytes >= releasable_bytes / 2;
    uint64_t bytes = is_covered ? releasable_bytes : MIN(releasable_bytes, freed_bytes);
    for (guint i = 0; i < estimate->lines.all->len; i++) {
        CensusLine *line = &g_array_index(estimate->lines.all, CensusLine, i);
        double share = amount_share(amount_less(line->freed_bytes, line->pages.left_gap_bytes), freed_bytes);
        line->pages.releasable_bytes = amount_scaled(bytes, share);
        if (!line->pages.releasable_bytes)
            continue;
        line->pages.releasable_error_bytes = amount_scaled(bytes, share_error(share, count));
        EmptyPages pages = describe_empty_pages(estimate, line);
        g_array_append_val(census->empty_pages, pages);
    }
    const Heap *heap = estimate->input->heap;
    g_autoptr(GArray) freers = g_array_new(FALSE, FALSE, sizeof(StackLevel));
    for (uint32_t site = 0; site < heap->sites->len; site++)
        if (estimate->freed[site].bytes >= 1)
            stack_list_add(freers, heap_site(heap, site)->stack, heap_site(heap, site)->line->row,
                           (uint64_t)estimate->freed[site].bytes);
    census->freers = stack_levels_sum(freers);
}

static void sum_lines(const Estimate *estimate, PageCensus *census)
{
    for (guint i = 0; i < estimate->lines.all->len; i++) {
        const CensusLine *line = &g_array_index(estimate->lines.all, CensusLine, i);
        LinePages pages = line->pages;
        if (pages.row == ROW_NONE ||
            !(pages.padding_bytes + pages.pinned_bytes + pages.left_gap_bytes + pages.releasable_bytes))
            continue;
        /* So far it was a part of the pinned bytes. */
        pages.thinned_bytes =
            amount_scaled(pages.live_bytes, amount_share(pages.thinned_bytes, pages.pinned_bytes));
        pages.allocator = estimate->allocator;
        pages.alone_bytes = pages.pinned_bytes;
        pages.gap_row = line->gap_votes[0].row;
        g_array_append_val(census->lines, pages);
        census->lineless.pinned_bytes = amount_less(census->lineless.pinned_bytes, pages.pinned_bytes);
        census->lineless.releasable_bytes =
            amount_less(census->lineless.releasable_bytes, pages.releasable_bytes);
    }
    g_array_sort(census->lines, uint32_compare);
}

PageCensus *sampled_census_take(const CensusInput *input, const HeapSpace *space,
                                const uint64_t parts[PART_COUNT], bool has_older_heap)
{
    PageCensus *census = page_census_new(input->users->largest_unmapped);
    census->is_sampled = true;
    census->stated = *space;
    census->lineless = (FreeBytes){parts[PART_PINNED], parts[PART_RELEASABLE]};
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(HeapSpan));
    g_autoptr(GArray) survivors = g_array_new(FALSE, FALSE, sizeof(Survivor));
    g_autofree FreedPages *freed = g_new0(FreedPages, input->heap->sites->len);
    g_autoptr(GArray) pinners = g_array_new(FALSE, FALSE, sizeof(StackLevel));
    Estimate estimate = {input,
                         space,
                         allocator_find(space->allocator),
                         has_older_heap,
                         spans,
                         0,
                         survivors,
                         freed,
                         census_lines_make(input->heap, input->page_bytes),
                         .pinners = pinners};
    list_spans(&estimate);
    charge_range(&estimate, 0, UINT64_MAX, 1);
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&input->heap->blocks, &cursor));)
        add_survivor(&estimate, block);
    find_room(&estimate);
    charge_pinned(&estimate, parts[PART_PINNED]);
    charge_releasable(&estimate, parts[PART_RELEASABLE], census);
    sum_lines(&estimate, census);
    census->pinners = stack_levels_sum(pinners);
    census_lines_clear(&estimate.lines);
    return census;
}
