/* Measures waste in blocks. Only counts leave this file, never a block's contents. */
#include "analyzer/holders/waste.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/large_array.h"
#include "preload/format/checksum.h"

/* Shares of a block are kept in 16 bits. */
enum { WHOLE = UINT16_MAX - 1, LEAST_BLANK_BYTES = 256, WAITING_HASHES = 16 };

typedef struct {
    uint16_t used; /* by its container, plus one; 0 if no container was found */
    uint16_t resident;
    uint16_t blank_bytes;
} BlockUse;

/* It waits while its slot is fetched. */
typedef struct {
    uint64_t hash; /* 0 for none */
    uint32_t block;
} WaitingHash;

struct WasteCounter {
    const BlockIndex *index;
    SiteWaste *sites;
    BlockUse *uses;
    uint64_t *hashes; /* of the contents seen so far, by open addressing */
    size_t hash_count;
    WaitingHash waiting[WAITING_HASHES];
    unsigned turn;
    /* Of the block that is being read: */
    uint32_t block;
    uint64_t hash;
    uint64_t resident_bytes;
    uint64_t written_end; /* after its last byte that is not zero; 0 if there is none */
};

WasteCounter *waste_counter_new(const BlockIndex *index, SiteWaste *sites)
{
    size_t count = 0;
    for (uint32_t block = 0; block < index->count; block++)
        count += sites[index->blocks[block].site].line != 0;
    WasteCounter *counter = g_new(WasteCounter, 1);
    size_t hash_count = count + count / 2 + 1;
    *counter = (WasteCounter){index,
                              sites,
                              LARGE_ARRAY_NEW(BlockUse, (size_t)index->count + 1),
                              LARGE_ARRAY_NEW(uint64_t, hash_count),
                              hash_count,
                              .block = BLOCK_NONE};
    return counter;
}

void waste_counter_free(WasteCounter *counter)
{
    if (!counter)
        return;
    g_free(counter->uses);
    g_free(counter->hashes);
    g_free(counter);
}

/* A stack may keep an old copy of a container, so the greatest use counts. */
void waste_counter_note_pointer(WasteCounter *counter, uint32_t block, const uint64_t *pointer)
{
    const IndexedBlock *buffer = &counter->index->blocks[block];
    ContainerGuess guess = counter->sites[buffer->site].container;
    uint64_t size_bytes = buffer->size_bytes;
    uint64_t used_bytes = 0;
    if (guess.kind && size_bytes && container_used_bytes(guess, pointer, buffer, &used_bytes))
        counter->uses[block].used =
            MAX(counter->uses[block].used, (used_bytes * WHOLE + size_bytes - 1) / size_bytes + 1);
}

static size_t home_of(const WasteCounter *counter, uint64_t hash)
{
    return (size_t)((unsigned __int128)hash * counter->hash_count >> 64);
}

/* Files the hash that has waited longest, and gives its place to another. */
static void add_hash(WasteCounter *counter, WaitingHash added)
{
    WaitingHash oldest = counter->waiting[counter->turn % WAITING_HASHES];
    counter->waiting[counter->turn++ % WAITING_HASHES] = added;
    __builtin_prefetch(&counter->hashes[home_of(counter, added.hash)], 1);
    if (!oldest.hash)
        return;
    size_t slot = home_of(counter, oldest.hash);
    while (counter->hashes[slot] && counter->hashes[slot] != oldest.hash)
        slot = slot + 1 < counter->hash_count ? slot + 1 : 0;
    const IndexedBlock *block = &counter->index->blocks[oldest.block];
    counter->sites[block->site].duplicate_bytes += counter->hashes[slot] ? (uint64_t)block->size_bytes : 0;
    counter->hashes[slot] = oldest.hash;
}

static uint64_t resident_bytes_of(const MemoryWindow *window, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;
    for (uint64_t next = 0; start < end; start = next) {
        next = MIN((start | (WINDOW_PAGE_BYTES - 1)) + 1, end);
        bytes += window->is_resident[(start - window->address) / WINDOW_PAGE_BYTES] ? next - start : 0;
    }
    return bytes;
}

static uint64_t written_end_of(const MemoryWindow *window, uint64_t start, uint64_t end)
{
    while (end > start && !*memory_window_bytes(window, end - 1))
        end -= end % 8 == 0 && end - start >= 8 && !window->words[(end - window->address) / 8 - 1] ? 8 : 1;
    return end > start ? end : 0;
}

/*
 * A page that is resident and all zeroes has been written, be it with zeroes. So a tail counts only on the
 * page where it starts, and on the page that it shares with whatever follows the block.
 */
static uint16_t blank_bytes_of(const WasteCounter *counter, const IndexedBlock *block,
                               const MemoryWindow *window)
{
    uint64_t end = indexed_block_end(block);
    uint64_t first_end = MIN(((counter->written_end - 1) | (WINDOW_PAGE_BYTES - 1)) + 1, end);
    uint64_t last_start = MAX(end - end % WINDOW_PAGE_BYTES, first_end);
    uint64_t bytes = first_end - counter->written_end;
    bytes += last_start >= window->address ? resident_bytes_of(window, last_start, end) : 0;
    return bytes >= LEAST_BLANK_BYTES && end - counter->written_end >= block->size_bytes / 2 ? (uint16_t)bytes
                                                                                             : 0;
}

void waste_counter_note_piece(WasteCounter *counter, uint32_t block, const MemoryWindow *window,
                              uint64_t start, uint64_t end)
{
    const IndexedBlock *read = &counter->index->blocks[block];
    const SiteWaste *site = &counter->sites[read->site];
    if (!site->line || start == end)
        return;
    if (counter->block != block) {
        counter->block = block;
        counter->hash = site->line;
        counter->resident_bytes = counter->written_end = 0;
    }
    counter->hash = XXH3_64bits_withSeed(memory_window_bytes(window, start), end - start, counter->hash);
    counter->resident_bytes += resident_bytes_of(window, start, end);
    counter->written_end = written_end_of(window, start, end) ?: counter->written_end;
    BlockUse *use = &counter->uses[block];
    bool is_resident = counter->resident_bytes == read->size_bytes;
    use->resident = is_resident ? WHOLE : (uint16_t)(counter->resident_bytes * WHOLE / read->size_bytes);
    if (end < indexed_block_end(read) || !counter->written_end)
        return;
    use->blank_bytes = blank_bytes_of(counter, read, window);
    if (is_resident)
        add_hash(counter, (WaitingHash){counter->hash | 1, block});
}

static void weaken_edges(PointerGraph *graph, uint32_t block, uint64_t size_bytes, uint64_t used_bytes)
{
    for (uint32_t i = graph->first_edges[block]; i < graph->first_edges[block + 1]; i++)
        if ((uint64_t)graph->places[i] << edge_place_shift(size_bytes) >= used_bytes)
            graph->edges[i] |= EDGE_WEAK;
}

void waste_counter_finish(WasteCounter *counter, PointerGraph *graph)
{
    for (int i = 0; i < WAITING_HASHES; i++)
        add_hash(counter, (WaitingHash){0});
    for (uint32_t block = 0; block < counter->index->count; block++) {
        BlockUse use = counter->uses[block];
        SiteWaste *site = &counter->sites[counter->index->blocks[block].site];
        uint64_t size_bytes = counter->index->blocks[block].size_bytes;
        if (!use.used) {
            site->blank_bytes += use.blank_bytes;
            continue;
        }
        uint64_t used_bytes = size_bytes * (use.used - 1U) / WHOLE;
        site->spare_bytes += amount_less(size_bytes * use.resident / WHOLE, used_bytes);
        if (container_fills_from_start(site->container.kind))
            weaken_edges(graph, block, size_bytes, used_bytes);
    }
}
