/* Finds which line of one build is which of another. docs/diff-and-check.md gives the rules in order. */
#pragma once

#include "analyzer/compare/digest.h"

#define LINE_UNPAIRED G_MAXUINT

/* For each old line, the index of its new one or LINE_UNPAIRED. No two get the same. The caller frees it. */
guint *line_pairs_find(const Digest *before, const Digest *after);
