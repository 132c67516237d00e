/* Links a stack table from the outermost frames inwards, as far as it leads to some of the given stacks. */
#pragma once

#include "analyzer/base/large_array.h"
#include "analyzer/profile/profile.h"

/* STACK_ROOT stands for none, since it is nobody's child. The other two roots are children of it. */
typedef struct {
    StackId first_child;
    StackId next_sibling;
    uint32_t total; /* indexes the stack totals, plus one */
} StackLinks;

/*
 * Indexed by StackId; the caller frees it. Stacks marked in `is_top`, which may be NULL, hang from the root.
 */
static inline StackLinks *stack_links_make(const StackTable *table, const StackTotal *totals,
                                           uint32_t total_count, const bool *is_top)
{
    const StackNode *nodes = stack_table_stacks(table);
    StackLinks *links = FILLED_ARRAY_NEW(StackLinks, stack_table_stack_count(table));
    for (uint32_t i = 0; i < total_count; i++)
        links[totals[i].stack].total = i + 1;
    for (StackId stack = stack_table_stack_count(table) - 1; stack > STACK_ROOT; stack--) {
        if (links[stack].total || links[stack].first_child) {
            StackId parent =
                stack < STACK_FIRST || (is_top && is_top[stack]) ? STACK_ROOT : nodes[stack].parent;
            links[stack].next_sibling = links[parent].first_child;
            links[parent].first_child = stack;
        }
    }
    return links;
}
