/* A sparse table of the heap's last owners. */
#include "analyzer/rss/page_owners.h"

enum {
    LEAF_STEPS = 256,
    MAX_LEAVES = 1 << 16,      /* 256 GiB of heap in 128 MiB */
    MAX_BLOCK_STEPS = 1 << 18, /* 4 GiB */
};

static PageOwner *leaf_for(PageOwners *owners, uint64_t step, bool may_add)
{
    uint64_t number = step / LEAF_STEPS;
    if (owners->leaves && owners->last_number == number && (owners->last_leaf || !may_add))
        return owners->last_leaf;
    if (may_add && owners->leaves && g_hash_table_size(owners->leaves) >= MAX_LEAVES)
        page_owners_clear(owners);
    if (!owners->leaves)
        owners->leaves = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    PageOwner *leaf = g_hash_table_lookup(owners->leaves, GSIZE_TO_POINTER(number));
    if (!leaf && may_add) {
        leaf = g_new0(PageOwner, LEAF_STEPS);
        g_hash_table_insert(owners->leaves, GSIZE_TO_POINTER(number), leaf);
    }
    owners->last_number = number;
    return owners->last_leaf = leaf;
}

void page_owners_note(PageOwners *owners, uint64_t address, uint64_t size_bytes, PageOwner owner,
                      bool replaces)
{
    uint64_t step = (address - MIN(address, OWNER_MARGIN_BYTES)) / OWNER_STEP_BYTES + 1;
    uint64_t end =
        MIN((address + size_bytes + OWNER_MARGIN_BYTES) / OWNER_STEP_BYTES + 1, step + MAX_BLOCK_STEPS);
    while (step < end) {
        PageOwner *leaf = leaf_for(owners, step, true);
        uint64_t leaf_end = MIN(end, (step / LEAF_STEPS + 1) * LEAF_STEPS);
        for (; step < leaf_end; step++)
            if (replaces || !leaf[step % LEAF_STEPS].thread)
                leaf[step % LEAF_STEPS] = owner;
    }
}

PageOwner page_owners_find(PageOwners *owners, uint64_t address)
{
    static const int offsets[] = {0, 1, -1, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        uint64_t step = address / OWNER_STEP_BYTES + (uint64_t)offsets[i];
        const PageOwner *leaf = leaf_for(owners, step, false);
        if (leaf && leaf[step % LEAF_STEPS].thread)
            return leaf[step % LEAF_STEPS];
    }
    return (PageOwner){0};
}

void page_owners_clear(PageOwners *owners)
{
    if (owners->leaves)
        g_hash_table_unref(owners->leaves);
    *owners = (PageOwners){0};
}
