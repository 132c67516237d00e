/* A sparse table of the heap's last users. */
#include "analyzer/rss/last_users.h"

enum {
    LEAF_STEPS = 256,
    MAX_LEAVES = 1 << 16,      /* 256 GiB of heap in 128 MiB */
    MAX_BLOCK_STEPS = 1 << 18, /* 4 GiB */
    SAMPLES_PER_STEP = 2,
    BRIEF_BLOCK_BYTES = 128 << 10,
    BRIEF_BLOCK_TICKS = 3,
};

/* For a sampled log the steps are so long that most get a sample. */
LastUsers last_users_make(const Heap *heap, uint64_t page_bytes)
{
    uint64_t marks = MIN(heap->sample_interval_bytes, UINT32_MAX) * SAMPLES_PER_STEP / MARK_STEP_BYTES;
    return (LastUsers){heap, page_bytes, .shift = g_bit_storage(marks | 1) - 1};
}

void last_users_clear(LastUsers *users)
{
    g_clear_pointer(&users->leaves, g_hash_table_unref);
}

static LastUser *leaf_for(LastUsers *users, uint64_t step, bool may_add)
{
    uint64_t number = step / LEAF_STEPS;
    if (users->leaves && users->last_number == number && (users->last_leaf || !may_add))
        return users->last_leaf;
    if (may_add && users->leaves && g_hash_table_size(users->leaves) >= MAX_LEAVES)
        last_users_clear(users);
    if (!users->leaves)
        users->leaves = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    LastUser *leaf = g_hash_table_lookup(users->leaves, GSIZE_TO_POINTER(number));
    if (!leaf && may_add) {
        leaf = g_new0(LastUser, LEAF_STEPS);
        g_hash_table_insert(users->leaves, GSIZE_TO_POINTER(number), leaf);
    }
    users->last_number = number;
    return users->last_leaf = leaf;
}

/*
 * A sample takes each step that it touches. Unless the user `replaces` others, it takes only places that have
 * none.
 */
static void note_user(LastUsers *users, uint64_t address, uint64_t size_bytes, LastUser user, bool replaces)
{
    uint64_t step = users->heap->sample_interval_bytes
                        ? address / MARK_STEP_BYTES >> users->shift
                        : (address - MIN(address, MARK_MARGIN_BYTES)) / MARK_STEP_BYTES + 1;
    uint64_t end = MIN(((address + size_bytes + MARK_MARGIN_BYTES) / MARK_STEP_BYTES >> users->shift) + 1,
                       step + MAX_BLOCK_STEPS);
    while (step < end) {
        LastUser *leaf = leaf_for(users, step, true);
        uint64_t leaf_end = MIN(end, (step / LEAF_STEPS + 1) * LEAF_STEPS);
        for (; step < leaf_end; step++)
            if (replaces || !leaf[step % LEAF_STEPS].size_bytes)
                leaf[step % LEAF_STEPS] = user;
    }
}

/* The address of an aligned block does not show whether it has a mapping, so its size must do. */
static bool was_mapped(const LastUsers *users, const Account *line, const Block *block, uint64_t least_bytes)
{
    if (line->details.alignment_bytes > _Alignof(max_align_t) && least_bytes &&
        block->size_bytes >= least_bytes && block->address % line->details.alignment_bytes == 0)
        return true;
    return allocator_has_mapped(least_bytes, block->address, block->size_bytes, users->page_bytes);
}

void last_users_take(LastUsers *users, const BlockChange *change)
{
    const Block *block = &change->block;
    const Account *line = heap_site(users->heap, block->site)->line;
    LastUser user = {block->site, (uint32_t)CLAMP((uint64_t)block->size_bytes, 1, UINT32_MAX)};
    if (change->kind == BLOCK_LAY) {
        if (change->weight.bytes)
            note_user(users, block->address, amount_less(change->weight.bytes, last_users_step_bytes(users)),
                      user, true);
        else
            users->largest_unmapped = (RowBytes){line->row, block->size_bytes};
        return;
    }
    if (was_mapped(users, line, block, line->allocator->always_mapped_bytes))
        return;
    /* A small block that comes and goes only borrows space that others left. */
    bool is_brief = block->size_bytes < BRIEF_BLOCK_BYTES && change->age_ticks < BRIEF_BLOCK_TICKS;
    note_user(users, raw_plain_address(block->address), block->size_bytes, user, !is_brief);
    if (!change->is_realloc && block->size_bytes > users->largest_unmapped.bytes &&
        was_mapped(users, line, block, line->allocator->least_mapped_bytes))
        users->largest_unmapped = (RowBytes){line->row, block->size_bytes};
}

LastUser last_users_find(LastUsers *users, uint64_t address)
{
    static const int offsets[] = {0, 1, -1, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        uint64_t step = (address / MARK_STEP_BYTES >> users->shift) + (uint64_t)offsets[i];
        const LastUser *leaf = leaf_for(users, step, false);
        if (leaf && leaf[step % LEAF_STEPS].size_bytes)
            return leaf[step % LEAF_STEPS];
    }
    return (LastUser){0};
}

static int compare_numbers(const void *one, const void *other)
{
    return COMPARE(GPOINTER_TO_SIZE(one), GPOINTER_TO_SIZE(other));
}

void last_users_visit(const LastUsers *users, void (*visit)(void *context, uint64_t address, LastUser user),
                      void *context)
{
    g_autoptr(GList) numbers =
        users->leaves ? g_list_sort(g_hash_table_get_keys(users->leaves), compare_numbers) : NULL;
    for (const GList *link = numbers; link; link = link->next) {
        const LastUser *leaf = g_hash_table_lookup(users->leaves, link->data);
        for (uint64_t i = 0; i < LEAF_STEPS; i++)
            if (leaf[i].size_bytes)
                visit(context, (GPOINTER_TO_SIZE(link->data) * LEAF_STEPS + i) * last_users_step_bytes(users),
                      leaf[i]);
    }
}
