/* The scan's loop over words. */
#include "analyzer/holders/pointer_search.h"

enum { ADDRESS_BITS = 47, LEAST_DANGLING = 1 << 18, EDGE_BYTES = 10, ROOT_POINTER_BYTES = 40 };

#define WORD_BYTES sizeof(uint64_t)

/* A word that may point to a block that the index lacks. */
typedef struct {
    uint64_t word;
    uint64_t address;
    uint32_t from; /* a block, or the number of a range */
    bool is_root;
} Dangling;

void pointer_search_start(PointerSearch *search)
{
    search->root_pointers = g_array_new(FALSE, FALSE, sizeof(RootPointer));
    search->dangling = g_array_new(FALSE, FALSE, sizeof(Dangling));
    search->waste = waste_counter_new(search->index, search->sites);
    pointer_graph_extend(&search->graph, 0);
}

void pointer_search_clear(PointerSearch *search)
{
    pointer_graph_clear(&search->graph);
    g_clear_pointer(&search->root_pointers, g_array_unref);
    g_clear_pointer(&search->dangling, g_array_unref);
    g_clear_pointer(&search->waste, waste_counter_free);
}

static bool is_next_header(const PointerSearch *search, const IndexedBlock *block, uint64_t word)
{
    return search->has_chunk_headers && word % 16 == 0 && word > block->address &&
           word + WORD_BYTES >= indexed_block_end(block);
}

/* Bits above an address may be a tag, as in a boxed NaN, or the word may be no pointer at all. */
static inline Edge edge_of(const PointerSearch *search, uint64_t word)
{
    uint64_t address = word & BLOCK_FIELD_MAX(ADDRESS_BITS);
    uint32_t block = block_index_find(search->index, address);
    if (block == BLOCK_NONE)
        return EDGE_NONE;
    return address != word || is_next_header(search, &search->index->blocks[block], word) ? block | EDGE_WEAK
                                                                                          : block;
}

Edge pointer_search_edge(const PointerSearch *search, uint64_t word)
{
    return edge_of(search, word);
}

/* Where blocks have no headers, the end of a std::vector's buffer is the start of the next block. */
static bool is_end_of_vector(const PointerSearch *search, uint32_t block, const uint64_t *pointer)
{
    const IndexedBlock *before = &search->index->blocks[block - (block > 0)];
    return *pointer == indexed_block_end(before) &&
           search->sites[before->site].container.kind == CONTAINER_VECTOR &&
           (pointer[-1] == before->address || pointer[-2] == before->address);
}

static inline Edge examine(PointerSearch *search, const uint64_t *pointer, Dangling place)
{
    Edge edge = edge_of(search, *pointer);
    if (edge != EDGE_NONE) {
        waste_counter_note_pointer(search->waste, edge_target(edge), pointer);
        return is_end_of_vector(search, edge_target(edge), pointer) ? edge | EDGE_WEAK : edge;
    }
    place.word = *pointer;
    if (search->may_be_newer && !(place.word >> ADDRESS_BITS) && place.word >= WINDOW_MOST_BYTES &&
        search->dangling->len < LEAST_DANGLING + search->index->count / 8 &&
        search->may_be_newer(search->context, place.word))
        g_array_append_val(search->dangling, place);
    return EDGE_NONE;
}

static bool has_room(PointerSearch *search)
{
    uint64_t bytes = (uint64_t)search->graph.edge_count * EDGE_BYTES +
                     (uint64_t)search->root_pointers->len * ROOT_POINTER_BYTES;
    search->is_full = bytes > search->most_bytes || search->graph.edge_count > INT32_MAX ||
                      search->root_pointers->len > GRAPH_MOST_NODES;
    return !search->is_full;
}

static uint64_t first_word(uint64_t address)
{
    return (address + WORD_BYTES - 1) & -WORD_BYTES;
}

static const uint64_t *word_at(const MemoryWindow *window, uint64_t address)
{
    return &window->words[(address - window->address) / WORD_BYTES];
}

/* The allocator's lists point to headers, and some of its pointers outlive the chunks that they meant. */
static Edge doubt_allocator(const PointerSearch *search, Edge edge, uint64_t word)
{
    const IndexedBlock *block = &search->index->blocks[edge_target(edge)];
    if (is_next_header(search, block, word))
        return EDGE_NONE;
    return word != block->address && word % 16 == 0 ? edge | EDGE_WEAK : edge;
}

static void search_root_words(PointerSearch *search, RootRange range, const MemoryWindow *window,
                              uint64_t end)
{
    for (uint64_t address = first_word(range.start); address + WORD_BYTES <= end; address += WORD_BYTES) {
        const uint64_t *pointer = word_at(window, address);
        Edge edge =
            *pointer ? examine(search, pointer, (Dangling){0, address, range.number, true}) : EDGE_NONE;
        if (edge != EDGE_NONE && range.is_allocators)
            edge = doubt_allocator(search, edge, *pointer);
        if (edge != EDGE_NONE)
            g_array_append_val(search->root_pointers, ((RootPointer){address, range.number, edge}));
    }
}

/* Moves the start of a range past any blocks there. Returns where the next block starts, or the range ends.
 */
static uint64_t find_gap(const PointerSearch *search, RootRange *range)
{
    const BlockIndex *index = search->index;
    uint32_t next = block_index_rank(search->index, range->start);
    if (next)
        range->start = MAX(range->start, indexed_block_end(&index->blocks[next - 1]));
    for (; next < index->count && index->blocks[next].address <= range->start && range->start < range->end;
         next++)
        range->start = indexed_block_end(&index->blocks[next]);
    return next < index->count ? MIN((uint64_t)index->blocks[next].address, range->end) : range->end;
}

bool pointer_search_root(PointerSearch *search, RootRange range, MemorySource memory)
{
    for (find_gap(search, &range); range.start < range.end; find_gap(search, &range)) {
        uint64_t end = MIN(range.end, (range.start & -WORD_BYTES) + WINDOW_MOST_BYTES);
        MemoryWindow window;
        if (!has_room(search) ||
            !memory.read(memory.context, range.start, end - range.start, range.with_files, &window))
            return false;
        if (window.words && search->visit_root)
            search->visit_root(search->context, &window, range.start, end);
        while (window.words && range.start < end) {
            uint64_t gap_end = find_gap(search, &range);
            search_root_words(search, range, &window, MIN(gap_end, end));
            range.start = MAX(range.start, MIN(gap_end, end));
        }
        range.start = MAX(range.start, window.words ? end : window.next_address);
    }
    return true;
}

typedef void (*PieceVisitor)(PointerSearch *search, uint32_t block, const MemoryWindow *window,
                             uint64_t start, uint64_t end, void *context);

static bool visit_pieces(PointerSearch *search, const BlockIndex *index, uint32_t block, PieceVisitor visit,
                         void *context)
{
    uint64_t end = indexed_block_end(&index->blocks[block]);
    for (uint64_t start = index->blocks[block].address; start < end;) {
        uint64_t piece_end = MIN(end, (start & -WORD_BYTES) + WINDOW_MOST_BYTES);
        MemoryWindow window;
        if (!has_room(search) ||
            !search->memory.read(search->memory.context, start, piece_end - start, true, &window))
            return false;
        if (window.words)
            visit(search, block, &window, start, piece_end, context);
        start = window.words ? piece_end : window.next_address;
    }
    return true;
}

/* Neighbours are read together. */
static bool visit_blocks(PointerSearch *search, const BlockIndex *index, PieceVisitor visit, void *context)
{
    const IndexedBlock *blocks = index->blocks;
    for (uint32_t first = 0, next = 1; first < index->count; first = next++) {
        uint64_t start = blocks[first].address;
        while (next < index->count && indexed_block_end(&blocks[next]) - start <= WINDOW_MOST_BYTES &&
               blocks[next].address - indexed_block_end(&blocks[next - 1]) < WINDOW_PAGE_BYTES)
            next++;
        MemoryWindow window = {0};
        bool goes_on =
            next - first == 1
                ? visit_pieces(search, index, first, visit, context)
                : has_room(search) &&
                      search->memory.read(search->memory.context, start,
                                          indexed_block_end(&blocks[next - 1]) - start, true, &window);
        if (!goes_on)
            return false;
        for (uint32_t block = first; window.words && block < next; block++)
            visit(search, block, &window, blocks[block].address, indexed_block_end(&blocks[block]), context);
    }
    return true;
}

static void search_piece(PointerSearch *search, uint32_t block, const MemoryWindow *window, uint64_t start,
                         uint64_t end, void *unused G_GNUC_UNUSED)
{
    IndexedBlock read = search->index->blocks[block];
    pointer_graph_extend(&search->graph, block + 1);
    for (uint64_t address = first_word(start); address + WORD_BYTES <= end; address += WORD_BYTES) {
        const uint64_t *pointer = word_at(window, address);
        Edge edge = *pointer ? examine(search, pointer, (Dangling){0, address, block, false}) : EDGE_NONE;
        if (edge != EDGE_NONE && edge_target(edge) != block)
            pointer_graph_add(&search->graph, edge, edge_place(address - read.address, read.size_bytes));
    }
    waste_counter_note_piece(search->waste, block, window, start, end);
}

bool pointer_search_blocks(PointerSearch *search)
{
    bool is_whole = visit_blocks(search, search->index, search_piece, NULL);
    pointer_graph_extend(&search->graph, search->index->count);
    return is_whole;
}

/* The edges of the newer blocks. Those with EDGE_KEPT lead to another newer one. */
typedef struct {
    BlockIndex *index;
    PointerGraph graph;
    bool *is_crossed;
    GArray *waiting; /* uint32_t */
    GArray *loose;
} Bridge;

static void search_newer_piece(PointerSearch *search, uint32_t block, const MemoryWindow *window,
                               uint64_t start, uint64_t end, void *context)
{
    Bridge *bridge = context;
    pointer_graph_extend(&bridge->graph, block + 1);
    for (uint64_t address = first_word(start); address + WORD_BYTES <= end; address += WORD_BYTES) {
        uint64_t word = *word_at(window, address);
        uint32_t newer = block_index_find(bridge->index, word);
        Edge edge = edge_of(search, word);
        if (edge != EDGE_NONE)
            pointer_graph_add(&bridge->graph, edge, 0);
        else if (newer != BLOCK_NONE)
            pointer_graph_add(&bridge->graph, newer | EDGE_KEPT, 0);
    }
}

static void cross_later(Bridge *bridge, uint32_t newer)
{
    if (newer != BLOCK_NONE && !bridge->is_crossed[newer]) {
        bridge->is_crossed[newer] = true;
        g_array_append_val(bridge->waiting, newer);
    }
}

static void cross(PointerSearch *search, Bridge *bridge, Dangling from)
{
    const IndexedBlock *source = &search->index->blocks[from.is_root ? 0 : from.from];
    uint16_t place = edge_place(from.address - source->address, source->size_bytes);
    g_array_set_size(bridge->waiting, 0);
    cross_later(bridge, block_index_find(bridge->index, from.word));
    for (guint turn = 0; turn < bridge->waiting->len; turn++) {
        uint32_t newer = g_array_index(bridge->waiting, uint32_t, turn);
        for (uint32_t i = bridge->graph.first_edges[newer]; i < bridge->graph.first_edges[newer + 1]; i++) {
            Edge edge = bridge->graph.edges[i];
            if (edge & EDGE_KEPT)
                cross_later(bridge, edge_target(edge));
            else if (from.is_root)
                g_array_append_val(search->root_pointers, ((RootPointer){from.address, from.from, edge}));
            else if (edge_target(edge) != from.from)
                g_array_append_val(bridge->loose, ((LooseEdge){from.from, edge, place}));
        }
    }
}

bool pointer_search_bridge(PointerSearch *search, BlockIndex *newer)
{
    g_autofree bool *is_crossed = g_new0(bool, (size_t)newer->count + 1);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) loose = g_array_new(FALSE, FALSE, sizeof(LooseEdge));
    Bridge bridge = {newer, {0}, is_crossed, waiting, loose};
    bool is_whole = visit_blocks(search, newer, search_newer_piece, &bridge);
    pointer_graph_extend(&bridge.graph, newer->count);
    for (guint i = 0; i < search->dangling->len; i++) {
        /* A cursor on a stack must not keep the way from the variable that holds the list. */
        if (i == search->stack_dangling_count)
            memset(is_crossed, 0, newer->count);
        cross(search, &bridge, g_array_index(search->dangling, Dangling, i));
    }
    pointer_graph_merge(&search->graph, loose);
    pointer_graph_clear(&bridge.graph);
    return is_whole;
}

void pointer_search_finish(PointerSearch *search)
{
    waste_counter_finish(search->waste, &search->graph);
    g_clear_pointer(&search->waste, waste_counter_free);
    g_clear_pointer(&search->dangling, g_array_unref);
}
