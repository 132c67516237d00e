/* Pairs holders by their names. */
#include "analyzer/compare/holder_changes.h"

#include "analyzer/base/thresholds.h"

static void add_holders(GArray *changes, GHashTable *numbers, const Digest *run, bool is_after)
{
    for (guint i = 0; i < run->holders->len; i++) {
        const DigestHolder *holder = &g_array_index(run->holders, DigestHolder, i);
        if (!g_hash_table_contains(numbers, holder->name)) {
            g_hash_table_insert(numbers, (void *)holder->name, GUINT_TO_POINTER(changes->len));
            g_array_append_val(changes, ((HolderChange){.name = holder->name}));
        }
        HolderChange *change = &g_array_index(changes, HolderChange,
                                              GPOINTER_TO_UINT(g_hash_table_lookup(numbers, holder->name)));
        *(is_after ? &change->after_bytes : &change->before_bytes) += holder->retained_bytes;
    }
}

static uint64_t changed_bytes(const HolderChange *change)
{
    return amount_distance(change->before_bytes, change->after_bytes);
}

static int compare_changes(const void *first, const void *second)
{
    return COMPARE(changed_bytes(second), changed_bytes(first));
}

GArray *holder_changes_find(const Digest *before, const Digest *after)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(HolderChange));
    if (!before->has_scan || !after->has_scan)
        return changes;
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    add_holders(changes, numbers, before, false);
    add_holders(changes, numbers, after, true);
    /* The last scan of a growing holder may come a third short of its end, so less than that is no change. */
    for (guint i = changes->len; i-- > 0;) {
        const HolderChange *change = &g_array_index(changes, HolderChange, i);
        if (changed_bytes(change) < MAX(DRIFT_BYTES, MAX(change->before_bytes, change->after_bytes) / THIRDS))
            g_array_remove_index_fast(changes, i);
    }
    g_array_sort(changes, compare_changes);
    return changes;
}
