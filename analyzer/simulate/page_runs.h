/* Walks the resident pages of one reading. */
#pragma once

#include "analyzer/log/log_reader.h"

/* The first run that ends above `address`; `count` if there is none. */
static inline size_t page_runs_find(const PageRun *runs, size_t count, uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (runs[middle].address + runs[middle].size_bytes > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Tells whether `address` is resident, and lowers `*end` to where that changes. */
static inline bool page_runs_hold(const PageRun *runs, size_t count, uint64_t address, uint64_t *end)
{
    size_t index = page_runs_find(runs, count, address);
    if (index == count)
        return false;
    const PageRun *run = &runs[index];
    bool is_resident = run->address <= address;
    *end = MIN(*end, is_resident ? run->address + run->size_bytes : run->address);
    return is_resident;
}
