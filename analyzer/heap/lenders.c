/* An ordered set of blocks. Each is its own key. */
#include "analyzer/heap/lenders.h"

#include "analyzer/base/amounts.h"
#include "preload/format/events.h"

static int compare_starts(const void *first, const void *second, void *unused G_GNUC_UNUSED)
{
    return COMPARE(((const Lender *)second)->start, ((const Lender *)first)->start);
}

Lenders *lenders_new(void)
{
    return g_tree_new_full(compare_starts, NULL, g_free, NULL);
}

void lenders_free(Lenders *lenders)
{
    g_tree_unref(lenders);
}

static bool can_lend(uint64_t address, uint64_t size_bytes)
{
    return size_bytes >= LEAST_LENDER_BYTES && !(address & RAW_ADDRESS_REPORTED);
}

/* The order falls, so this is the last that starts at or below the address. */
static Lender *find_below(Lenders *lenders, uint64_t address)
{
    GTreeNode *node = g_tree_lower_bound(lenders, &(Lender){.start = address});
    return node ? g_tree_node_key(node) : NULL;
}

Lender *lenders_add(Lenders *lenders, uint64_t address, uint64_t size_bytes)
{
    if (!can_lend(address, size_bytes))
        return NULL;
    Lender *lender = g_memdup2(&(Lender){.start = address, .end = address + size_bytes}, sizeof *lender);
    g_tree_replace(lenders, lender, NULL);
    return lender;
}

void lenders_remove(Lenders *lenders, uint64_t address, uint64_t size_bytes)
{
    if (can_lend(address, size_bytes))
        g_tree_remove(lenders, &(Lender){.start = address});
}

const Lender *lenders_find_own(Lenders *lenders, uint64_t address, uint64_t size_bytes)
{
    const Lender *lender = can_lend(address, size_bytes) ? find_below(lenders, address) : NULL;
    return lender && lender->start == address ? lender : NULL;
}

Lender *lenders_find_around(Lenders *lenders, uint64_t address, uint64_t size_bytes)
{
    uint64_t start = address & ~RAW_ADDRESS_REPORTED;
    Lender *lender = address != start ? find_below(lenders, start) : NULL;
    return lender && start + size_bytes <= lender->end ? lender : NULL;
}
