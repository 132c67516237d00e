/* Fits a statement to the pages that are resident, and lets it fade as the heap changes. */
#include "analyzer/rss/stated_space.h"

bool stated_space_note(StatedSpace *stated, const HeapSpace *space, const Heap *heap)
{
    if (!heap_space_replaces(space, &stated->space) || !allocator_find(space->allocator)->name)
        return false;
    *stated = (StatedSpace){*space, heap->sample_interval_bytes != 0, .block_count = heap->block_count};
    return true;
}

static uint64_t heap_bytes_of(const RssPoint *point)
{
    const uint64_t *parts = point->parts;
    return parts[PART_LIVE] + parts[PART_PADDING] + parts[PART_PINNED] + parts[PART_RELEASABLE] +
           parts[PART_OLDER] + parts[PART_REMAINDER];
}

/* With every block in the log, the census accounts for all but the older heap. */
static uint64_t room_bytes_of(const StatedSpace *stated, const RssPoint *point)
{
    return point->parts[PART_OLDER] + (stated->is_sampled ? point->parts[PART_REMAINDER] : 0);
}

static uint64_t estimate_padding(const Heap *heap)
{
    uint64_t bytes = 0;
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));)
        bytes +=
            heap_block_weight(heap, block).blocks *
            (allocator_footprint_bytes(heap_site(heap, block->site)->line->allocator, block->size_bytes) -
             block->size_bytes);
    return bytes;
}

/* What is in use beyond all that the samples stand for is gaps, unless they never saw some blocks. */
static void reveal_pinned(StatedSpace *stated, const RssPoint *point, const Heap *heap)
{
    HeapSpace *space = &stated->space;
    if (!(space->flags & SPACE_HIDES_PINNED) || !stated->is_sampled || point->parts[PART_OLDER])
        return;
    uint64_t used_bytes = point->live_bytes + stated->padding_bytes;
    used_bytes += estimate_error((double)used_bytes * (double)heap->sample_interval_bytes);
    space->pinned_bytes = amount_less(space->used_bytes, used_bytes);
    space->used_bytes -= space->pinned_bytes;
}

static void start(StatedSpace *stated, const RssPoint *point, const Heap *heap)
{
    const HeapSpace *space = &stated->space;
    stated->padding_bytes = stated->is_sampled ? estimate_padding(heap) : 0;
    stated->live_blocks = point->live_blocks;
    reveal_pinned(stated, point, heap);
    uint64_t releasable_bytes = space->releasable_bytes;
    /* Free pages may never have been touched. Only what the rest cannot explain is surely resident. */
    if (!(space->flags & SPACE_IS_RESIDENT))
        releasable_bytes =
            MIN(releasable_bytes, amount_less(heap_bytes_of(point), space->used_bytes + space->pinned_bytes));
    stated->added = (FreeBytes){amount_less(space->pinned_bytes, point->parts[PART_PINNED]),
                                amount_less(releasable_bytes, point->parts[PART_RELEASABLE])};
    stated->has_started = true;
    stated->start_ns = point->time_ns;
    stated->heap_bytes = stated->is_sampled ? heap_bytes_of(point) : point->parts[PART_OLDER];
    stated->live_bytes = point->live_bytes;
}

static FreeBytes scaled_to_fit(FreeBytes free, uint64_t most_bytes)
{
    double share = amount_share(most_bytes, free.pinned_bytes + free.releasable_bytes);
    return (FreeBytes){amount_scaled(free.pinned_bytes, share), amount_scaled(free.releasable_bytes, share)};
}

/* Space that has been freed since may be of either kind, and stays where it is. */
static FreeBytes carry(const StatedSpace *stated, const RssPoint *point, const Heap *heap)
{
    FreeBytes free = stated->added;
    uint64_t taken_bytes = amount_less(stated->heap_bytes, point->parts[PART_OLDER]);
    if (stated->is_sampled) {
        uint64_t heap_bytes = heap_bytes_of(point);
        uint64_t returned_bytes = MIN(amount_less(stated->heap_bytes, heap_bytes), free.releasable_bytes);
        free.releasable_bytes -= returned_bytes;
        taken_bytes = amount_less(stated->heap_bytes + point->live_bytes,
                                  heap_bytes + stated->live_bytes + returned_bytes);
        /* The pages may have emptied. The older blocks, if there are any, are not seen to go. */
        if (!point->parts[PART_OLDER] && heap->block_count + 1 < stated->block_count / 2)
            free.pinned_bytes = 0;
    }
    uint64_t left_bytes = amount_less(free.pinned_bytes + free.releasable_bytes, taken_bytes);
    return scaled_to_fit(free, MIN(left_bytes, room_bytes_of(stated, point)));
}

void stated_space_apply(StatedSpace *stated, RssPoint *point, const Heap *heap)
{
    uint64_t *parts = point->parts;
    point->older_bytes = parts[PART_OLDER];
    if (!*stated->space.allocator)
        return;
    /* A point is split again if it gets a census. */
    if (!stated->has_started || (!stated->is_sampled && stated->start_ns == point->time_ns))
        start(stated, point, heap);
    /* A statement from a folded stretch came before the blocks. */
    if (stated->is_sampled && !stated->block_count && heap->block_count) {
        stated->block_count = heap->block_count;
        stated->padding_bytes = estimate_padding(heap);
        stated->live_blocks = point->live_blocks;
    }
    FreeBytes free = carry(stated, point, heap);
    uint64_t bytes = free.pinned_bytes + free.releasable_bytes;
    uint64_t newer_bytes = stated->is_sampled ? MIN(bytes, parts[PART_REMAINDER]) : 0;
    parts[PART_REMAINDER] -= newer_bytes;
    parts[PART_OLDER] = amount_less(parts[PART_OLDER], bytes - newer_bytes);
    parts[PART_PINNED] += free.pinned_bytes;
    parts[PART_RELEASABLE] += free.releasable_bytes;
    uint64_t padding_bytes =
        MIN(amount_scaled(stated->padding_bytes, amount_share(point->live_blocks, stated->live_blocks)),
            parts[PART_REMAINDER]);
    parts[PART_REMAINDER] -= padding_bytes;
    parts[PART_PADDING] += padding_bytes;
    if (point->census) {
        point->census->stated = stated->space;
        point->census->lineless = free;
    }
}
