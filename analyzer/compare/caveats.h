/* What a reader must know before trusting the figures of a run, or the difference between two. */
#pragma once

#include "analyzer/compare/snapshot.h"

/* Fails unless the snapshot counted the allocations that `options` choose. `whose` names their owner. */
bool caveats_check_scope(const Snapshot *snapshot, const GPtrArray *options, const char *whose,
                         GError **error);

/* Why the figures may be too low, as the end of a sentence that starts with the run's name; or NULL. */
const char *caveats_shortfall(const Snapshot *snapshot);

/* Each appends sentences, which `notes` frees. */
void caveats_of_run(const Snapshot *snapshot, GPtrArray *notes);
void caveats_of_pair(const Snapshot *before, const Snapshot *after, GPtrArray *notes);
