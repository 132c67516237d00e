/* Compares a process's anonymous pages with those of the children that it has forked. */
#pragma once

#include "companion/watch/pagemap.h"

/*
 * Adds DETAIL_FORKS and DETAIL_COPIES to a payload, or nothing if few pages differ. `runs` are the parent's
 * PageRuns, and `reading_ns` is the monotonic time that the reading is dated with. Of the pid_t in
 * `children`, those that are no living forks of its present program are passed over.
 */
void forks_compare(pid_t parent, const GArray *runs, const GArray *children, uint64_t reading_ns,
                   GByteArray *payload);
