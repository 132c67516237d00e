/*
 * Estimates a census from the sampled blocks. How much space is pinned or releasable is the allocator's word,
 * and the samples only say whose it is.
 */
#pragma once

#include "analyzer/rss/page_census.h"

/* The table of last users that such a census needs: so coarse that most of its places get a sample. */
LastUsers sampled_census_make_users(uint64_t sample_interval_bytes);

/* `parts` has been split by `space`. With an older heap, the samples stand only for their share of it. */
PageCensus *sampled_census_take(const CensusInput *input, const HeapSpace *space,
                                const uint64_t parts[PART_COUNT], bool has_older_heap);
