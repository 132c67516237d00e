/*
 * Estimates a census from the sampled blocks. How much space is pinned or releasable is the allocator's word,
 * and the samples only say whose it is.
 */
#pragma once

#include "analyzer/rss/page_census.h"

/* `parts` has been split by `space`. With an older heap, the samples stand only for their share of it. */
PageCensus *sampled_census_take(const CensusInput *input, const HeapSpace *space,
                                const uint64_t parts[PART_COUNT], bool has_older_heap);
