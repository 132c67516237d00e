/* The result of `heapprof replay`, as text and as JSON; docs/replay.md lists the fields. */
#pragma once

#include "analyzer/simulate/trial_set.h"
#include "viewer/text/screen.h"

void trials_print_text(Screen *screen, const TrialSet *set);
void trials_print_json(FILE *stream, const TrialSet *set);
