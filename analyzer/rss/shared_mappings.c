/*
 * Only the making of a mapping is kept. That it still exists in the child is shown by the child's own pages,
 * and of several at one address the child has the last.
 */
#include "analyzer/rss/shared_mappings.h"

#include <sys/mman.h>

enum { MOST_MAPPINGS = 1024, LEAST_BYTES = 256 << 10, MOST_ANCESTORS = 16 };

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
    uint64_t time_ns;
    RowId row;
} Made;

struct SharedMappings {
    const SharedMappings *parent;
    uint64_t start_ns;
    GArray *made; /* by time; NULL while there is none */
};

struct SharedMappingsTable {
    GPtrArray *all;
    GHashTable *latest; /* by log and pid */
};

static void shared_mappings_free(void *data)
{
    SharedMappings *mappings = data;
    g_clear_pointer(&mappings->made, g_array_unref);
    g_free(mappings);
}

SharedMappingsTable *shared_mappings_table_new(void)
{
    SharedMappingsTable *table = g_new(SharedMappingsTable, 1);
    *table = (SharedMappingsTable){g_ptr_array_new_with_free_func(shared_mappings_free),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return table;
}

void shared_mappings_table_free(SharedMappingsTable *table)
{
    g_ptr_array_unref(table->all);
    g_hash_table_unref(table->latest);
    g_free(table);
}

static char *make_key(const LogInfo *log, uint32_t pid)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %u", log->summary.start_monotonic_ns, pid);
}

SharedMappings *shared_mappings_table_add(SharedMappingsTable *table, const LogInfo *log,
                                          const LogProcess *process, uint64_t offset_ns)
{
    g_autofree char *parent_key = make_key(log, process->parent_pid);
    SharedMappings *mappings = g_new0(SharedMappings, 1);
    mappings->parent = process->is_fork ? g_hash_table_lookup(table->latest, parent_key) : NULL;
    mappings->start_ns = offset_ns + process->start_ns;
    g_ptr_array_add(table->all, mappings);
    if (!process->is_childless)
        g_hash_table_insert(table->latest, make_key(log, process->pid), mappings);
    return mappings;
}

bool shared_mappings_keeps(const Mapping *mapping)
{
    bool is_shared =
        mapping->kind == MAPPING_SEGMENT || (mapping->kind == MAPPING_MAP && mapping->detail & MAP_SHARED);
    return is_shared && mapping->size_bytes >= LEAST_BYTES;
}

void shared_mappings_note(SharedMappings *mappings, const Mapping *mapping, RowId row, uint64_t time_ns)
{
    if (!shared_mappings_keeps(mapping))
        return;
    if (!mappings->made)
        mappings->made = g_array_new(FALSE, FALSE, sizeof(Made));
    Made made = {mapping->address, mapping->size_bytes, time_ns, row};
    /* The last entry says that from then on any address may have been mapped anew. */
    if (mappings->made->len == MOST_MAPPINGS)
        made = (Made){0, UINT64_MAX, time_ns, ROW_NONE};
    if (mappings->made->len <= MOST_MAPPINGS)
        g_array_append_val(mappings->made, made);
}

RowId shared_mappings_find_inherited(const SharedMappings *mappings, uint64_t address)
{
    for (unsigned depth = 0; mappings->parent && depth < MOST_ANCESTORS;
         mappings = mappings->parent, depth++) {
        const GArray *all = mappings->parent->made;
        for (guint i = all ? all->len : 0; i-- > 0;) {
            const Made *made = &g_array_index(all, Made, i);
            if (made->time_ns <= mappings->start_ns && address - made->address < made->size_bytes)
                return made->row;
        }
    }
    return ROW_NONE;
}
