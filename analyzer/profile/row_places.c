/* Finds each row's busiest stack. Ids depend on the order of events, so a tie goes by addresses. */
#include "analyzer/profile/row_places.h"

#include "analyzer/base/hash.h"
#include "analyzer/base/large_array.h"
#include "analyzer/symbols/own_line.h"

/* For each stack a hash of its addresses, whose lowest bit says that it was cut. */
static uint32_t *hash_stacks(const StackTable *table)
{
    const StackNode *nodes = stack_table_stacks(table);
    const Frame *frames = stack_table_frames(table);
    uint32_t *hashes = FILLED_ARRAY_NEW(uint32_t, stack_table_stack_count(table));
    hashes[STACK_CUT] = 1;
    for (StackId stack = STACK_FIRST; stack < stack_table_stack_count(table); stack++) {
        uint32_t outer = hashes[nodes[stack].parent];
        uint64_t hash = hash_number((uint64_t)outer << 32 ^ frames[nodes[stack].frame].file_address);
        hashes[stack] = (uint32_t)(hash >> 32) << 1 | (outer & 1);
    }
    return hashes;
}

static bool is_busier(const StackTotal *a, const StackTotal *b, const uint32_t *hashes)
{
    if (a->figures.calls != b->figures.calls)
        return a->figures.calls > b->figures.calls;
    return a->figures.bytes != b->figures.bytes ? a->figures.bytes > b->figures.bytes
                                                : hashes[a->stack] > hashes[b->stack];
}

uint64_t row_places_fill(Row *rows, uint32_t row_count, const StackTotal *stacks, uint32_t stack_count,
                         Symbolizer *symbolizer, Selection *groups)
{
    g_autofree uint32_t *hashes = hash_stacks(symbolizer_stacks(symbolizer));
    g_autofree const StackTotal **busiest = g_new0(const StackTotal *, row_count);
    uint64_t cut_calls = 0;
    for (uint32_t i = 0; i < stack_count; i++) {
        const StackTotal *total = &stacks[i];
        RowId row = groups ? selection_group(groups, total->stack) : total->line;
        bool is_cut = hashes[total->stack] & 1;
        cut_calls += is_cut ? total->figures.calls : 0;
        rows[row].has_cut_stack |= is_cut;
        if (!busiest[row] || is_busier(total, busiest[row], hashes))
            busiest[row] = total;
    }
    for (RowId row = ROW_NONE + 1; row < row_count; row++) {
        if (!busiest[row])
            continue;
        StackId stack = rows[row].stack = busiest[row]->stack;
        rows[row].location =
            groups ? selection_group_location(groups, stack) : own_line_find(symbolizer, stack);
    }
    return cut_calls;
}
