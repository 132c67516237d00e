/* Runs the trials of a comparison, as many at a time as memory allows. */
#pragma once

#include "analyzer/simulate/comparison.h"

/*
 * Leaves no trial pending. With `are_all_wanted`, an allocator that cannot be loaded is an error, found
 * before anything is replayed. It is also an error if no trial finishes.
 */
bool runner_run(Comparison *comparison, bool are_all_wanted, GError **error);
