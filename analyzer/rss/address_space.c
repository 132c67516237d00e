/* Follows the program's mappings and thread stacks. */
#include "analyzer/rss/address_space.h"

#include <sys/mman.h>

#define ADDRESS_LIMIT ((uint64_t)1 << 57)

/* Where no event tells the extent of a pool, as in static data, it is taken in steps of this. */
enum { POOL_STEP_BYTES = 64 << 10 };

typedef struct {
    uint64_t start;
    uint64_t end;
    RssPart part;
    RowId row;
    uint64_t made_ns;
    StackId stack;
    bool is_backed; /* by a file, or by memory that is shared */
    bool is_pool;   /* of the allocator's: it is the program's, which reports the blocks in it */
    bool is_mapped; /* such a pool was one of its mappings */
} Area;

struct AddressSpace {
    GTree *areas;      /* disjoint; each is its own key, and is ordered by its end */
    GTree *allocators; /* likewise, the allocator's own mappings */
    uint64_t page_bytes;
    ForkNode *node;
    bool has_pools;
};

static int compare_ends(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    return COMPARE(((const Area *)first)->end, ((const Area *)second)->end);
}

AddressSpace *address_space_new(uint64_t page_bytes, ForkNode *node)
{
    AddressSpace *space = g_new(AddressSpace, 1);
    *space = (AddressSpace){g_tree_new_full(compare_ends, NULL, g_free, NULL),
                            g_tree_new_full(compare_ends, NULL, g_free, NULL), page_bytes, node, false};
    return space;
}

void address_space_free(AddressSpace *space)
{
    if (!space)
        return;
    g_tree_unref(space->areas);
    g_tree_unref(space->allocators);
    g_free(space);
}

/* The first area that ends above `address`, or NULL. */
static Area *area_from(GTree *areas, uint64_t address)
{
    GTreeNode *node = g_tree_upper_bound(areas, &(Area){.end = address});
    return node ? g_tree_node_key(node) : NULL;
}

static void add_area(GTree *areas, Area area)
{
    if (area.start < area.end)
        g_tree_insert(areas, g_memdup2(&area, sizeof area), NULL);
}

static void carve(GTree *areas, uint64_t start, uint64_t end)
{
    for (const Area *found; start < end && (found = area_from(areas, start)) && found->start < end;) {
        Area area = *found;
        g_tree_remove(areas, &area);
        /* A stack that anything overlaps was unmapped whole. */
        if (area.part == PART_STACKS)
            continue;
        Area above = area;
        area.end = start;
        above.start = end;
        add_area(areas, area);
        add_area(areas, above);
    }
}

void address_space_apply(AddressSpace *space, const Mapping *mapping, RowId row, uint64_t time_ns)
{
    if (mapping->kind == MAPPING_ADVISE || mapping->address >= ADDRESS_LIMIT ||
        mapping->size_bytes >= ADDRESS_LIMIT)
        return;
    /* The break moves by bytes. A page belongs to whoever has its first byte. */
    uint64_t page_bytes = space->page_bytes;
    uint64_t start = (mapping->address + page_bytes - 1) / page_bytes * page_bytes;
    uint64_t end = (mapping->address + mapping->size_bytes + page_bytes - 1) / page_bytes * page_bytes;
    carve(space->areas, start, end);
    carve(space->allocators, start, end);
    if (mapping->kind != MAPPING_UNMAP && mapping->is_allocators)
        add_area(space->allocators, (Area){start, end, .part = PART_LIVE});
    bool is_backed =
        mapping->kind == MAPPING_SEGMENT ||
        (mapping->kind == MAPPING_MAP && (mapping->detail & (MAP_ANONYMOUS | MAP_SHARED)) != MAP_ANONYMOUS);
    if (mapping->kind != MAPPING_UNMAP && !mapping->is_allocators)
        add_area(space->areas,
                 (Area){start, end, mapping->kind == MAPPING_THREAD_STACK ? PART_STACKS : PART_MAPPINGS, row,
                        time_ns, mapping->stack, .is_backed = is_backed});
    if (space->node)
        fork_node_note_mapping(space->node, mapping, row, time_ns);
}

static bool holds(const Area *area, uint64_t address)
{
    return area && area->start <= address;
}

/* Returns an area around the address in which a reported block would change nothing more. */
static Area make_pool(AddressSpace *space, uint64_t address, uint64_t size_bytes)
{
    const Area *own = area_from(space->areas, address);
    const Area *heap = area_from(space->allocators, address);
    if (holds(heap, address) && (!heap->is_pool || address + size_bytes <= heap->end))
        return *heap;
    if (holds(own, address) && (own->part != PART_MAPPINGS || own->is_backed))
        return *own;
    Area pool = {.part = PART_LIVE, .is_pool = true};
    if (holds(own, address)) {
        pool.start = own->start;
        pool.end = own->end;
        pool.is_mapped = true;
        g_tree_remove(space->areas, &pool);
    } else {
        pool.start = holds(heap, address) ? heap->end : address / POOL_STEP_BYTES * POOL_STEP_BYTES;
        pool.end = (address + size_bytes + POOL_STEP_BYTES) / POOL_STEP_BYTES * POOL_STEP_BYTES;
        const Area *next = area_from(space->allocators, pool.start);
        for (; next && next->end <= address; next = area_from(space->allocators, pool.start))
            pool.start = next->end;
        pool.end = next ? MIN(pool.end, next->start) : pool.end;
    }
    carve(space->allocators, pool.start, pool.end);
    add_area(space->allocators, pool);
    space->has_pools = true;
    return pool;
}

void address_space_note_reported(AddressSpace *space, const Batch *batch)
{
    Area known = {0};
    for (const Event *event = batch->events; event < batch->events + batch->event_count; event++) {
        uint64_t address = raw_plain_address(event->address);
        if (address != event->address && (event->kind == RAW_ALLOCATE || event->kind == RAW_REALLOCATE) &&
            (address < known.start || address + event->size_bytes > known.end))
            known = make_pool(space, address, event->size_bytes);
    }
}

/* Cuts a piece that nothing else explains at the edge of a pool. Static data that is a pool is heap. */
static void fit_to_pools(const AddressSpace *space, Piece *piece)
{
    const Area *area = space->has_pools ? area_from(space->allocators, piece->address) : NULL;
    if (!area || (piece->part != PART_LIVE && piece->region != REGION_STATIC))
        return;
    bool is_inside = holds(area, piece->address);
    piece->size_bytes = MIN(piece->size_bytes, (is_inside ? area->end : area->start) - piece->address);
    if (is_inside && area->is_pool && (area->is_mapped || piece->region == REGION_STATIC)) {
        piece->part = PART_LIVE;
        piece->region = REGION_ANONYMOUS;
        piece->is_pool = true;
    }
}

static RssPart region_part(RegionKind region)
{
    if (region == REGION_MAIN_STACK)
        return PART_STACKS;
    if (region == REGION_SHARED)
        return PART_MAPPINGS;
    return region == REGION_STATIC || region == REGION_FILE ? PART_FILES : PART_LIVE;
}

static void split_run(const AddressSpace *space, const PageRun *run, uint64_t time_ns, GArray *pieces)
{
    uint64_t end = run->address + run->size_bytes;
    for (uint64_t address = run->address; address < end;) {
        const Area *area = area_from(space->areas, address);
        Piece piece = {address, end - address, region_part(run->region), run->region,
                       .is_inherited = run->region == REGION_SHARED};
        piece.known_since_ns = piece.part == PART_LIVE ? time_ns : 0;
        if (area && area->start > address) {
            piece.size_bytes = MIN(end, area->start) - address;
        } else if (area) {
            piece.size_bytes = MIN(end, area->end) - address;
            if (area->part == PART_MAPPINGS || piece.part == PART_LIVE) {
                piece.part = area->part;
                piece.row = area->row;
                piece.stack = area->stack;
                piece.is_inherited = false;
                piece.known_since_ns = area->made_ns;
            }
        }
        fit_to_pools(space, &piece);
        if (piece.is_inherited && space->node)
            piece.row = fork_node_inherited_line(space->node, address);
        g_array_append_val(pieces, piece);
        address += piece.size_bytes;
    }
}

/* A stack's top page holds its thread's control block, so it is resident for as long as the stack exists. */
static void drop_vanished_stacks(AddressSpace *space, const MemoryReading *reading)
{
    size_t index = 0;
    for (GTreeNode *node = g_tree_node_first(space->areas); node;) {
        Area area = *(const Area *)g_tree_node_key(node);
        while (index < reading->run_count &&
               reading->runs[index].address + reading->runs[index].size_bytes < area.end)
            index++;
        if (area.part == PART_STACKS &&
            (index == reading->run_count || reading->runs[index].address >= area.end)) {
            g_tree_remove(space->areas, &area);
            node = g_tree_upper_bound(space->areas, &area);
        } else {
            node = g_tree_node_next(node);
        }
    }
}

void address_space_split(AddressSpace *space, const MemoryReading *reading, uint64_t time_ns, GArray *pieces)
{
    drop_vanished_stacks(space, reading);
    g_array_set_size(pieces, 0);
    for (size_t i = 0; i < reading->run_count; i++)
        split_run(space, &reading->runs[i], time_ns, pieces);
}

void pieces_mark_states(GArray *pieces, const MemoryReading *reading)
{
    const MappingState *states = reading->mapping_states;
    size_t next = 0;
    for (guint i = 0; i < pieces->len; i++) {
        Piece *piece = &g_array_index(pieces, Piece, i);
        while (next < reading->mapping_state_count &&
               states[next].address + states[next].size_bytes <= piece->address)
            next++;
        bool is_within = next < reading->mapping_state_count && states[next].address <= piece->address;
        MappingState state = is_within ? states[next] : (MappingState){0};
        piece->lazy_free_share = (float)amount_share(state.lazy_free_bytes, state.resident_bytes);
        piece->locked_share = (float)amount_share(state.locked_bytes, state.resident_bytes);
    }
}

void address_space_mark_older(AddressSpace *space, GArray *pieces)
{
    for (guint i = 0; i < pieces->len; i++) {
        Piece *piece = &g_array_index(pieces, Piece, i);
        if (piece->part == PART_LIVE) {
            piece->part = PART_OLDER;
            add_area(space->areas,
                     (Area){piece->address, piece->address + piece->size_bytes, .part = PART_OLDER});
        }
    }
}

void address_space_drop_stacks(AddressSpace *space, uint64_t start, uint64_t end)
{
    for (const Area *area; (area = area_from(space->areas, start)) && area->start < end;) {
        start = area->end;
        if (area->part == PART_STACKS)
            g_tree_remove(space->areas, &(Area){.end = start});
    }
}

bool address_space_is_allocators(const AddressSpace *space, uint64_t address)
{
    const Area *area = area_from(space->allocators, address);
    return holds(area, address) && (!area->is_pool || area->is_mapped);
}

KnownArea address_space_next(const AddressSpace *space, uint64_t address)
{
    const Area *own = area_from(space->areas, address);
    const Area *heap = area_from(space->allocators, address);
    /* The extent of such a pool is a guess. */
    while (heap && heap->is_pool && !heap->is_mapped)
        heap = area_from(space->allocators, heap->end);
    const Area *area = !own || (heap && heap->start < own->start) ? heap : own;
    return area ? (KnownArea){area->start, area->end, area->part, area->stack}
                : (KnownArea){.start = UINT64_MAX};
}
