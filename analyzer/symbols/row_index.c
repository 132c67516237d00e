/* A hash table from what locations share to their row. */
#include "analyzer/symbols/row_index.h"

#include "analyzer/base/hash.h"

const char *group_kind_name(GroupKind kind)
{
    static const char *const names[] = {"line",   "function", "stack", "thread",
                                        "module", "crate",    "tag",   "test"};
    return names[kind];
}

RowKey row_key(GroupKind kind, const Location *location)
{
    if (!location)
        return (RowKey){.line = UINT32_MAX};
    if (kind == GROUP_CRATE && location->crate)
        return (RowKey){.crate = location->crate};
    if (group_kind_is_component(kind))
        return (RowKey){.module = location->module};
    if (kind == GROUP_LINE && location_has_line(location))
        return (RowKey){.file = location->file, .line = location->line};
    return (RowKey){.file = location->file,
                    .function = location->function,
                    .module = location->file ? MODULE_NONE : location->module};
}

guint row_key_hash(const void *key)
{
    const RowKey *row = key;
    uint64_t names = (uintptr_t)row->file + 31 * (uintptr_t)row->function + (uintptr_t)row->crate;
    return (guint)(hash_number(names + ((uint64_t)row->line << 32) + row->module) >> 32);
}

gboolean row_key_equal(const void *first, const void *second)
{
    const RowKey *a = first;
    const RowKey *b = second;
    return a->line == b->line && a->module == b->module && a->file == b->file && a->function == b->function &&
           a->crate == b->crate;
}

RowIndex row_index_make(GroupKind kind)
{
    RowIndex index = {kind, g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL),
                      .locations = g_ptr_array_new()};
    g_ptr_array_add(index.locations, NULL);
    return index;
}

void row_index_clear(RowIndex *index)
{
    g_clear_pointer(&index->rows, g_hash_table_unref);
    g_clear_pointer(&index->locations, g_ptr_array_unref);
}

RowId row_index_find(const RowIndex *index, const Location *location)
{
    RowKey key = row_key(index->kind, location);
    return GPOINTER_TO_UINT(g_hash_table_lookup(index->rows, &key));
}

RowId row_index_add(RowIndex *index, const Location *location)
{
    if (location == index->last_location && index->last_row != ROW_NONE)
        return index->last_row;
    RowId row = row_index_find(index, location);
    if (row == ROW_NONE) {
        RowKey key = row_key(index->kind, location);
        row = index->locations->len;
        g_ptr_array_add(index->locations, (void *)location);
        g_hash_table_insert(index->rows, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(row));
    }
    index->last_location = location;
    return index->last_row = row;
}

void row_index_put(RowIndex *index, const Location *location)
{
    if (location && row_index_find(index, location) == ROW_NONE)
        row_index_add(index, location);
    else
        g_ptr_array_add(index->locations, (void *)location);
}
