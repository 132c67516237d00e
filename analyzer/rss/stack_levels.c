/* Lists the stacks that hold a fair share of the heap. */
#include "analyzer/rss/stack_levels.h"

#include "analyzer/base/amounts.h"

#include <stdlib.h>

enum { MOST_LEVELS = 512, LEAST_LISTED_BYTES = 16 << 10 };

StackLevels *stack_levels_take(const Heap *heap)
{
    StackLevels *levels = g_malloc0(sizeof *levels + MOST_LEVELS * sizeof(StackLevel));
    levels->stack_count = heap->sites->len;
    uint64_t least_bytes = MAX(LEAST_LISTED_BYTES, heap->live_bytes / MOST_LEVELS);
    for (uint32_t i = 0; i < levels->stack_count; i++) {
        const Site *site = heap_site(heap, i);
        uint64_t bytes = site->tally.figures.live_bytes;
        levels->oldest_bytes[(uint64_t)i * AGE_GROUPS / levels->stack_count] += bytes;
        if (bytes >= least_bytes && levels->count < MOST_LEVELS)
            levels->levels[levels->count++] = (StackLevel){site->stack, site->line->row, bytes};
    }
    for (size_t i = 1; i < AGE_GROUPS; i++)
        levels->oldest_bytes[i] += levels->oldest_bytes[i - 1];
    qsort(levels->levels, levels->count, sizeof(StackLevel), uint32_compare);
    return g_realloc(levels, sizeof *levels + levels->count * sizeof(StackLevel));
}

void stack_list_add(GArray *list, StackId stack, RowId row, uint64_t bytes)
{
    StackLevel *last = list->len ? &g_array_index(list, StackLevel, list->len - 1) : NULL;
    if (last && last->stack == stack)
        last->bytes += bytes;
    else if (bytes)
        g_array_append_val(list, ((StackLevel){stack, row, bytes}));
}

StackLevels *stack_levels_sum(GArray *list)
{
    if (!list->len)
        return NULL;
    g_array_sort(list, uint32_compare);
    const StackLevel *all = &g_array_index(list, StackLevel, 0);
    uint64_t all_bytes = 0;
    for (guint i = 0; i < list->len; i++)
        all_bytes += all[i].bytes;
    StackLevels *levels = g_malloc0(sizeof *levels + MIN(list->len, MOST_LEVELS) * sizeof(StackLevel));
    for (guint i = 0; i < list->len;) {
        StackLevel level = all[i++];
        while (i < list->len && all[i].stack == level.stack)
            level.bytes += all[i++].bytes;
        if (level.bytes >= MAX(LEAST_LISTED_BYTES, all_bytes / MOST_LEVELS) && levels->count < MOST_LEVELS)
            levels->levels[levels->count++] = level;
    }
    return g_realloc(levels, sizeof *levels + levels->count * sizeof(StackLevel));
}

uint64_t stack_levels_find(const StackLevels *levels, StackId stack)
{
    const StackLevel *level = bsearch(&stack, levels->levels, levels->count, sizeof *level, uint32_compare);
    return level ? level->bytes : 0;
}

uint64_t stack_levels_newer_bytes(const StackLevels *levels, uint32_t stack_count)
{
    if (!stack_count)
        return levels->oldest_bytes[AGE_GROUPS - 1];
    /* The group that holds the last of the old stacks counts as old. */
    uint64_t group =
        MIN((uint64_t)(stack_count - 1) * AGE_GROUPS / MAX(levels->stack_count, 1), AGE_GROUPS - 1);
    return levels->oldest_bytes[AGE_GROUPS - 1] - levels->oldest_bytes[group];
}
