/* Walks a stack outwards until a frame matches, or an earlier walk has the answer. */
#include "analyzer/symbols/stack_search.h"

/* For a frame: not yet tested, no match, or from FIRST_LOCATION on, which of its locations matches. */
enum { UNTESTED, NO_MATCH, FIRST_LOCATION };

static uint32_t search_frame(StackSearch *search, Symbolizer *symbolizer, FrameId frame)
{
    if (id_map_get(&search->of_frame, frame) == UNTESTED) {
        size_t count = 0;
        const Location *locations = symbolizer_resolve(symbolizer, frame, &count);
        size_t i = 0;
        while (i < count && !search->test(search->context, &locations[i]))
            i++;
        id_map_set(&search->of_frame, frame, i < count ? FIRST_LOCATION + (uint32_t)i : NO_MATCH);
    }
    return id_map_get(&search->of_frame, frame);
}

StackMatch stack_search_find(StackSearch *search, Symbolizer *symbolizer, StackId stack)
{
    const StackNode *nodes = stack_table_stacks(symbolizer_stacks(symbolizer));
    StackId last = stack;
    while (last >= STACK_FIRST && !id_map_get(&search->of_stack, last) &&
           search_frame(search, symbolizer, nodes[last].frame) == NO_MATCH)
        last = nodes[last].parent;
    StackId found = id_map_get(&search->of_stack, last) ? id_map_get(&search->of_stack, last) - 1 : last;
    for (; stack != last; stack = nodes[stack].parent)
        id_map_set(&search->of_stack, stack, found + 1);
    if (found < STACK_FIRST)
        return (StackMatch){.stack = found};
    size_t count = 0;
    const Location *location = symbolizer_resolve(symbolizer, nodes[found].frame, &count) +
                               (id_map_get(&search->of_frame, nodes[found].frame) - FIRST_LOCATION);
    return (StackMatch){location, found};
}
