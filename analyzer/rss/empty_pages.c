/* Holds back each heap's empty pages until a page in use, or the heap's end, tells where they lie. */
#include "analyzer/rss/empty_pages.h"

#include "analyzer/base/amounts.h"

/* A thread's arena is a chain of heaps, each aligned to its greatest size. Only the last has a top. */
#define ARENA_HEAP_BYTES ((uint64_t)64 << 20)
#define MAIN_HEAP UINT64_MAX

EmptyTally empty_tally_make(GArray *groups)
{
    return (EmptyTally){groups, .above = g_array_new(FALSE, FALSE, sizeof(EmptyPages))};
}

FreedSize empty_pages_classify(uint64_t freed_bytes)
{
    if (!freed_bytes)
        return FREED_NOTHING;
    if (freed_bytes <= GLIBC_FAST_BYTES)
        return FREED_TINY;
    if (freed_bytes <= GLIBC_CACHED_BYTES)
        return FREED_SMALL;
    return freed_bytes < ALLOCATOR_GLIBC->least_mapped_bytes ? FREED_MIDDLING : FREED_LARGE;
}

static void settle(EmptyTally *tally, bool is_top)
{
    uint64_t all_bytes = 0;
    for (guint i = 0; i < tally->above->len; i++)
        all_bytes += g_array_index(tally->above, EmptyPages, i).bytes;
    for (guint i = 0; i < tally->above->len; i++) {
        EmptyPages pages = g_array_index(tally->above, EmptyPages, i);
        uint32_t key = ((pages.row * FREED_SIZE_COUNT + pages.freed) * 2 + pages.is_in_break) * 2 + is_top;
        if (!id_map_get(&tally->index_of_key, key)) {
            EmptyPages group = {pages.row, pages.freed, pages.is_in_break, .is_top = is_top};
            g_array_append_val(tally->groups, group);
            id_map_set(&tally->index_of_key, key, tally->groups->len);
        }
        EmptyPages *group =
            &g_array_index(tally->groups, EmptyPages, id_map_get(&tally->index_of_key, key) - 1);
        group->bytes += pages.bytes;
        group->largest_top_bytes = MAX(group->largest_top_bytes, is_top ? all_bytes : 0);
    }
    g_array_set_size(tally->above, 0);
}

/* An arena goes on in another heap once one is full. */
static void end_heap(EmptyTally *tally)
{
    settle(tally, tally->heap == MAIN_HEAP || tally->room_bytes);
}

static void enter_heap(EmptyTally *tally, HeapPage page)
{
    uint64_t heap = page.is_in_break ? MAIN_HEAP : page.address / ARENA_HEAP_BYTES;
    if (heap != tally->heap)
        end_heap(tally);
    tally->heap = heap;
}

void empty_tally_add(EmptyTally *tally, HeapPage page, RowId row, uint64_t freed_bytes)
{
    enter_heap(tally, page);
    tally->room_bytes =
        amount_less(ARENA_HEAP_BYTES - page.address % ARENA_HEAP_BYTES, page.size_bytes + freed_bytes);
    EmptyPages pages = {row, empty_pages_classify(freed_bytes), page.is_in_break, .bytes = page.size_bytes};
    GArray *above = tally->above;
    EmptyPages *last = above->len ? &g_array_index(above, EmptyPages, above->len - 1) : NULL;
    if (last && last->row == row && last->freed == pages.freed)
        last->bytes += pages.bytes;
    else
        g_array_append_val(above, pages);
}

void empty_tally_pass_used(EmptyTally *tally, HeapPage page)
{
    if (!tally->above->len)
        return;
    enter_heap(tally, page);
    settle(tally, false);
}

void empty_tally_finish(EmptyTally *tally)
{
    end_heap(tally);
    g_array_unref(tally->above);
    id_map_clear(&tally->index_of_key);
}
