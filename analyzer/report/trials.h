/* The result of `heapprof replay`, as text and as JSON; docs/replay.md lists the fields. */
#pragma once

#include "analyzer/report/screen.h"
#include "analyzer/trial/comparison.h"

void trials_print_text(Screen *screen, const Comparison *comparison);
void trials_print_json(FILE *stream, const Comparison *comparison);
