/* Copies figures, blocks and freed places out of the heap and its observer. */
#include "analyzer/fold/past_heap.h"

#include "analyzer/heap/traits.h"

/* One freed place is noted as one block is, and a block of over 4 GiB only in part. */
enum { LONGEST_SPAN_BYTES = 1 << 30 };

void past_heap_describe(Past *past, const Heap *heap, GByteArray *traits)
{
    /* Every fact names a thread. */
    g_array_set_size(past->threads, MAX(past->threads->len, past->facts->len || past->tracks->len));
    for (guint i = 0; i < past->threads->len; i++)
        g_array_index(past->threads, PastThread, i).ordinal = heap_thread_ordinal(heap, i);
    for (uint32_t i = 0; i < heap->sites->len; i++) {
        const Site *site = heap_site(heap, i);
        PastTrack *track = &g_array_index(past->tracks, PastTrack, i);
        guint start = traits->len;
        traits_write(traits, &site->tally.figures, &site->line->details);
        track->calls = site->tally.figures.calls;
        track->traits_bytes = traits->len - start;
    }
    for (guint i = 0, start = 0; i < past->tracks->len && traits->len; i++) {
        PastTrack *track = &g_array_index(past->tracks, PastTrack, i);
        track->traits = traits->data + start;
        start += track->traits_bytes;
    }
}

typedef struct {
    GArray *places;
    uint64_t step_bytes;
} FreedList;

static void add_freed(void *context, uint64_t address, LastUser user)
{
    const FreedList *list = context;
    FreedPlace *last =
        list->places->len ? &g_array_index(list->places, FreedPlace, list->places->len - 1) : NULL;
    if (last && last->address + last->span_bytes == address && last->stack == user.site &&
        last->size_bytes == user.size_bytes && last->span_bytes < LONGEST_SPAN_BYTES)
        last->span_bytes += list->step_bytes;
    else
        g_array_append_val(list->places,
                           ((FreedPlace){address, list->step_bytes, user.size_bytes, user.site}));
}

void past_heap_list_freed(Past *past, const LastUsers *users)
{
    last_users_visit(users, add_freed, &(FreedList){past->freed, last_users_step_bytes(users)});
    RowBytes largest = users->largest_unmapped;
    if (largest.bytes)
        g_array_append_val(past->freed,
                           ((FreedPlace){.size_bytes = largest.bytes, .stack = largest.row - 1}));
}

/* A reported block must follow the one that lends it its bytes. */
static int compare_blocks(const void *first, const void *second)
{
    const PastBlock *one = first;
    const PastBlock *other = second;
    return COMPARE(one->depth, other->depth)
               ?: COMPARE(one->owner, other->owner) ?: COMPARE(one->address, other->address);
}

void past_heap_list_blocks(Past *past, const Heap *heap, const GArray *owner_of_track)
{
    BlockCursor cursor = {0};
    for (const Block *block; (block = live_blocks_next(&heap->blocks, &cursor));) {
        bool is_recent = block->thread < PAST_LAST_THREAD && heap_block_is_recent(heap, block);
        /* A sampled block's weight is rounded by its ordinal. */
        unsigned ordinal = is_recent || heap->sample_interval_bytes ? block->ordinal : 0;
        PastBlock listed = {block->address,
                            block->size_bytes,
                            block_age_ticks(block, heap->tick),
                            ordinal << PAST_BLOCK_ORDINAL_SHIFT | (is_recent ? PAST_BLOCK_RECENT : 0) |
                                (block->is_grown ? PAST_BLOCK_GROWN : 0),
                            block->site,
                            g_array_index(owner_of_track, uint32_t, block->site),
                            heap->lenders ? lenders_depth_of(heap->lenders, block) : 0};
        g_array_append_val(past->blocks, listed);
    }
    if (past->blocks->len)
        qsort(past->blocks->data, past->blocks->len, sizeof(PastBlock), compare_blocks);
}
