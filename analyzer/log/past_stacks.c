/* Reads and writes CHUNK_PAST_STACKS. */
#include "analyzer/log/past_stacks.h"

void past_stacks_parse(LogFile *file)
{
    CheckpointIndex *index = &file->checkpoint;
    if (!file->info.folded_ns || index->frames)
        return;
    ColumnReader reader = column_reader_make(&index->stack_columns);
    bool was_damaged = column_take(&reader, STACKS_DAMAGE);
    index->frame_count = column_take_count(&reader, STACKS_FRAMES, STACKS_FRAMES);
    index->frames = g_new(Frame, index->frame_count + 1);
    for (uint32_t i = 0; i < index->frame_count; i++) {
        index->frames[i].module = (uint32_t)column_take(&reader, STACKS_FRAMES);
        index->frames[i].file_address = column_take(&reader, STACKS_FRAMES);
    }
    index->node_count = STACK_FIRST + column_take_count(&reader, STACKS_PARENTS, STACKS_PARENTS);
    index->nodes = g_new(StackNode, index->node_count);
    for (uint32_t i = STACK_FIRST; i < index->node_count; i++) {
        index->nodes[i].parent = i - 1 - (uint32_t)column_take_below(&reader, STACKS_PARENTS, i);
        index->nodes[i].frame = (uint32_t)column_take(&reader, STACKS_NODE_FRAMES);
    }
    if (was_damaged || reader.is_bad)
        log_index_note_damage(file);
    columns_clear(&index->stack_columns);
}

FrameId past_stacks_frame(PastStacks *stacks, uint64_t number)
{
    const CheckpointIndex *index = &stacks->source->file->checkpoint;
    Frame frame = number < index->frame_count ? index->frames[number] : (Frame){0};
    return stack_table_add_frame(stacks->source->table, stack_source_module(stacks->source, frame.module),
                                 frame.file_address);
}

static bool find_known(const PastStacks *stacks, uint32_t number, StackId *id)
{
    *id = number < STACK_FIRST ? number : id_map_get(&stacks->ids, number) - 1;
    return *id != UINT32_MAX;
}

StackId past_stacks_stack(PastStacks *stacks, uint64_t number)
{
    const CheckpointIndex *index = &stacks->source->file->checkpoint;
    StackId id = STACK_UNKNOWN;
    if (number >= MAX(index->node_count, STACK_FIRST) || find_known(stacks, (uint32_t)number, &id))
        return id;
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t at = (uint32_t)number; !find_known(stacks, at, &id); at = index->nodes[at].parent)
        g_array_append_val(path, at);
    for (guint i = path->len; i-- > 0;) {
        uint32_t at = g_array_index(path, uint32_t, i);
        id = stack_table_add_stack(stacks->source->table, id,
                                   past_stacks_frame(stacks, index->nodes[at].frame));
        id_map_set(&stacks->ids, at, id + 1);
    }
    return id;
}

static uint32_t number_of_module(const LogFile *file, const Module *module)
{
    GHashTableIter iterator;
    void *number = NULL;
    void *value = NULL;
    for (g_hash_table_iter_init(&iterator, file->modules);
         g_hash_table_iter_next(&iterator, &number, &value);) {
        const Module *logged = value;
        if (g_str_equal(logged->path, module->path) && logged->role == module->role &&
            !g_strcmp0(logged->build_id, module->build_id))
            return GPOINTER_TO_UINT(number);
    }
    return 0;
}

void past_stacks_write(Columns *columns, const LogFile *file, const StackTable *table)
{
    columns_put(columns, STACKS_DAMAGE, file->info.is_damaged);
    g_autofree uint32_t *numbers = g_new0(uint32_t, stack_table_module_count(table));
    for (ModuleId id = MODULE_NONE + 1; id < stack_table_module_count(table); id++)
        numbers[id] = number_of_module(file, stack_table_module(table, id));
    const Frame *frames = stack_table_frames(table);
    columns_put(columns, STACKS_FRAMES, stack_table_frame_count(table));
    for (FrameId id = 0; id < stack_table_frame_count(table); id++) {
        columns_put(columns, STACKS_FRAMES, numbers[frames[id].module]);
        columns_put(columns, STACKS_FRAMES, frames[id].file_address);
    }
    const StackNode *nodes = stack_table_stacks(table);
    columns_put(columns, STACKS_PARENTS, stack_table_stack_count(table) - STACK_FIRST);
    for (StackId id = STACK_FIRST; id < stack_table_stack_count(table); id++) {
        columns_put(columns, STACKS_PARENTS, id - 1 - nodes[id].parent);
        columns_put(columns, STACKS_NODE_FRAMES, nodes[id].frame);
    }
}
