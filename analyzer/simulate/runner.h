/* Runs the trials of a comparison, as many at a time as memory allows. */
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/simulate/comparison.h"

/*
 * Leaves no trial pending. With `are_all_wanted`, an allocator that cannot be loaded is an error, found
 * before anything is replayed. It is also an error if no trial finishes.
 */
bool runner_run(Comparison *comparison, const char *player_path, bool are_all_wanted,
                const Progress *progress, GError **error);
