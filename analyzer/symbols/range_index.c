/* A sorted array of address ranges. */
#include "analyzer/symbols/range_index.h"

#include "analyzer/base/amounts.h"
#include "analyzer/base/arrays.h"

/* Code ranges seldom nest, and then only a few deep; the limit keeps a miss cheap. */
enum { MAX_NESTED_RANGES = 16 };

GArray *range_index_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Range));
}

void range_index_add(GArray *index, uint64_t start, uint64_t end, const void *value)
{
    Range range = {start, end, value};
    g_array_append_val(index, range);
}

void range_index_sort(GArray *index)
{
    g_array_sort(index, uint64_compare);
}

const Range *ranges_find(const Range *ranges, size_t count, uint64_t address)
{
    size_t low = FIRST_INDEX(count, ranges[at].start > address);
    for (size_t i = low; i > 0 && low - i < MAX_NESTED_RANGES; i--) {
        const Range *range = &ranges[i - 1];
        if (address < range->end)
            return range;
    }
    return NULL;
}
