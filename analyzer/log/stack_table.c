/* Interns modules, frames and stacks. A log can define millions of stacks, so their index is our own. */
#include "analyzer/log/stack_table.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/id_map.h"
#include "analyzer/base/turns.h"

/* Open addressing over ids. A slot holds 32 bits of the hash above the id plus one, so 0 is empty. */
typedef struct {
    uint64_t *slots;
    size_t mask;
    size_t count;
} IdIndex;

struct StackTable {
    StackArrays arrays;
    GPtrArray *modules;
    GHashTable *module_ids;
    size_t stack_capacity;
    IdIndex frame_index;
    IdIndex stack_index;
    uint32_t indexed_count; /* later stacks are not in the index yet */
    IdMap child_marks;      /* by stack: two bits for each child that belongs in the index */
};

enum { FIRST_INDEX_SIZE = 1024, INDEX_BATCH = 32 };

static uint32_t hash_of(uint64_t key)
{
    return (uint32_t)(hash_number(key) >> 32);
}

static void index_grow(IdIndex *index)
{
    IdIndex grown = {LARGE_ARRAY_NEW(uint64_t, (index->mask + 1) * 2), index->mask * 2 + 1, index->count};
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

static inline StackId append_stack(StackTable *table, StackNode node)
{
    if (G_UNLIKELY(table->arrays.stack_count == table->stack_capacity)) {
        table->stack_capacity = MAX(table->stack_capacity * 2, FIRST_INDEX_SIZE);
        table->arrays.stacks = g_renew(StackNode, table->arrays.stacks, table->stack_capacity);
    }
    table->arrays.stacks[table->arrays.stack_count] = node;
    return table->arrays.stack_count++;
}

StackTable *stack_table_new(void)
{
    StackTable *table = g_new0(StackTable, 1);
    table->modules = g_ptr_array_new();
    table->module_ids = module_table_new();
    table->arrays.frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    table->frame_index = (IdIndex){g_new0(uint64_t, FIRST_INDEX_SIZE), FIRST_INDEX_SIZE - 1, 0};
    table->stack_index = (IdIndex){g_new0(uint64_t, FIRST_INDEX_SIZE), FIRST_INDEX_SIZE - 1, 0};
    table->indexed_count = STACK_FIRST;
    stack_table_add_module(table, (Module){.path = ""});
    for (StackId root = 0; root < STACK_FIRST; root++)
        append_stack(table, (StackNode){.parent = root});
    return table;
}

void stack_table_free(StackTable *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->modules);
    g_hash_table_unref(table->module_ids);
    g_array_unref(table->arrays.frames);
    g_free(table->arrays.stacks);
    id_map_clear(&table->child_marks);
    g_free(table->frame_index.slots);
    g_free(table->stack_index.slots);
    g_free(table);
}

ModuleId stack_table_add_module(StackTable *table, Module module)
{
    turn_take();
    void *found = NULL;
    if (g_hash_table_lookup_extended(table->module_ids, &module, NULL, &found))
        return GPOINTER_TO_UINT(found);
    ModuleId id = table->modules->len;
    g_ptr_array_add(table->modules, module_copy(&module));
    g_hash_table_insert(table->module_ids, table->modules->pdata[id], GUINT_TO_POINTER(id));
    return id;
}

FrameId stack_table_add_frame(StackTable *table, ModuleId module, uint64_t file_address)
{
    turn_take();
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
    g_array_append_val(table->arrays.frames, frame);
    return index_insert(index, at, hash, table->arrays.frames->len - 1);
}

static uint32_t hash_of_node(StackNode node)
{
    return hash_of((uint64_t)node.parent << 32 | node.frame);
}

/* Each insertion misses the cache. Made together, the misses overlap. */
static void index_new_stacks(StackTable *table)
{
    IdIndex *index = &table->stack_index;
    const StackNode *stacks = stack_table_stacks(table);
    while (table->indexed_count < table->arrays.stack_count) {
        StackId ids[INDEX_BATCH];
        size_t count = 0;
        for (; count < INDEX_BATCH && table->indexed_count < table->arrays.stack_count;
             table->indexed_count++) {
            ids[count] = table->indexed_count;
            count += stacks[table->indexed_count].parent + 1 != table->indexed_count;
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(&index->slots[hash_of_node(stacks[ids[i]]) & index->mask], 1);
        for (size_t i = 0; i < count; i++) {
            uint32_t hash = hash_of_node(stacks[ids[i]]);
            size_t at = hash & index->mask;
            while (index->slots[at])
                at = (at + 1) & index->mask;
            index_insert(index, at, hash, ids[i]);
        }
    }
}

/* Returns STACK_ROOT if the index lacks it. */
static StackId find_stack(StackTable *table, StackNode node)
{
    const IdIndex *index = &table->stack_index;
    const StackNode *stacks = stack_table_stacks(table);
    uint32_t hash = hash_of_node(node);
    __builtin_prefetch(&index->slots[hash & index->mask]);
    index_new_stacks(table);
    for (size_t at = hash & index->mask; index->slots[at]; at = (at + 1) & index->mask) {
        StackId id = (uint32_t)index->slots[at] - 1;
        if (index->slots[at] >> 32 == hash && stacks[id].parent == node.parent &&
            stacks[id].frame == node.frame)
            return id;
    }
    return STACK_ROOT;
}

/*
 * Most stacks come straight after their parent, and are found there. The index holds the others, and is asked
 * only if the parent's marks say that it may have such a child.
 */
StackId stack_table_add_stack(StackTable *table, StackId parent, FrameId frame)
{
    turn_take();
    const StackNode *stacks = stack_table_stacks(table);
    StackNode node = {parent, frame};
    StackId next = parent + 1;
    if (next < table->arrays.stack_count) {
        if (stacks[next].parent == parent && stacks[next].frame == frame)
            return next;
        uint32_t hash = hash_of(frame);
        uint32_t marks = 1U << hash % 32 | 1U << hash / 32 % 32;
        uint32_t old_marks = id_map_get(&table->child_marks, parent);
        StackId found = (old_marks & marks) == marks ? find_stack(table, node) : STACK_ROOT;
        if (found != STACK_ROOT)
            return found;
        id_map_set(&table->child_marks, parent, old_marks | marks);
    }
    return append_stack(table, node);
}

uint32_t stack_table_module_count(const StackTable *table)
{
    return table->modules->len;
}

const Module *stack_table_module(const StackTable *table, ModuleId module)
{
    return g_ptr_array_index(table->modules, module);
}
