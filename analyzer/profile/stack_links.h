/* Links a stack table from the outermost frames inwards, as far as it leads to some of the given stacks. */
#pragma once

#include "analyzer/base/large_array.h"
#include "analyzer/profile/profile.h"

/* STACK_ROOT stands for none, since it is nobody's child. The other two roots are its first children. */
typedef struct {
    StackId first_child;
    StackId next_sibling;
    uint32_t total; /* indexes the stack totals, plus one */
} StackLinks;

static inline void stack_links_prepend(StackLinks *links, StackId parent, StackId child)
{
    links[child].next_sibling = links[parent].first_child;
    links[parent].first_child = child;
}

/*
 * Indexed by StackId; the caller frees it. Stacks marked in `is_top`, which may be NULL, hang from the root.
 * Siblings go by the order of the totals, since that of the ids depends on which processes were read
 * together.
 */
static inline StackLinks *stack_links_make(const StackTable *table, const StackTotal *totals,
                                           uint32_t total_count, const bool *is_top)
{
    const StackNode *nodes = stack_table_stacks(table);
    StackLinks *links = FILLED_ARRAY_NEW(StackLinks, stack_table_stack_count(table));
    for (uint32_t i = total_count; i-- > 0;) {
        StackId stack = totals[i].stack;
        bool is_linked = links[stack].first_child;
        links[stack].total = i + 1;
        while (!is_linked && stack >= STACK_FIRST) {
            StackId parent = is_top && is_top[stack] ? STACK_ROOT : nodes[stack].parent;
            is_linked = links[parent].total || links[parent].first_child;
            stack_links_prepend(links, parent, stack);
            stack = parent;
        }
    }
    for (StackId root = STACK_FIRST - 1; root > STACK_ROOT; root--)
        if (links[root].total || links[root].first_child)
            stack_links_prepend(links, STACK_ROOT, root);
    return links;
}
