/* The scan's loop over words. */
#include "analyzer/holders/pointer_search.h"

#include "analyzer/holders/word_edges.h"

enum { LEAST_DANGLING = 1 << 18, EDGE_BYTES = 18, ROOT_POINTER_BYTES = 40 };

enum { RECENT_TARGETS = 2048 };

#define WORD_BYTES sizeof(uint64_t)

/* A word that may point to a block that the index lacks. */
typedef struct {
    uint64_t word;
    uint64_t address;
    uint32_t from; /* a block, or the number of a range */
    bool is_root;
    bool is_allocators;
} Dangling;

/* Slabs point into one another again and again. The first edge between two large blocks stands for all. */
typedef struct RecentTarget {
    uint64_t start;
    uint32_t size_bytes;
    uint32_t from;
} RecentTarget;

void pointer_search_start(PointerSearch *search)
{
    search->root_pointers = g_array_new(FALSE, FALSE, sizeof(RootPointer));
    search->dangling = g_array_new(FALSE, FALSE, sizeof(Dangling));
    search->waste = waste_counter_new(search->index, search->sites);
    search->recent_targets = g_new0(RecentTarget, RECENT_TARGETS);
    search->likely = g_new(LikelyPointers, 1);
    search->likely->index = search->index;
    /* A heap of brk grows upwards, and mappings lie above 4 GiB. */
    search->likely->least_unknown = search->may_be_newer ? CLAMP((uint64_t)search->index->blocks[0].address,
                                                                 WINDOW_MOST_BYTES, (uint64_t)1 << 32)
                                                         : 0;
    pointer_graph_extend(&search->graph, 0);
}

void pointer_search_clear(PointerSearch *search)
{
    pointer_graph_clear(&search->graph);
    g_clear_pointer(&search->root_pointers, g_array_unref);
    g_clear_pointer(&search->dangling, g_array_unref);
    g_clear_pointer(&search->waste, waste_counter_free);
    g_clear_pointer(&search->likely, g_free);
    g_clear_pointer(&search->recent_targets, g_free);
}

Edge pointer_search_edge(const PointerSearch *search, uint64_t word)
{
    return edge_into(search->index, search->has_chunk_headers, word);
}

static inline Edge examine(PointerSearch *search, const uint64_t *pointer, Dangling place)
{
    Edge edge = edge_into(search->index, search->has_chunk_headers, *pointer);
    if (edge != EDGE_NONE) {
        waste_counter_note_pointer(search->waste, edge_target(edge), pointer);
        return is_end_of_buffer(search->index, edge_target(edge), pointer) ? edge | EDGE_WEAK : edge;
    }
    place.word = *pointer;
    if (search->may_be_newer && !(place.word >> POINTER_ADDRESS_BITS) &&
        place.word >= search->likely->least_unknown &&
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

/* Reads a window, and gathers its likely pointers. */
static bool read_window(PointerSearch *search, MemorySource memory, RootRange range, MemoryWindow *window)
{
    if (!has_room(search) ||
        !memory.read(memory.context, range.start, range.end - range.start, range.with_files, window))
        return false;
    if (window->words)
        likely_pointers_gather(search->likely, window, range.start, range.end);
    return true;
}

static void search_root_words(PointerSearch *search, RootRange range, uint64_t end)
{
    for (const uint64_t *pointer; (pointer = likely_pointers_next(search->likely, range.start, end));) {
        uint64_t address = likely_pointers_address(search->likely, pointer);
        Edge edge = examine(search, pointer, (Dangling){0, address, range.number, true, range.is_allocators});
        if (edge != EDGE_NONE && range.is_allocators)
            edge = doubt_allocator(search->has_chunk_headers, &search->index->blocks[edge_target(edge)], edge,
                                   *pointer);
        if (edge != EDGE_NONE)
            g_array_append_val(search->root_pointers, ((RootPointer){address, range.number, edge}));
    }
}

/* Moves a range's start past any plain blocks there. Returns where the next starts, or the range ends. */
static uint64_t find_plain_gap(const PointerSearch *search, RootRange *range)
{
    const BlockIndex *index = search->index;
    uint32_t next = block_index_rank(search->index, range->start);
    if (next)
        range->start = MAX(range->start, indexed_block_end(&index->blocks[next - 1]));
    for (; next < index->plain_count && index->blocks[next].address <= range->start &&
           range->start < range->end;
         next++)
        range->start = indexed_block_end(&index->blocks[next]);
    return next < index->plain_count ? MIN((uint64_t)index->blocks[next].address, range->end) : range->end;
}

/* The same, for lenders too. */
static uint64_t find_gap(const PointerSearch *search, RootRange *range)
{
    const BlockIndex *index = search->index;
    for (;;) {
        uint64_t end = find_plain_gap(search, range);
        uint32_t lender = block_index_next_lender(index, range->start);
        if (lender == BLOCK_NONE || range->start >= range->end)
            return end;
        if (index->blocks[lender].address > range->start)
            return MIN(end, (uint64_t)index->blocks[lender].address);
        range->start = indexed_block_end(&index->blocks[lender]);
    }
}

bool pointer_search_root(PointerSearch *search, RootRange range, MemorySource memory)
{
    for (find_gap(search, &range); range.start < range.end; find_gap(search, &range)) {
        uint64_t end = MIN(range.end, (range.start & -WORD_BYTES) + WINDOW_MOST_BYTES);
        MemoryWindow window;
        if (!read_window(search, memory, (RootRange){range.start, end, .with_files = range.with_files},
                         &window))
            return false;
        if (window.words && search->visit_root)
            search->visit_root(search->context, &window, range.start, end);
        while (window.words && range.start < end) {
            uint64_t gap_end = find_gap(search, &range);
            search_root_words(search, range, MIN(gap_end, end));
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
        if (!read_window(search, search->memory, (RootRange){start, piece_end, .with_files = true}, &window))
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
    for (uint32_t first = 0, next = 1; first < index->plain_count; first = next++) {
        uint64_t start = blocks[first].address;
        while (next < index->plain_count && indexed_block_end(&blocks[next]) - start <= WINDOW_MOST_BYTES &&
               blocks[next].address - indexed_block_end(&blocks[next - 1]) < WINDOW_PAGE_BYTES)
            next++;
        MemoryWindow window = {0};
        RootRange range = {start, indexed_block_end(&blocks[next - 1]), .with_files = true};
        if (next - first == 1 ? !visit_pieces(search, index, first, visit, context)
                              : !read_window(search, search->memory, range, &window))
            return false;
        for (uint32_t block = first; window.words && block < next; block++)
            visit(search, block, &window, blocks[block].address, indexed_block_end(&blocks[block]), context);
    }
    for (uint32_t lender = index->plain_count; block_index_is_lender(index, lender); lender++)
        if (!visit_pieces(search, index, lender, visit, context))
            return false;
    return true;
}

/* A pointer to a reported block also points into its lender, which so is never lost before it. */
static void add_nodes(PointerSearch *search, uint32_t count)
{
    const BlockIndex *index = search->index;
    while (G_UNLIKELY(index->lender_count) && search->graph.node_count < MIN(count, index->plain_count)) {
        const IndexedBlock *block = &index->blocks[search->graph.node_count];
        uint32_t lender = block->is_reported ? block_index_find_lender(index, block->address) : BLOCK_NONE;
        pointer_graph_extend(&search->graph, search->graph.node_count + 1);
        if (lender != BLOCK_NONE)
            pointer_graph_add(&search->graph, lender | EDGE_WEAK, EDGE_PLACE_UNKNOWN);
    }
    pointer_graph_extend(&search->graph, count);
}

/* Each pointer to a container's buffer is needed, for the length beside it. */
static void remember_target(const PointerSearch *search, RecentTarget *recent, uint32_t from, uint32_t to)
{
    const IndexedBlock *target = &search->index->blocks[to];
    if (target->size_bytes >= WINDOW_PAGE_BYTES && !search->sites[target->site].container.kind &&
        !block_index_is_lender(search->index, to))
        *recent =
            (RecentTarget){target->address, (uint32_t)MIN((uint64_t)target->size_bytes, UINT32_MAX), from};
}

static inline void search_words(PointerSearch *search, uint32_t block, uint64_t start, uint64_t end,
                                bool is_lender)
{
    IndexedBlock read = search->index->blocks[block];
    for (const uint64_t *pointer; (pointer = likely_pointers_next(search->likely, start, end));) {
        RecentTarget *recent = &search->recent_targets[*pointer / WINDOW_PAGE_BYTES % RECENT_TARGETS];
        if ((!is_lender & (*pointer - read.address < read.size_bytes)) |
            ((*pointer - recent->start < recent->size_bytes) & (recent->from == block)))
            continue;
        uint64_t address = likely_pointers_address(search->likely, pointer);
        Edge edge = examine(search, pointer, (Dangling){0, address, .from = block});
        if (edge == EDGE_NONE || edge_target(edge) == block)
            continue;
        /* What a pool has not lent is its free space, and its links to further pools. */
        edge |= is_lender && !block_index_is_lender(search->index, edge_target(edge)) ? EDGE_WEAK : 0;
        pointer_graph_add(&search->graph, edge, edge_place(address - read.address, read.size_bytes));
        if (read.size_bytes >= WINDOW_PAGE_BYTES && !(edge & EDGE_WEAK))
            remember_target(search, recent, block, edge);
    }
}

static void search_piece(PointerSearch *search, uint32_t block, const MemoryWindow *window, uint64_t start,
                         uint64_t end, void *unused G_GNUC_UNUSED)
{
    add_nodes(search, block + 1);
    if (!block_index_is_lender(search->index, block)) {
        search_words(search, block, start, end, false);
        waste_counter_note_piece(search->waste, block, window, start, end);
        return;
    }
    for (RootRange rest = {.start = start, .end = end}; rest.start < end;) {
        uint64_t gap_end = find_plain_gap(search, &rest);
        search_words(search, block, rest.start, gap_end, true);
        rest.start = MAX(rest.start, gap_end);
    }
}

bool pointer_search_blocks(PointerSearch *search)
{
    bool is_whole = visit_blocks(search, search->index, search_piece, NULL);
    add_nodes(search, search->index->count);
    return is_whole;
}

/* The blocks that are newer than the search's index. */
typedef struct {
    BlockIndex *index;
    PointerGraph graph; /* an edge with EDGE_KEPT leads to another newer block */
    uint32_t *nodes;    /* by newer block: its place in `taken` plus one, or 0 */
    GArray *taken;      /* uint32_t: those that have a node in the search's graph, in its order */
    uint32_t first_node;
} Newer;

static void search_newer_piece(PointerSearch *search, uint32_t block,
                               const MemoryWindow *window G_GNUC_UNUSED, uint64_t start, uint64_t end,
                               void *context)
{
    Newer *newer = context;
    IndexedBlock read = newer->index->blocks[block];
    pointer_graph_extend(&newer->graph, block + 1);
    for (const uint64_t *pointer; (pointer = likely_pointers_next(search->likely, start, end));) {
        uint64_t address = likely_pointers_address(search->likely, pointer);
        Edge edge = edge_into(search->index, search->has_chunk_headers, *pointer);
        Edge other =
            edge == EDGE_NONE ? edge_into(newer->index, search->has_chunk_headers, *pointer) : EDGE_NONE;
        if (edge != EDGE_NONE || (other != EDGE_NONE && edge_target(other) != block))
            pointer_graph_add(&newer->graph, edge != EDGE_NONE ? edge : other | EDGE_KEPT,
                              edge_place(address - read.address, read.size_bytes));
    }
}

/* From an edge to a newer block, makes one to its node. */
static Edge take_newer(Newer *newer, Edge edge)
{
    uint32_t block = edge_target(edge);
    if (!newer->nodes[block])
        newer->nodes[block] = g_array_append_val(newer->taken, block)->len;
    return (newer->first_node + newer->nodes[block] - 1) | (edge & EDGE_WEAK);
}

static void follow_dangling(PointerSearch *search, Newer *newer, GArray *loose)
{
    for (guint i = 0; i < search->dangling->len; i++) {
        Dangling from = g_array_index(search->dangling, Dangling, i);
        Edge edge = edge_into(newer->index, search->has_chunk_headers, from.word);
        /* The allocator's pointers lead to where its next blocks will be. */
        if (edge == EDGE_NONE ||
            (from.is_allocators && from.word != newer->index->blocks[edge_target(edge)].address))
            continue;
        edge = take_newer(newer, edge);
        const IndexedBlock *source = &search->index->blocks[from.is_root ? 0 : from.from];
        if (from.is_root)
            g_array_append_val(search->root_pointers, ((RootPointer){from.address, from.from, edge}));
        else
            g_array_append_val(loose,
                               ((LooseEdge){from.from, edge,
                                            edge_place(from.address - source->address, source->size_bytes)}));
    }
}

bool pointer_search_newer(PointerSearch *search, BlockIndex *index)
{
    g_autofree uint32_t *nodes = g_new0(uint32_t, (size_t)index->count + 1);
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) loose = g_array_new(FALSE, FALSE, sizeof(LooseEdge));
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(IndexedBlock));
    Newer newer = {index, {0}, nodes, taken, search->index->count};
    bool is_whole = visit_blocks(search, index, search_newer_piece, &newer);
    pointer_graph_extend(&newer.graph, index->count);
    follow_dangling(search, &newer, loose);
    pointer_search_finish(search);
    for (guint turn = 0; turn < taken->len; turn++) {
        uint32_t block = g_array_index(taken, uint32_t, turn);
        IndexedBlock own = index->blocks[block];
        own.size_bytes = block_index_own_bytes(index, block);
        g_array_append_val(blocks, own);
        pointer_graph_extend(&search->graph, newer.first_node + turn + 1);
        for (uint32_t i = newer.graph.first_edges[block]; i < newer.graph.first_edges[block + 1]; i++) {
            Edge edge = newer.graph.edges[i];
            pointer_graph_add(&search->graph, edge & EDGE_KEPT ? take_newer(&newer, edge) : edge,
                              newer.graph.places[i]);
        }
    }
    block_index_append(search->index, (const IndexedBlock *)(const void *)blocks->data, blocks->len);
    pointer_graph_merge(&search->graph, loose);
    pointer_graph_clear(&newer.graph);
    return is_whole;
}

void pointer_search_finish(PointerSearch *search)
{
    if (search->waste)
        waste_counter_finish(search->waste, &search->graph);
    g_clear_pointer(&search->waste, waste_counter_free);
    g_clear_pointer(&search->dangling, g_array_unref);
}
