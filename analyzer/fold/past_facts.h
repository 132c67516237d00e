/* Lists of PastFact: what the batches that are no block's have said. */
#pragma once

#include "analyzer/log/past.h"

/* Adds a batch, if it is of a kind that a past keeps. Its text is interned in `strings`. */
void past_facts_add(GArray *facts, const Batch *batch, GStringChunk *strings);

/*
 * Drops and merges facts, as far as that changes nothing at any waypoint. `has_older_heap` says that the
 * process may have mappings that no event told of.
 */
void past_facts_thin(GArray *facts, const GArray *waypoints, uint64_t page_bytes, bool has_older_heap);
