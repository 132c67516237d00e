/* The result of `heapprof replay` as JSON; docs/replay.md lists the fields. */
#pragma once

#include "analyzer/simulate/trial_set.h"

#include <stdio.h>

void trials_print_json(FILE *stream, const TrialSet *set);
