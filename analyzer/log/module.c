/* Makes Modules the keys of a hash table. */
#include "analyzer/log/module.h"

static guint module_hash(const void *key)
{
    const Module *module = key;
    return g_str_hash(module->path) + g_str_hash(module->build_id ?: "");
}

static gboolean module_equal(const void *first, const void *second)
{
    const Module *a = first;
    const Module *b = second;
    return a->role == b->role && a->is_beside_user_code == b->is_beside_user_code &&
           g_str_equal(a->path, b->path) && g_str_equal(a->build_id ?: "", b->build_id ?: "");
}

static void module_free(void *data)
{
    Module *module = data;
    g_free(module->path);
    g_free(module->build_id);
    g_free(module);
}

GHashTable *module_table_new(void)
{
    return g_hash_table_new_full(module_hash, module_equal, module_free, NULL);
}

Module *module_copy(const Module *module)
{
    Module *copy = g_memdup2(module, sizeof *module);
    copy->path = g_strdup(module->path);
    copy->build_id = g_strdup(module->build_id);
    return copy;
}
