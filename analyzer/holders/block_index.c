/* Sorts the blocks a span at a time, and notes in each cell where blocks start. */
#include "analyzer/holders/block_index.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"
#include "analyzer/base/large_array.h"

enum {
    GRAIN_SHIFT = 4,
    CELL_SHIFT = GRAIN_SHIFT + 5,
    SPAN_CELLS = 1 << (INDEX_SPAN_SHIFT - CELL_SHIFT),
    LEAST_BLOCKS_FOR_CELLS = 256,
    DIGIT_BITS = (INDEX_SPAN_SHIFT - GRAIN_SHIFT) / 2,
    LEAST_BLOCKS_FOR_DIGITS = 32,
};

typedef struct IndexCell {
    uint32_t first;  /* how many blocks start before it */
    uint32_t grains; /* a bit for each 16 bytes in which one starts */
} IndexCell;

typedef struct IndexSpan {
    uint64_t number;
    uint32_t first;
    uint32_t count;
    IndexCell *cells; /* NULL if it has few blocks */
} IndexSpan;

/* A block with a level is no sample by chance, so it must not be weighted as one. */
static inline const Block *next_block(const LiveBlocks *live, BlockCursor *cursor, uint64_t first_tick)
{
    const Block *block = live_blocks_next(live, cursor);
    while (block && (block->birth_tick < first_tick || block->address & RAW_ADDRESS_LEVELS))
        block = live_blocks_next(live, cursor);
    return block;
}

static uint64_t plain_address(const Block *block)
{
    return (uint64_t)block->address & (RAW_ADDRESS_REPORTED - 1);
}

/* Gives each span its number and its count. */
static void list_spans(BlockIndex *index, const LiveBlocks *live, uint64_t first_tick)
{
    g_autoptr(GHashTable) places = g_hash_table_new(hash_packed_key, NULL);
    GArray *spans = g_array_new(TRUE, FALSE, sizeof(IndexSpan));
    BlockCursor cursor = {0};
    for (const Block *block; (block = next_block(live, &cursor, first_tick)); index->count++) {
        uint64_t number = plain_address(block) >> INDEX_SPAN_SHIFT;
        uint32_t *recent = &index->recent[number % INDEX_RECENT_SPANS];
        if (*recent >= spans->len || g_array_index(spans, IndexSpan, *recent).number != number) {
            *recent = GPOINTER_TO_UINT(g_hash_table_lookup(places, GSIZE_TO_POINTER(number))) - 1;
            if (*recent == UINT32_MAX) {
                *recent = g_array_append_val(spans, ((IndexSpan){.number = number}))->len - 1;
                g_hash_table_insert(places, GSIZE_TO_POINTER(number), GUINT_TO_POINTER(spans->len));
            }
        }
        g_array_index(spans, IndexSpan, *recent).count++;
    }
    g_array_sort(spans, uint64_compare);
    index->span_count = spans->len;
    index->spans = (IndexSpan *)(void *)g_array_free(spans, FALSE);
    index->spans[index->span_count].number = UINT64_MAX;
    memset(index->recent, 0, sizeof index->recent);
}

/* The span of an address or, if no block starts in that, the next. */
static inline IndexSpan *find_span(BlockIndex *index, uint64_t address)
{
    uint64_t number = address >> INDEX_SPAN_SHIFT;
    uint32_t *recent = &index->recent[number % INDEX_RECENT_SPANS];
    if (G_LIKELY(index->spans[*recent].number == number))
        return &index->spans[*recent];
    uint32_t low = FIRST_INDEX(index->span_count, index->spans[at].number >= number);
    *recent = index->spans[low].number == number ? low : *recent;
    return &index->spans[low];
}

/* Puts the blocks in order of their spans. */
static void scatter(BlockIndex *index, const LiveBlocks *live, IndexTimes times)
{
    uint32_t end = 0;
    for (IndexSpan *span = index->spans; span <= index->spans + index->span_count; span++)
        span->first = end += span->count;
    double scale = (1 << INDEX_BIRTH_BITS) / (double)(amount_less(times.now_tick, times.start_tick) + 1);
    BlockCursor cursor = {0};
    for (const Block *block; (block = next_block(live, &cursor, times.first_tick));) {
        int64_t born_tick = (int64_t)amount_less(block->birth_tick, times.start_tick);
        uint64_t birth = (uint64_t)(int64_t)((double)born_tick * scale);
        IndexedBlock *place = &index->blocks[--find_span(index, plain_address(block))->first];
        __builtin_prefetch((const void *)((uintptr_t)place - 64), 1);
        *place =
            (IndexedBlock){plain_address(block), plain_address(block) != block->address,
                           MIN(birth, BLOCK_FIELD_MAX(INDEX_BIRTH_BITS)),
                           MIN((uint64_t)block->size_bytes, BLOCK_FIELD_MAX(INDEX_SIZE_BITS)), block->site};
    }
}

static void sort_by_digit(const IndexedBlock *from, IndexedBlock *to, uint32_t count, unsigned shift)
{
    uint32_t places[(1 << DIGIT_BITS) + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        places[(from[i].address >> shift) % (1 << DIGIT_BITS) + 1]++;
    for (size_t digit = 1; digit < G_N_ELEMENTS(places); digit++)
        places[digit] += places[digit - 1];
    for (uint32_t i = 0; i < count; i++)
        to[places[(from[i].address >> shift) % (1 << DIGIT_BITS)]++] = from[i];
}

/* An address has at most two blocks, and the reported one is the inner unless it is larger. */
static bool comes_before(IndexedBlock one, IndexedBlock other)
{
    if (one.address != other.address)
        return one.address < other.address;
    return one.size_bytes != other.size_bytes ? one.size_bytes > other.size_bytes : other.is_reported;
}

/* A span's blocks fit the cache. After the two digits, only those within one grain are out of order. */
static void sort_span(IndexedBlock *blocks, uint32_t count, IndexedBlock *scratch)
{
    if (count >= LEAST_BLOCKS_FOR_DIGITS) {
        sort_by_digit(blocks, scratch, count, GRAIN_SHIFT);
        sort_by_digit(scratch, blocks, count, GRAIN_SHIFT + DIGIT_BITS);
    }
    for (uint32_t i = 1; i < count; i++) {
        IndexedBlock block = blocks[i];
        uint32_t place = i;
        for (; place && comes_before(block, blocks[place - 1]); place--)
            blocks[place] = blocks[place - 1];
        blocks[place] = block;
    }
}

/* The blocks as they go by in order. */
typedef struct {
    BlockIndex *index;
    GArray *lenders;    /* IndexedBlock */
    GArray *lent_bytes; /* uint64_t */
    uint64_t end;       /* of the last that was kept */
    uint64_t lender_end;
} Settling;

static bool lends_to(const IndexedBlock *outer, const IndexedBlock *inner)
{
    return inner->is_reported && !outer->is_reported && outer->size_bytes >= LEAST_LENDER_BYTES &&
           indexed_block_end(inner) <= indexed_block_end(outer);
}

static void keep_block(Settling *settling, IndexedBlock block)
{
    BlockIndex *index = settling->index;
    if (G_UNLIKELY(block.address < settling->end)) {
        if (!lends_to(&index->blocks[index->plain_count - 1], &block))
            return;
        g_array_append_vals(settling->lenders, &index->blocks[--index->plain_count], 1);
        g_array_set_size(settling->lent_bytes, settling->lenders->len);
        settling->lender_end = settling->end;
    }
    if (G_UNLIKELY(block.address < settling->lender_end)) {
        if (!lends_to(&g_array_index(settling->lenders, IndexedBlock, settling->lenders->len - 1), &block))
            return;
        g_array_index(settling->lent_bytes, uint64_t, settling->lenders->len - 1) += block.size_bytes;
    }
    settling->end = indexed_block_end(&block);
    index->blocks[index->plain_count++] = block;
}

static void settle(BlockIndex *index)
{
    Settling settling = {index, g_array_new(FALSE, FALSE, sizeof(IndexedBlock)),
                         .lent_bytes = g_array_new(FALSE, TRUE, sizeof(uint64_t))};
    uint32_t most = 0;
    for (uint32_t i = 0; i < index->span_count; i++)
        most = MAX(most, index->spans[i].count);
    g_autofree IndexedBlock *scratch = g_new(IndexedBlock, most);
    for (const IndexSpan *span = index->spans; span < index->spans + index->span_count; span++) {
        sort_span(index->blocks + span->first, span->count, scratch);
        for (uint32_t i = span->first; i < span->first + span->count; i++)
            keep_block(&settling, index->blocks[i]);
    }
    index->count = index->plain_count;
    index->lender_count = settling.lenders->len;
    for (guint i = 0; i < settling.lenders->len; i++)
        index->blocks[index->count++] = g_array_index(settling.lenders, IndexedBlock, i);
    index->lent_bytes = (uint64_t *)(void *)g_array_free(settling.lent_bytes, FALSE);
    g_array_unref(settling.lenders);
}

static void add_to_filter(BlockIndex *index, const IndexedBlock *block)
{
    uint64_t last = (indexed_block_end(block) + sizeof(uint64_t)) >> INDEX_SPAN_SHIFT;
    for (uint64_t span = block->address >> INDEX_SPAN_SHIFT; span <= last; span++)
        index->filter[span % INDEX_FILTER_SPANS / 64] |= (uint64_t)1 << span % 64;
}

/* Some blocks have gone since the spans were counted. */
static void map_span(BlockIndex *index, IndexSpan *span, uint32_t first)
{
    uint32_t end = span->first = first;
    for (; end < index->plain_count && index->blocks[end].address >> INDEX_SPAN_SHIFT == span->number;
         end++) {
        uint64_t address = index->blocks[end].address;
        if (span->cells) {
            IndexCell *cell = &span->cells[(address >> CELL_SHIFT) % SPAN_CELLS];
            cell->first++;
            cell->grains |= 1U << (address >> GRAIN_SHIFT) % 32;
        }
    }
    span->count = end - first;
    if (span->count)
        add_to_filter(index, &index->blocks[end - 1]);
    for (size_t i = 0; span->cells && i < SPAN_CELLS; i++) {
        uint32_t count = span->cells[i].first;
        span->cells[i].first = first;
        first += count;
    }
}

static void map_spans(BlockIndex *index)
{
    size_t cell_count = 0;
    for (uint32_t i = 0; i < index->span_count; i++)
        cell_count += index->spans[i].count >= LEAST_BLOCKS_FOR_CELLS ? SPAN_CELLS : 0;
    IndexCell *cells = index->cells = LARGE_ARRAY_NEW(IndexCell, cell_count);
    uint32_t first = 0;
    for (IndexSpan *span = index->spans; span <= index->spans + index->span_count; span++) {
        if (span->count >= LEAST_BLOCKS_FOR_CELLS) {
            span->cells = cells;
            cells += SPAN_CELLS;
        }
        map_span(index, span, first);
        first += span->count;
    }
    for (uint32_t lender = index->plain_count; lender < index->count; lender++)
        add_to_filter(index, &index->blocks[lender]);
}

BlockIndex *block_index_new(const LiveBlocks *live, IndexTimes times)
{
    BlockIndex *index = g_new0(BlockIndex, 1);
    list_spans(index, live, times.first_tick);
    index->blocks = LARGE_ARRAY_NEW(IndexedBlock, (size_t)index->count + 1);
    scatter(index, live, times);
    settle(index);
    map_spans(index);
    return index;
}

void block_index_free(BlockIndex *index)
{
    if (!index)
        return;
    g_free(index->blocks);
    g_free(index->lent_bytes);
    g_free(index->spans);
    g_free(index->cells);
    g_free(index);
}

void block_index_append(BlockIndex *index, const IndexedBlock *blocks, uint32_t count)
{
    index->blocks = g_renew(IndexedBlock, index->blocks, (size_t)index->count + count + 1);
    for (uint32_t i = 0; i < count; i++)
        index->blocks[index->count++] = blocks[i];
}

/* The processor's own instruction is not in every x86-64, and the library's is a call. */
static inline uint32_t count_bits(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

uint32_t block_index_rank(BlockIndex *index, uint64_t address)
{
    const IndexSpan *span = find_span(index, address);
    uint32_t rank = span->first;
    if (span->number != address >> INDEX_SPAN_SHIFT)
        return rank;
    if (span->cells) {
        IndexCell cell = span->cells[(address >> CELL_SHIFT) % SPAN_CELLS];
        unsigned grain = (address >> GRAIN_SHIFT) % 32;
        rank = cell.first + count_bits(cell.grains & ((1U << grain) - 1));
        rank += cell.grains >> grain & (index->blocks[rank].address <= address);
    } else {
        for (uint32_t left = span->count; left > 1; left -= left / 2)
            rank += index->blocks[rank + left / 2].address <= address ? left / 2 : 0;
    }
    /* Several blocks can start in one grain. */
    while (rank < span[1].first && index->blocks[rank].address <= address)
        rank++;
    return rank;
}

static inline const IndexCell *recent_cell(const BlockIndex *index, uint64_t address)
{
    static const IndexCell none;
    const IndexSpan *span = &index->spans[index->recent[(address >> INDEX_SPAN_SHIFT) % INDEX_RECENT_SPANS]];
    return span->cells ? &span->cells[(address >> CELL_SHIFT) % SPAN_CELLS] : &none;
}

void block_index_prefetch(const BlockIndex *index, uint64_t far, uint64_t near)
{
    __builtin_prefetch(recent_cell(index, far));
    const IndexedBlock *first = &index->blocks[recent_cell(index, near)->first];
    __builtin_prefetch(first);
    __builtin_prefetch((const void *)((uintptr_t)first + 64));
}

uint32_t block_index_next_lender(const BlockIndex *index, uint64_t address)
{
    const IndexedBlock *lenders = index->blocks + index->plain_count;
    uint32_t lender = FIRST_INDEX(index->lender_count, indexed_block_end(&lenders[at]) > address);
    return lender < index->lender_count ? index->plain_count + lender : BLOCK_NONE;
}

const Block *indexed_block_now(const IndexedBlock *block, const LiveBlocks *live)
{
    const Block *slot = live_blocks_probe(live, indexed_block_key(block));
    return slot->is_used ? slot : NULL;
}
