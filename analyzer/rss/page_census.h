/* Lays the live blocks over a reading's resident pages. It visits every block and every page. */
#pragma once

#include "analyzer/heap/heap.h"
#include "analyzer/rss/address_space.h"
#include "analyzer/rss/last_users.h"

typedef struct {
    const Heap *heap;
    const Block *leaving; /* a block that has just left the heap and still counts; may be NULL */
    GArray *pieces;       /* Piece; a stack or a mapping that holds a live block is changed to heap */
    AddressSpace *space;
    LastUsers *users;
    uint64_t page_bytes;
    uint64_t huge_bytes; /* that the process has */
} CensusInput;

/* About how many blocks could be visited in the time that a census takes. */
uint64_t page_census_cost(const CensusInput *input);

/* Splits the heap and the older pieces, into `parts`, which start as zero. */
PageCensus *page_census_take(const CensusInput *input, uint64_t parts[PART_COUNT]);
