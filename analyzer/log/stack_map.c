/* Turns the frame and stack numbers of a stream into ids. */
#include "analyzer/log/stack_map.h"

#include "analyzer/base/arrays.h"

/* Real logs take a byte or so for a stack. The limit keeps a small forged one from filling the memory. */
enum { STACKS_FOR_ANY_LOG = 4 << 20, STACKS_PER_BYTE = 64 };

void stack_source_init(StackSource *source, LogFile *file, StackTable *table)
{
    *source = (StackSource){
        file, table, g_array_new(FALSE, TRUE, sizeof(FrameId)), g_hash_table_new(NULL, NULL), 0, false};
}

void stack_source_clear(StackSource *source)
{
    g_array_unref(source->frames);
    g_hash_table_unref(source->modules);
}

ModuleId stack_source_module(StackSource *source, uint32_t number)
{
    ModuleId id = number_table_get(source->modules, number);
    const Module *module = id ? NULL : g_hash_table_lookup(source->file->modules, GUINT_TO_POINTER(number));
    if (module) {
        id = stack_table_add_module(
            source->table, (Module){module->path, module->build_id, module->role, source->has_user_code});
        number_table_set(source->modules, number, id);
    }
    return id;
}

ModuleId stack_source_find_module(StackSource *source, const char *path)
{
    /* A file may have been replaced and loaded again, so the last of that path is taken. */
    uint32_t latest = 0;
    GHashTableIter iterator;
    void *number = NULL;
    void *module = NULL;
    for (g_hash_table_iter_init(&iterator, source->file->modules);
         g_hash_table_iter_next(&iterator, &number, &module);)
        if (g_str_equal(((const Module *)module)->path, path))
            latest = MAX(latest, GPOINTER_TO_UINT(number));
    return latest ? stack_source_module(source, latest)
                  : stack_table_add_module(
                        source->table, (Module){(char *)path, NULL, MODULE_LIBRARY, source->has_user_code});
}

static bool spend(StackSource *source, uint64_t count)
{
    uint64_t log_bytes = MIN(source->file->scanned_offset, (uint64_t)1 << 40);
    uint64_t allowed = MIN(STACKS_FOR_ANY_LOG + log_bytes * STACKS_PER_BYTE, (uint64_t)1 << 31);
    if (source->spent_count + count > allowed) {
        log_index_note_loss(source->file,
                            "the log defines more stacks than a log of its size can; the rest are unknown");
        return false;
    }
    source->spent_count += count;
    return true;
}

void stack_source_define_frame(StackSource *source, RawEvent event)
{
    uint32_t number = (uint32_t)event.body;
    if (number >= RAW_MAX_FRAMES || !spend(source, 1))
        return;
    ModuleId module = stack_source_module(source, (uint32_t)(event.body >> 32));
    *ARRAY_REACH(source->frames, FrameId, number) =
        stack_table_add_frame(source->table, module, raw_value(event)) + 1;
}

void stack_map_append(StackMap *map, StackId id)
{
    if (map->count == map->capacity) {
        map->capacity = map->capacity ? map->capacity * 2 : 16;
        map->ids = g_renew(StackId, map->ids, map->capacity);
    }
    map->ids[map->count++] = id;
}

void stack_map_start_tree(StackMap *map, uint32_t tree)
{
    map->count = 0;
    map->tree = tree;
    map->is_lost = false;
    stack_map_append(map, STACK_ROOT);
    stack_map_append(map, STACK_CUT);
}

void stack_map_define(StackMap *map, StackSource *source, RawEvent event)
{
    map->is_lost = map->is_lost || map->count >= RAW_MAX_STACKS || !spend(source, 1);
    if (map->is_lost)
        return;
    uint64_t number = raw_value(event);
    FrameId known = number < source->frames->len ? g_array_index(source->frames, FrameId, number) : 0;
    FrameId frame = known ? known - 1 : stack_table_add_frame(source->table, MODULE_NONE, 0);
    stack_map_append(map, stack_table_add_stack(source->table, stack_map_find(map, event.body), frame));
}

void stack_map_skip_to(StackMap *map, StackSource *source, const EventsHeader *header)
{
    if (header->tree != map->tree)
        stack_map_start_tree(map, header->tree);
    map->is_lost = map->is_lost || header->next_stack < map->count || header->next_stack > RAW_MAX_STACKS ||
                   !spend(source, header->next_stack - map->count);
    while (!map->is_lost && map->count < header->next_stack)
        stack_map_append(map, STACK_UNKNOWN);
}
