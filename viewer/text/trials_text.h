/* The result of `heapprof replay` as text. */
#pragma once

#include "analyzer/simulate/trial_set.h"
#include "viewer/text/screen.h"

void trials_print_text(Screen *screen, const TrialSet *set);
