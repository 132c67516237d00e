/* Joins the allocator behind malloc and the linked-in ones. */
#include "analyzer/load/allocator_use.h"

/* The first that is recorded and is this allocator; with NULL, the one that serves malloc. */
static const LogLinked *find_linked(const LogInfo *log, const Allocator *allocator)
{
    for (guint i = 0; log->linked && i < log->linked->len; i++) {
        const LogLinked *linked = &g_array_index(log->linked, LogLinked, i);
        if (linked->state == LINKED_RECORDED &&
            (allocator ? allocator->name && allocator_find(linked->allocator) == allocator
                       : linked->serves_malloc))
            return linked;
    }
    return NULL;
}

AllocatorUse allocator_use_make(const LogInfo *log)
{
    const LogLinked *linked = find_linked(log, NULL);
    return (AllocatorUse){.of_malloc = allocator_find(linked ? linked->allocator : log->allocator)};
}

void allocator_use_clear(AllocatorUse *use)
{
    id_map_clear(&use->of_frame);
}

void allocator_use_note(AllocatorUse *use, const StackTable *stacks, const Batch *batch)
{
    id_map_set(&use->of_frame, stack_table_stacks(stacks)[batch->stack].frame,
               (uint32_t)(allocator_find(batch->text) - allocators) + 1);
}

const Allocator *allocator_use_find(const AllocatorUse *use, const StackTable *stacks, StackId stack)
{
    uint32_t place =
        stack >= STACK_FIRST ? id_map_get(&use->of_frame, stack_table_stacks(stacks)[stack].frame) : 0;
    return place ? &allocators[place - 1] : use->of_malloc;
}

static char *name_of(const LogInfo *log, const Allocator *allocator)
{
    const LogLinked *linked = find_linked(log, allocator);
    return g_strchomp(linked ? g_strjoin(" ", linked->allocator, linked->version, NULL)
                             : g_strjoin(" ", log->allocator, log->allocator_version, NULL));
}

char **allocator_use_list(const AllocatorUse *use, const LogInfo *log, const Heap *heap)
{
    uint64_t bytes[ALLOCATOR_COUNT] = {0};
    for (guint i = 0; i < heap->lines.list->len; i++) {
        const Account *line = heap->lines.list->pdata[i];
        bytes[line->allocator - allocators] += line->tally.figures.bytes;
    }
    GPtrArray *names = g_ptr_array_new();
    g_ptr_array_add(names, name_of(log, use->of_malloc));
    uint64_t most_bytes = bytes[use->of_malloc - allocators];
    for (const Allocator *allocator = allocators; allocator->name; allocator++) {
        if (allocator == use->of_malloc || !find_linked(log, allocator))
            continue;
        g_ptr_array_insert(names, bytes[allocator - allocators] >= most_bytes ? 0 : -1,
                           name_of(log, allocator));
        most_bytes = MAX(most_bytes, bytes[allocator - allocators]);
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

char *allocator_use_jemalloc_variable(const LogInfo *log)
{
    const LogLinked *linked = find_linked(log, ALLOCATOR_JEMALLOC);
    if (!linked)
        return NULL;
    /* It goes into advice that people paste into a shell. */
    g_autofree char *prefix = g_ascii_strup(linked->prefix, -1);
    return g_strconcat(g_strcanon(prefix, G_CSET_A_2_Z G_CSET_DIGITS, '_'), "MALLOC_CONF", NULL);
}
