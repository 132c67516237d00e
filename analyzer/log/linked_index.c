/* Reads CHUNK_LINKED. */
#include "analyzer/log/linked_index.h"

#include "analyzer/base/arrays.h"

static void linked_clear(void *data)
{
    LogLinked *linked = data;
    char *strings[] = {linked->module_path, linked->module_build_id, linked->allocator,
                       linked->version,     linked->prefix,          linked->culprit};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
}

GArray *linked_index_new(void)
{
    return array_of(sizeof(LogLinked), linked_clear);
}

void linked_index_add(LogFile *file, const LinkedPayload *payload, const char *end)
{
    const Module *module = g_hash_table_lookup(file->modules, GUINT_TO_POINTER(payload->module));
    LogLinked linked = {payload->id, (LinkedState)payload->state, payload->flags & LINKED_SERVES_MALLOC,
                        .module_path = g_strdup(module ? module->path : ""),
                        .module_build_id = g_strdup(module ? module->build_id : NULL)};
    char **strings[] = {&linked.allocator, &linked.version, &linked.prefix, &linked.culprit};
    const char *cursor = (const char *)(payload + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = payload_take_string(&cursor, end);
    g_array_append_val(file->info.linked, linked);
    file->info.missed_preinit |= payload->flags & LINKED_AFTER_PREINIT && payload->state == LINKED_RECORDED;
}

/* A plugin that is loaded again and again has an entry for each time, and the latest is the likeliest. */
const char *linked_index_find(const LogFile *file, uint32_t id)
{
    for (guint i = file->info.linked->len; i--;) {
        const LogLinked *linked = &g_array_index(file->info.linked, LogLinked, i);
        if (linked->id == id)
            return linked->allocator;
    }
    return NULL;
}
