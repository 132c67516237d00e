/* Sorts the blocks by counting them into cells, which then serve to find them. */
#include "analyzer/holders/block_index.h"

#include "analyzer/base/amounts.h"
#include "analyzer/holders/large_array.h"
#include "preload/format/events.h"

typedef struct {
    uint64_t span;
    uint32_t count;
} SpanCount;

static inline const Block *next_block(const LiveBlocks *live, BlockCursor *cursor, uint64_t first_tick)
{
    const Block *block = live_blocks_next(live, cursor);
    while (block && block->birth_tick < first_tick)
        block = live_blocks_next(live, cursor);
    return block;
}

static uint64_t plain_address(const Block *block)
{
    return (uint64_t)block->address & (RAW_ADDRESS_REPORTED - 1);
}

static int compare_numbers(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Returns how many blocks each span has, by its number. */
static GHashTable *list_spans(BlockIndex *index, const LiveBlocks *live, uint64_t first_tick)
{
    GHashTable *counts = g_hash_table_new_full(hash_packed_key, NULL, NULL, g_free);
    g_autofree SpanCount **recent = g_new0(SpanCount *, INDEX_RECENT_SPANS);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    BlockCursor cursor = {0};
    for (const Block *block; (block = next_block(live, &cursor, first_tick)); index->count++) {
        uint64_t span = plain_address(block) >> INDEX_SPAN_SHIFT;
        SpanCount **known = &recent[span % INDEX_RECENT_SPANS];
        if (!*known || (*known)->span != span)
            *known = g_hash_table_lookup(counts, GSIZE_TO_POINTER(span));
        if (!*known) {
            *known = g_memdup2(&(SpanCount){span, 0}, sizeof **known);
            g_hash_table_insert(counts, GSIZE_TO_POINTER(span), *known);
            g_array_append_val(spans, span);
        }
        (*known)->count++;
    }
    g_array_sort(spans, compare_numbers);
    index->span_count = spans->len;
    index->spans = (uint64_t *)(void *)g_array_free(spans, FALSE);
    return counts;
}

/* The cell of an address or, if its span has none, the first cell after it. */
static inline size_t cell_of(BlockIndex *index, uint64_t address, bool *is_within)
{
    uint64_t span = address >> INDEX_SPAN_SHIFT;
    uint32_t *recent = &index->recent[span % INDEX_RECENT_SPANS];
    if (G_UNLIKELY(*recent >= index->span_count || index->spans[*recent] != span)) {
        uint32_t low = 0;
        for (uint32_t high = index->span_count; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (index->spans[middle] < span)
                low = middle + 1;
            else
                high = middle;
        }
        *is_within = low < index->span_count && index->spans[low] == span;
        if (!*is_within)
            return (size_t)low * INDEX_SPAN_CELLS;
        *recent = low;
    }
    *is_within = true;
    return (size_t)*recent * INDEX_SPAN_CELLS + (address >> INDEX_CELL_SHIFT) % INDEX_SPAN_CELLS;
}

/* Puts the blocks in order of their spans. Returns where each span's blocks end. */
static uint32_t *scatter(BlockIndex *index, const LiveBlocks *live, uint64_t first_tick, GHashTable *counts)
{
    uint32_t *ends = g_new0(uint32_t, (size_t)index->span_count + 1);
    for (uint32_t i = 0; i < index->span_count; i++)
        ends[i + 1] =
            ends[i] + ((SpanCount *)g_hash_table_lookup(counts, GSIZE_TO_POINTER(index->spans[i])))->count;
    bool is_within = false;
    BlockCursor cursor = {0};
    for (const Block *block; (block = next_block(live, &cursor, first_tick));)
        index->blocks[ends[cell_of(index, plain_address(block), &is_within) / INDEX_SPAN_CELLS]++] =
            (IndexedBlock){plain_address(block), plain_address(block) != block->address,
                           MIN((uint64_t)block->size_bytes, BLOCK_FIELD_MAX(INDEX_SIZE_BITS)), block->site};
    return ends;
}

/* A span's blocks fit the cache. Leaves in each of its cells how many blocks start before that. */
static void sort_span(IndexedBlock *blocks, uint32_t first, uint32_t end, uint32_t *cells)
{
    g_autofree IndexedBlock *copy = g_memdup2(blocks + first, (end - first) * sizeof *blocks);
    cells[0] = first;
    for (uint32_t i = 0; i < end - first; i++)
        cells[(copy[i].address >> INDEX_CELL_SHIFT) % INDEX_SPAN_CELLS]++;
    for (size_t cell = 1; cell < INDEX_SPAN_CELLS; cell++)
        cells[cell] += cells[cell - 1];
    for (uint32_t i = 0; i < end - first; i++)
        blocks[--cells[(copy[i].address >> INDEX_CELL_SHIFT) % INDEX_SPAN_CELLS]] = copy[i];
}

static bool comes_before(IndexedBlock one, IndexedBlock other)
{
    return one.address != other.address ? one.address < other.address : one.size_bytes > other.size_bytes;
}

/* A cell holds a few dozen blocks at most. */
static void sort_cell(IndexedBlock *blocks, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        IndexedBlock block = blocks[i];
        uint32_t place = i;
        for (; place && comes_before(block, blocks[place - 1]); place--)
            blocks[place] = blocks[place - 1];
        blocks[place] = block;
    }
}

static void settle_cells(BlockIndex *index, size_t cell_count)
{
    uint32_t kept = 0;
    uint64_t end = 0;
    for (size_t cell = 0; cell < cell_count; cell++) {
        uint32_t first = index->cells[cell];
        index->cells[cell] = kept;
        sort_cell(index->blocks + first, index->cells[cell + 1] - first);
        for (uint32_t i = first; i < index->cells[cell + 1]; i++) {
            if (index->blocks[i].address < end)
                continue;
            end = indexed_block_end(&index->blocks[i]);
            index->blocks[kept++] = index->blocks[i];
        }
    }
    index->count = index->cells[cell_count] = kept;
    index->low = kept ? (uint64_t)index->blocks[0].address : 0;
    index->reach_bytes = kept ? end + sizeof end - index->low : 0;
}

BlockIndex *block_index_new(const LiveBlocks *live, uint64_t first_tick)
{
    BlockIndex *index = g_new0(BlockIndex, 1);
    g_autoptr(GHashTable) counts = list_spans(index, live, first_tick);
    size_t cell_count = (size_t)index->span_count * INDEX_SPAN_CELLS;
    index->cells = LARGE_ARRAY_NEW(uint32_t, cell_count + 1);
    index->blocks = LARGE_ARRAY_NEW(IndexedBlock, (size_t)index->count + 1);
    g_autofree uint32_t *ends = scatter(index, live, first_tick, counts);
    for (uint32_t i = 0; i < index->span_count; i++)
        sort_span(index->blocks, i ? ends[i - 1] : 0, ends[i], index->cells + (size_t)i * INDEX_SPAN_CELLS);
    index->cells[cell_count] = index->count;
    settle_cells(index, cell_count);
    return index;
}

void block_index_free(BlockIndex *index)
{
    if (!index)
        return;
    g_free(index->blocks);
    g_free(index->spans);
    g_free(index->cells);
    g_free(index);
}

uint32_t block_index_rank(BlockIndex *index, uint64_t address)
{
    bool is_within = false;
    const uint32_t *cell = &index->cells[cell_of(index, address, &is_within)];
    uint32_t low = cell[0];
    for (uint32_t high = is_within ? cell[1] : low; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (index->blocks[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Block *indexed_block_now(const IndexedBlock *block, const LiveBlocks *live)
{
    const Block *slot =
        live_blocks_probe(live, (uint64_t)block->address | (block->is_reported ? RAW_ADDRESS_REPORTED : 0));
    return slot->is_used ? slot : NULL;
}
