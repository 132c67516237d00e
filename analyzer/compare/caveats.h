/* What a reader must know before trusting the figures of a run, or the difference between two. */
#pragma once

#include "analyzer/compare/digest.h"

/* Fails unless the digest counted the allocations that `options` choose. `whose` names their owner. */
bool caveats_check_scope(const Digest *digest, const GPtrArray *options, const char *whose, GError **error);

/* Why the figures may be too low, as the end of a sentence that starts with the run's name; or NULL. */
const char *caveats_shortfall(const Digest *digest);

/* Each appends sentences, which `notes` frees. */
void caveats_of_run(const Digest *digest, GPtrArray *notes);
void caveats_of_pair(const Digest *before, const Digest *after, GPtrArray *notes);
