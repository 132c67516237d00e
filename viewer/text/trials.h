/* The result of `heapprof replay`, as text and as JSON; docs/replay.md lists the fields. */
#pragma once

#include "analyzer/simulate/comparison.h"
#include "viewer/text/screen.h"

void trials_print_text(Screen *screen, const Comparison *comparison);
void trials_print_json(FILE *stream, const Comparison *comparison);
