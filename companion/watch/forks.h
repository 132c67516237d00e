/* Compares a process's anonymous pages with those of the children that it has forked. */
#pragma once

#include "companion/watch/pagemap.h"

/* Whether any of its private pages is mapped by another process too, as some always are after a fork. */
bool forks_may_exist(const Smaps *smaps);

/* Adds DETAIL_FORKS and DETAIL_COPIES to a payload, or nothing if few pages differ. `runs` are its PageRuns.
 */
void forks_compare(pid_t parent, const GArray *runs, GByteArray *payload);
