/* An ordered set of blocks for each depth, so that those of one set do not overlap. Each is its own key. */
#include "analyzer/heap/lenders.h"

#include "analyzer/base/amounts.h"
#include "preload/format/events.h"

enum { DEPTH_COUNT = 8, FILTER_BITS = 17, FIRST_GRAIN_SHIFT = 10, GRAIN_SHIFT_STEP = 5 };

struct Lenders {
    GTree *at_depth[DEPTH_COUNT];
    unsigned depth_count; /* that have been used */
    /*
     * Most reported blocks lie in no other, which this shows without a search. It counts the lenders in each
     * grain of addresses, by its hash. A larger lender has larger grains, so that it takes only a few.
     */
    uint32_t filter[1 << FILTER_BITS];
    unsigned last_grain_shift;
};

/* The order falls, so a lower bound is the last that starts at or below an address. */
static int compare_places(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    const Lender *one = first;
    const Lender *other = second;
    return COMPARE(other->start, one->start) ?: COMPARE(other->address, one->address);
}

Lenders *lenders_new(void)
{
    Lenders *lenders = g_new0(Lenders, 1);
    for (size_t i = 0; i < DEPTH_COUNT; i++)
        lenders->at_depth[i] = g_tree_new_full(compare_places, NULL, g_free, NULL);
    return lenders;
}

void lenders_free(Lenders *lenders)
{
    for (size_t i = 0; i < DEPTH_COUNT; i++)
        g_tree_unref(lenders->at_depth[i]);
    g_free(lenders);
}

static Lender place_of(const Block *block)
{
    uint64_t start = raw_plain_address(block->address);
    return (Lender){block->address, start, .end = start + block->size_bytes};
}

static size_t filter_index(uint64_t grain, unsigned shift)
{
    return hash_number(grain << 8 | shift) >> (64 - FILTER_BITS);
}

static void change_filter(Lenders *lenders, const Lender *lender, int change)
{
    unsigned shift = FIRST_GRAIN_SHIFT;
    while ((lender->end - lender->start) >> (shift + GRAIN_SHIFT_STEP))
        shift += GRAIN_SHIFT_STEP;
    lenders->last_grain_shift = MAX(lenders->last_grain_shift, shift);
    for (uint64_t grain = lender->start >> shift; grain <= (lender->end - 1) >> shift; grain++)
        lenders->filter[filter_index(grain, shift)] += (uint32_t)change;
}

static bool may_be_inside(const Lenders *lenders, uint64_t start)
{
    for (unsigned shift = FIRST_GRAIN_SHIFT; shift <= lenders->last_grain_shift; shift += GRAIN_SHIFT_STEP)
        if (lenders->filter[filter_index(start >> shift, shift)])
            return true;
    return false;
}

/* Searches the depths below `depth`. Of two blocks with one start, the outer has the lower `address`. */
static Lender *find_around(const Lenders *lenders, const Lender *inner, unsigned depth)
{
    while (inner->address & RAW_ADDRESS_REPORTED && depth--) {
        GTreeNode *node = g_tree_lower_bound(lenders->at_depth[depth],
                                             &(Lender){inner->address - 1, .start = inner->start});
        Lender *outer = node ? g_tree_node_key(node) : NULL;
        if (outer && inner->end <= outer->end)
            return outer;
    }
    return NULL;
}

Lender *lenders_find_around(const Lenders *lenders, const Block *block)
{
    Lender place = place_of(block);
    return may_be_inside(lenders, place.start) ? find_around(lenders, &place, lenders->depth_count) : NULL;
}

unsigned lenders_depth_of(const Lenders *lenders, const Block *block)
{
    const Lender *outer = lenders_find_around(lenders, block);
    return block->address & RAW_ADDRESS_REPORTED ? (outer ? outer->depth : 0U) + 1 : 0;
}

bool lenders_cover(const Lenders *lenders, const Block *block)
{
    const Lender *outer = lenders_find_around(lenders, block);
    while (outer && outer->is_pool)
        outer = find_around(lenders, outer, outer->depth);
    return outer;
}

Lender *lenders_add(Lenders *lenders, const Block *block)
{
    unsigned depth = raw_block_can_lend(block->address, block->size_bytes) ? lenders_depth_of(lenders, block)
                                                                           : DEPTH_COUNT;
    if (depth >= DEPTH_COUNT)
        return NULL;
    Lender *lender = g_new(Lender, 1);
    *lender = place_of(block);
    lender->depth = (uint8_t)depth;
    lenders->depth_count = MAX(lenders->depth_count, depth + 1);
    g_tree_replace(lenders->at_depth[depth], lender, lender);
    change_filter(lenders, lender, 1);
    return lender;
}

Lender *lenders_find_own(const Lenders *lenders, const Block *block)
{
    Lender place = place_of(block);
    if (!raw_block_can_lend(block->address, block->size_bytes))
        return NULL;
    if (!(block->address & RAW_ADDRESS_REPORTED))
        return g_tree_lookup(lenders->at_depth[0], &place);
    Lender *lender = NULL;
    for (unsigned depth = 1; !lender && depth < lenders->depth_count; depth++)
        lender = g_tree_lookup(lenders->at_depth[depth], &place);
    return lender;
}

void lenders_remove(Lenders *lenders, const Block *block)
{
    const Lender *lender = lenders_find_own(lenders, block);
    if (!lender)
        return;
    change_filter(lenders, lender, -1);
    g_tree_remove(lenders->at_depth[lender->depth], lender);
}
