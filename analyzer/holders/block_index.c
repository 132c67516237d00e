/* Sorts the blocks by counting them into cells, which then serve to find them. */
#include "analyzer/holders/block_index.h"

#include "analyzer/base/amounts.h"
#include "preload/format/events.h"

static const Block *next_block(const LiveBlocks *live, BlockCursor *cursor, uint64_t first_tick)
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

static void list_spans(BlockIndex *index, const LiveBlocks *live, uint64_t first_tick)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_packed_key, NULL);
    g_autofree uint64_t *recent = g_new0(uint64_t, INDEX_RECENT_SPANS);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    BlockCursor cursor = {0};
    for (const Block *block; (block = next_block(live, &cursor, first_tick)); index->count++) {
        uint64_t span = plain_address(block) >> INDEX_SPAN_SHIFT;
        if (recent[span % INDEX_RECENT_SPANS] != span + 1 && g_hash_table_add(seen, GSIZE_TO_POINTER(span)))
            g_array_append_val(spans, span);
        recent[span % INDEX_RECENT_SPANS] = span + 1;
    }
    g_array_sort(spans, compare_numbers);
    index->span_count = spans->len;
    index->spans = (uint64_t *)(void *)g_array_free(spans, FALSE);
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

/* Leaves in each cell how many blocks start before it. */
static void scatter(BlockIndex *index, const LiveBlocks *live, uint64_t first_tick, size_t cell_count)
{
    bool is_within = false;
    BlockCursor cursor = {0};
    for (const Block *block; (block = next_block(live, &cursor, first_tick));)
        index->cells[cell_of(index, plain_address(block), &is_within)]++;
    for (size_t cell = 1; cell <= cell_count; cell++)
        index->cells[cell] += index->cells[cell - 1];
    cursor = (BlockCursor){0};
    for (const Block *block; (block = next_block(live, &cursor, first_tick));)
        index->blocks[--index->cells[cell_of(index, plain_address(block), &is_within)]] =
            (IndexedBlock){plain_address(block), plain_address(block) != block->address,
                           MIN((uint64_t)block->size_bytes, BLOCK_FIELD_MAX(INDEX_SIZE_BITS)), block->site};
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
    list_spans(index, live, first_tick);
    size_t cell_count = (size_t)index->span_count * INDEX_SPAN_CELLS;
    index->cells = g_new0(uint32_t, cell_count + 1);
    index->blocks = g_new0(IndexedBlock, (size_t)index->count + 1);
    scatter(index, live, first_tick, cell_count);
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
