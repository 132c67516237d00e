/* Things to be ranked by how much they matter. */
#pragma once

#include "analyzer/base/amounts.h"

typedef struct {
    double weight;
    uint32_t id;
} Weighted;

/* For qsort: the heavier first, and of equal ones the lower id. */
static inline int weighted_compare(const void *first, const void *second)
{
    const Weighted *a = first;
    const Weighted *b = second;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return COMPARE(a->id, b->id);
}
