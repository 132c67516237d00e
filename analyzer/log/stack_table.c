/* Interns modules, frames and stacks. A log can define millions of stacks, so their index is our own. */
#include "analyzer/log/stack_table.h"

/* Open addressing over ids. A slot holds 32 bits of the hash above the id plus one, so 0 is empty. */
typedef struct {
    uint64_t *slots;
    size_t mask;
    size_t count;
} IdIndex;

struct StackTable {
    GPtrArray *modules;
    GHashTable *module_ids;
    GArray *frames;
    GArray *stacks;
    IdIndex frame_index;
    IdIndex stack_index;
};

enum { FIRST_INDEX_SIZE = 1024 };

static uint32_t hash_of(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15U;
    return (uint32_t)(((key ^ (key >> 32)) * 0xd6e8feb86659fd93U) >> 32);
}

static void index_grow(IdIndex *index)
{
    IdIndex grown = {g_new0(uint64_t, (index->mask + 1) * 2), index->mask * 2 + 1, index->count};
    for (size_t i = 0; i <= index->mask; i++) {
        if (!index->slots[i])
            continue;
        size_t at = (index->slots[i] >> 32) & grown.mask;
        while (grown.slots[at])
            at = (at + 1) & grown.mask;
        grown.slots[at] = index->slots[i];
    }
    g_free(index->slots);
    *index = grown;
}

static uint32_t index_insert(IdIndex *index, size_t at, uint32_t hash, uint32_t id)
{
    index->slots[at] = (uint64_t)hash << 32 | (id + 1);
    if (++index->count > index->mask / 4 * 3)
        index_grow(index);
    return id;
}

static void module_free(void *data)
{
    Module *module = data;
    g_free(module->path);
    g_free(module->build_id);
    g_free(module);
}

StackTable *stack_table_new(void)
{
    StackTable *table = g_new0(StackTable, 1);
    table->modules = g_ptr_array_new_with_free_func(module_free);
    table->module_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    table->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    table->stacks = g_array_new(FALSE, FALSE, sizeof(StackNode));
    table->frame_index = (IdIndex){g_new0(uint64_t, FIRST_INDEX_SIZE), FIRST_INDEX_SIZE - 1, 0};
    table->stack_index = (IdIndex){g_new0(uint64_t, FIRST_INDEX_SIZE), FIRST_INDEX_SIZE - 1, 0};
    stack_table_add_module(table, "", NULL, MODULE_LIBRARY);
    for (StackId root = 0; root < STACK_FIRST; root++) {
        StackNode node = {.parent = root};
        g_array_append_val(table->stacks, node);
    }
    return table;
}

void stack_table_free(StackTable *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->modules);
    g_hash_table_unref(table->module_ids);
    g_array_unref(table->frames);
    g_array_unref(table->stacks);
    g_free(table->frame_index.slots);
    g_free(table->stack_index.slots);
    g_free(table);
}

ModuleId stack_table_add_module(StackTable *table, const char *path, const char *build_id, ModuleRole role)
{
    g_autofree char *key = g_strdup_printf("%d %s %s", role, build_id ? build_id : "", path);
    void *found = NULL;
    if (g_hash_table_lookup_extended(table->module_ids, key, NULL, &found))
        return GPOINTER_TO_UINT(found);
    Module *module = g_new(Module, 1);
    *module = (Module){g_strdup(path), g_strdup(build_id), role};
    ModuleId id = table->modules->len;
    g_ptr_array_add(table->modules, module);
    g_hash_table_insert(table->module_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    return id;
}

FrameId stack_table_add_frame(StackTable *table, ModuleId module, uint64_t file_address)
{
    IdIndex *index = &table->frame_index;
    const Frame *frames = stack_table_frames(table);
    uint32_t hash = hash_of(file_address ^ (uint64_t)module << 40);
    size_t at = hash & index->mask;
    for (; index->slots[at]; at = (at + 1) & index->mask) {
        FrameId id = (uint32_t)index->slots[at] - 1;
        if (frames[id].file_address == file_address && frames[id].module == module)
            return id;
    }
    Frame frame = {file_address, module};
    g_array_append_val(table->frames, frame);
    return index_insert(index, at, hash, table->frames->len - 1);
}

static StackId append_stack(StackTable *table, StackId parent, FrameId frame)
{
    StackNode node = {parent, frame};
    g_array_append_val(table->stacks, node);
    return table->stacks->len - 1;
}

/* Most stacks come straight after their parent. They can be found there, so the index leaves them out. */
StackId stack_table_add_stack(StackTable *table, StackId parent, FrameId frame)
{
    IdIndex *index = &table->stack_index;
    const StackNode *stacks = stack_table_stacks(table);
    StackId next = parent + 1;
    if (next == table->stacks->len)
        return append_stack(table, parent, frame);
    if (stacks[next].parent == parent && stacks[next].frame == frame)
        return next;
    uint32_t hash = hash_of((uint64_t)parent << 32 | frame);
    size_t at = hash & index->mask;
    for (; index->slots[at]; at = (at + 1) & index->mask) {
        StackId id = (uint32_t)index->slots[at] - 1;
        if (index->slots[at] >> 32 == hash && stacks[id].parent == parent && stacks[id].frame == frame)
            return id;
    }
    return index_insert(index, at, hash, append_stack(table, parent, frame));
}

uint32_t stack_table_module_count(const StackTable *table)
{
    return table->modules->len;
}

uint32_t stack_table_frame_count(const StackTable *table)
{
    return table->frames->len;
}

uint32_t stack_table_stack_count(const StackTable *table)
{
    return table->stacks->len;
}

const Module *stack_table_module(const StackTable *table, ModuleId module)
{
    return g_ptr_array_index(table->modules, module);
}

const Frame *stack_table_frames(const StackTable *table)
{
    return (const Frame *)(const void *)table->frames->data;
}

const StackNode *stack_table_stacks(const StackTable *table)
{
    return (const StackNode *)(const void *)table->stacks->data;
}
