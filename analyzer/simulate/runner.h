/* Runs the trials of a set, as many at a time as memory allows. */
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/simulate/trial_set.h"

/*
 * Leaves no trial pending. With `are_all_wanted`, an allocator that cannot be loaded is an error, found
 * before anything is replayed. It is also an error if no trial finishes.
 */
bool runner_run(TrialSet *set, const char *player_path, bool are_all_wanted, const Progress *progress,
                GError **error);
