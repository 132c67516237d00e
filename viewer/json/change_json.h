/* What `diff` and `check` write as JSON; docs/diff-and-check.md lists the fields. A `top` of 0 lists all. */
#pragma once

#include "analyzer/compare/gate.h"

#include <stdio.h>

void comparison_print_json(FILE *stream, const Comparison *comparison, size_t top);
void gate_print_json(FILE *stream, const Gate *gate, size_t top);

/* A run's totals in Bencher Metric Format, as one benchmark. */
void digest_print_bencher(FILE *stream, const Digest *run, const Rules *rules, const char *benchmark);
